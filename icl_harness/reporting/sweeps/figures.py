"""A sweep's figures and tables, each with the swept setting along it."""

from collections.abc import Sequence
from dataclasses import replace

from icl_harness.pages.figures import GREY, PANEL, Curve, bars, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import percent, points
from icl_harness.reporting.definitions import NOT_LOCATED
from icl_harness.reporting.links import point, rate_point
from icl_harness.reporting.sweeps.words import (
    bounds,
    named,
    replies_of,
    tick,
    title_of,
    variant_of,
)
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.results.coverage import UNLOCATED
from icl_harness.results.draws import Estimate
from icl_harness.results.effects import Effect, Study, pooled_rate, studies_of
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.sweeps import Level, Sweep
from icl_harness.running.spec import AXES

_MOST_CURVES, _MOST_TICKS = 6, 12
_RIGHT = "Right answers"
_ABOUT = (
    "A sweep asks the same problems at several levels of a setting, such as several numbers of "
    "worked examples. Levels are compared problem by problem, and a change is given in percentage "
    "points. It is beyond chance if its interval leaves out 0. The intervals of changes are wider "
    "than ordinary 95% ones, to allow for all the comparisons that are made on one model and task: "
    "if no setting matters, the chance of any false finding there is about 5% or less. Finding no "
    "effect does not show that there is none: the interval says how large one could be hidden."
)


def sweep_overview(cells: Sequence[Labelled]) -> Plot | None:
    """Accuracy against the first setting that was swept, or else against the draw of examples."""
    studies = studies_of(cells)
    for effects in _by_setting(studies).values():
        return _accuracy("overview", [effect.sweep for effect in effects], columns=1)
    return _draws("overview", studies, columns=1)


def sweep_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (studies := studies_of(cells)):
        return []
    blocks: list[Block | None] = [_ABOUT]
    for setting, effects in _by_setting(studies).items():
        sweeps = [effect.sweep for effect in effects]
        blocks += [_accuracy(f"hit-by-{setting}", sweeps), _kinds(sweeps), _levels(effects)]
    blocks += [_reach(studies), _draws("hit-by-example-seed", studies)]
    return [block for block in blocks if block is not None]


def _by_setting(studies: Sequence[Study]) -> dict[str, list[Effect]]:
    effects = (effect for study in studies for effect in study.effects)
    return grouped(effects, lambda effect: effect.sweep.setting)


def _title(cell: Labelled) -> str:
    return f"{cell.model} on {cell.task} ({cell.style})"


def _curve(label: str, at: Sequence[tuple[float, str, Estimate, Sequence[Labelled]]]) -> Curve:
    """From each point's place, its name, its rate and its cells."""
    places, _, rates, _ = zip(*at, strict=True)
    means, low, high = zip(*rates, strict=True)
    links = [rate_point(f"{name}: {percent(r.mean)} right", own) for _, name, r, own in at]
    return Curve(label, places, means, low, high, links=links, is_model=False)


def _lines(sweep: Sweep) -> dict[str, Sweep]:
    """One for each level of the other settings, or else for each depth, if those are few."""
    axis, last = sweep.first.axis, sweep.levels[-1]
    by_others = sweep.split(lambda context: tuple(p for p in context.items() if p[0] != axis))
    if 1 < len(by_others) <= _MOST_CURVES:
        return {variant_of(own.at(last)[0], sweep.setting): own for own in by_others.values()}
    by_depth = sweep.split(lambda context: f"{axis} {context[axis]}")
    return by_depth if 1 < len(by_depth) <= _MOST_CURVES else {"": sweep}


def _accuracy(name: str, sweeps: Sequence[Sweep], columns: int = 3) -> Plot:
    axis = AXES[sweeps[0].setting]
    levels = list(dict.fromkeys(level for sweep in sweeps for level in sweep.levels))
    levels = sorted(levels) if axis.is_ordered else levels
    # A few levels are evenly spaced, since they are names, or numbers that tend to double.
    is_spaced = not axis.is_ordered or len(levels) <= _MOST_TICKS
    places = {level: at if is_spaced else level for at, level in enumerate(levels)}
    panels_of = {_title(sweep.first): _lines(sweep) for sweep in sweeps}
    if len(sweeps) > 1 and all(len(sweep.contexts) == 1 for sweep in sweeps):
        tasks = grouped(sweeps, lambda sweep: f"{sweep.first.task} ({sweep.first.style})")
        panels_of = {task: {s.first.model: s for s in own} for task, own in tasks.items()}
    labels = list(dict.fromkeys(label for lines in panels_of.values() for label in lines))
    with drawing(list(panels_of), columns, PANEL) as (figure, panels):
        for panel, lines in zip(panels, panels_of.values(), strict=True):
            drawn = []
            for label, own in lines.items():
                at = [(places[v], named(own, v), own.rate(v), own.at(v)) for v in own.levels]
                is_model = label in ("", own.first.model)
                look = own.first.look if is_model else labels.index(label)
                drawn.append(replace(_curve(label, at), look=look, is_model=is_model))
            curves(panel, drawn, axis.title, _RIGHT)
            if is_spaced:
                panel.set_xticks(range(len(levels)), map(tick, levels))
                panel.set_xlim(-0.5, len(levels) - 0.5)
    has_draws = any(cell.draws for sweep in sweeps for cell in sweep.every_cell)
    caption = (
        f"The share of replies with the right answer, by the {axis.title.lower()}. Every level "
        "asks the same problems. Bars are 95% intervals"
        f"{', which allow for the draw of examples' if has_draws else ''}."
    )
    return Plot(name, figure, caption)


