"""What is said of scores, on the page and in the terminal alike."""

from collections.abc import Iterator, Sequence

from icl_harness.pages.text import counted, listed
from icl_harness.results.climbs import Limit
from icl_harness.results.ranking import Pair, Series, tested
from icl_harness.results.suite_scores import Score

MEANING = (
    "A score is a depth: a model that is always right up to depth 15, and never deeper, scores 15."
)
UNLIKE = (
    "These runs were asked different prompts, so their scores cannot all be compared. "
    "Each ranking has only models that were asked the same."
)
_LIMITS: dict[Limit, str] = {
    "no_room": "on {tasks}, deeper problems did not fit the model's window (the most text that it "
    "can hold)",
    "cut": "on {tasks}, a token limit cut off replies at the last depth that was asked (see "
    "whether they loop, and if not, raise --max-tokens or the server's window)",
    "unchecked": "on {tasks}, replies at the last depth that was asked were too large to check",
    "last_depth": "on {tasks}, it still had right answers at depth {depth}, the suite's deepest",
}


def number(score: float) -> str:
    return f"{score:.2f}" if score < 1 else f"{score:.1f}"


def stated(own: Score) -> str:
    return ("at least " if own.at_least else "") + number(own.value)


def interval(own: Score) -> str:
    return " to ".join(map(number, own.interval))


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def headline(own: Score) -> str:
    if own.is_finished:
        return (
            f"{own.label} scores {stated(own)} (95% interval: {interval(own)}) on the suite "
            f"{own.suite.name}."
        )
    if failed := own.counts["failed"]:
        return (
            f"{own.label} has no score yet, because {failed:,} of its {own.calls:,} calls failed. "
            "A failed call is never counted as a wrong answer."
        )
    return (
        f"{own.label} has no score yet, because its run stopped after {counted(own.calls, 'call')}."
    )


def why_at_least(own: Score) -> Iterator[str]:
    reasons = []
    for limit, reason in _LIMITS.items():
        if tasks := [task for task, climb in own.climbs.items() if climb.limit == limit]:
            named = "every task" if len(tasks) == len(own.climbs) else listed(tasks)
            reasons.append(reason.format(tasks=named, depth=own.suite.depths[-1]))
    if reasons and own.is_finished:
        yield f"The true score of {own.label} may be higher: {'; '.join(reasons)}."


def card_line(own: Score) -> str:
    """With each setting that could change the score, so that others can repeat it."""
    cell = own.settings
    settings = [f"effort {cell.effort}"] if cell.effort else []
    temperature = cell.sampling.get("temperature")
    settings.append(
        "default temperature" if temperature is None else f"temperature {temperature:g}"
    )
    if cell.max_tokens:
        settings.append(f"at most {cell.max_tokens:,} tokens a reply")
    if cell.route:
        settings.append(f"route {cell.route}")
    return (
        f"icl-harness score ({own.suite.name}) of {own.model}: {stated(own)} "
        f"(95% interval: {interval(own)}; {', '.join([*settings, *cell.param])})"
    )


def _evidence(pair: Pair, second: str) -> str:
    if pair.wins + pair.losses == 0:
        return "They got exactly the same problems right."
    return (
        f"Of the {counted(pair.wins + pair.losses, 'problem')} that only one of them got right, "
        f"{second} got {pair.losses:,} ({chance(pair.p_value)})."
    )


def gate_verdict(pair: Pair) -> str:
    own, before = pair.first, pair.second
    how = "is not worse than the baseline by more than chance explains"
    if pair.is_worse or pair.is_better:
        how = f"is {'worse' if pair.is_worse else 'better'} than the baseline"
    return (
        f"{'Failed' if pair.is_worse else 'Passed'}: {own.label} {how}. It scores {stated(own)}, "
        f"and the baseline, {before.label}, scores {stated(before)}. "
        + _evidence(pair, "the baseline")
    )


def leader(pairs: Sequence[Pair]) -> str:
    """`pairs` are those of a ranking, so the first is of its best two."""
    best, second = pairs[0].first, pairs[0].second
    if pairs[0].is_better:
        opening = f"{best.label} is the best: it scores {stated(best)}, and"
    else:
        opening = f"The best two are too close to call: {best.label} scores {stated(best)}, and"
    return f"{opening} {second.label} scores {stated(second)}. {_evidence(pairs[0], second.label)}"


def course(series: Series) -> str:
    """From the first checkpoint to the last, with each fall that chance does not explain."""
    scores = [own for _, own in series.points]
    (start, first), (end, last) = series.points[0], series.points[-1]
    sentence = (
        f"Along {series.name}, the score goes from {stated(first)} at N = {start:.10g} to "
        f"{stated(last)} at N = {end:.10g}."
    )
    steps = tested(list(zip(scores[1:], scores, strict=False)))
    falls = [f"{n:.10g}" for (n, _), p in zip(series.points[1:], steps, strict=True) if p.is_worse]
    if falls:
        return f"{sentence} It falls by more than chance explains at N = {listed(falls)}."
    return f"{sentence} From one N to the next, it never falls by more than chance explains."
