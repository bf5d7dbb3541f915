"""Section 8.1: how much of a flipped token's effect each head's clean output undoes."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from icl_harness.analysis.cases import read_case
from icl_harness.analysis.findings import Findings, mean
from icl_harness.analysis.subject import Run, Subject, attentions
from icl_harness.analysis.transitions import MEANINGS, transitions
from icl_harness.errors import InputError
from icl_harness.networks.card import END, PAD, Card
from icl_harness.pages.figures import drawing, heatmap
from icl_harness.pages.page import Block, Plot, Section, Table

FEWEST_PAIRS = 5
_MOST_FLIPS = 200
_EMBEDDING = "embedding"


class Pair(NamedTuple):
    """A right run, and a flip of its source that first changes the output at `slot`."""

    run: Run
    corrupted: list[int]
    slot: int
    rivals: list[int]  # what is written from there on instead


def _flips(run: Run, random: Random) -> list[list[int]]:
    """A numeral becomes one that the source lacks. Another token becomes that, or any other."""
    card, source, is_numeral = run.case.card, run.case.source, run.case.is_numeral
    fresh = [token for token in card.vocabulary if is_numeral(token) and token not in source]
    others = [token for token in dict.fromkeys(source) if not is_numeral(token)]
    of_numerals, of_others = [], []
    for index, token in enumerate(source):
        rivals = random.sample(fresh, min(len(fresh), 1))
        if is_numeral(token):
            of_numerals += [(index, rival) for rival in rivals]
        else:
            of_others += [(index, rival) for rival in rivals + others if rival != token]
    flips = of_numerals + random.sample(of_others, min(len(of_others), _MOST_FLIPS))
    return [card.encode([*source[:i], new, *source[i + 1 :]], run.padding) for i, new in flips]


@torch.no_grad()
def _pairs(subject: Subject, run: Run, random: Random) -> Iterator[Pair]:
    if flips := _flips(run, random):
        written = torch.tensor([run.written]).expand(len(flips), -1)
        tops = subject.network(torch.tensor(flips), written[:, :-1]).argmax(dim=-1).tolist()
        for corrupted, top in zip(flips, tops, strict=True):
            slot = next((i for i, token in enumerate(run.written) if token != top[i]), None)
            if slot is not None:
                yield Pair(run, corrupted, slot, top[slot:])


def _is_valid(card: Card, pair: Pair) -> bool | None:
    """Whether the rival is right for the corrupted source. None if that source is no problem."""
    source = card.decode(pair.corrupted)
    try:
        case = read_case(card, " ".join(source))
        if case.source != source or not case.steps:
            return None
        expected = case.expected
    except InputError:
        return None
    rival = next((token for token in pair.rivals if token != PAD), END)  # a blank says nothing
    start = card.decode([*pair.run.written[: pair.slot], rival])
    return start == (expected if rival == END else expected[: len(start)])


def _patches(card: Card) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Each head alone, and then the groups and controls: what each takes from the clean run."""
    heads = [f"{name}.{head}" for name in attentions(card) for head in range(card.network.heads)]
    groups: dict[str, set[str]] = defaultdict(set)
    for head in heads:
        stack, _, kind, _ = head.split(".")
        groups[f"all {stack} {kind}"].add(head)
    controls = {"all heads": {*heads}, "everything": {*heads, _EMBEDDING}, "nothing": set[str]()}
    return {head: {head} for head in heads}, (groups if len(groups) > 1 else {}) | controls


@torch.no_grad()
def recovered(subject: Subject, pair: Pair, patches: list[set[str]]) -> list[float]:
    """(patched - corrupted) / (clean - corrupted), of the right logit less the rival's."""
    network, right = subject.network, pair.run.written[pair.slot]
    written = torch.tensor([pair.run.written[: pair.slot]], dtype=torch.long)
    corrupted = torch.tensor([pair.corrupted])
    clean = network.activations(torch.tensor([pair.run.ids]), written)

    def patch(name: str, activation: Tensor) -> Tensor:
        place, _, kind = name.rpartition(".")
        if kind == "heads":
            heads = [f"{place}.{head}" for head in range(activation.shape[1])]
            chosen = torch.tensor([[head in each for head in heads] for each in patches])
        elif kind == _EMBEDDING:
            chosen = torch.tensor([_EMBEDDING in each for each in patches])
        else:
            return activation
        return clean[name].where(chosen[..., None, None], activation)

    def difference(logits: Tensor) -> Tensor:
        return logits[:, pair.slot, right] - logits[:, pair.slot, pair.rivals[0]]

    patched = network(corrupted.expand(len(patches), -1), written.expand(len(patches), -1), patch)
    low, high = difference(network(corrupted, written)), difference(clean["logits"])
    return ((difference(patched) - low) / (high - low)).tolist()


