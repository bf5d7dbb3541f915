"""`check --out`: the rows of a file, as the cells and problems of a run."""

import re
from contextlib import suppress
from pathlib import Path

from icl_harness.calculus.call_tree import CallTree
from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, LimitError
from icl_harness.integrations.rows import Exchange
from icl_harness.languages import Source
from icl_harness.pages.text import counted
from icl_harness.problems.cell import MAX_DEPTH, Cell, digest
from icl_harness.problems.questions import estimate_tokens
from icl_harness.records import Problem, Reply
from icl_harness.running.folder_names import RUNS
from icl_harness.running.imported import IMPORTED, UNKNOWN_LIMIT, ImportedRow, ImportWriter
from icl_harness.running.transcripts.asking import ToRead
from icl_harness.running.transcripts.given import store_given
from icl_harness.running.transcripts.store import Text

_UNKNOWN_MODEL = "unknown"


class Import:
    """Nothing is written until the whole file has been read."""

    def __init__(self, file: Path, out: Path, model: str | None) -> None:
        self._file, self.out, self._model = file, out, model
        self._rows: list[ImportedRow] = []
        self._tasks: dict[str, dict[Source, None]] = {}  # each row may bring a part of a table
        self._asked: dict[object, tuple[Cell, Problem]] = {}  # samples of one problem share them
        self._given: list[tuple[Text, str]] = []
        self.to_read: list[ToRead] = []

    def add(self, exchange: Exchange, position: int) -> None:
        task = exchange.task
        parts = self._tasks.setdefault(task.name, {task.source: None})
        if task.source not in parts and not task.table:
            raise InputError(f"an earlier row has another task called {task.name}: rename one")
        parts[task.source] = None
        of_file = _UNKNOWN_MODEL if str(self._file) == "-" else _without_suffixes(self._file)
        model = _writable(self._model or exchange.model or of_file)
        key = (exchange.setup, model, exchange.input, exchange.messages)
        if key not in self._asked:
            own = {"depth": _depth(exchange), "inputs": IMPORTED, "model": model}
            cell = Cell.model_validate(exchange.setup.model_dump() | own)
            self._asked[key] = cell, _problem(exchange, cell)
        self._rows.append(ImportedRow(*self._asked[key], exchange.outcome, exchange.id, position))
        self._given += exchange.given_transcripts
        if exchange.problem is not None and isinstance(exchange.outcome, Reply):
            asked = (task, exchange.setup, exchange.input, exchange.problem, exchange.notation)
            self.to_read.append(ToRead(*asked, exchange.outcome))

    def store(self, rows_in_file: int) -> str:
        """Returns what to tell the user."""
        if not self._rows:
            raise InputError(
                f"no row of {self._file} could be read, so no run was written: see the fault "
                "that is given for each row"
            )
        left_out = rows_in_file - len(self._rows)
        with ImportWriter(self.out) as writer:
            added = writer.add(_writable(self._file.as_posix()), self._rows, self._tasks, left_out)
        store_given(self.out, self._given)
        sentences = [f"Added {added:,} of {counted(rows_in_file, 'row')} to the run {self.out}."]
        if repeated := len(self._rows) - added:
            sentences.append(f"It already had {repeated:,}.")
        if left_out:
            sentences.append(f"It lacks {left_out:,} that could not be read.")
        return " ".join([*sentences, f"Next: icl-harness report {self.out}"])


def default_folder(file: Path) -> Path:
    """The same for the same file, so that its transcripts are paid for once."""
    name = "standard-input" if str(file) == "-" else _without_suffixes(file)
    return RUNS / f"{re.sub(r'[^A-Za-z0-9.]+', '-', name)[:80]}-{digest(str(file.resolve()))}"


def _writable(name: str) -> str:
    """`run.json` is UTF-8, which has no place for half of a character."""
    return name.encode(errors="replace").decode()


def _without_suffixes(file: Path) -> str:
    """A model's name may hold dots, as in `gpt-4.1.jsonl.gz`."""
    return Path(file.name.removesuffix(".gz")).stem


def _depth(exchange: Exchange) -> int | None:
    if exchange.problem is None:
        return None
    task = exchange.task.reducing(exchange.setup.strategy)
    if task.has_rules and task.function not in (None, exchange.problem.symbol):
        return None  # Coq's depth is that of the argument of one plain call
    with suppress(LimitError):
        depth = task.sampler().depth_of(exchange.problem)
        return depth if depth <= MAX_DEPTH else None
    return None


def _problem(exchange: Exchange, cell: Cell) -> Problem:
    term, notation, calls = exchange.problem, exchange.notation, None
    if term is None:
        answer = reference = "\n".join(map(notation.show_rule, exchange.task.rules))
    else:
        style = STYLES[cell.style]
        answer, reference = notation.show(style.goal(term)), style.reference(term, notation)
        with suppress(LimitError):
            calls = CallTree(term).size
    asked = (exchange.input, answer, exchange.messages, estimate_tokens(reference), UNKNOWN_LIMIT)
    return Problem(cell.id, 0, *asked, calls=calls)
