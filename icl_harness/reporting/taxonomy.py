"""The report's part on the kinds of error."""

from collections import Counter
from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import PANEL, Spot, bars, drawing, heatmap
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, out_of, percent
from icl_harness.records import ErrorKind
from icl_harness.reporting.definitions import NOT_LOCATED
from icl_harness.reporting.examples import example
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import NO_ERROR, count, link, point
from icl_harness.results.coverage import UNLOCATED, known_kinds, with_known_kind
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.results.sweeps import varies_prompt_alone

# Warm for a wrong rule, blue for a slip of the pen, green for the wrong amount of work, and grey
# for the unexplained. Neighbours differ in lightness, for readers who cannot tell the hues apart.
KINDS: dict[ErrorKind, tuple[str, str]] = {
    "non_termination": ("#882255", "Goes on past a base case, or goes round in a loop."),
    "early_stop": ("#D55E00", "Skips a recursive call, or stops before all are worked out."),
    "wrong_case": ("#F0E442", "Uses the rule for a different case."),
    "miscalculation": ("#CC79A7", "Gets a sum or another basic operation wrong."),
    "wrong_order": ("#E69F00", "Has the right values in another order or grouping."),
    "token_drop": ("#0072B2", "Leaves out a value, a name or a bracket."),
    "token_insert": ("#9AD3F2", "Adds a value, a name or a bracket that does not belong."),
    "token_substitution": ("#332288", "Writes one value or name in place of another."),
    "wrong_subproblem": ("#44AA99", "Works correctly, but on a different problem."),
    "wrong_branch": ("#AA3377", "Gets a condition wrong, or ends a loop early or late."),
    "wrong_builtin": ("#EE8866", "Gets the result of a library function wrong."),
    "wrong_index": ("#6699CC", "Takes the wrong item or slice of a sequence."),
    "no_progress": ("#BBDDAA", "Does less than the one step that was asked for."),
    "overshoot": ("#117733", "Does more than the one step that was asked for."),
    "malformed": ("#5B6470", "Writes a step that cannot be parsed."),
    "other": ("#B8BEC7", "Writes a false step that fits no other kind."),
    "unlocated": ("#8E9AAF", "Gives a wrong answer, for a reason that was not found."),
    "truncated": ("#6B4F1D", "Is cut off by the token limit before it answers."),
    "refusal": ("#111111", "Refuses to answer, according to the provider."),
    "no_answer": ("#8A8A2E", "Gives nothing that can be read as an answer."),
}


def _errors(cells: Sequence[Labelled]) -> Counter[str]:
    return sum((Counter(cell.summary["errors"]) for cell in cells), Counter[str]())


def _kinds(cells: Sequence[Labelled]) -> list[ErrorKind]:
    found = _errors(cells)
    return [kind for kind in KINDS if found[kind]]


def meaning_of(kind: str) -> str:
    """As it stands in brackets after the kind's name."""
    meaning = next(meaning for name, (_, meaning) in KINDS.items() if name == kind)
    return f"it {meaning[0].lower()}{meaning[1:-1]}"


def kind_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(cell for cell in cells if not cell.is_ceiling):
        if unknown := too_few_located(curve):
            yield Finding(
                curve, ["We cannot tell which kind of error is commonest", *unknown], True
            )
        elif _kinds(curve):
            yield Finding(curve, _commonest(curve))


def too_few_located(cells: Sequence[Labelled]) -> list[str]:
    """The end of a sentence that withholds a finding on kinds. It is empty if one may be given."""
    known = with_known_kind(_errors(cells))
    if known.is_enough:
        return []
    some = link(out_of(known.total - known.read, known.total, "reply"), cells, kind=UNLOCATED)
    why = " with an error, the answer is wrong, but the line at fault was not found."
    return [". In ", some, why]


def _commonest(curve: Sequence[Labelled]) -> list[str]:
    errors = _errors(curve)
    kind = max((kind for kind in _kinds(curve) if kind != UNLOCATED), key=errors.__getitem__)
    known = with_known_kind(errors)
    sentence = [
        "Its commonest error is ",
        Strong(kind),
        f" ({meaning_of(kind)}). That is the first error in ",
        link(out_of(errors[kind], known.read, "reply"), curve, kind=kind),
        f" with an error{' of a known kind' if errors[UNLOCATED] else ''} "
        f"({percent(errors[kind] / known.read)}).",
        *example(curve, lambda examples: examples.errors.get(kind), kind=kind),
    ]
    if errors[UNLOCATED]:
        others = count(errors[UNLOCATED], curve, kind=UNLOCATED)
        sentence += [" In ", others, " more, the answer is wrong but no line at fault was found."]
    return sentence


