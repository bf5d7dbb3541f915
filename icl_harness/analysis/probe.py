"""Section 7.5 and Appendix E: what a linear classifier reads off the activations, and t-SNE."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib import colormaps
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from icl_harness.analysis.findings import Estimate, Findings
from icl_harness.analysis.subject import Run, Subject, activations, stacks
from icl_harness.networks.card import START
from icl_harness.networks.transformer import Transformer
from icl_harness.pages.figures import COLOURS, GREY, drawing
from icl_harness.pages.page import Block, Plot, Section, Table
from icl_harness.results.estimates import interval

FEWEST_IN_A_CLASS = 15
_FOLDS, _RESAMPLES = 3, 1_000
_MOST_ROWS, _MOST_DOTS = 3_000, 400
_CONDITIONS = {"trained": "this network", "untrained": "untrained", "shuffled": "shuffled labels"}


class Row(NamedTuple):
    problem: int
    token: str
    depth: int  # the token's, or for a mean over the input, the problem's steps
    vector: np.ndarray


class Probe(NamedTuple):
    name: str
    side: str
    label: Callable[[int], int | None]  # from a row's depth. None leaves the row out


PROBES = (
    Probe("needs recursion", "mean of input", lambda steps: int(steps > 1)),
    Probe("total depth", "mean of input", lambda steps: steps),
    Probe("token is reached", "input", lambda depth: int(depth > 0)),
    Probe("token is reached", "output", lambda depth: int(depth > 0)),
    Probe("token's depth", "input", lambda depth: depth or None),
    Probe("token's depth", "output", lambda depth: depth or None),
)


def _site(subject: Subject, side: str) -> str:
    return f"{stacks(subject.card)[side == 'output']}.output"


def _mapped_sites(subject: Subject) -> list[tuple[str, str]]:
    sites = [("input", _site(subject, "input"))]
    if subject.network.decoder is not None:
        kinds = ["self", "cross"] if subject.network.encoder is not None else ["self"]
        sites += [("output", f"decoder.0.{kind}.residual") for kind in kinds]
    return sites


def _places(run: Run, side: str) -> Iterator[tuple[str, int, int]]:
    """The token read, the depth and the position. A decoder's depth is of what it writes."""
    case = run.case
    if side == "input":
        positions = range(run.padding, len(run.ids))
        yield from zip(case.source, case.source_depths, positions, strict=True)
    elif run.is_right:
        for index, depth in case.output_depths.items():
            slot = run.slots[index]
            read = run.written[slot - 1] if slot else START
            yield case.card.vocabulary[read], depth, run.writing(slot)


def _gather(subject: Subject, network: Transformer) -> dict[tuple[str, str], list[Row]]:
    """Rows come in the same order for every network: all are run on the subject's outputs."""
    sites = {*_mapped_sites(subject), ("output", _site(subject, "output"))}
    rows, pooled = defaultdict(list), _site(subject, "input")
    for problem, (run, found) in enumerate(activations(network, subject.runs)):
        vector = found[pooled][run.padding : len(run.ids)].mean(dim=0).numpy()
        rows["mean of input", pooled].append(Row(problem, "", run.case.steps, vector))
        for side, site in sites:
            stream = found[site].numpy()
            for token, depth, position in _places(run, side):
                kind = "numeral" if run.case.is_numeral(token) else token
                rows[side, site].append(Row(problem, kind, depth, stream[position]))
    return rows


