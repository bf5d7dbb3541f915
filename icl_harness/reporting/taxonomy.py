"""The report's part on the kinds of error."""

from collections import Counter
from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import PANEL, Spot, bars, drawing, heatmap
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, counted
from icl_harness.records import ErrorKind
from icl_harness.reporting.examples import example
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import NO_ERROR, count, link
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.results.sweeps import varies_prompt_alone

# Warm for a wrong rule, blue for a slip of the pen, green for the wrong amount of work, and grey
# for the unexplained. Neighbours differ in lightness, for readers who cannot tell the hues apart.
KINDS: dict[ErrorKind, tuple[str, str]] = {
    "non_termination": ("#882255", "Goes on after a case that ends the recursion, or loops."),
    "early_stop": ("#D55E00", "Drops a recursive call, or ends with calls left."),
    "wrong_case": ("#F0E442", "Applies the rule of another case."),
    "miscalculation": ("#CC79A7", "Gets a built-in operation wrong."),
    "wrong_order": ("#E69F00", "Has the right values in another order or grouping."),
    "token_drop": ("#0072B2", "Leaves tokens out."),
    "token_insert": ("#9AD3F2", "Puts tokens in."),
    "token_substitution": ("#332288", "Changes tokens."),
    "wrong_subproblem": ("#44AA99", "Takes true steps on something that is not the problem."),
    "wrong_branch": ("#AA3377", "Gets a condition wrong, or ends a loop early or late."),
    "wrong_builtin": ("#EE8866", "Gets the result of a library function wrong."),
    "wrong_index": ("#6699CC", "Takes the wrong item or slice of a sequence."),
    "no_progress": ("#BBDDAA", "Is true, but less than the one step asked for."),
    "overshoot": ("#117733", "Is true, but more than the one step asked for."),
    "malformed": ("#5B6470", "Uses the task's tokens, but is no term."),
    "other": ("#B8BEC7", "Is false, in a way that fits no known kind."),
    "unlocated": ("#8E9AAF", "Has a wrong answer, and the slip behind it was not found."),
    "truncated": ("#8C6D31", "Is cut by the token limit before its answer."),
    "refusal": ("#111111", "Is a refusal, as the provider says."),
    "no_answer": ("#E3D9C6", "Has nothing that reads as an answer."),
}


def _errors(cells: Sequence[Labelled]) -> Counter[str]:
    return sum((Counter(cell.summary["errors"]) for cell in cells), Counter[str]())


def _kinds(cells: Sequence[Labelled]) -> list[ErrorKind]:
    found = _errors(cells)
    return [kind for kind in KINDS if found[kind]]


def kind_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(cell for cell in cells if not cell.is_ceiling):
        if _kinds(curve):
            yield Finding(curve, _commonest(curve))


def _commonest(curve: Sequence[Labelled]) -> list[str]:
    errors = _errors(curve)
    kind = max(_kinds(curve), key=errors.__getitem__)
    faulty = counted(errors.total(), "faulty reply")
    return [
        "Its commonest error is ",
        Strong(kind),
        f" ({KINDS[kind][1].rstrip('.').lower()}), in ",
        link(f"{errors[kind]:,} of {faulty}", curve, kind=kind),
        ".",
        *example(curve, lambda examples: examples.errors.get(kind), kind=kind),
    ]


def kind_blocks(cells: Sequence[Labelled]) -> list[Block]:
    cells = [cell for cell in cells if len(cell.samples) and not cell.is_ceiling]
    if not _errors(cells):
        return ["No reply has an error."] if cells else []
    tasks = grouped(cells, lambda cell: (cell.task, cell.axis))
    tasks = {key: own for key, own in tasks.items() if not varies_prompt_alone(own)}
    return [
        "Each reply counts once, under the kind of its first error, even if it later recovers.",
        *(_kinds_by_depth(*key, own) for key, own in tasks.items() if _errors(own)),
        _kinds_by_model(cells),
        _kinds_by_cell(cells),
        Table(
            "kinds-explained",
            ["Kind", "The line, or the reply"],
            [[kind, KINDS[kind][1]] for kind in _kinds(cells)],
            "What each kind means.",
            labels=2,
            folded=True,
        ),
    ]


def _kinds_by_depth(task: str, axis: str, cells: list[Labelled]) -> Plot:
    groups = curves_of(cells)
    titles = [f"{own[0].series}\n{task}, {own[0].style}" for own in groups]
    kinds, colours = _kinds(cells), {str(kind): colour for kind, (colour, _) in KINDS.items()}
    with drawing(titles, size=(PANEL[0], 2.8)) as (figure, panels):
        for panel, own in zip(panels, groups, strict=True):
            shares = {
                str(kind): [c.summary["errors"].get(kind, 0) / len(c.samples) for c in own]
                for kind in kinds
            }
            places, x_label = [str(cell.x) for cell in own], axis.capitalize()
            links = {
                kind: [link(f"{kind}: {_errors([c])[kind]:,}", [c], kind=kind) for c in own]
                for kind in shares
            }
            labels = (x_label, "Share of replies")
            bars(panel, places, shares, *labels, stacked=True, colours=colours, links=links)
    caption = f"First errors on {task}. The space above a bar is the replies with no error."
    return Plot(f"kinds-{task}-by-{axis}", figure, caption)


def _kinds_by_model(cells: Sequence[Labelled]) -> Plot:
    kinds = _kinds(cells)
    groups = grouped(cells, lambda cell: f"{cell.task}, {cell.style}: {cell.series}")
    found = {name: errors for name, own in groups.items() if (errors := _errors(own))}
    rows = [f"{name} ({errors.total():,})" for name, errors in found.items()]
    shares = [[e[kind] / e.total() or float("nan") for kind in kinds] for e in found.values()]
    width = 0.6 + 0.068 * max(map(len, rows)) + 0.8 * len(kinds)
    with drawing(["Kinds by model"], size=(width, 0.8 + 0.26 * len(rows))) as (figure, [panel]):
        columns = [kind.replace("_", "\n") for kind in kinds]
        heatmap(panel, shares, rows, columns, numbers="{:.0%}")
        panel.set_yticks(range(len(rows)), rows)
        panel.tick_params("x", rotation=0)
        for row, (name, errors) in enumerate(found.items()):
            for column, kind in enumerate(kinds):
                if errors[kind]:
                    where = link(f"{kind}: {errors[kind]:,}", groups[name], kind=kind)
                    panel.add_artist(Spot(where, column - 0.5, row - 0.5, 1, 1))
    caption = "Each kind's share of a model's errors, over all depths. Their number is in brackets."
    return Plot("kinds-by-model", figure, caption)


def _kinds_by_cell(cells: Sequence[Labelled]) -> Table:
    (header, labels), kinds = label_columns(cells), _kinds(cells)
    rows = []
    for cell in cells:
        errors, replies = _errors([cell]), len(cell.samples)
        counts = {NO_ERROR: replies - errors.total()} | {kind: errors[kind] for kind in kinds}
        links = (count(number, [cell], kind=kind) for kind, number in counts.items())
        rows.append([*labels(cell), count(replies, [cell], answer=["right", "wrong"]), *links])
    columns = [*header, "Replies", "No error", *(kind.replace("_", " ") for kind in kinds)]
    return Table(
        "kinds-by-cell", columns, rows, "Replies by their first error.", len(header), folded=True
    )
