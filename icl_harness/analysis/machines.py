"""Candidate algorithms, as the paper's abstract state machines (its section 4.2.4).

A machine is a generator. Each turn reads the tape and its own variables, and yields one token.
"""

import runpy
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.networks.card import Card

GOES_ON = "…"  # ends an output that was cut off
_BUNDLED = sorted((Path(__file__).parent / "candidates").glob("[!_]*.py"))


class Stuck(Exception):
    """Raised by a machine that cannot go on: it predicts a wrong output, but not which."""


@dataclass
class Tape:
    """All that a machine may read. A perturbation changes `written` or `position`."""

    card: Card
    source: Sequence[str]
    problem: Term | None  # None when the source is no term
    written: list[str] = field(default_factory=list)
    swapped: Mapping[int, int] = field(default_factory=dict)

    @property
    def position(self) -> int:
        """Of the token about to be written, counted from 0 after any padding."""
        return self.swapped.get(len(self.written), len(self.written))


Machine = Callable[[Tape], Iterable[object]]


@dataclass(frozen=True)
class Candidate:
    name: str
    machine: Machine
    tasks: tuple[str, ...]
    notation: str | None
    target: str | int | None

    @property
    def summary(self) -> str:
        return " ".join((self.machine.__doc__ or "").split())

    def fits(self, card: Card) -> bool:
        return (
            card.task.name in (self.tasks or [card.task.name])
            and self.notation in (None, card.language.notation or card.task.notation_names[0])
            and self.target in (None, card.language.target)
        )

    def run(
        self, tape: Tape, limit: int, turns: int = 0, edited: Sequence[str] = ()
    ) -> list[str] | None:
        """What it writes once `edited` has replaced its first `turns` tokens. None if stuck."""
        taken = 0
        try:
            for taken, token in enumerate(self.machine(tape), 1):
                if taken > turns + limit:
                    return [*tape.written[len(edited) :], GOES_ON]
                tape.written.append(str(token))
                if taken == turns:
                    tape.written[:] = edited
        except Stuck:
            return None
        except Exception as error:
            if tape.problem is None:  # nobody has to write a machine for text that is no term
                return None
            where = f"candidate `{self.name}` fails on {' '.join(tape.source)[:80]}"
            raise InputError(
                f"{where}: {_describe(error, self.machine.__code__.co_filename)}"
            ) from error
        return tape.written[len(edited) :] if taken >= turns else None


def candidate(
    name: str,
    *,
    task: str | Sequence[str] = (),
    notation: str | None = None,
    target: str | int | None = None,
) -> Callable[[Machine], Candidate]:
    """Make a machine a candidate for the checkpoints that match all that is given."""
    if not isinstance(name, str):
        raise TypeError('write @candidate("a name")')
    tasks = (task,) if isinstance(task, str) else tuple(task)
    return lambda machine: Candidate(name, machine, tasks, notation, target)


def _describe(error: BaseException, file: str) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    line = f"line {frames[-1].lineno}: " if frames else ""
    return f"{line}{type(error).__name__}: {error}"


def _defined_in(path: Path) -> list[Candidate]:
    if not path.is_file():
        raise InputError(f"there is no file {path}: give --candidate a Python file")
    try:
        names = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: {_describe(error, str(path))}") from error
    return [value for value in names.values() if isinstance(value, Candidate)]


def candidates_for(card: Card, files: Sequence[Path] = ()) -> list[Candidate]:
    """The bundled ones that fit, then the user's. The first is the true recursion."""
    found = [each for path in _BUNDLED for each in _defined_in(path) if each.fits(card)]
    found.sort(key=lambda each: bool(each.tasks))
    for path in dict.fromkeys(files):
        defined = _defined_in(path)
        if not defined:
            raise InputError(f'{path} has no candidate: put @candidate("a name") above a function')
        if not any(each.fits(card) for each in defined):
            raise InputError(
                f"no candidate in {path} fits this checkpoint, which has "
                f"task={card.task.name!r}, "
                f"notation={card.language.notation or card.task.notation_names[0]!r}, "
                f"target={card.language.target!r}: write a candidate for those settings"
            )
        found += [each for each in defined if each.fits(card)]
    names = [each.name for each in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two candidates are called `{twice[0]}`: rename one")
    return found