def _chosen_pairs(subject: Subject) -> tuple[dict[tuple[str, bool], list[Pair]], set[str]]:
    """At most one pair a problem for each point and validity, and the points that occur."""
    random, chosen, occurring = subject.random("flips"), defaultdict(list), set[str]()
    for run in subject.right_runs():
        points = {point: slots for point, slots in transitions(run).items() if slots}
        occurring |= points.keys()
        pairs = list(_pairs(subject, run, random))
        random.shuffle(pairs)
        for point, slots in points.items():
            judged = {_is_valid(subject.card, pair): pair for pair in pairs if pair.slot in slots}
            # A flip that the network merely gets wrong says nothing of how it is right.
            for validity in judged.keys() - {False}:
                chosen[point, bool(validity)].append(judged[validity])
    return chosen, occurring


def _blocks(points: list[dict[str, Any]]) -> list[Block]:
    labels = [p["point"] + ("" if p["well_formed"] else " *") for p in points]
    rows = [*points[0]["heads"], *points[0]["groups"]]
    grid = np.array([[(p["heads"] | p["groups"])[row].value for p in points] for row in rows])
    with drawing(size=(3 + 0.6 * len(points), 1.8 + 0.2 * len(rows))) as (figure, (panel,)):
        heatmap(panel, grid, rows, labels, limits=(-1, 1), numbers="{:z.0%}")
        panel.axhline(len(points[0]["heads"]) - 0.5, color="black", linewidth=0.8)
    table = [
        [label, p["best"], str(p["pairs"]), str(p["heads"][p["best"]]),
         *(f"{group.value:z.1%}" for group in p["groups"].values())]
        for label, p in zip(labels, points, strict=True)
    ]  # fmt: skip
    header = ["point", "best head", "pairs", "it recovers", *points[0]["groups"]]
    starred = (
        "* Too few flips that leave a well-formed problem change this point, so it uses flips "
        "that leave none. The network never saw such inputs in training."
    )
    return [
        "One token of a rightly answered input is flipped, such that the output first changes at "
        "the point. The corrupted run then gets a head's output from the clean run, at every "
        "position. The score is the share that this recovers of the difference between the logits "
        "of the clean and the corrupted token. Everything is all heads and the token embeddings. "
        "Cross-attention is a decoder's only way to the input, so all of it must recover 100%.",
        Table("patching", header, table, starred * any("*" in label for label in labels), labels=2),
        Plot("patching", figure, "The mean share recovered. Shares need not sum to 100%."),
    ]


def analyze(subject: Subject) -> Findings:
    heads, groups = _patches(subject.card)
    patches = heads | groups
    chosen, occurring = _chosen_pairs(subject)
    points, skipped = [], {}
    for point in MEANINGS:
        is_valid = len(chosen[point, True]) >= FEWEST_PAIRS
        if len(pairs := chosen[point, is_valid]) < FEWEST_PAIRS:
            too_few = f"fewer than {FEWEST_PAIRS} problems have a flip that changes it first"
            skipped[point] = too_few if point in occurring else "these outputs have no such point"
            continue
        shares = [recovered(subject, pair, list(patches.values())) for pair in pairs]
        means = dict(zip(patches, map(mean, zip(*shares, strict=True)), strict=True))
        points.append(
            {
                "point": point,
                "pairs": len(pairs),
                "well_formed": is_valid,
                "best": max(heads, key=lambda head: means[head].value),
                "heads": {head: means[head] for head in heads},
                "groups": {group: means[group] for group in groups},
            }
        )
    if not points:
        raise InputError(
            f"patching needs at least {FEWEST_PAIRS} right outputs that change when one "
            "token is flipped, and no transition point has so many: raise --problems, or "
            "train the checkpoint for longer"
        )
    meanings = [
        f"{point}. {meaning}" + (f" Not patched: {skipped[point]}." if point in skipped else "")
        for point, meaning in MEANINGS.items()
    ]
    sections = [Section("What each head recovers", _blocks(points)), Section("Points", meanings)]
    right = [run.is_right for run in subject.runs]
    return Findings({"points": points, "skipped": skipped}, sections, right)
