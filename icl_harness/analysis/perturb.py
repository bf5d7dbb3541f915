"""Section 7.2: change the output or its positions during decoding. Who predicts the rest?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor

from icl_harness.analysis.findings import Findings, cell, rate
from icl_harness.analysis.machines import GOES_ON, Tape, candidates_for
from icl_harness.analysis.subject import Run, Subject, batches
from icl_harness.errors import InputError
from icl_harness.networks.card import END, PAD
from icl_harness.pages.figures import drawing, heatmap
from icl_harness.pages.page import Block, Code, Plot, Section, Table

_SPARE_TOKENS = 4
# How much of the rest a candidate must predict.
_MEASURES = {"whole rest": None, "next two tokens": 2, "next token": 1}


@dataclass(frozen=True, eq=False)
class Trial:
    """After `turns` tokens the output becomes `edited`, and two positions may change places."""

    run: Run
    turns: int
    edited: list[str]
    swapped: dict[int, int] = field(default_factory=dict)

    @property
    def limit(self) -> int:
        return len(self.run.case.expected) - self.turns + _SPARE_TOKENS


def _links(run: Run) -> list[str]:
    """The tokens that can take each other's place: constructors with a field."""
    card = run.case.card
    constructors = card.task.program.datatypes[card.task.sort]
    forms = (card.notation.forms[each] for each in constructors if each.argument_sorts)
    return [form.tokens[0] for form in forms if form.tokens]


def _segment(run: Run, name: str) -> list[int]:
    case, links = run.case, _links(run)
    depths = {
        "recursive": range(1, case.steps),
        "copied": [0],
        "far": range(1, case.steps - 1),
        "near": [case.steps - 1] if case.steps > 1 else [],
    }[name]
    return [i for i, d in case.output_depths.items() if d in depths and case.expected[i] in links]


def _flips(segment: str, run: Run) -> Iterator[Trial]:
    expected = run.case.expected
    for index in _segment(run, segment):
        for token in _links(run):
            yield Trial(run, index + 1, [*expected[:index], token])


def _shifts(segment: str, is_insertion: bool, run: Run) -> Iterator[Trial]:
    """At any place written so far. The next token is in the segment too, so no border moves."""
    expected, places = run.case.expected, _segment(run, segment)
    for turns in places:
        for index in (place for place in places if place < turns):
            before, after = expected[:index], expected[index:turns]
            for edited in [[t, *after] for t in _links(run)] if is_insertion else [after[1:]]:
                yield Trial(run, turns, before + edited)


def _swaps(target: str, run: Run) -> Iterator[Trial]:
    """A position is the one that writes a token. The control's two write the same token."""
    expected, pivot = run.case.expected, run.case.pivot or 0
    outputs = [*expected, None]
    pivots = [pivot] if run.case.steps > 1 else []  # or there is no recursive segment to start
    for later in {"pivot": pivots, "end": [len(expected)], "control": range(pivot)}[target]:
        for index in range(1, later):
            if (outputs[index] == outputs[later]) == (target == "control"):
                yield Trial(run, index, expected[:index], {index: later, later: index})


PERTURBATIONS: dict[str, Callable[[Run], Iterator[Trial]]] = {
    "flip, recursive segment": partial(_flips, "far"),
    "flip, next to the pivot": partial(_flips, "near"),
    "flip, copied segment": partial(_flips, "copied"),
    "insert, recursive segment": partial(_shifts, "recursive", True),
    "insert, copied segment": partial(_shifts, "copied", True),
    "remove, recursive segment": partial(_shifts, "recursive", False),
    "remove, copied segment": partial(_shifts, "copied", False),
    "pivot's position earlier": partial(_swaps, "pivot"),
    "end's position earlier": partial(_swaps, "end"),
    "control: two other positions": partial(_swaps, "control"),
}


def _pick(trials: Iterator[Trial], random: Random) -> list[Trial]:
    """One, so that trials are independent. An edit that leaves a right beginning tests nothing."""
    telling = [t for t in trials if t.swapped or t.edited != t.run.case.expected[: len(t.edited)]]
    return random.sample(telling, min(len(telling), 1))


def _continue(subject: Subject, trials: list[Trial]) -> Iterator[tuple[Trial, list[str]]]:
    card, network = subject.card, subject.network
    assert network.decoder is not None
    table = network.decoder.positions
    starts = [[PAD] * trial.run.slots[0] + card.encode(trial.edited) for trial in trials]
    width = max(len(start) + t.limit for start, t in zip(starts, trials, strict=True)) + 1
    forced = torch.tensor([start + [-1] * (width - len(start)) for start in starts])
    shortest = max(min(map(len, starts)), 1)
    order = torch.arange(trials[0].run.writing(width)).repeat(len(trials), 1)
    for row, trial in enumerate(trials):
        first = trial.run.writing(trial.run.slots[0])
        for position, other in trial.swapped.items():
            order[row, first + position] = first + other

    def force(written: Tensor) -> Tensor:
        if written.shape[1] < shortest:
            return forced[:, :shortest]
        given = forced[:, : written.shape[1]]
        return given.where(given >= 0, written)

    def swap(name: str, activation: Tensor) -> Tensor:
        return table[order[:, : activation.shape[1]]] if name == "decoder.positions" else activation

    source = torch.tensor([trial.run.ids for trial in trials])
    written = network.generate(source, width - shortest + 1, swap, force).tolist()
    for trial, start, row in zip(trials, starts, written, strict=True):
        rest = row[len(start) :]
        tokens = card.decode(rest)
        has_ended = END in rest and len(tokens) <= trial.limit
        yield trial, tokens if has_ended else [*tokens[: trial.limit], GOES_ON]


