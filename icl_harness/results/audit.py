"""What an audit shows of each model: the checker's errors, and rates that allow for them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from icl_harness.records import FirstError, Thinking, Verdict
from icl_harness.results.audit_draw import load_audit
from icl_harness.results.audit_estimates import Estimate, Sampled, Seen, estimate
from icl_harness.results.corrections import corrected, kind_in_thinking
from icl_harness.results.human_grades import (
    ENDINGS,
    Grade,
    by_reply,
    is_disputed,
    leading,
    reply_id,
)
from icl_harness.results.scoring import Scored
from icl_harness.running.run_folder import RunFolder


class Checked(NamedTuple):
    """What the checker says of a text today."""

    grade: str
    is_located: bool  # it blames a line
    is_right: bool = False  # the answer


class Facts(NamedTuple):
    """An audited text."""

    checked: Checked
    grade: str  # the grader's
    kind: str | None  # of the first error, once the verdict is corrected
    has_slip: bool
    same_line: bool | None  # None unless both the checker and the grader give a line
    is_right: bool = False


@dataclass
class Texts:
    """The replies of one stratum, or their thinking."""

    checked: Counter[Checked] = field(default_factory=Counter)  # of all of them
    problems: set[Hashable] = field(default_factory=set)
    drawn: int = 0
    seen: list[Seen[Facts]] = field(default_factory=list)

    def add(self, problem: Hashable, checked: Checked, graded: Sequence[Facts] | None) -> None:
        """`graded` is None if the reply was not drawn, and has several if graders are tied."""
        self.checked[checked] += 1
        self.problems.add(problem)
        if graded is not None:
            self.drawn += 1
            self.seen += [Seen(problem, facts, 1 / len(graded)) for facts in graded]


class AuditTally:
    """It sees each sample of a run once."""

    def __init__(self, run: RunFolder) -> None:
        self._run, audit = run, load_audit(run.path)
        self._strata, self._drawn, self._grades = audit.strata, audit.drawn, by_reply(audit.graders)
        self._place = {name: n for n, stratum in enumerate(audit.strata) for name in stratum.ids}
        self._replies = [Texts() for _ in audit.strata]
        self._thinking = [Texts() for _ in audit.strata]
        self._later, self._disputed = Counter[str](), Counter[str]()  # by model

    def add(self, scored: Scored) -> None:
        if not self._grades or (verdict := scored.automatic) is None:
            return
        name, model = reply_id(scored.sample), scored.sample.cell.model
        if (place := self._place.get(name)) is None:
            self._later[model] += 1
            return
        entries, is_drawn = self._grades.get(name, {}).values(), name in self._drawn
        self._disputed[model] += is_disputed(entries)
        is_located = bool(verdict.error and verdict.error.line)
        checked = Checked(scored.automatic_grade, is_located, verdict.answer_correct)
        graded = [_of_reply(checked, verdict, g) for g in leading(e.of_reply for e in entries)]
        self._replies[place].add(scored.problem_key, checked, graded if is_drawn else None)
        if thinking := verdict.thinking:
            slip = thinking.error
            checked = Checked(slip.kind if slip else "correct", slip is not None)
            grades = leading(entry.of_thinking for entry in entries)
            graded = [_of_thinking(checked, thinking, grade) for grade in grades]
            self._thinking[place].add(scored.problem_key, checked, graded if is_drawn else None)

    def summary(self) -> list[dict[str, Any]]:
        """An entry for each model of which the audit has a grade."""
        entries = []
        for model in dict.fromkeys(stratum.model for stratum in self._strata):
            places = [n for n, stratum in enumerate(self._strata) if stratum.model == model]
            replies, thinking = (
                [own[n] for n in places] for own in (self._replies, self._thinking)
            )
            if not any(texts.seen for texts in (*replies, *thinking)):
                continue
            strata = [
                {"verdict": self._strata[n].verdict} | _counts([self._replies[n]]) for n in places
            ]
            entries.append(
                {"run": str(self._run.path), "model": model}
                | figures(replies)
                | {"disputed": self._disputed[model], "added_since": self._later[model]}
                | {"strata": strata, "thinking": _thinking_figures(thinking)}
            )
        return entries


def _of_reply(checked: Checked, verdict: Verdict, grade: Grade) -> Facts:
    graded = corrected(verdict, grade, right_answer="")
    kind, line = graded.error.kind if graded.error else None, verdict.error and verdict.error.line
    has_slip = _is_slip(graded.error, verdict.error)
    same_line = line == grade.line if line and grade.line else None
    return Facts(checked, grade.name, kind, has_slip, same_line, graded.answer_correct)


def _is_slip(graded: FirstError | None, automatic: FirstError | None) -> bool:
    """Something in the reply is false. One that only ends too soon, or loops, has no slip."""
    if graded is None or graded.kind in ENDINGS:
        return False
    return graded.line is not None or graded.kind == "unlocated" or graded != automatic


def _of_thinking(checked: Checked, thinking: Thinking, grade: Grade) -> Facts:
    slip = thinking.error
    kind = None if grade.name == "correct" else kind_in_thinking(grade, slip)
    same_line = slip.line == grade.line if slip and grade.line else None
    return Facts(checked, grade.name, kind, kind is not None, same_line)


def _counts(strata: Sequence[Texts]) -> dict[str, int]:
    return {
        "replies": round(sum(seen.weight for texts in strata for seen in texts.seen)),
        "drawn": sum(texts.drawn for texts in strata),
        "total": sum(texts.checked.total() for texts in strata),
    }


def _thinking_figures(strata: Sequence[Texts]) -> dict[str, Any] | None:
    if not any(texts.checked for texts in strata):
        return None
    return {name: value for name, value in figures(strata).items() if name != "accuracy"}


def figures(strata: Sequence[Texts]) -> dict[str, Any]:
    """Every rate is null while a stratum has no grade, as nothing is known of its replies."""
    strata = [texts for texts in strata if texts.checked]
    checked = sum((texts.checked for texts in strata), Counter[Checked]())
    seen = [seen.facts for texts in strata for seen in texts.seen]

    def by_checker(has: Callable[[Checked], bool]) -> dict[str, float]:
        return {"automatic": sum(n for own, n in checked.items() if has(own)) / checked.total()}

    def of_kind(kind: str) -> dict[str, Any]:
        return _rate(strata, lambda f: f.kind == kind) | by_checker(lambda own: own.grade == kind)

    def located(among: Callable[[Facts], bool]) -> dict[str, Any]:
        certain = [_only({own.is_located for own in texts.checked}) for texts in strata]
        return _rate(strata, lambda f: f.checked.is_located, among, certain)

    kinds = {*(facts.kind or "correct" for facts in seen), *(own.grade for own in checked)}
    blaming = [texts for texts in strata if any(own.is_located for own in texts.checked)]
    return _counts(strata) | {
        "recall": located(lambda f: f.has_slip),
        "false_alarms": located(lambda f: not f.has_slip),
        "same_line": _rate(blaming, lambda f: bool(f.same_line), lambda f: f.same_line is not None),
        "slip_rate": _rate(strata, lambda f: f.has_slip) | by_checker(lambda own: own.is_located),
        "accuracy": _rate(strata, lambda f: f.is_right) | by_checker(lambda own: own.is_right),
        "kinds": {kind: of_kind(kind) for kind in sorted(kinds - {"correct"})},
        "unseen_kind": _rate(strata, lambda f: False),
        "confusions": _confusions(strata),
    }


def _only(values: set[bool]) -> bool | None:
    return values.pop() if len(values) == 1 else None


def _rate(
    strata: Sequence[Texts],
    has: Callable[[Facts], bool],
    among: Callable[[Facts], bool] | None = None,
    certain: Sequence[bool | None] | None = None,
) -> dict[str, Any]:
    found: Estimate | None = None
    if strata and all(texts.seen for texts in strata):
        problems = len(set[Hashable]().union(*(texts.problems for texts in strata)))
        sampled = [Sampled(texts.checked.total(), texts.seen) for texts in strata]
        found = estimate(sampled, problems, has, among, certain)
    return found._asdict() if found else dict.fromkeys(Estimate._fields)


def _confusions(strata: Iterable[Texts]) -> list[dict[str, Any]]:
    """Counts of audited replies, which are not weighted to the run."""
    counts: dict[tuple[str, str], float] = {}
    for _, facts, weight in (seen for texts in strata for seen in texts.seen):
        pair = facts.checked.grade, facts.grade
        counts[pair] = counts.get(pair, 0) + weight
    return [
        {"automatic": automatic, "human": human, "replies": _whole_if_so(count)}
        for (automatic, human), count in sorted(counts.items())
    ]


def _whole_if_so(count: float) -> float:
    count = round(count, 2)
    return int(count) if count == int(count) else count
