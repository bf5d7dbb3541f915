"""The grade of a reply that states rules, found by running them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Kind, Rule, Term, subterms
from icl_harness.errors import InputError
from icl_harness.problems.task import Task
from icl_harness.records import Finish
from icl_harness.rules.own_rules import OwnRules
from icl_harness.rules.reading import wording
from icl_harness.rules.reading.lexicon import key, lexicon_of
from icl_harness.rules.reading.reader import Reading, read_rules
from icl_harness.rules.trials import Trial, Trials, trials_of

Grade = Literal["correct", "incorrect", "needs_review"]
FailureKind = Literal["wrong_value", "missing_case", "non_termination"]

_AFTER_A_FAILURE, _DEEPER_AFTER_A_FAILURE = 130, 6
_DEEPEST_LOOP = 8  # rules that first run out of fuel deeper than this may only be slow


@dataclass(frozen=True, slots=True)
class Counterexample:
    input: str
    expected: str
    found: str | None  # where the rules end, or get stuck. None if they do not end.
    depth: int


@dataclass(frozen=True, slots=True)
class RuleGrade:
    """For `needs_review`, only the explanation is set."""

    grade: Grade
    explanation: str
    counterexample: Counterexample | None = None
    kind: FailureKind | None = None  # of the counterexample
    exhaustive: bool | None = None
    recursive: bool | None = None
    terminating: bool | None = None
    fits_examples: bool | None = None  # None when the examples are not known
    holds_to_depth: int | None = None  # None when the rules fail at the least depth
    rules: tuple[str, ...] = ()  # as they were read


@dataclass
class _Failures:
    own: OwnRules
    found: dict[Trial, Term | None] = field(default_factory=dict)

    def try_out(self, trials: Iterable[Trial]) -> None:
        """Wrong rules can be very slow. After a failure, only a shallower input can move the
        depth that they hold to, and a few more are tried to learn what else they lack.
        """
        more = _AFTER_A_FAILURE
        fails_at = min((trial.depth for trial in self.found), default=inf)
        for trial in sorted(trials, key=_smallness):
            if trial.depth >= fails_at:
                more -= 1
                if more < 0 or trial.depth > fails_at + _DEEPER_AFTER_A_FAILURE:
                    continue
            if (result := self.own.result(trial.problem)) is not trial.expected:
                self.found[trial] = result
                fails_at = min(fails_at, trial.depth)
                more = 0 if result is None else more

    def smallest(self, trials: Trials) -> Trial:
        tried = None
        while (least := min(self.found, key=_smallness)) != tried:
            tried = least
            self.try_out(trials.smaller(least))
        return least


def _smallness(trial: Trial) -> tuple[int, int]:
    return trial.problem.size, trial.depth


def grade_rules(
    task: Task,
    text: str,
    notation: Notation,
    examples: Sequence[Term] = (),
    finish: Finish = "stop",
) -> tuple[RuleGrade, OwnRules | None]:
    """The grade, and the rules that got it. `examples` are the calls that the model was shown."""
    if task.function is None:
        raise InputError(
            f"{task.name} has no Fixpoint (a recursive function in Coq), so it has no "
            "rules to state: choose another task"
        )
    if finish != "stop":
        cause = "The token limit cut the reply." if finish == "length" else "The model refused."
        return RuleGrade("needs_review", cause), None
    graded = [
        _grade(task, reading, notation, examples)
        for reading in read_rules(text, lexicon_of(task, notation))
    ]
    return min(
        graded, key=lambda pair: ["correct", "needs_review", "incorrect"].index(pair[0].grade)
    )


def _grade(
    task: Task, reading: Reading, notation: Notation, examples: Sequence[Term]
) -> tuple[RuleGrade, OwnRules | None]:
    if reading.doubt is not None:
        return RuleGrade("needs_review", reading.doubt), None
    if all(rule.lhs in examples for rule in reading.candidates[-1]):
        return RuleGrade("needs_review", "The reply only repeats examples."), None

    def run_each(sets: Sequence[list[Rule]]) -> Iterator[tuple[RuleGrade, OwnRules]]:
        for rules in sets:
            if any(rule.lhs.symbol is task.function for rule in rules):
                yield _run(task, rules, notation, examples)

    *rivals, (grade, own) = run_each(reading.candidates)
    may_be_right = grade.grade == "incorrect" and (
        reading.splits_a_case
        or any(draft.grade == "correct" for draft, _ in run_each(reading.drafts))
    )
    if may_be_right or any(rival.grade != grade.grade for rival, _ in rivals):
        cause = "The reply can be read as several sets of rules, which get different grades."
        return RuleGrade("needs_review", cause), None
    if grade.grade == "needs_review":
        return grade, None
    lexicon = lexicon_of(task, notation)
    for sentence in reading.prose:
        if (
            wording.EXCEPTS.search(sentence)
            or (not grade.exhaustive and wording.may_state_a_case(sentence, lexicon))
            or (not grade.recursive and grade.kind and wording.REPEATS.search(sentence))
        ):
            return RuleGrade(
                "needs_review", f"Some rule may be in prose: `{sentence[:200]}`."
            ), None
    return grade, own


def _run(
    task: Task, rules: list[Rule], notation: Notation, examples: Sequence[Term]
) -> tuple[RuleGrade, OwnRules]:
    assert task.function is not None
    trials, own = trials_of(task), OwnRules(rules, task.function, notation)
    shown, failures = trials.of(examples), _Failures(own)
    tried = [*trials.standard, *trials.aimed_at(rules), *shown]
    failures.try_out(tried)
    least = failures.smallest(trials) if failures.found else None
    results, own_notation = failures.found.values(), own.notation
    fails_at = min((trial.depth for trial in failures.found), default=inf)
    depth = max((trial.depth for trial in tried if trial.depth < fails_at), default=None)
    if depth is not None and failures.found:
        depth = int(fails_at) - 1
    grade = RuleGrade(
        "correct",
        f"The rules agree with the task on every shape up to size {trials.size}, and on random "
        f"inputs up to depth {depth}.",
        exhaustive=all(result is None or result.is_value for result in results),
        recursive=own.is_recursive,
        terminating=None not in results,
        fits_examples=all(own.result(t.problem) is t.expected for t in shown) if shown else None,
        holds_to_depth=depth,
        rules=tuple(map(own_notation.show_rule, own.rules)),
    )
    if least is None:
        return grade, own
    result = failures.found[least]
    if result is None and least.depth > _DEEPEST_LOOP:
        cause = f"The rules hold up to depth {depth}, and then are too slow to be checked."
        return RuleGrade("needs_review", cause), own
    lexicon = lexicon_of(task, notation)
    stuck = [] if result is None else subterms(result)
    for name in (call.symbol.name for call in stuck if call.symbol.kind is Kind.FUNCTION):
        if lexicon.knows(name) and key(name) not in lexicon.functions:  # as `max` and `not`
            return RuleGrade("needs_review", f"The reply defines `{name}` only in part."), own
    found = None if result is None else own_notation.show(result)
    problem, expected = notation.show(least.problem), notation.show(least.expected)
    kind: FailureKind = "wrong_value"
    outcome = f"give `{found}`"
    if result is None:
        kind, outcome = "non_termination", "run out of fuel"
    elif not result.is_value:
        kind, outcome = "missing_case", f"get stuck at `{found}`"
    holds = "" if depth is None else f" They hold up to depth {depth}."
    return replace(
        grade,
        grade="incorrect",
        explanation=f"On `{problem}` the rules {outcome}: the value is `{expected}`.{holds}",
        counterexample=Counterexample(problem, expected, found, least.depth),
        kind=kind,
    ), own
