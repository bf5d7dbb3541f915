"""A transcript: what a reader model wrote of a text. Its terms are parsed, and never executed."""

import json
import re
from dataclasses import replace
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term, variables
from icl_harness.claims import Claim, Place, Reading
from icl_harness.errors import InputError
from icl_harness.reading.dialects import Dialect, dialect_of
from icl_harness.reading.guard import Page
from icl_harness.records import Transcribed, Transcript

_TEXT, _FLAG = {"type": "string"}, {"type": "boolean"}


def _object(**fields: Any) -> dict[str, Any]:
    """A server's strict mode allows no optional key, and no other."""
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


_WHERE = {"type": "array", "items": _object(name=_TEXT, value=_TEXT)}
_CLAIM = _object(
    line={"type": "integer"}, subject=_TEXT, value=_TEXT, where=_WHERE, aside=_FLAG, approx=_FLAG
)
SCHEMA = _object(claims={"type": "array", "items": _CLAIM})
_OPENING = re.compile(r'\{\s*"claims"|\[\s*[{\]]')


def entries_in(given: object) -> tuple[Transcribed, ...]:
    """Of a reader's reply, or of a list of claims. Raises `InputError` if it is neither."""
    if isinstance(given, str):
        opening = _OPENING.search(given)  # a reader may put a fence or words around it
        try:
            given = json.JSONDecoder().raw_decode(given, opening.start() if opening else 0)[0]
        except (ValueError, RecursionError):
            raise InputError('the transcript is not JSON: write it as {"claims": [...]}') from None
    claims = given.get("claims") if isinstance(given, dict) else given
    if not isinstance(claims, list):
        raise InputError('a transcript is a list of claims, or an object with one under "claims"')
    return tuple(map(_entry, claims))


def _entry(claim: Any) -> Transcribed:
    try:
        where = claim.get("where") or {}
        pairs = (
            where.items() if isinstance(where, dict) else ((p["name"], p["value"]) for p in where)
        )
        return Transcribed(
            int(claim["line"]),
            str(claim["subject"]),
            str(claim["value"]),
            tuple((str(name), str(value)) for name, value in pairs),
            claim.get("aside") is True,
            claim.get("approx") is True,
        )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "each claim of a transcript needs a `line`, a `subject` and a `value`"
        ) from None


def with_transcript(
    reading: Reading,
    text: str,
    transcript: Transcript,
    problem: Term,
    notation: Notation,
    *,
    is_thinking: bool = False,
) -> Reading:
    """With the transcript's claims that stand on the page. The answer stays as it is."""
    dialect = dialect_of(notation, problem.symbol)
    rules = [notation.show_rule(rule) for f in dialect.functions.values() for rule in f.rules]
    page = Page(text, "\n".join([notation.show(problem), notation.source, *rules]), dialect)
    known = {(c.place.line, c.subject, c.value) for c in reading.claims if c.is_firm}
    added, dropped = list[Claim](), list[int]()
    for entry in transcript.entries:
        claim = _claim(entry, page, problem, dialect) if 0 < entry.line <= len(page.lines) else None
        if claim is None:
            dropped.append(entry.line)
        elif claim.where or (key := (entry.line, claim.subject, claim.value)) not in known:
            added.append(claim)
            known |= set() if claim.where else {key}
    if is_thinking and added and added[0].is_conclusion and _is_first_work(added[0], reading):
        added[0] = replace(added[0], stance="supposed")  # a guess, which thinking sets out to test
    left_unread = {*dropped, *transcript.missing_lines}
    if 2 * len(dropped) > len(transcript.entries):  # so poor a reader's silence shows nothing
        left_unread |= reading.work - {claim.place.line for claim in added}
    return replace(
        reading,
        claims=tuple(sorted([*reading.claims, *added], key=lambda claim: claim.place.line)),
        work=reading.work.union(claim.place.line for claim in added),
        unread=reading.unread & left_unread,
        unread_equations=reading.unread_equations & left_unread,
        dropped=len(dropped),
    )


def _is_first_work(claim: Claim, reading: Reading) -> bool:
    return claim.place.line <= min(reading.work, default=0)


def _claim(entry: Transcribed, page: Page, problem: Term, dialect: Dialect) -> Claim | None:
    sorts = tuple(dict.fromkeys([problem.sort, *dialect.notation.sorts]))
    # A tree with one node is a list of one number too, so both sides are read as one sort.
    sides = ((_term(entry.subject, s, dialect), _term(entry.value, s, dialect)) for s in sorts)
    subject, value = next((pair for pair in sides if all(pair)), (None, None))
    if subject is None or value is None:
        return None
    if not (page.has_value(value, entry.line) and page.has_subject(subject, entry.line)):
        return None
    named = dialect.notation.variables
    given = ((named.get(name), _term(text, problem.sort, dialect)) for name, text in entry.where)
    where = tuple(
        (variable, term) for variable, term in given if variable and term and term.is_value
    )
    if any(each in named.values() for each in variables(value)):  # both sides hold at one moment
        names = {"left": subject, "right": value}
        subject, value = (
            dialect.notation.parse(t, problem.sort, names) for t in ("left == right", "True")
        )
    line = page.lines[entry.line - 1]
    return Claim(
        Place(entry.line, line, 0, len(line)),
        subject,
        value,
        basis="inferred" if entry.is_aside else "transcribed",
        start=subject,
        where=where,
        is_rounded=entry.is_rounded,
        is_conclusion=subject is problem and value.is_value,
    )


def _term(text: str, sort: str, dialect: Dialect) -> Term | None:
    notation = dialect.notation
    tokens = tuple(notation.token.findall(text.replace("−", "-")))
    return dialect.meaning(tokens, (sort,), notation.variables) if tokens else None
