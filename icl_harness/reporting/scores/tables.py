"""The tables of scores."""

from collections import Counter
from collections.abc import Callable, Sequence

from icl_harness.pages.text_tables import Table
from icl_harness.reporting.scores.words import chance, interval, number, stated
from icl_harness.results.climbs import Climb, score_of
from icl_harness.results.coverage import commonest_kind
from icl_harness.results.ranking import Pair, Series
from icl_harness.results.suite_scores import Score
from icl_harness.running.budget import dollars

# Makes a count of right answers into a link, given its model, task and depth.
Linker = Callable[[str, Score, str, int], str]


def _task_score(climb: Climb) -> str:
    return number(score_of([climb])) + ("+" if climb.limit else "")


def _commonest(errors: Counter[str]) -> str:
    kind = commonest_kind(errors)
    return f"{kind} ({errors[kind]:,} of {errors.total():,})" if errors[kind] else kind


def _plus(scores: Sequence[Score]) -> str:
    return ' A + means "at least".' if any(own.at_least for own in scores) else ""


def task_table(own: Score, linker: Linker = lambda text, *_: text) -> Table:
    def right(task: str, depth: int) -> str:
        marks = own.climbs[task].marks.get(depth, ())
        if {"no_room"}.issuperset(marks):
            return "–"
        return linker(str(marks.count("right")), own, task, depth)

    depths = own.suite.depths
    rows = [
        [task, _task_score(climb), *(right(task, d) for d in depths), _commonest(own.errors(task))]
        for task, climb in own.climbs.items()
    ]
    return Table(
        f"score of {own.label}",
        ["Task", "Score", *map(str, depths), "Commonest error"],
        rows,
        f"Each task of {own.label}. A task stops after a depth with no right answer. "
        f"The commonest error is counted among all the errors on that task.{_plus([own])}",
        1,
        ["", "", *[f"Right of {own.suite.problems}, at depth"] * len(depths), ""],
    )


def _rank(own: Score, ranking: Sequence[Score]) -> int:
    return 1 + sum(other.value > own.value for other in ranking)


def ranking_table(ranking: Sequence[Score], pairs: Sequence[Pair]) -> Table:
    ranks = {own: _rank(own, ranking) for own in ranking}

    def beaten(own: Score) -> str:
        found = sorted({ranks[p.second] for p in pairs if p.first is own and p.is_better})
        if len(found) > 2 and found == sorted({r for r in ranks.values() if r >= found[0]}):
            return f"{found[0]} to {found[-1]}"
        return ", ".join(map(str, found)) or "none"

    return Table(
        "ranking",
        ["Rank", "Model", "Score", "95% interval", "Ranks it beats", "Cost"],
        [
            [str(ranks[own]), own.label, stated(own), interval(own), beaten(own), dollars(own.cost)]
            for own in ranking
        ],
        f"Ranking on the suite {ranking[0].suite.name}. A model beats another if it is ahead, on "
        "the same problems, by more than chance explains.",
        2,
    )


def tasks_of_ranking(ranking: Sequence[Score], *, by_rank: bool = False) -> Table:
    """`by_rank` is for a terminal, which has no room for the models' names."""
    rows = []
    for task in ranking[0].climbs:
        errors = sum((own.errors(task) for own in ranking), Counter[str]())
        commonest = commonest_kind(errors)
        rows.append([task, *(_task_score(own.climbs[task]) for own in ranking), commonest])
    names = [str(_rank(own, ranking)) if by_rank else own.label for own in ranking]
    return Table(
        "scores by task",
        ["Task", *names, "Commonest error"],
        rows,
        "The score of each model on each task. The commonest error is that of all the models "
        f"together.{_plus(ranking)}",
        groups=["", *["Model, by rank" if by_rank else "Model"] * len(names), ""],
    )


def pair_table(pairs: Sequence[Pair]) -> Table:
    rows = [
        [
            pair.first.label,
            pair.second.label,
            "the first is better" if pair.is_better else "too close to call",
            f"{pair.wins:,}",
            f"{pair.losses:,}",
            chance(pair.p_value),
        ]
        for pair in pairs
    ]
    return Table(
        "paired scores",
        ["First model", "Second model", "Result", "the first", "the second", "Test"],
        rows,
        "Every two models, on the same problems. p is the chance of a split so uneven between two "
        "equal models, corrected for the number of pairs.",
        3,
        ["", "", "", "Problems solved only by", "Problems solved only by", ""],
    )


def series_table(series: Series, width: int = 30) -> Table:
    """A curve for the terminal."""
    highest = max(own.value for _, own in series.points) or 1
    rows = [
        [f"{n:.10g}", stated(own), "#" * round(width * own.value / highest)]
        for n, own in series.points
    ]
    return Table(
        f"curve of {series.name}",
        ["N", "Score", ""],
        rows,
        f"The score of {series.name}, where N is the number in each name.",
        3,
    )