def balanced_accuracy(
    vectors: np.ndarray,
    labels: np.ndarray,
    problems: np.ndarray,
    random: np.random.Generator,
    shuffled: bool = False,
) -> Estimate:
    """The mean recall over classes, on problems that the classifier was not fitted to."""
    classifier = LogisticRegression(class_weight="balanced", max_iter=100)
    model, guesses = make_pipeline(StandardScaler(), classifier), np.empty_like(labels)
    labels = random.permutation(labels) if shuffled else labels
    for fitted, tested in GroupKFold(_FOLDS).split(vectors, groups=problems):
        # Shuffled afresh, or each fold would share its luck with the others.
        taught = random.permutation(labels[fitted]) if shuffled else labels[fitted]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the budget is the same for all
            guesses[tested] = model.fit(vectors[fitted], taught).predict(vectors[tested])
    classes, groups = (np.unique(each, return_inverse=True)[1] for each in (labels, problems))
    totals, hits = np.zeros((2, groups.max() + 1, classes.max() + 1))
    np.add.at(totals, (groups, classes), 1)
    np.add.at(hits, (groups, classes), guesses == labels)
    count, value = len(totals), float((hits.sum(axis=0) / totals.sum(axis=0)).mean())
    weights = random.dirichlet(np.ones(count), _RESAMPLES)
    low, high = np.quantile((weights @ hits / (weights @ totals)).mean(axis=1), [0.025, 0.975])
    if value in (0, 1):  # resampling would collapse to a point
        low, high = interval(value, count)
    return Estimate(value, float(low), float(high), count)


def _fit(
    probe: Probe, trained: list[Row], untrained: list[Row], random: np.random.Generator
) -> dict[str, Any] | None:
    labelled = [
        (i, y) for i, row in enumerate(trained) if (y := probe.label(row.depth)) is not None
    ]
    labelled = [labelled[i] for i in random.permutation(len(labelled))[:_MOST_ROWS]]
    sizes = Counter(label for _, label in {(trained[i].problem, label) for i, label in labelled})
    classes = sorted(label for label, size in sizes.items() if size >= FEWEST_IN_A_CLASS)
    if len(classes) < 2:
        return None
    kept, labels = np.array([pair for pair in labelled if pair[1] in classes]).T
    problems = np.array([trained[index].problem for index in kept])

    def score(rows: list[Row], shuffled: bool = False) -> Estimate:
        vectors = np.stack([rows[index].vector for index in kept])
        return balanced_accuracy(vectors, labels, problems, random, shuffled)

    return {
        "classes": classes,
        "rows": len(kept),
        "chance": 1 / len(classes),
        "trained": score(trained),
        "untrained": score(untrained),
        "shuffled": score(trained, shuffled=True),
    }


def _probe_blocks(results: list[dict[str, Any]]) -> list[Block]:
    names = [f"{result['probe']}, {result['side']}" for result in results]
    with drawing(size=(6.5, 0.7 + 0.45 * len(results))) as (figure, (panel,)):
        places = np.arange(len(results))
        for place, (key, label) in enumerate(_CONDITIONS.items()):
            value, low, high = (
                100 * np.array([(r[key].value, r[key].low, r[key].high) for r in results]).T
            )
            heights = places + (place - 1) * 0.22
            panel.hlines(heights, low, high, color=COLOURS[place])
            panel.plot(value, heights, "osD"[place], color=COLOURS[place], label=label)
        chance = [100 * result["chance"] for result in results]
        panel.vlines(chance, places - 0.42, places + 0.42, GREY, "dashed", label="chance")
        panel.set_yticks(places, names)
        panel.set(xlim=(0, 102), ylim=(len(results) - 0.5, -0.5), xlabel="balanced accuracy (%)")
        panel.grid(axis="x")
    rows = [
        [
            r["probe"],
            r["side"],
            str(r["rows"]),
            f"{r['chance']:.1%}",
            *(str(r[c]) for c in _CONDITIONS),
        ]
        for r in results
    ]
    return [
        f"Logistic regression on the last layer's output, scored by balanced accuracy in {_FOLDS} "
        "folds that share no problem. A problem needs recursion if it takes more than one step. "
        "Its total depth is its steps. A token's depth is the step that takes it apart or writes "
        "it, among the tokens that the recursion reaches. Only what a probe gains over the "
        "untrained network is due to training, and it shows what can be read, not what is used.",
        Table("probes", ["probe", "on", "rows", "chance", *_CONDITIONS.values()], rows,
              "Output tokens come from right outputs only.", labels=2),
        Plot("probes", figure, "Each probe beside its two controls."),
    ]  # fmt: skip


