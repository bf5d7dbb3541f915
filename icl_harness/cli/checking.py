"""`check` as the terminal sees it: a line for each row, and then the counts."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

from icl_harness.cli.console import printable, say
from icl_harness.errors import InputError
from icl_harness.integrations.importing import Import
from icl_harness.integrations.rows import Exchange, RowReader, label
from icl_harness.pages.text import counted
from icl_harness.records import Verdict
from icl_harness.rules.grades import RuleGrade
from icl_harness.running.transcripts.store import TranscriptStore
from icl_harness.tables import Row

_MOST_ERRORS_SHOWN = 3


class Checked(NamedTuple):
    id: str
    where: str
    exchange: Exchange | str  # or why the row does not show what was asked


def read_rows(
    file: Path, rows: Iterable[Row], reader: RowReader, importing: Import | None
) -> Iterator[Checked]:
    position = 0
    for position, row in enumerate(rows, 1):
        names_task = reader.task is not None or row.fault or {"task", "code"} & {*row.cells}
        if position == 1 and not names_task:
            raise InputError(f"{file} has no `task` column, and no `code`: give --task")
        name = label(row.cells, "id") or str(position)
        try:
            exchange = reader.read(row)
            if importing:
                importing.add(exchange, position)
        except InputError as error:
            yield Checked(name, row.where, str(error))
        else:
            yield Checked(name, row.where, exchange)
    if not position:
        raise InputError(f"{file} has no rows")


def show_verdicts(
    file: Path,
    rows: Iterable[Checked],
    store: TranscriptStore | None,
    *,
    of_rules: bool,
    as_json: bool,
) -> Counter[str]:
    """Returns the number of rows with each outcome."""
    blank = {field.name: None for field in fields(RuleGrade if of_rules else Verdict)}
    outcomes, spoilt = Counter[str](), 0
    for row in rows:
        result: dict[str, Any] = {"id": row.id}
        try:
            if isinstance(row.exchange, str):
                raise InputError(row.exchange)
            result |= asdict(row.exchange.verdict(store))
            spoilt += row.exchange.has_malformed_claims
        except InputError as error:
            result |= blank | {"unchecked": f"{row.where}: {error}"}
        outcome, detail = _describe(result)
        outcomes[outcome] += 1
        is_unseen = as_json or not sys.stdout.isatty()
        if outcome == "unchecked" and is_unseen and outcomes[outcome] <= _MOST_ERRORS_SHOWN:
            say(f"error: {file}, {detail}")
        print(json.dumps(result) if as_json else printable(f"{result['id']}: {outcome}. {detail}"))
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    say(f"{counted(outcomes.total(), 'row')}: {counts}")
    if spoilt:
        say(
            f"warning: the claims of {counted(spoilt, 'row')} were not used, so their lines stay "
            'unread: write them as JSON, such as [{"line": 1, "subject": "2 + 2", "value": "4"}]'
        )
    return outcomes


def _describe(result: dict[str, Any]) -> tuple[str, str]:
    if "unchecked" in result:
        return "unchecked", result["unchecked"]
    if "grade" in result:
        return result["grade"], result["explanation"]
    outcome = "right" if result["answer_correct"] else "wrong"
    if result["error"]:
        outcome += f" ({result['error']['kind']})"
    return outcome, result["explanation"] + _of_thinking(result["thinking"])


def _of_thinking(thinking: dict[str, Any] | None) -> str:
    if thinking is None:
        return ""
    if slip := thinking["error"]:
        fate = "corrected" if slip["corrected"] else "not corrected"
        return f" Thinking: a slip ({slip['kind']}), {fate}. {slip['explanation']}"
    if not (claims := thinking["claims"]):
        return " Thinking: no claim was read."
    return f" Thinking: no slip in {counted(claims, 'claim')}."
