"""Scores on the page, where each count and point opens its replies."""

from collections.abc import Sequence
from dataclasses import replace

from icl_harness.pages.figures import PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Card, Code, Plot
from icl_harness.reporting.links import count, rate_point
from icl_harness.reporting.scores import tables, words
from icl_harness.results.labels import Labelled, runs_of
from icl_harness.results.ranking import Series, pairs_of, rankings, series_of
from icl_harness.results.suite_scores import Score, scores_of


def score_blocks(cells: Sequence[Labelled]) -> list[Block]:
    def linker(text: str, own: Score, task: str, depth: int) -> str:
        asked = [cell for cell in _cells_of(own, cells) if (cell.task, cell.x) == (task, depth)]
        return count(int(text), asked, answer="right")

    if not (scores := scores_of(runs_of(cells))):
        return []
    groups = rankings(scores)
    said = [(words.headline(own), True) for own in scores if not own.is_finished]
    said += [(words.UNLIKE, True)] if groups[1:] else []
    blocks: list[Block] = []
    for ranking in groups:
        pairs, series = pairs_of(ranking), series_of(ranking)
        said.append((words.leader(pairs) if pairs else words.headline(ranking[0]), False))
        said += [(words.course(own), False) for own in series]
        said += [(why, True) for own in ranking for why in words.why_at_least(own)]
        if pairs:
            blocks.append(tables.ranking_table(ranking, pairs))
            blocks += [_plot(own, cells) for own in series]
            blocks += [tables.tasks_of_ranking(ranking), tables.pair_table(pairs)]
        blocks += [replace(tables.task_table(own, linker), folded=bool(pairs)) for own in ranking]
    if lines := [words.card_line(own) for ranking in groups for own in ranking]:
        blocks += ["For a model card:", Code("\n".join(lines))]
    card = Card("What the scores say", [([text], is_warning) for text, is_warning in said])
    return [words.MEANING, card, *blocks]


def _cells_of(own: Score, cells: Sequence[Labelled]) -> list[Labelled]:
    return [cell for cell in cells if any(cell.summary is summary for summary in own.cells)]


def _plot(series: Series, cells: Sequence[Labelled]) -> Plot:
    numbers, scores = zip(*series.points, strict=True)
    low, high = zip(*(own.interval for own in scores), strict=True)
    links = [rate_point(words.headline(own).rstrip("."), _cells_of(own, cells)) for own in scores]
    curve = Curve(
        series.name, numbers, [own.value for own in scores], low, high, links=links, is_model=False
    )
    with drawing(["Score by checkpoint"], size=PANEL) as (figure, [panel]):
        x_label, y_label = "N, the number in the model's name", "Score (a depth)"
        curves(panel, [curve], x_label, y_label, rates=False, log_x=needs_log(numbers))
        panel.set_ylim(bottom=0)
    caption = f"The score of each {series.name}, with its 95% interval."
    return Plot(f"score of {series.name}", figure, caption)