def _embed(rows: list[Row], random: np.random.Generator) -> dict[str, Any]:
    rows = [rows[index] for index in random.permutation(len(rows))[:_MOST_DOTS]]
    # A random start, as PCA's divides by zero when all vectors are equal.
    method = TSNE(init="random", max_iter=500, random_state=random.integers(2**31))
    points = method.fit_transform(np.stack([row.vector for row in rows]))
    tokens, depths = [row.token for row in rows], [row.depth for row in rows]
    return {"points": points.tolist(), "tokens": tokens, "depths": depths}


def _scatter(maps: list[dict[str, Any]], name: str, caption: str, key: Callable[..., Any]) -> Plot:
    keys = [np.array(list(map(key, each["tokens"], each["depths"]))) for each in maps]
    kinds = sorted({kind for each in keys for kind in each.tolist()})
    with drawing([each["site"] for each in maps], size=(3, 2.9), share_y=False) as (figure, panels):
        for panel, each, own in zip(panels, maps, keys, strict=True):
            for place, kind in enumerate(kinds):
                colour: Any = COLOURS[place % len(COLOURS)]
                if isinstance(kind, int):
                    colour = colormaps["viridis"](kind / (max(kinds) or 1))
                x, y = np.array(each["points"])[own == kind].T
                panel.scatter(x, y, s=7, color=colour, alpha=0.7, linewidths=0, label=str(kind))
            panel.set(xticks=[], yticks=[])
    return Plot(name, figure, caption)


def _map_blocks(maps: list[dict[str, Any]]) -> Iterator[Block]:
    yield (
        f"At most {_MOST_DOTS} tokens a panel, with a perplexity of 30. Distances between clusters "
        "mean little: the probes measure what these plots suggest."
    )
    if any(0 in each["depths"] for each in maps):
        yield _scatter(maps, "segments", "By segment, as in the paper's Figure 33.",
                       lambda _, depth: "recursive" if depth else "not recursive")  # fmt: skip
    yield _scatter(maps, "depths", "By the token's depth.", lambda _, depth: depth)
    yield _scatter(maps, "tokens", "By the token that is read at that position.",
                   lambda token, _: token)  # fmt: skip


def analyze(subject: Subject) -> Findings:
    random = np.random.default_rng(subject.random("probes").getrandbits(64))
    with torch.random.fork_rng([]):
        torch.manual_seed(subject.random("untrained").getrandbits(32))
        blank = Transformer(subject.card.network, len(subject.card.vocabulary)).eval()
    trained, untrained = _gather(subject, subject.network), _gather(subject, blank)
    results, skipped = [], []
    for probe in PROBES:
        key = probe.side, _site(subject, probe.side)
        about = {"probe": probe.name, "side": probe.side, "site": key[1]}
        if scores := _fit(probe, trained[key], untrained[key], random):
            results.append(about | scores)
        else:
            skipped.append(about)
    maps = [
        {"side": side, "site": site} | _embed(trained[side, site], random)
        for side, site in _mapped_sites(subject)
        if len(trained[side, site]) > 30
    ]
    blocks = _probe_blocks(results) if results else []
    if skipped:
        cause = f"no two classes have {FEWEST_IN_A_CLASS} problems each"
        rows = [[each["probe"], each["side"], cause] for each in skipped]
        blocks.append(Table("skipped", ["not probed", "on", "because"], rows, labels=3))
    sections = [
        Section("Probes", blocks),
        Section("t-SNE", list(_map_blocks(maps)) if maps else []),
    ]
    right = [run.is_right for run in subject.runs]
    return Findings({"probes": results, "skipped": skipped, "tsne": maps}, sections, right)
