"""What should make a reader wary of a model's figures."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import pandas as pd

from icl_harness.pages.text import counted, listed, out_of, percent
from icl_harness.providers.window import way_to_more_room
from icl_harness.reporting.audit import audit_warnings
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import TRAITS, link
from icl_harness.results.coverage import read_share
from icl_harness.results.labels import Labelled, grouped, runs_of
from icl_harness.results.paired import unlike_prompts
from icl_harness.results.stored_answers import has_answer_alone
from icl_harness.running.imported import rows_left_out

_ENOUGH_PROBLEMS = 20
_NOT_THINKING = (None, "none", "minimal")  # efforts at which a model need not think
_CUT, _EMPTY = "cut by the token limit", "empty reply"

Sentences = Iterator[list[str]]


def cautions(cells: Sequence[Labelled]) -> list[Finding]:
    tasks = grouped(
        (c for c in cells if c.is_ordinary and not c.is_ceiling), lambda c: (c.task, c.style)
    )
    noted = (pair for results in runs_of(cells) for pair in results.cautions.items())
    return [
        *(Finding([], [f"For {counted(n, 'reply')}, {caution}."], True) for caution, n in noted),
        *(Finding(own, s, True) for own in _by_model(cells) for s in _about_calls(own)),
        *unseen_in_tables(cells),
        *(Finding(own, s, True) for own in tasks.values() for s in _few_problems(own)),
    ]


def unseen_in_tables(cells: Sequence[Labelled]) -> list[Finding]:
    """The cautions that every command gives, since no figure would show the cause."""
    runs = runs_of(cells)
    damage = filter(None, (results.run.damage for results in runs))
    about_runs = [
        *unlike_prompts(runs),
        *(f"Note that {d}. To fill the gap, repeat the command that made the run." for d in damage),
        *(
            f"The run lacks {counted(count, 'row')} of {file}, which `check` could not read."
            for results in runs
            for file, count in rows_left_out(results.run.manifest).items()
        ),
    ]
    return [
        *(Finding(own, s, True) for own in _by_model(cells) for s in _about_replies(own)),
        *audit_warnings(cells),
        *(Finding([], [sentence], True) for sentence in about_runs),
    ]


def _by_model(cells: Sequence[Labelled]) -> list[list[Labelled]]:
    """A model's interventions on a task go together, wherever they fall."""

    def subject(cell: Labelled) -> tuple[object, ...]:
        return cell.task, cell.style, cell.is_ordinary, cell.series_over("intervention")

    return list(grouped(cells, subject).values())


def _total(cells: Sequence[Labelled], name: str) -> int:
    return sum(cell.summary[name] for cell in cells)


def _having(cells: Sequence[Labelled], *traits: str) -> int:
    """How many scored replies have all of these."""
    marks = ([TRAITS[trait](cell.samples).astype(bool) for trait in traits] for cell in cells)
    return sum(int(reduce(and_, own).sum()) for own in marks)


def _thinking_only(cells: Sequence[Labelled], *traits: str) -> int:
    own = [cell for cell in cells if not cell.cell.intervention]
    return sum(_having(own, _EMPTY, source, *traits) for source in ("thinking", "summary"))


def _places(cells: Sequence[Labelled]) -> str:
    return listed([f"{cell.axis} {cell.x}" for cell in cells])


def _about_calls(cells: Sequence[Labelled]) -> Sentences:
    # An early answer is meant to be short.
    whole = [c for c in cells if not (c.cell.intervention and c.cell.intervention.source)]
    if (cut := _total(whole, "truncated")) > _thinking_only(whole, _CUT):
        replies = _total(whole, "samples") + _total(whole, "unchecked")
        some = link(out_of(cut, replies, "reply"), whole, trait=_CUT)
        yield ["The token limit cut off ", some, ". A cut reply is scored as far as it got."]
    if failed := _total(cells, "failed"):
        some = link(out_of(failed, _calls(cells), "call"), cells, kind="failed")
        yield [
            some,
            " to the model failed. Failed calls are not scored. To try them again, repeat the "
            "command that made the run.",
        ]
    if missing := sum(cell.not_asked for cell in cells):
        yield [
            f"The run is unfinished: it has not yet asked for "
            f"{out_of(missing, missing + _calls(cells), 'reply')}. To finish it, repeat the "
            "command that made it."
        ]
    if skipped := [c for c in cells if not c.entry.samples]:
        why = "the prompt or a whole reply would not fit the model's limits"
        yield [f"Nothing was asked at {_places(skipped)}, because {why}."]
    if note := fewer_problems(cells):
        yield [note]
    if unread := _having(cells, "unread lines"):
        replies = _total(cells, "samples")
        some = link(out_of(unread, replies, "reply"), cells, trait="unread lines")
        yield [
            "Some lines could not be read in ",
            some,
            f", so false steps may have been missed.{_lines_read(cells)}",
        ]
    if seen := _total(cells, "trained_on"):
        some = link(
            out_of(seen, _total(cells, "problems"), "problem"), cells, trait="seen in training"
        )
        yield ["It was trained on ", some, " here, so it may know their answers by heart."]


