"""What the report says of a judge's predictions."""

from collections.abc import Iterator, Mapping
from typing import Any

from icl_harness.pages.text import counted, percent
from icl_harness.pages.text_tables import Table
from icl_harness.reporting.findings import Finding

_HALVES = {
    "with_error": "Names the first false step",
    "without_error": "Says that no step is false",
}


def prediction_findings(score: Mapping[str, Any]) -> list[Finding]:
    return [
        Finding([], [_result(score)]),
        *(Finding([], [sentence], is_warning=True) for sentence in _warnings(score)),
    ]


def _result(score: Mapping[str, Any]) -> str:
    faulty, clean = score["with_error"], score["without_error"]
    judge = f"The judge in {score['file']}"
    if score["f1"] is None:
        only = "all" if faulty["replies"] else "none"
        return (
            f"{judge} has no F1, which needs replies both with and without a false step: {only} "
            f"of the {score['replies']:,} that it predicted have one. It agrees with our label "
            f"in {faulty['right'] + clean['right']:,} of them."
        )
    low, high = map(percent, score["interval"])
    return (
        f"{judge} has an F1 of {percent(score['f1'])} (95% interval: {low} to {high}). It names "
        f"the first false step in {faulty['right']:,} of {counted(faulty['replies'], 'reply')} "
        f"with one, and finds no error in {clean['right']:,} of "
        f"{counted(clean['replies'], 'reply')} with none. F1 is the harmonic mean of those two "
        "shares. A judge that never finds an error gets 0%. One that tosses a coin between the "
        "last step and no error gets about 50%, because a labelled row ends at its false step."
    )


def _warnings(score: Mapping[str, Any]) -> Iterator[str]:
    replies, faulty = score["replies"], score["with_error"]["replies"]
    if missing := score["missing"]:
        yield (
            f"The judge has no prediction for {missing:,} of the {missing + replies:,} labelled "
            "replies, which are not scored. If it skipped the harder ones, its F1 is too high."
        )
    if unlabelled := score["unlabelled"]:
        yield (
            f"We have no label for {unlabelled:,} of the judge's {unlabelled + replies:,} "
            "predictions, so those are not scored."
        )
    if 2 * score["one_step_late"] > faulty:
        yield (
            f"The judge is exactly one step late in {score['one_step_late']:,} of "
            f"{counted(faulty, 'reply')} with a false step. Check that it counts steps from 0."
        )
    elif past := score["past_the_end"]:
        yield (
            f"In {past:,} of {counted(replies, 'reply')}, the judge names a step after the last "
            "labelled one, which counts as wrong. first_error is an index into `completions`."
        )


def prediction_table(score: Mapping[str, Any]) -> Table:
    def shares(rate: float | None, bounds: tuple[float, float]) -> list[str]:
        return ["–"] * 3 if rate is None else [percent(share) for share in (rate, *bounds)]

    rows = [
        [
            words,
            f"{half['right']:,}",
            f"{half['replies']:,}",
            *shares(half["rate"], half["interval"]),
        ]
        for words, half in ((words, score[name]) for name, words in _HALVES.items())
    ]
    return Table(
        "predictions",
        ["The judge", "Right", "Out of", "Score", "Low", "High"],
        [*rows, ["F1", "–", "–", *shares(score["f1"], score["interval"])]],
        "The judge's predictions against our labels. Low and High are the ends of the 95% "
        "interval. Predictions change no verdict.",
    )
