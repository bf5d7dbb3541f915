"""A style: how a problem is to be solved. `checking/styles/` has one module for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.problems.faults import Faults
from icl_harness.problems.task import Task
from icl_harness.records import Finish, Transcript, Verdict


class Judge(Protocol):
    def __call__(
        self,
        problem: Term,
        text: str,
        notation: Notation,
        finish: Finish,
        transcript: Transcript | None = None,
    ) -> Verdict:
        """Of a reply's visible text."""


@dataclass(frozen=True)
class Style:
    name: str
    title: str  # in tables
    template: str
    reference: Callable[[Term, Notation], str]  # the reply that the template asks for
    judge: Judge
    goal: Callable[[Term], Term] = normal_form  # the right answer
    measures: tuple[str, ...] = ("hit",)
    is_reduction: bool = False  # it shows the whole term after a step
    is_tree: bool = False  # it shows the calls, each under the one that makes it
    needs_execution: bool = False  # it shows a program's variables
    faults: Callable[[Term, Notation], Faults] | None = None  # that can be planted in its lines

    def check_suits(self, task: Task) -> None:
        if self.is_reduction:
            task.needs_steps(self.name)
        if self.needs_execution and task.has_rules:
            raise InputError(f"{task.name} is in Coq, and has no variables: use --style calls")

    @property
    def asks_for_value(self) -> bool:
        return self.goal is normal_form

    @property
    def shows_steps(self) -> bool:
        return "valid_hit" in self.measures