def _agree(actual: list[str], predicted: list[str] | None, cut: int | None) -> bool:
    return predicted is not None and actual[:cut] == predicted[:cut]


def _example(trial: Trial, outputs: dict[str, list[str] | None]) -> dict[str, Any]:
    shown = {name: None if rest is None else " ".join(rest) for name, rest in outputs.items()}
    return {
        "input": " ".join(trial.run.case.source),
        "edited": " ".join(trial.edited),
        "swapped": sorted(trial.swapped),
        "continuations": shown,
    }


def _example_block(name: str, example: dict[str, Any]) -> Code:
    lines = {"input": example["input"]}
    for who, rest in example["continuations"].items():
        lines[who] = f"{example['edited']} | {'(stuck)' if rest is None else rest}"
    swapped = " and ".join(map(str, example["swapped"]))
    title = f"{name} (positions {swapped})" if swapped else name
    width = max(map(len, lines)) + 2
    return Code("\n".join([title, *(f"  {who:{width}}{text}" for who, text in lines.items())]))


def _blocks(results: list[dict[str, Any]], names: list[str]) -> list[Block]:
    kinds = [result["perturbation"] for result in results]
    size = (0.8 + 1.25 * len(names), 0.9 + 0.26 * len(results))
    with drawing(list(_MEASURES), size=size) as (figure, panels):
        for panel, measure in zip(panels, _MEASURES, strict=True):
            grid = [
                [result["agreement"][measure][name].value for name in names] for result in results
            ]
            heatmap(panel, grid, kinds, names, numbers="{:.0%}")
    rows = [
        [
            r["perturbation"],
            str(r["trials"]),
            *(cell(r["agreement"]["whole rest"][n]) for n in names),
            cell(r["none"]),
        ]
        for r in results
    ]
    return [
        "The pivot is the token that the last step writes. The recursive segment is what the steps "
        "before it write, and the rest is copied. Each problem that the network gets right gives "
        "one trial of a perturbation, at a random place. The network and each candidate then go on "
        "from the same changed output. The true recursion ignores the change, so its column is the "
        "rate at which the network writes what it would have written anyway.",
        Table("perturbations", ["perturbation", "trials", *names, "none of them"], rows,
              "How often a candidate predicts the whole rest of the output. Candidates can agree "
              "with each other, so a row need not sum to 100%."),
        Plot("perturbations", figure, "How often each candidate predicts what the network writes."),
    ]  # fmt: skip


def analyze(subject: Subject, files: Sequence[Path] = ()) -> Findings:
    candidates, runs = candidates_for(subject.card, files), subject.right_runs()
    planned = {}
    for name, possible in PERTURBATIONS.items():
        random = subject.random(name)
        planned[name] = [trial for run in runs for trial in _pick(possible(run), random)]
    every = [trial for trials in planned.values() for trial in trials]
    if not every:
        raise InputError("these problems are too small to perturb: raise --depth or --size")
    every.sort(key=lambda trial: trial.limit)  # so that the rows of a batch end together
    actual: dict[Trial, list[str]] = {}
    for batch in batches(every, lambda trial: len(trial.run.ids)):
        actual.update(_continue(subject, batch))

    def predictions(trial: Trial) -> dict[str, list[str] | None]:
        case = trial.run.case
        tape = partial(Tape, subject.card, tuple(case.source), case.problem, swapped=trial.swapped)
        return {c.name: c.run(tape(), trial.limit, trial.turns, trial.edited) for c in candidates}

    names = [each.name for each in candidates]
    results: list[dict[str, Any]] = []
    for name, trials in ((name, trials) for name, trials in planned.items() if trials):
        pairs = [(actual[trial], predictions(trial)) for trial in trials]
        results.append(
            {
                "perturbation": name,
                "trials": len(trials),
                "agreement": {
                    measure: {
                        n: rate([_agree(ours, by[n], cut) for ours, by in pairs]) for n in names
                    }
                    for measure, cut in _MEASURES.items()
                },
                "none": rate([ours not in by.values() for ours, by in pairs]),
                "example": _example(trials[0], {"the network": pairs[0][0], **pairs[0][1]}),
            }
        )
    sections = [
        Section("Who predicts the rest", _blocks(results, names)),
        Section("Candidates", [f"{each.name}. {each.summary}" for each in candidates]),
        Section(
            "The first trial of each kind",
            [_example_block(result["perturbation"], result["example"]) for result in results],
        ),
    ]
    return Findings({"perturbations": results}, sections, [run.is_right for run in subject.runs])
