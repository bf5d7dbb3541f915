"""What a sweep shows, in sentences."""

from collections.abc import Iterable, Iterator, Sequence

from icl_harness.pages.text import Strong, counted, listed, percent, points
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.sweeps.words import (
    bounds,
    named,
    replies_of,
    replies_of_draw,
    title_of,
    variant_of,
)
from icl_harness.reporting.taxonomy import meaning_of, too_few_located
from icl_harness.results.effects import Change, Copying, Effect, Spread, Study, studies_of
from icl_harness.results.labels import Labelled
from icl_harness.results.sweeps import Level, Sweep, by_model
from icl_harness.running.spec import AXES

_MOST_SHIFTS = _FEW_LEVELS = 2


def sweep_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for study in studies_of(cells):
        sentences = [_accuracy(effect) for effect in study.effects]
        sentences += [_reach(study)] if study.reach else []
        sentences += map(_copying, study.copying)
        sentences += [_kinds(effect) for effect in study.effects if _has_errors(effect.sweep)]
        sentences += [_draws(study.spread)] if study.spread else []
        yield from (Finding(study.cells, sentence) for sentence in sentences)
        if study.spread is None and any(map(_is_about_examples, study.effects)):
            caution = (
                "These results are for one draw of examples, and other examples may give others. "
                "To allow for that, add --example-seed 0-4, which asks five times as much."
            )
            yield Finding(study.cells, [caution])
    for own in by_model([cell for cell in cells if _has_no_control(cell)]):
        yield Finding(own, _copied_alone(own))


def without_each_level(findings: Iterable[Finding], cells: Sequence[Labelled]) -> list[Finding]:
    """Findings on each of many levels would bury those on the sweep. Warnings stay."""
    swept = [study.cells for study in studies_of(cells) if study.effects]
    crowded = {c for own in swept if len({c.series for c in own}) > _FEW_LEVELS for c in own}

    def is_on_one_level(finding: Finding) -> bool:
        return len({cell.series for cell in finding.cells}) == 1 and finding.cells[0] in crowded

    return [finding for finding in findings if finding.is_warning or not is_on_one_level(finding)]


def _is_about_examples(effect: Effect) -> bool:
    found = effect.greatest(1) or effect.greatest(-1)
    return found is not None and effect.sweep.setting.startswith(("shots", "example"))


def _accuracy(effect: Effect) -> list[str]:
    sweep, rise, fall = effect.sweep, effect.greatest(1), effect.greatest(-1)
    subject, is_ordered = f"the {title_of(sweep).lower()}", AXES[sweep.setting].is_ordered
    clear = sorted(filter(None, [rise, fall]), key=lambda change: -abs(change.by.mean))
    if not effect.changes:
        return [f"The effect of {subject} is unknown, since its levels have no problem in common."]
    if not clear:
        widest = max(effect.changes, key=lambda change: abs(change.by.mean))
        return [
            Strong(f"No effect of {subject} on accuracy was found"),
            ". ",
            *(_contrast(effect, widest) if widest.by.mean else _level_throughout(effect, widest)),
            *_scope(sweep),
        ]
    if not is_ordered:
        headline, clear = f"Accuracy depends on {subject}", clear[:1]
    elif rise and fall:
        headline = f"Accuracy both rises and falls as {subject} grows"
        clear.sort(key=lambda change: change.before)
    else:
        headline = f"Accuracy {'rises' if rise else 'falls'} as {subject} grows"
    sentence: list[str] = [Strong(headline), "."]
    for change in clear:
        sentence += [" ", *_contrast(effect, change)]
    if sweep.setting == "shots" and rise and not fall:
        sentence += _plateau(effect)
    return sentence + _scope(sweep)


def _score(sweep: Sweep, level: Level) -> list[str]:
    replies = counted(sweep.replies(level), "reply")
    score = replies_of(f"{percent(sweep.rate(level).mean)} of {replies}", sweep.at(level))
    return [score, f" with {named(sweep, level)}"]


def _interval(effect: Effect, change: Change) -> str:
    count = len(effect.changes)
    allowance = f", allowing for {count:,} comparisons" if count > 1 else ""
    return f"(interval: {bounds(change.by)} points{allowance})"


