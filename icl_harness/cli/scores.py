"""Scores in the terminal, on one screen."""

from collections.abc import Iterable, Sequence

from icl_harness.cli.console import printable, stdout
from icl_harness.cli.text_table import print_table
from icl_harness.pages.text import counted
from icl_harness.reporting.scores import tables, words
from icl_harness.results.ranking import pairs_of, rankings, series_of
from icl_harness.results.suite_scores import Score
from icl_harness.running.budget import dollars

_MOST_COLUMNS = 7  # of models in the table of tasks


def show_scores(scores: Sequence[Score]) -> None:
    groups = rankings(scores)
    paragraph([words.UNLIKE] if groups[1:] else [])
    for ranking in groups:
        if ranking[1:]:
            _show_ranking(ranking)
        else:
            stdout.print(printable(words.headline(ranking[0])), style="bold", soft_wrap=True)
            paragraph([words.MEANING, *words.why_at_least(ranking[0])])
            print_table(tables.task_table(ranking[0]))
            stdout.print()
    if groups:
        lines = (words.card_line(own) for ranking in groups for own in ranking)
        paragraph(["For a model card:", *lines])
    paragraph(words.headline(own) for own in scores if not own.is_finished)
    costs = [own.cost for own in scores]
    cost = None if None in costs else sum(filter(None, costs))
    amount = "unknown, for lack of a --price or of token counts" if cost is None else dollars(cost)
    stdout.print(f"Cost of {counted(sum(own.calls for own in scores), 'call')}: {amount}")


def _show_ranking(ranking: Sequence[Score]) -> None:
    pairs = pairs_of(ranking)
    stdout.print(printable(words.leader(pairs)), style="bold", soft_wrap=True)
    paragraph([words.MEANING])
    print_table(tables.ranking_table(ranking, pairs))
    stdout.print()
    paragraph(why for own in ranking for why in words.why_at_least(own))
    for series in series_of(ranking):
        print_table(tables.series_table(series))
        paragraph([words.course(series)])
    if len(ranking) <= _MOST_COLUMNS:
        print_table(tables.tasks_of_ranking(ranking, by_rank=True))
        stdout.print()


def paragraph(lines: Iterable[str]) -> None:
    if text := "\n".join(map(printable, lines)):
        stdout.print(f"{text}\n", soft_wrap=True)
