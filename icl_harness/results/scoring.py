"""Verdicts on a stored run. They are derived each time, so a better checker re-scores old runs."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import starmap

from icl_harness.calculus.notation import Notation
from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.problems.cell import Cell, summary_used_by
from icl_harness.problems.task import Task
from icl_harness.records import Finish, Reply, Verdict
from icl_harness.results.corrections import as_graded
from icl_harness.results.human_grades import UNSURE, Entry, load_grades, majority, reply_id
from icl_harness.results.verdicts import Outcome, with_verdicts
from icl_harness.rules.grades import RuleGrade, grade_rules
from icl_harness.rules.own_rules import OwnRules
from icl_harness.rules.questions import examples_in
from icl_harness.running.run_folder import RunFolder, Sample, SampleKey

_RECENT = 64  # a problem's samples arrive close together, and are often the same text


@dataclass(frozen=True, slots=True)
class Scored:
    sample: Sample
    verdict: Verdict | None  # None for rules, a failed call, and a reply past the checker's limits
    unchecked: str | None = None  # which limit
    rules: RuleGrade | None = None  # for the style `rules`
    own_rules: str | None = None  # for `--rules own`: one of `OWN_OUTCOMES`
    human: Mapping[str, Entry] | None = None  # by grader
    automatic: Verdict | None = None  # the checker's own, before people's grades corrected it

    @property
    def problem_key(self) -> tuple[str, str]:
        """The same for all replies to one problem, in whatever cell."""
        return self.sample.cell.task, self.sample.problem.input

    @property
    def automatic_grade(self) -> str:
        if self.automatic is not None:
            unnamed = "correct" if self.automatic.answer_correct else "incorrect"
            return self.automatic.error.kind if self.automatic.error else unnamed
        return self.rules.grade if self.rules else UNSURE

    @property
    def human_grades(self) -> dict[str, str]:
        """Of the visible reply, by grader."""
        return {grader: own.grade for grader, own in (self.human or {}).items() if own.grade}

    @property
    def grade(self) -> str:
        """The one that counts."""
        if not (self.human and self.human_grades):
            return self.automatic_grade
        settled = majority(entry.of_reply for entry in self.human.values())
        return settled.name if settled else UNSURE

    @property
    def explanation(self) -> str | None:
        judged = self.verdict or self.rules
        return judged.explanation if judged else self.unchecked


OWN_OUTCOMES = (
    "right_followed",
    "right_not_followed",
    "wrong_followed",
    "wrong_not_followed",
    "wrong_not_runnable",
    "ungraded",
)


def score(run: RunFolder, only: Iterable[Sample] | None = None) -> Iterator[Scored]:
    """Each sample of the run, or `only` these, with its verdict, as a stream."""
    return starmap(Scorer(run).scored, with_verdicts(run, only))


class Scorer:
    def __init__(self, run: RunFolder) -> None:
        self._run, self._human = run, load_grades(run.path)
        self._grade = lru_cache(_RECENT)(self._rules)
        cells = [entry.settings for entry in run.manifest.cells.values()]
        self._sources = {cell.id: cell.summarising().id for cell in cells if cell.applies_own_rules}
        # Rules are stored before any reply that applies them.
        self._summaries: dict[SampleKey, tuple[str, OwnRules | None]] = {}

    def _language(self, cell: Cell) -> tuple[Task, Notation]:
        task = self._run.task(cell.task)
        return task, task.notation_for(cell)

    def _rules(
        self, cell: Cell, examples: str, text: str, finish: Finish
    ) -> tuple[RuleGrade, OwnRules | None]:
        task, notation = self._language(cell)
        return grade_rules(task, text, notation, examples_in(examples, task, notation), finish)

    def scored(self, sample: Sample, verdict: Outcome) -> Scored:
        reply, problem = sample.outcome, sample.problem
        if not isinstance(reply, Reply):
            return Scored(sample, None)
        human = self._human.get(reply_id(sample)) if self._human else None
        if sample.cell.states_rules:
            grade, own = self._grade(sample.cell, problem.input, reply.text, reply.finish)
            scored = Scored(sample, None, rules=grade, human=human)
            if self._sources:
                self._summaries[sample.key] = (scored.grade, own)
            return scored
        if not isinstance(verdict, Verdict):
            return Scored(sample, None, verdict, human=human)
        graded = as_graded(verdict, human.values(), problem.answer) if human else verdict
        scored = Scored(sample, graded, human=human, automatic=verdict)
        if problem.cell in self._sources:
            return replace(scored, own_rules=self._own_outcome(scored, reply))
        return scored

    def _own_outcome(self, scored: Scored, reply: Reply) -> str:
        """The reply, checked against the model's own rules in the place of the task's."""
        cell, problem = scored.sample.cell, scored.sample.problem
        source = self._sources[problem.cell]
        used = summary_used_by(problem.index, len(self._run.problems[source]))
        grade, own = self._summaries.get((source, *used), (UNSURE, None))
        if grade == UNSURE:
            return "ungraded"
        task, notation = self._language(cell)
        call, verdict = task.read_term(problem.input, notation), None
        if own is not None and (result := own.result(call)) is not None and result.is_value:
            with suppress(LimitError):
                call = own.function(*call.args)
                verdict = check_reply(call, reply.text, own.notation, cell.style, reply.finish)
        if grade == "correct":  # right rules that are in prose mean the same as the task's
            is_followed = (
                (verdict.error is None)
                if verdict and not scored.human
                else scored.grade == "correct"
            )
            return "right_followed" if is_followed else "right_not_followed"
        if verdict is None:
            return "wrong_not_runnable"
        return "wrong_not_followed" if verdict.error else "wrong_followed"