def _contrast(effect: Effect, change: Change) -> list[str]:
    verdict = "is beyond chance" if change.by.direction else "could be chance"
    is_chosen = len(effect.changes) > 1 and not change.by.direction
    return [
        "The widest gap is between being right in " if is_chosen else "It is right in ",
        *_score(effect.sweep, change.before),
        " and in " if is_chosen else ", and in ",
        *_score(effect.sweep, change.after),
        f". That change of {points(change.by.mean)} points {verdict} {_interval(effect, change)}.",
    ]


def _level_throughout(effect: Effect, change: Change) -> list[str]:
    others = listed([named(effect.sweep, level) for level in effect.sweep.levels[1:]])
    return [
        "It is right in ",
        *_score(effect.sweep, change.before),
        f", and just as often with {others}. "
        f"With this number of problems, a change of {bounds(change.by)} points could have been "
        "missed.",
    ]


def _plateau(effect: Effect) -> list[str]:
    sweep, level = effect.sweep, effect.plateau
    later = [change for change in effect.changes if change.before == level]
    if not later:
        return [f" It may still be improving at {named(sweep, level)}, the most that were tried."]
    best = max(later, key=lambda change: change.by.mean)
    return [
        " ",
        Strong(f"No further gain was found past {named(sweep, level)}"),
        f", where it is right in {percent(sweep.rate(level).mean)}. The best result with more is "
        f"{percent(sweep.rate(best.after).mean)}, with {named(sweep, best.after)}, and that "
        f"difference could be chance (interval: {bounds(best.by)} points).",
    ]


def _scope(sweep: Sweep) -> list[str]:
    """What the rates are means over."""
    pooled = []
    for name in dict(sweep.contexts[0]):
        values = list(dict.fromkeys(str(dict(own).get(name)) for own in sweep.contexts))
        if len(values) > 1:
            title = AXES[name].title.lower() if name in AXES else ""
            what = f"choices of the {title}" if title else f"{name.replace('_', ' ')}s"
            pooled.append(f"{len(values)} {what}")
    if (draws := max(len(cell.draws) for cell in sweep.every_cell)) > 1:
        pooled.append(f"{draws} draws of examples")
    return [f" These figures are averaged over {', and over '.join(pooled)}."] if pooled else []


def _has_errors(sweep: Sweep) -> bool:
    return any(cell.summary["errors"] for cell in sweep.every_cell)


def _count(sweep: Sweep, level: Level, kinds: Sequence[str]) -> list[str]:
    cells = sweep.at(level)
    count = sum(cell.summary["errors"].get(kind, 0) for cell in cells for kind in kinds)
    text = f"{count:,} of {counted(sweep.replies(level), 'reply')}"
    return [replies_of(text, cells, kinds) if count else text, f" with {named(sweep, level)}"]


def _kinds(effect: Effect) -> list[str]:
    sweep, subject = effect.sweep, f"the {title_of(effect.sweep).lower()}"
    for level in sweep.levels:
        if unknown := too_few_located(sweep.at(level)):
            question = f"whether the kinds of error change with {subject}"
            return [f"We cannot tell {question}, because of {named(sweep, level)}", *unknown]
    if not effect.shifts:
        return [f"No single kind of error was found to change with {subject}."]
    shifts = list(effect.shifts.items())
    kinds = listed([kind for kind, _ in shifts])
    changing = f"The errors {kinds} change" if shifts[1:] else f"The error {kinds} changes"
    sentence: list[str] = [Strong(f"{changing} with {subject}"), ", beyond chance."]
    for kind, change in shifts[:_MOST_SHIFTS]:
        sentence += [
            f" The first error is {kind} ({meaning_of(kind)}) in ",
            *_count(sweep, change.before, [kind]),
            ", and in ",
            *_count(sweep, change.after, [kind]),
            ".",
        ]
    return sentence


