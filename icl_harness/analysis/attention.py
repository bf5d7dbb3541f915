"""Attention maps, and a score for each head on each pattern that the two texts describe."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from icl_harness.analysis.cases import Case, read_case
from icl_harness.analysis.findings import Findings, rate
from icl_harness.analysis.subject import Run, Subject, activations, attentions, stacks
from icl_harness.errors import InputError
from icl_harness.networks.card import END, PAD, START
from icl_harness.pages.figures import drawing, heatmap
from icl_harness.pages.page import Block, Code, Plot, Section, Table

FOUND = 0.5
_EXAMPLE_TOKENS = 24

Links = Iterator[tuple[int, list[int]]]  # a query's token, and those that it should attend to


def _previous(case: Case) -> Links:
    return ((index, [index - 1]) for index in range(1, len(case.source)))


def _same(case: Case) -> Links:
    for index, token in enumerate(case.source):
        yield index, [i for i, other in enumerate(case.source) if other == token and i != index]


def _operator(case: Case, least_distance: int = 1, side: int = -1) -> Links:
    sampling, source = case.card.task.settings.sampling, case.source
    signs = {*sampling.operators, *(case.card.language.operators or ())}
    for index, token in enumerate(source):
        beside = range(index + side, len(source) if side > 0 else -1, side)
        nearest = next((i for i in beside if source[i] in signs), index)
        if case.is_numeral(token) and abs(nearest - index) >= least_distance:
            yield index, [nearest]


def _after_the_pivot(case: Case, keys: Callable[[int, int], Sequence[int]]) -> Links:
    """Nearer queries are left out: a head that reads itself or its neighbour would score there."""
    if case.pivot is not None:
        for index in range(case.pivot + 3, len(case.expected) + 1):
            yield index, [key for key in keys(case.pivot, index) if key >= 0]


def _like_the_pivot(case: Case, with_pivot: bool) -> Links:
    def keys(pivot: int, query: int) -> list[int]:
        alike = [i for i in range(query - 2) if case.expected[i] == case.expected[pivot]]
        return [index for index in alike if with_pivot or index != pivot]

    return _after_the_pivot(case, keys)


def _values(case: Case) -> Links:
    numerals = [index for index, token in enumerate(case.source) if case.is_numeral(token)]
    return ((index, numerals) for index in case.origins)


class Pattern(NamedTuple):
    name: str
    reads: str  # "source" or "output": the side of the keys
    asks: str  # and of the queries. An output token asks from the position that writes it
    links: Callable[[Case], Links]
    meaning: str


PATTERNS = (
    Pattern("previous token", "source", "source", _previous,
            "From each input token to the one before it."),
    Pattern("same token", "source", "source", _same,
            "From each input token to the others of its kind (the paper's 7.1)."),
    Pattern("recursion head, at the pivot", "output", "output",
            lambda case: _after_the_pivot(case, lambda pivot, _: [pivot]),
            "To the pivot, the token that the last step writes, from two or more positions "
            "after it (the paper's 7.1, for reverse order)."),
    Pattern("recursion head, before the pivot", "output", "output",
            lambda case: _after_the_pivot(case, lambda pivot, _: [pivot - 1]),
            "From the same positions to the token before the pivot (the same, for natural order)."),
    Pattern("pivot or its like", "output", "output", lambda case: _like_the_pivot(case, True),
            "From the same positions to every token of the pivot's kind, two or more back "
            "(the paper's wording for reverse order)."),
    Pattern("its like alone", "output", "output", lambda case: _like_the_pivot(case, False),
            "A control: the same without the pivot."),
    Pattern("operator before", "source", "source", _operator,
            "From each numeral to the nearest operator before it (the thesis's 6.2)."),
    Pattern("operator before, not adjacent", "source", "source",
            lambda case: _operator(case, least_distance=2),
            "The same across a parenthesis, where a previous-token head scores nothing."),
    Pattern("operator after", "source", "source", lambda case: _operator(case, side=1),
            "A control: from each numeral to the nearest operator after it."),
    Pattern("values", "source", "output", _values,
            "While copying a value, to all values of the input (the paper's 8.2)."),
    Pattern("value to copy", "source", "output",
            lambda case: ((index, [origin]) for index, origin in case.origins.items()),
            "While copying a value, to that value (the paper's 8.2)."),
)  # fmt: skip


def _holders(subject: Subject, pattern: Pattern) -> list[str]:
    """The attentions in which such queries can meet such keys."""
    reader, writer = stacks(subject.card)
    if pattern.reads == "output" and writer == "encoder":
        return []
    stack = reader if pattern.asks == "source" else writer
    kind = "cross" if pattern.asks != pattern.reads and reader != writer else "self"
    return [a for a in attentions(subject.card) if a.startswith(stack) and a.endswith(kind)]


def _mask(run: Run, pattern: Pattern, shape: Sequence[int]) -> np.ndarray:
    mask = np.zeros(shape, dtype=bool)
    if pattern.asks == "output" and not run.is_right:
        return mask
    for query, keys in pattern.links(run.case):
        row = run.padding + query if pattern.asks == "source" else run.writing(run.slots[query])
        for key in keys:
            is_source = pattern.reads == "source"
            mask[row, run.padding + key if is_source else run.writing(run.slots[key]) + 1] = True
    return mask


def _scores(subject: Subject) -> list[dict[str, Any]]:
    shares: dict[Pattern, dict[str, list[float]]] = {p: defaultdict(list) for p in PATTERNS}
    uniform = defaultdict(list)
    for run, found in activations(subject.network, subject.runs):
        for pattern in PATTERNS:
            if not (names := _holders(subject, pattern)):
                continue
            visible = np.ones(found[f"{names[0]}.pattern"].shape[1:], dtype=bool)
            if names[0].startswith("decoder") and names[0].endswith("self"):
                visible = np.tril(visible)
            mask = _mask(run, pattern, visible.shape) & visible
            if not (rows := mask.any(axis=1)).any():
                continue
            uniform[pattern].append(float((mask.sum(1) / visible.sum(1))[rows].mean()))
            for name in names:
                weights = (found[f"{name}.pattern"].numpy() * mask).sum(axis=2)
                for head, share in enumerate(weights[:, rows].mean(axis=1).tolist()):
                    shares[pattern][f"{name}.{head}"].append(share)
    scores = []
    for pattern in (pattern for pattern in PATTERNS if pattern in uniform):
        heads = {head: e for head, values in shares[pattern].items() if (e := rate(values))}
        best, even = max(heads, key=lambda head: heads[head].value), fmean(uniform[pattern])
        scores.append(
            {
                "pattern": pattern.name,
                "meaning": pattern.meaning,
                "uniform": even,
                "best": best,
                "found": heads[best].low > max(FOUND, even),
                "heads": heads,
            }
        )
    return scores


def _score_blocks(subject: Subject, scores: list[dict[str, Any]]) -> list[Block]:
    if not scores:
        return ["These problems are too small to hold any of the patterns."]
    count = subject.card.network.heads
    heads = [f"{name}.{head}" for name in attentions(subject.card) for head in range(count)]
    heads = [head for head in heads if any(head in score["heads"] for score in scores)]
    grid = [[s["heads"][h].value if h in s["heads"] else np.nan for s in scores] for h in heads]
    size = (2.6 + 0.55 * len(scores), 1.9 + 0.2 * len(heads))
    with drawing(size=size) as (figure, (panel,)):
        heatmap(panel, grid, heads, [s["pattern"] for s in scores], numbers="{:.0%}")
    rows = [
        [s["pattern"], s["best"], "yes" if s["found"] else "no", str(best := s["heads"][s["best"]]),
         f"{s['uniform']:.1%}", str(best.count)]
        for s in scores
    ]  # fmt: skip
    return [
        "A score is the share of a head's attention that follows a pattern: a mean over queries, "
        "then over problems. A pattern is found when the best head's whole interval lies above "
        f"both {FOUND:.0%} and the score of uniform attention. Heads are named "
        "stack.layer.kind.head, and counted from 0.",
        Table("scores", ["pattern", "best head", "found", "score", "uniform", "problems"], rows,
              "Patterns on the output use only right outputs.", labels=3),
        Plot("scores", figure, "Every head's score. Blank where a head cannot hold the pattern."),
        *(f"{s['pattern'].capitalize()}. {s['meaning']}" for s in scores),
    ]  # fmt: skip


def _maps(subject: Subject, run: Run, found: dict[str, Any]) -> list[dict[str, Any]]:
    """Rows of padding are dropped, and its columns are summed into the first."""
    network, vocabulary = subject.card.network, subject.card.vocabulary
    before = run.ids if network.kind == "decoder" else []
    source = run.ids + [END] * network.slack
    maps = []
    for name in attentions(subject.card):
        queries = source if name.startswith("encoder") else before + run.written
        is_on_source = name.startswith("encoder") or name.endswith("cross")
        keys = source if is_on_source else [*before, START, *run.written[:-1]]
        weights = found[f"{name}.pattern"][:, : len(queries), : len(keys)].numpy()
        weights, is_padding = weights[:, np.array(queries) != PAD], np.array(keys) == PAD
        columns = [vocabulary[key] for key in keys if key != PAD]
        kept = weights[..., ~is_padding]
        if is_padding.any():
            columns.insert(0, vocabulary[PAD])
            kept = np.concatenate([weights[..., is_padding].sum(-1, keepdims=True), kept], -1)
        rows = [vocabulary[query] for query in queries if query != PAD]
        maps.append({"attention": name, "queries": rows, "keys": columns, "heads": kept.tolist()})
    return maps


def _map_blocks(example: dict[str, Any]) -> Iterator[Block]:
    yield Code("\n".join(f"{key:9}{example[key]}" for key in ("input", "expected", "output")))
    kinds = defaultdict(list)
    for each in example["maps"]:
        stack, _, kind = each["attention"].split(".")
        kinds[stack, kind].append(each)
    for (stack, kind), maps in kinds.items():
        rows, columns = maps[0]["queries"], maps[0]["keys"]
        if not rows:
            continue
        grids = {f"{m['attention']}.{h}": grid for m in maps for h, grid in enumerate(m["heads"])}
        width, height = (min(1.1 + 0.13 * len(each), 6) for each in (columns, rows))
        size, across = (max(width, 2.2), height), 4 if width < 3.4 else 2
        with drawing(list(grids), across, size, share_y=False) as (figure, panels):
            for panel, grid in zip(panels, grids.values(), strict=True):
                heatmap(panel, grid, rows, columns)
        row = "an output token as it is written" if stack == "decoder" else "an input token"
        caption = (
            f"{stack.capitalize()} {kind}-attention, from white (0) to dark (1). A row is {row}."
        )
        yield Plot(f"{stack}-{kind}", figure, caption)


def _typical(runs: list[Run]) -> Run:
    """Right, readable and of a middling depth. Attention plays no part in the choice."""
    steps = fmean(run.case.steps for run in runs)

    def oddness(run: Run) -> tuple[bool, int, float]:
        excess = max(len(run.case.source) - _EXAMPLE_TOKENS, 0)
        return not run.is_right, excess, abs(run.case.steps - steps)

    return min(runs, key=oddness)


def analyze(subject: Subject, inputs: Sequence[str] = ()) -> Findings:
    card = subject.card
    chosen = [read_case(card, text) for text in inputs]
    if any(len(case.source) > 200 for case in chosen):
        raise InputError("a map of more than 200 tokens cannot be read: give a smaller --input")
    examples = [
        {
            "input": " ".join(run.case.source),
            "trained_on": subject.checkpoint.trained_on(run.case.source),
            "expected": " ".join(run.case.expected),
            "output": " ".join(card.decode(run.written)),
            "maps": _maps(subject, run, found),
        }
        for shown in subject.run(chosen) or [_typical(subject.runs)]
        for run, found in activations(subject.network, [shown])
    ]
    scores = _scores(subject)
    sections = [Section("Head scores", _score_blocks(subject, scores))]
    for number, example in enumerate(examples, 1):
        side = "trained on" if example["trained_on"] else "not trained on"
        sections.append(Section(f"Maps of input {number} ({side})", list(_map_blocks(example))))
    right = [run.is_right for run in subject.runs]
    return Findings({"scores": scores, "examples": examples}, sections, right)