def kind_blocks(cells: Sequence[Labelled]) -> list[Block]:
    cells = [cell for cell in cells if len(cell.samples) and not cell.is_ceiling]
    if not _errors(cells):
        return ["No reply has an error."] if cells else []
    tasks = grouped(cells, lambda cell: (cell.task, cell.axis))
    tasks = {key: own for key, own in tasks.items() if not varies_prompt_alone(own)}
    return [
        "Each reply counts once, under the kind of its first error, even if it later recovers."
        + (f" {NOT_LOCATED}" if _errors(cells)[UNLOCATED] else ""),
        *(_kinds_by_depth(*key, own) for key, own in tasks.items() if _errors(own)),
        *_kinds_by_model(cells),
        _kinds_by_cell(cells),
        Table(
            "kinds-explained",
            ["Kind", "What the reply does"],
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
                kind: [point(kind, _errors([c])[kind], len(c.samples), [c], kind=kind) for c in own]
                for kind in shares
            }
            labels = (x_label, "Share of replies")
            bars(panel, places, shares, *labels, stacked=True, colours=colours, links=links)
    caption = (
        f"The replies on {task}, by the kind of their first error. The space above a bar is the "
        "replies with no error." + f" {NOT_LOCATED}" * (UNLOCATED in kinds)
    )
    return Plot(f"kinds-{task}-by-{axis}", figure, caption)


def _kinds_by_model(cells: Sequence[Labelled]) -> list[Plot]:
    kinds = [kind for kind in _kinds(cells) if kind != UNLOCATED]
    groups = grouped(cells, lambda cell: f"{cell.task}, {cell.style}: {cell.series}")
    found = {
        name: Counter(known_kinds(errors))
        for name, own in groups.items()
        if (errors := _errors(own)) and with_known_kind(errors).is_enough
    }
    if not found:
        return []
    rows = [f"{name} ({errors.total():,})" for name, errors in found.items()]
    shares = [[e[kind] / e.total() or float("nan") for kind in kinds] for e in found.values()]
    width = 0.6 + 0.068 * max(map(len, rows)) + 0.8 * len(kinds)
    with drawing(["Kinds by model"], size=(width, 0.8 + 0.26 * len(rows))) as (figure, [panel]):
        columns = [kind.replace("_", "\n") for kind in kinds]
        heatmap(panel, shares, rows, columns, numbers=percent)
        panel.set_yticks(range(len(rows)), rows)
        panel.tick_params("x", rotation=0)
        for row, (name, errors) in enumerate(found.items()):
            for column, kind in enumerate(kinds):
                if errors[kind]:
                    where = point(kind, errors[kind], errors.total(), groups[name], kind=kind)
                    panel.add_artist(Spot(where, column - 0.5, row - 0.5, 1, 1))
    caption = (
        "Each kind's share of a model's errors, over all depths. Only errors of a known kind are "
        "counted, and their number is in brackets. A model is left out if they are under half of "
        "its errors."
    )
    return [Plot("kinds-by-model", figure, caption)]


def _kinds_by_cell(cells: Sequence[Labelled]) -> Table:
    (header, labels), kinds = label_columns(cells), _kinds(cells)
    kinds.sort(key=lambda kind: kind == UNLOCATED)
    rows = []
    for cell in cells:
        errors, replies = _errors([cell]), len(cell.samples)
        counts = {NO_ERROR: replies - errors.total()} | {kind: errors[kind] for kind in kinds}
        links = (count(number, [cell], kind=kind) for kind, number in counts.items())
        rows.append([*labels(cell), count(replies, [cell]), *links])
    names = ("Error not located" if k == UNLOCATED else k.replace("_", " ") for k in kinds)
    columns = [*header, "Replies", "No error", *names]
    return Table(
        "kinds-by-cell", columns, rows, "Replies by their first error.", len(header), folded=True
    )