def _calls(cells: Sequence[Labelled]) -> int:
    return sum(_total(cells, name) for name in ("samples", "unchecked", "failed"))


def _lines_read(cells: Sequence[Labelled]) -> str:
    samples = pd.concat(cell.samples for cell in cells)
    shares = {"replies": read_share(samples), "thinking": read_share(samples, "thinking_")}
    parts = [
        f"{percent(share)} of the lines of work in the {text}"
        for text, share in shares.items()
        if share is not None
    ]
    return f" The checker read {', and '.join(parts)}." if parts else ""


def _about_replies(cells: Sequence[Labelled]) -> Sentences:
    if unchecked := _total(cells, "unchecked"):
        replies = unchecked + _total(cells, "samples")
        some = link(out_of(unchecked, replies, "reply"), cells, kind="unchecked")
        yield [some, " could not be checked, being past the checker's limits. They are not scored."]
    if cells[0].cell.intervention:  # a reply that was begun for the model may well add nothing
        return
    if stepless := sum(has_answer_alone(v) for cell in cells for v in cell.samples["judged"]):
        yield [
            f"In {stepless:,} of {counted(_total(cells, 'samples'), 'reply')}, only the answer "
            "was checked, against the one that the run stored. The task's code cannot be relied "
            "on to give what it gave when the run was made."
        ]
    if empty := _total(cells, "empty"):
        cut = _thinking_only(cells, _CUT)
        filed, some = (
            _thinking_only(cells) - cut,
            link(out_of(empty, _total(cells, "samples"), "reply"), cells, trait=_EMPTY),
        )
        sentence = ["There is no text in ", some, ". An empty reply counts as wrong."]
        if cut:
            advice = way_to_more_room(said for run in runs_of(cells) for said in run.cautions)
            sentence.append(
                f" In {cut:,} of them, the token limit came while it was still thinking: {advice}."
            )
        if filed:
            sentence.append(
                f" In {filed:,} of them there is only thinking. Some servers put the whole reply "
                "there by mistake, so check the server's settings for thinking."
            )
        yield sentence
    if summaries := _having(cells, "summary"):
        some = link(out_of(summaries, _total(cells, "samples"), "reply"), cells, trait="summary")
        yield [
            "The thinking of ",
            some,
            " is only a summary that another model wrote, so its slips may not be the model's own.",
        ]
    if unthinking := [c for c in cells if _asked_in_vain(c)]:
        billed = sum(cell.summary["tokens"]["thinking"] for cell in unthinking)
        sentence = [f"Thinking was asked for at {_places(unthinking)}, but none came."]
        if billed:
            sentence.append(
                f" The server counted {billed:,} tokens of thinking, but kept the text."
            )
        elif any(
            cell.entry.examples_as == "turns" and cell.summary["shots"] for cell in unthinking
        ):
            sentence.append(
                " Worked examples with no thinking may teach it not to think: "
                "try --examples-as quoted."
            )
        yield sentence


def _asked_in_vain(cell: Labelled) -> bool:
    is_asked = cell.summary["effort"] not in _NOT_THINKING
    return (
        is_asked and not cell.is_ceiling and len(cell.samples) > 0 and not cell.summary["thinking"]
    )


def is_uneven(cell: Labelled) -> bool:
    return len(set(cell.summary["problems_at"].values())) > 1


def fewer_problems(cells: Sequence[Labelled]) -> str:
    """Why Hit@5 can be below Hit@3. It is empty if every k rests on the same problems."""
    uneven = [
        (min(c.summary["problems_at"].items(), key=lambda e: e[1]), c)
        for c in cells
        if is_uneven(c)
    ]
    if not uneven:
        return ""
    (k, fewest), cell = min(uneven, key=lambda pair: pair[0][1])
    return (
        f"Hit@{k} rests on as few as {fewest:,} of {cell.summary['problems_at']['1']:,} problems, "
        f"because it needs {k} scored replies to a problem, and some are missing. So it can be "
        "lower than Hit@1."
    )


def _few_problems(cells: Sequence[Labelled]) -> Sentences:
    fewest = min(filter(None, (cell.summary["problems_at"].get("1") for cell in cells)), default=0)
    if 0 < fewest < _ENOUGH_PROBLEMS:
        yield [
            f"These rates are rough. Some rest on only {counted(fewest, 'problem')}, so their "
            "intervals are wide. For narrower ones, raise --problems."
        ]