def _kinds(sweeps: Sequence[Sweep]) -> Plot | None:
    def count(sweep: Sweep, level: Level, kind: str) -> int:
        return sum(cell.summary["errors"].get(kind, 0) for cell in sweep.at(level))

    found = {kind for sweep in sweeps for c in sweep.every_cell for kind in c.summary["errors"]}
    if not (colours := {str(kind): own[0] for kind, own in KINDS.items() if kind in found}):
        return None
    with drawing([_title(sweep.first) for sweep in sweeps], size=PANEL) as (figure, panels):
        for panel, sweep in zip(panels, sweeps, strict=True):
            shares, links = {}, {}
            for kind in colours:
                counts = {level: count(sweep, level, kind) for level in sweep.levels}
                shares[kind] = [own / sweep.replies(level) for level, own in counts.items()]
                links[kind] = [
                    point(kind, own, sweep.replies(v), sweep.at(v), kind=kind)
                    for v, own in counts.items()
                ]
            ticks, labels = list(map(tick, sweep.levels)), (title_of(sweep), "Share of replies")
            bars(panel, ticks, shares, *labels, stacked=True, colours=colours, links=links)
    caption = (
        f"The kind of each reply's first error, by the {title_of(sweeps[0]).lower()}. The space "
        "above a bar is the share of replies with no error."
        + f" {NOT_LOCATED}"
        * (UNLOCATED in colours)
    )
    return Plot(f"kinds-by-{sweeps[0].setting}", figure, caption)


def _levels(effects: Sequence[Effect]) -> Table:
    rows = []
    for effect in effects:
        sweep, first = effect.sweep, effect.sweep.first
        changes = {c.after: c.by for c in effect.changes if c.before == sweep.levels[0]}
        for level in sweep.levels:
            rate, change = sweep.rate(level), changes.get(level)
            row = [first.task, first.style, first.model, tick(level)]
            row += [replies_of(f"{sweep.replies(level):,}", sweep.at(level)), percent(rate.mean)]
            row.append(f"{percent(rate.low)} to {percent(rate.high)}")
            if change is None:
                rows.append([*row, "–", "–", "–"])
            else:
                verdict = "yes" if change.direction else "no"
                rows.append([*row, points(change.mean), bounds(change), verdict])
    sweep = effects[0].sweep
    labels = ["Task", "Style", "Model", title_of(sweep)]
    figures = ["Replies", "Right", "95% interval", "Points", "Interval", "Beyond chance"]
    above = [""] * (len(labels) + 3) + ["Change from the first level"] * 3
    caption = f"Accuracy by the {title_of(sweep).lower()}, averaged over any other settings."
    return Table(f"hit-by-{sweep.setting}", labels + figures, rows, caption, len(labels), above)


def _reach(studies: Sequence[Study]) -> Plot | None:
    if not (studies := [study for study in studies if study.reach]):
        return None
    with drawing([_title(study.cells[0]) for study in studies], size=PANEL) as (figure, panels):
        for panel, study in zip(panels, studies, strict=True):
            lines = [
                _curve(
                    f"examples of depth {shown}",
                    [(x - shown, f"depth {x}", pooled_rate(own), own) for x, own in curve.items()],
                )
                for shown, curve in study.by_example_depth.items()
            ]
            panel.axvline(0, color=GREY, linestyle=":", linewidth=0.8)
            curves(panel, lines, "Depth of the problem minus depth of the examples", _RIGHT)
    caption = (
        "How far a model gets past its examples. To the right of the dotted line, problems are "
        "deeper than the examples. If the curves fall at one place, the examples set the limit."
    )
    return Plot("hit-past-examples", figure, caption)


def _draws(name: str, studies: Sequence[Study], columns: int = 3) -> Plot | None:
    spreads = [study.spread for study in studies if study.spread]
    if not spreads:
        return None
    titles = [f"{_title(s.widest[0])}\n{variant_of(s.widest[0])}".strip() for s in spreads]
    with drawing(titles, columns, PANEL) as (figure, panels):
        for panel, spread in zip(panels, spreads, strict=True):
            draws = (draw for cell in spread.widest for draw in cell.draws if len(draw.samples))
            seeds = grouped(draws, lambda draw: draw.cell.example_seed)
            for seed, own in seeds.items():  # unjoined, since seeds have no order
                mean, low, high = pooled_rate(own)
                links = [rate_point(f"seed {seed}: {percent(mean)} right", own, draw=str(seed))]
                drawn = Curve("", [seed], [mean], [low], [high], spread.widest[0].look, links=links)
                curves(panel, [drawn], "Draw of examples (example seed)", _RIGHT)
            panel.axhline(pooled_rate(spread.widest).mean, color=GREY, linestyle=":", linewidth=0.8)
            panel.set_xlim(min(seeds) - 0.5, max(seeds) + 0.5)
    caption = (
        "The same problems with different worked examples. Bars are 95% intervals, and the dotted "
        "line is the mean. If other settings were varied too, this is the choice of them at which "
        "the draws differ most."
    )
    return Plot(name, figure, caption)
