"""The report's part on planted faults: whether a model recovers, or carries the error on."""

from collections.abc import Iterator, Sequence

import pandas as pd

from icl_harness.pages.figures import COLOURS, PANEL, bars, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, counted, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import count, link
from icl_harness.reporting.prefixed import columns, counts, subject
from icl_harness.results.continuations import OUTCOMES
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.prefixed import intervention_of
from icl_harness.results.recovery import (
    Difference,
    Recovery,
    has_fresh_error,
    outcomes_of,
    pooled,
    recoveries,
)

_COLOURS = dict(
    zip(map(str, OUTCOMES), (COLOURS[0], COLOURS[1], "#F0E442", "#B8BEC7"), strict=True)
)
_VERBS = {
    "recovered": "recovers from",
    "propagated": "carries on",
    "derailed": "ends on another wrong answer after",
    "unfinished": "gives no answer after",
}


def _by_subject(cells: Sequence[Labelled]) -> dict[str, list[Recovery]]:
    return grouped(recoveries(cells), lambda part: subject(part.planted[0]))


def recovery_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for whole in map(pooled, _by_subject(cells).values()):
        if (loss := whole.loss) is None:
            continue
        own, outcomes, total = whole.planted, whole.outcomes, len(whole.replies)
        quoted = " (quoted by the user)" * (intervention_of(own[0]).prefix_as == "user")
        commonest = max(outcomes, key=outcomes.__getitem__)
        some = link(
            f"{outcomes[commonest]:,} of {counted(total, 'planted fault')}", own, kind=commonest
        )
        right, clean = (percent(r["answer_correct"].mean()) for r in (whole.replies, whole.clean))
        sentence = [
            "It ",
            Strong(f"{_VERBS[commonest]} "),
            some,
            f"{quoted}, and is right in {right}, against ",
        ]
        twins = link(f"{clean} of their clean twins", whole.twins)
        yield Finding(own, [*sentence, twins, f" (loss: {_points(loss)})."])
        if recovered := outcomes["recovered"]:
            shown = link(f"{whole.went_back:,} of {recovered:,}", own, trait="went back")
            yield Finding(own, ["In ", shown, f" recoveries{quoted}, it goes back to a true term."])
        if (fresh := whole.more_fresh_errors) and (fresh.low > 0 or fresh.high < 0):
            errors = link("Fresh errors", own, trait="fresh error")
            more = "commoner" if fresh.mean > 0 else "rarer"
            yield Finding(own, [errors, f" are {more} after a fault{quoted}: {_points(fresh)}."])


def _points(change: Difference) -> str:
    return "{:.0f} points, 95% interval {:.0f} to {:.0f}".format(*(100 * x for x in change))


def recovery_blocks(cells: Sequence[Labelled]) -> list[Block]:
    groups = {name: own for name, own in _by_subject(cells).items() if len(pooled(own).replies)}
    if not groups:
        return []
    return [
        "The model goes on from the start of the reference trace, whose last line has a fault. "
        "It has recovered if its answer is right, and propagated the fault if the answer is the "
        "one that this line leads to. A clean twin goes on from the same place with no fault.",
        *(_plot(name, own) for name, own in groups.items()),
        *recovery_tables(cells),
        _by_kind(cells),
    ]


def _plot(name: str, parts: list[Recovery]) -> Plot:
    whole = pooled(parts)
    by_share = grouped(parts, lambda part: intervention_of(part.planted[0]).at)
    places = {f"{at:g}": pooled(by_share[at]) for at in sorted(by_share)}
    places = {at: own for at, own in places.items() if len(own.replies)}
    kinds = {str(kind).replace("_", "\n"): rows for kind, rows in whole.replies.groupby("fault")}

    def shares(groups: Sequence[pd.DataFrame]) -> dict[str, list[float]]:
        return {o: [outcomes_of(rows)[o] / len(rows) for rows in groups] for o in _COLOURS}

    links = {
        o: [
            link(f"{own.outcomes[o]:,} {o} at {at}", own.planted, kind=o)
            for at, own in places.items()
        ]
        for o in _COLOURS
    }
    with drawing([f"{name}\nBy position", "By kind"], size=(PANEL[0], 3)) as (figure, panels):
        heights = shares([own.replies for own in places.values()])
        x_label, y_label = "Share of the trace given", "Share of replies"
        bars(
            panels[0],
            list(places),
            heights,
            x_label,
            y_label,
            stacked=True,
            colours=_COLOURS,
            links=links,
        )
        clean = [own.clean["answer_correct"].astype(float).mean() for own in places.values()]
        panels[0].plot(clean, "D", color="black", markeredgecolor="white", label="clean twin right")
        heights = shares(list(kinds.values()))
        bars(panels[1], list(kinds), heights, "", y_label, stacked=True, colours=_COLOURS)
        panels[1].tick_params("x", labelsize=7, labelrotation=0 if len(kinds) < 6 else 90)
    caption = f"What became of {counted(len(whole.replies), 'planted fault')}, over all depths."
    return Plot(f"recovery-{name}", figure, caption)


def _difference(change: Difference | None) -> list[str]:
    if change is None:
        return ["–", "–"]
    return [f"{change.mean:+.2f}", f"[{change.low:+.2f}, {change.high:+.2f}]"]


def recovery_tables(cells: Sequence[Labelled]) -> list[Table]:
    if not (parts := recoveries(cells)):
        return []
    header, labels = columns([part.planted[0] for part in parts])
    troubles, troubles_of = counts(cells)
    outcomes, after = [], []
    for part in parts:
        own, twins = part.planted, part.twins
        right = count(int(part.clean["answer_correct"].sum()), twins, answer="right")
        numbers = [count(n, own, kind=outcome) for outcome, n in part.outcomes.items()]
        outcomes.append(
            [*labels(own[0]), *numbers, right, f"{len(part.clean):,}", *_difference(part.loss)]
        )
        fresh = [
            count(int(has_fresh_error(rows).sum()), side, trait="fresh error")
            for side, rows in [(own, part.replies), (twins, part.clean)]
        ]
        tokens = "–" if part.extra_tokens is None else f"{part.extra_tokens:+.0f}"
        went_back = count(part.went_back, own, trait="went back")
        fresh += _difference(part.more_fresh_errors)
        after.append([*labels(own[0]), went_back, *fresh, tokens, *troubles_of([*own, *twins])])
    blank = [""] * len(header)
    return [
        Table(
            "recovery",
            [*header, *map(str.capitalize, OUTCOMES), "Right", "Of", "Mean", "Interval"],
            outcomes,
            "Replies after a planted fault. The loss is the twins' accuracy less theirs.",
            len(header),
            [*blank, "", "", "", "", *["Twins"] * 2, *["Loss"] * 2],
        ),
        Table(
            "after-a-fault",
            [*header, "Went back", "Fault", "Twin", "More", "Interval", "Extra tokens", *troubles],
            after,
            "How the replies went on. Went back counts recoveries that show a true term.",
            len(header),
            [*blank, "", *["Replies with a fresh error"] * 4, "", *[""] * len(troubles)],
        ),
    ]


def _by_kind(cells: Sequence[Labelled]) -> Table:
    rows = [
        [name, str(kind), *(f"{number:,}" for number in outcomes_of(replies).values())]
        for name, own in _by_subject(cells).items()
        for kind, replies in pooled(own).replies.groupby("fault")
    ]
    header = ["Model and task", "Fault", *map(str.capitalize, OUTCOMES)]
    return Table("recovery-by-kind", header, rows, "Outcomes by the kind of fault.", 2, folded=True)
