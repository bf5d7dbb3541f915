"""Which candidate algorithm agrees with the network, above all where the candidates disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any, NamedTuple

from icl_harness.analysis.cases import Case, read_case
from icl_harness.analysis.findings import Findings, cell, rate
from icl_harness.analysis.machines import GOES_ON, Candidate, Tape, candidates_for
from icl_harness.analysis.subject import Subject
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.pages.figures import drawing, heatmap
from icl_harness.pages.page import Code, Plot, Section, Table
from icl_harness.problems.skeletons import Shape
from icl_harness.training.data import HELD_OUT, Level

DISPUTED, SCRAMBLED = "disputed, by search", "scrambled"
_LEANING: tuple[Shape, ...] = ("left", "right")
_SEARCHED_PER_PROBLEM = 2
_EXAMPLES = 3

Predictions = dict[str, list[str] | None]


class Outcome(NamedTuple):
    case: Case
    output: list[str]
    predictions: Predictions

    @property
    def is_wrong(self) -> bool:
        return self.output != self.case.expected

    def agrees(self, name: str) -> bool:
        prediction = self.predictions[name]
        return self.is_wrong if prediction is None else prediction == self.output


def _predict(
    candidates: list[Candidate], case: Case, scrambled: list[str] | None = None
) -> Predictions:
    source = tuple(scrambled or case.source)
    problem: Term | None = None if scrambled else case.problem
    limit = 2 * (len(source) + len(case.expected)) + 8
    return {each.name: each.run(Tape(case.card, source, problem), limit) for each in candidates}


def _outputs(subject: Subject, sources: list[list[str]]) -> list[list[str]]:
    outputs = subject.checkpoint.predict(sources)
    return [tokens if ended else [*tokens, GOES_ON] for tokens, ended in outputs]


def _extremes(subject: Subject) -> Iterator[tuple[str, Iterator[Case]]]:
    """Where shortcuts tend to break: long chains, and trees that lean to one side."""
    card, sizes = subject.card, subject.range.sizes
    if not subject.is_chain:
        signs = card.language.operators or card.task.settings.sampling.operators
        for sign, shape in product([None, *signs], _LEANING):
            name = f"{shape}-branching" + (f", only {sign}" if sign else "")
            yield name, subject.unseen(subject.levels, [shape], [sign] if sign else None)
    elif sizes and not subject.chosen.sizes:
        longer = range(max(sizes) + 1, max(card.language.pad_to, max(sizes) + 5))
        yield "longer", subject.unseen([Level(None, size) for size in longer], ["random"])
        for name, less in (("longer, deepest", 0), ("longer, one step less", 1)):
            yield name, subject.unseen([Level(size - less, size) for size in longer], ["random"])


def _sets(subject: Subject, candidates: list[Candidate]) -> dict[str, list[Case]]:
    sets = {HELD_OUT: subject.cases}
    sets |= {
        name: list(islice(cases, -(-subject.count // 2))) for name, cases in _extremes(subject)
    }
    pool = subject.unseen(subject.levels, ["random", *_LEANING])
    disputed = (
        case
        for case in islice(pool, _SEARCHED_PER_PROBLEM * subject.count * (len(candidates) > 1))
        if len({str(output) for output in _predict(candidates, case).values()}) > 1
    )
    sets[DISPUTED] = list(islice(disputed, subject.count))
    return {name: cases for name, cases in sets.items() if cases}


def _scrambled(subject: Subject) -> Iterator[tuple[Case, list[str]]]:
    """Where values are copied: they stay in place, and all between them is shuffled."""
    random = subject.random(SCRAMBLED)
    for case in (case for case in subject.cases if case.origins):
        others = [token for token in case.source if not case.is_numeral(token)]
        random.shuffle(others)
        source = [token if case.is_numeral(token) else others.pop() for token in case.source]
        try:
            read_case(subject.card, " ".join(source))
        except InputError:
            yield case, source


def _on_scrambled(subject: Subject, candidates: list[Candidate]) -> dict[str, Any]:
    pairs = list(_scrambled(subject))
    outputs = _outputs(subject, [source for _, source in pairs])
    agreed = defaultdict(list)
    for (case, source), output in zip(pairs, outputs, strict=True):
        for name, prediction in _predict(candidates, case, source).items():
            if prediction is not None:
                agreed[name].append(prediction == output)
    return {name: rate(each) for name, each in agreed.items()}


def _dispute(outcomes: list[Outcome], first: str, second: str) -> dict[str, Any]:
    differing = [o for o in outcomes if o.predictions[first] != o.predictions[second]]
    return {
        "candidates": [first, second],
        "problems": len(differing),
        "agreement": [rate([o.agrees(name) for o in differing]) for name in (first, second)],
    }


def _failures(outcomes: list[Outcome], name: str) -> dict[str, Any]:
    foreseen = [o for o in outcomes if o.predictions[name] != o.case.expected]
    # Long problems are harder whatever the algorithm, so the others are of the same lengths.
    lengths = {len(o.case.source) for o in foreseen}
    others = [
        o
        for o in outcomes
        if o.predictions[name] == o.case.expected and len(o.case.source) in lengths
    ]
    spelled_out = [o for o in foreseen if o.predictions[name] is not None]
    return {
        "candidate": name,
        "predicted": len(foreseen),
        "wrong_there": rate([o.is_wrong for o in foreseen]),
        "wrong_elsewhere": rate([o.is_wrong for o in others]),
        "same_output": rate([o.agrees(name) for o in spelled_out]),
        "same_length": rate([len(o.output) == len(o.predictions[name] or ()) for o in spelled_out]),
        "errors_foreseen": rate(
            [o.predictions[name] != o.case.expected for o in outcomes if o.is_wrong]
        ),
        "examples": [
            {
                "input": " ".join(o.case.source),
                "expected": " ".join(o.case.expected),
                "predicted": None if (p := o.predictions[name]) is None else " ".join(p),
                "output": " ".join(o.output),
            }
            for o in sorted(foreseen, key=lambda o: len(o.case.source))[:_EXAMPLES]
        ],
    }


def _agreement_section(sets: list[dict[str, Any]], names: list[str]) -> Section:
    with drawing(size=(2.2 + 1.3 * len(names), 0.7 + 0.28 * len(sets))) as (figure, (panel,)):
        grid = [[each["agreement"][name].value for name in names] for each in sets]
        heatmap(panel, grid, [each["name"] for each in sets], names, numbers="{:.0%}")
    rows = [[s["name"], str(s["problems"]), *map(cell, s["agreement"].values())] for s in sets]
    return Section("Agreement", [
        "A candidate agrees when it gives the network's very output. One that is stuck predicts a "
        "failure, and agrees with any wrong output. No problem here was trained on. Beside the "
        "held-out problems stand some extreme ones, and any that a search found in dispute.",
        Table("agreement", ["problems", "count", *names], rows),
        Plot("agreement", figure, "How often each candidate agrees with the network."),
    ])  # fmt: skip


def _dispute_section(disputes: list[dict[str, Any]], scrambled: dict[str, Any]) -> Section:
    rows = [[*d["candidates"], str(d["problems"]), *map(cell, d["agreement"])] for d in disputes]
    header = ["first", "second", "problems", "agrees with first", "agrees with second"]
    caption = (
        "Over all the problems above. Two candidates that never differ cannot be told apart by "
        "outputs alone. Where one is stuck, both can agree with a wrong output."
    )
    tables = [Table("disputes", header, rows, caption, labels=2)] if rows else []
    if scrambled:
        rows = [[name, str(estimate.count), cell(estimate)] for name, estimate in scrambled.items()]
        caption = (
            "The values stay in place, and the other tokens are shuffled until they form no term. "
            "Only a candidate that ignores the structure still has an output."
        )
        tables.append(Table(SCRAMBLED, ["candidate", "scrambled inputs", "agrees"], rows, caption))
    return Section("Where the candidates disagree", tables)


def _failure_section(failures: list[dict[str, Any]]) -> Section:
    columns = {
        "wrong_there": "network wrong there",
        "wrong_elsewhere": "wrong on the others",
        "same_output": "with that very output",
        "same_length": "with one as long",
        "errors_foreseen": "share of all its errors",
    }
    rows = [[f["candidate"], str(f["predicted"]), *(cell(f[c]) for c in columns)] for f in failures]
    caption = "The others are the problems of the same lengths that the candidate gets right."
    table = Table("failures", ["candidate", "failures", *columns.values()], rows, caption)
    examples = [
        Code("\n".join([each["candidate"], *lines]))
        for each in failures
        for example in each["examples"]
        for lines in [[f"  {k:11}{'(stuck)' if v is None else v}" for k, v in example.items()]]
    ]
    return Section("The failures that each predicts", [table, *examples] if rows else [])


def analyze(subject: Subject, files: Sequence[Path] = ()) -> Findings:
    candidates = candidates_for(subject.card, files)
    names, sets = [each.name for each in candidates], _sets(subject, candidates)
    cases = list(dict.fromkeys(case for cases in sets.values() for case in cases))
    predictions = [_predict(candidates, case) for case in cases]
    outcomes = list(map(Outcome, cases, _outputs(subject, [c.source for c in cases]), predictions))
    by_case = {outcome.case: outcome for outcome in outcomes}
    numbers: dict[str, Any] = {
        "candidates": {each.name: each.summary for each in candidates},
        "sets": [
            {
                "name": name,
                "problems": len(cases),
                "agreement": {n: rate([by_case[case].agrees(n) for case in cases]) for n in names},
            }
            for name, cases in sets.items()
        ],
        "disputes": [_dispute(outcomes, *pair) for pair in combinations(names, 2)],
        "scrambled": _on_scrambled(subject, candidates) if len(names) > 1 else {},
        "failures": [_failures(outcomes, name) for name in names[1:]],
    }
    about = [f"{each.name}. {each.summary}" for each in candidates]
    if len(names) == 1:
        about.append("No other candidate fits this checkpoint: add one with --candidate FILE.py.")
    sections = [
        _agreement_section(numbers["sets"], names),
        _dispute_section(numbers["disputes"], numbers["scrambled"]),
        _failure_section(numbers["failures"]),
        Section("Candidates", about),
    ]
    return Findings(numbers, sections, [not by_case[case].is_wrong for case in subject.cases])
