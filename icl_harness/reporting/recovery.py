"""The report's part on planted faults: whether a model recovers, or carries the error on."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes

from icl_harness.pages.figures import PANEL, Spot, bars, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, counted, out_of, percent, points, points_interval
from icl_harness.reporting.findings import Finding, withheld
from icl_harness.reporting.links import count, link, point
from icl_harness.reporting.prefixed import columns, counts, subject
from icl_harness.results.continuations import OUTCOMES
from icl_harness.results.coverage import Coverage, with_steps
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

OUTCOME_COLOURS = dict(
    zip(map(str, OUTCOMES), ("#5AAE61", "#9970AB", "#D6A23E", "#8E9AAF"), strict=True)
)
_ENDINGS = {
    "recovered": "the answer is right",
    "propagated": "the fault reaches the answer",
    "derailed": "the answer is wrong in another way",
    "unfinished": "there is no answer",
}


def _by_subject(cells: Sequence[Labelled]) -> dict[str, list[Recovery]]:
    return grouped(recoveries(cells), lambda part: subject(part.planted[0]))


def recovery_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for whole in map(pooled, _by_subject(cells).values()):
        if (loss := whole.loss) is not None:
            yield Finding(whole.planted, _whether_it_recovers(whole, loss))
            yield from _how_it_goes_on(whole)


def _quoted(whole: Recovery) -> str:
    is_quoted = intervention_of(whole.planted[0]).prefix_as == "user"
    return " that the user quotes" if is_quoted else ""


def _what_was_planted(whole: Recovery) -> str:
    """A fault may have several replies, and a problem several faults."""
    replies = whole.replies
    faults = counted(len(replies.drop_duplicates(["cell", "problem"])), "planted fault")
    problems = counted(replies["input"].nunique(), "problem")
    return f"{counted(len(replies), 'reply')} to {faults} in {problems}"


def _whether_it_recovers(whole: Recovery, loss: Difference) -> list[str]:
    outcomes, total = whole.outcomes, len(whole.replies)
    recovered = outcomes["recovered"]
    if recovered in (0, total):
        how_often = "always" if recovered else "never"
    else:
        how_often = "usually" if 2 * recovered > total else "sometimes"
    sentence = [
        Strong(f"It {how_often} recovers from a planted fault{_quoted(whole)}"),
        f". Of {_what_was_planted(whole)}",
    ]
    found = sorted(filter(outcomes.get, outcomes), key=lambda outcome: -outcomes[outcome])
    for outcome in found:
        joint = ", and" if found[1:] and outcome == found[-1] else ","
        number = count(outcomes[outcome], whole.planted, kind=outcome)
        share = percent(outcomes[outcome] / total)
        sentence += [f"{joint} {_ENDINGS[outcome]} in ", number, f" ({share})"]
    right = out_of(int(whole.clean["answer_correct"].sum()), len(whole.clean), "reply")
    return [
        *sentence,
        ". Given the same start without the fault, it is right in ",
        link(right, whole.twins, answer="right"),
        f". So a fault costs it {_points(loss)}.",
    ]


def _how_it_goes_on(whole: Recovery) -> Iterator[Finding]:
    """Unlike the outcomes, which need only an answer, these rest on the steps that were read."""
    own, fault = whole.planted, f"a fault{_quoted(whole)}"
    recovered = with_steps(whole.replies[whole.replies["outcome"] == "recovered"])
    if not recovered.is_enough:
        yield withheld(own, f"how it recovers from {fault}", recovered, "recovery")
    elif recovered.total:
        shown = link(out_of(whole.went_back, recovered.total, "recovery"), own, trait="went back")
        how = f" from {fault}, it writes a corrected step before it gives the answer."
        yield Finding(own, ["In ", shown, how, _rests_on(recovered, "recovery")])
    fresh = whole.more_fresh_errors
    if fresh is None or fresh.low <= 0 <= fresh.high:
        return
    sides = [with_steps(rows) for rows in (whole.replies, whole.clean)]
    if too_few := next((side for side in sides if not side.is_enough), None):
        yield withheld(own, f"whether it makes more new errors after {fault}", too_few, "reply")
        return
    errors = link("new errors of its own", own, trait="fresh error")
    change = (
        f" after {fault} than without one: the share of replies that have one changes by "
        f"{_points(fresh)}."
    )
    opening = f"It makes {'more' if fresh.mean > 0 else 'fewer'} "
    yield Finding(own, [opening, errors, change, _rests_on(sides[0], "reply")])


def _rests_on(steps: Coverage, noun: str) -> str:
    return f" A step could be checked in {out_of(*steps, noun)}."


def _points(change: Difference) -> str:
    mean, low, high = (points(share, is_signed=False) for share in change)
    return f"{mean} percentage points (95% interval: {low} to {high})"


def recovery_blocks(cells: Sequence[Labelled]) -> list[Block]:
    groups = {name: own for name, own in _by_subject(cells).items() if len(pooled(own).replies)}
    if not groups:
        return []
    return [
        "The model is given the start of a correct solution with a fault planted in its last "
        "line, and goes on from there. It has recovered if its answer is right. It has propagated "
        "the fault if it gives the answer that the faulty line leads to. It has derailed if it "
        "gives another wrong answer, and is unfinished if it gives none. For comparison, it is "
        "also given a clean twin: the same start with no fault.",
        *(_plot(name, own) for name, own in groups.items()),
        *recovery_tables(cells),
        _by_kind(cells),
    ]


def _plot(name: str, parts: list[Recovery]) -> Plot:
    whole = pooled(parts)
    by_share = grouped(parts, lambda part: intervention_of(part.planted[0]).at)
    pools = {at: pooled(by_share[at]) for at in sorted(by_share)}
    # A fault goes in a line that can take it, which may be far from the place that was asked for.
    places = {
        f"{percent(own.replies['share'].mean())}\n(asked: {percent(at)})": own
        for at, own in pools.items()
        if len(own.replies)
    }
    by_place = {tick: (own.replies, own.planted, "") for tick, own in places.items()}
    by_kind = {
        str(kind).replace("_", "\n"): (rows, whole.planted, str(kind))
        for kind, rows in whole.replies.groupby("fault")
    }
    titles = [f"{name}\nBy the place of the fault", "By the kind of fault"]
    with drawing(titles, size=(PANEL[0], 3)) as (figure, (left, right)):
        _outcome_bars(left, by_place, "Share of the solution that was given, on average")
        _outcome_bars(right, by_kind, "")
        right.tick_params("x", labelsize=7, labelrotation=0 if len(by_kind) < 6 else 90)
        clean = [own.clean["answer_correct"].astype(float) for own in places.values()]
        rates = [answers.mean() for answers in clean]
        left.plot(rates, "D", color="black", markeredgecolor="white", label="right with no fault")
        for place, (own, answers) in enumerate(zip(places.values(), clean, strict=True)):
            numbers = (int(answers.sum()), len(answers))
            tooltip = point("Right with no fault", *numbers, own.twins, answer="right")
            if len(answers):
                left.add_artist(Spot(tooltip, place, rates[place]))
    caption = f"How {_what_was_planted(whole)} ended, over all depths."
    return Plot(f"recovery-{name}", figure, caption)


def _outcome_bars(
    panel: Axes, groups: Mapping[str, tuple[pd.DataFrame, Sequence[Labelled], str]], x_label: str
) -> None:
    """A group is some replies, their cells, and their kind of fault if they are chosen by it."""
    heights: dict[str, list[float]] = {outcome: [] for outcome in OUTCOME_COLOURS}
    links: dict[str, list[str]] = {outcome: [] for outcome in OUTCOME_COLOURS}
    for rows, cells, fault in groups.values():
        for outcome, number in outcomes_of(rows).items():
            which = {"kind": outcome, "fault": fault} if fault else {"kind": outcome}
            heights[outcome].append(number / len(rows))
            links[outcome].append(point(outcome, number, len(rows), cells, **which))
    labels = (x_label, "Share of replies")
    bars(panel, list(groups), heights, *labels, stacked=True, colours=OUTCOME_COLOURS, links=links)


def _difference(change: Difference | None) -> list[str]:
    if change is None:
        return ["–", "–"]
    return [points(change.mean), points_interval(change.low, change.high)]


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
    fresh_columns = ["After a fault", "With none", "Change, in points", "Interval"]
    return [
        Table(
            "recovery",
            [*header, *map(str.capitalize, OUTCOMES), "Right", "Replies", "Points", "Interval"],
            outcomes,
            "How the replies to a planted fault end: with the right answer (recovered), with the "
            "answer that the fault leads to (propagated), with another wrong answer (derailed) or "
            "with none (unfinished). The accuracy lost is against the same start with no fault, "
            "in percentage points, with its 95% interval.",
            len(header),
            [*blank, "", "", "", "", *["With no fault"] * 2, *["Accuracy lost"] * 2],
        ),
        Table(
            "after-a-fault",
            [*header, "Corrected a step", *fresh_columns, "Extra tokens", *troubles],
            after,
            "What the model does after a planted fault. Corrected a step counts the recoveries "
            "that write a corrected step before the answer. A new error is one that does not just "
            "follow from the fault. Extra tokens is how much longer a reply is, on average, than "
            "with no fault.",
            len(header),
            [*blank, "", *["Replies with a new error"] * 4, "", *[""] * len(troubles)],
        ),
    ]


def _by_kind(cells: Sequence[Labelled]) -> Table:
    rows = [
        [
            name,
            str(kind),
            *(
                count(number, pooled(own).planted, kind=outcome, fault=str(kind))
                for outcome, number in outcomes_of(replies).items()
            ),
        ]
        for name, own in _by_subject(cells).items()
        for kind, replies in pooled(own).replies.groupby("fault")
    ]
    header = ["Model and task", "Fault", *map(str.capitalize, OUTCOMES)]
    return Table(
        "recovery-by-kind",
        header,
        rows,
        "How replies end, by the kind of fault that was planted.",
        2,
        folded=True,
    )