def _copying(found: Copying) -> list[str]:
    sweep, kinds, change = found.sweep, found.kinds, found.change
    faults = f"the {kinds[0]} fault" if len(kinds) == 1 else "the mixed faults"
    unknown = too_few_located(sweep.at(change.after))
    if unknown and not found.is_copied:
        return [f"We cannot tell whether it copies {faults} in its examples", *unknown]
    which = kinds[0] if len(kinds) == 1 else f"one of their {len(kinds)} kinds"
    if not found.is_copied:
        headline = f"It was not found to copy {faults} in its examples"
    elif len(kinds) == 1:
        headline = f"It copies {faults} in its examples"
    else:
        headline = f"It may be copying {faults} in its examples"
    verdict = "is beyond chance" if change.by.direction else "could be chance"
    sentence = [
        Strong(headline),
        f". Its first error is {which} in ",
        *_count(sweep, change.before, kinds),
        ", and in ",
        *_count(sweep, change.after, kinds),
        f". That change of {points(change.by.mean)} points {verdict} "
        f"(interval: {bounds(change.by)} points).",
    ]
    if change.by.direction > 0:
        sentence.append(f" Errors of other kinds change by {points(found.other_errors)} points.")
    if found.is_copied and len(kinds) > 1:
        sentence.append(" To tell copying from confusion, plant one kind with --example-fault.")
    return sentence


def _has_no_control(cell: Labelled) -> bool:
    """It has faulty examples, and nothing was asked with a different share of them."""
    return cell.summary["copied"] is not None and "example_faults" not in cell.settings


def _copied_alone(cells: Sequence[Labelled]) -> list[str]:
    replies = sum(len(cell.samples) for cell in cells)
    copied = round(sum(cell.summary["copied"] * len(cell.samples) for cell in cells))
    return [
        f"In {copied:,} of {counted(replies, 'reply')}, the first error is of a kind that was "
        "planted in the examples. To learn whether that is copying, compare with correct "
        f"examples: give --example-faults 0,{cells[0].cell.example_faults:g}."
    ]


def _reach(study: Study) -> list[str]:
    effect = next((e for e in study.effects if e.sweep.setting == "example_depth"), None)
    held = [depth or 0 for depth in study.reach.values()]
    if effect is None:
        headline = "This is how far it gets past the depth of its examples"
    elif effect.greatest(1) and held[-1] > held[0]:
        headline = "It solves deeper problems when its examples are deeper"
    else:
        headline = "It was not found to solve deeper problems when its examples are deeper"
    sentence: list[str] = [Strong(headline), "."]
    for shown, reached in study.reach.items():
        curve = study.by_example_depth[shown]
        sentence.append(f" With examples of depth {shown}, it is right ")
        if reached is None:
            least = min(curve)
            text = f"less than half the time even at depth {least}"
            sentence += [replies_of(text, curve[least]), ", the shallowest tried."]
            continue
        text, gap = f"at least half the time up to depth {reached}", reached - shown
        side = "deeper" if gap > 0 else "shallower"
        place = f"{abs(gap)} {side} than the examples" if gap else "the depth of the examples"
        limit = ", and the deepest tried" if reached == max(curve) else ""
        sentence += [replies_of(text, curve[reached]), f", which is {place}{limit}."]
    return sentence


def _draws(spread: Spread) -> list[str]:
    rates, cells = spread.rates, spread.widest
    worst, best = min(rates, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    variant = variant_of(cells[0])

    def score(seed: int) -> str:
        own = (draw for cell in cells for draw in cell.draws if draw.cell.example_seed == seed)
        replies = counted(sum(len(draw.samples) for draw in own), "reply")
        return replies_of_draw(f"{percent(rates[seed])} of {replies}", cells, seed)

    if rates[worst] == rates[best]:
        where = f"With {variant}, for example, it" if variant else "It"
        detail = [f"{where} is right in ", score(best), f" with each of the {len(rates)} draws."]
    else:
        where = f"The {len(rates)} draws differ most with {variant}. There it" if variant else "It"
        detail = [
            f"{where} is right in ",
            score(worst),
            f" with the worst draw (example seed {worst}), and in ",
            score(best),
            f" with the best (example seed {best}). Such differences "
            f"{'are beyond' if spread.is_beyond_chance else 'could be'} chance.",
        ]
    headline = "Accuracy depends on which examples are drawn"
    if not spread.is_beyond_chance:
        headline = "No effect of the draw of examples was found"
    return [Strong(headline), ". ", *detail]
