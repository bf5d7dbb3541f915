"""A real reply, quoted in a finding."""

from collections.abc import Callable, Sequence

from icl_harness.pages.text import Quote
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply
from icl_harness.reporting.differences import around_parting, as_written
from icl_harness.reporting.links import link, sample_id
from icl_harness.results.examples import Examples, slip_of
from icl_harness.results.labels import Labelled
from icl_harness.results.scoring import Scored

_QUOTED = 60  # characters


def example(
    curve: Sequence[Labelled],
    pick: Callable[[Examples], Scored | None],
    thinking: str = "",
    **filters: str,
) -> list[str]:
    """From the lowest depth, where replies are short. To quote `thinking`, give its name."""
    found = ((cell, pick(cell.examples)) for cell in curve)
    cell, scored = next((pair for pair in found if pair[1]), (curve[0], None))
    if not (scored and scored.verdict):
        return []
    sample, error = scored.sample, slip_of(scored) if thinking else scored.verdict.error
    filters["open"] = sample_id(cell, sample.problem.index, sample.index)
    assert isinstance(sample.outcome, Reply)
    text, thought = parts_of(sample.outcome)
    if error and error.line and error.expected and error.found:
        line = link(f"line {error.line} of this {thinking or 'reply'}", curve, **filters)
        said = "".join(split_lines(thought if thinking else text)[error.line - 1 : error.line])
        return [" For example, ", line, *_what_it_says(said.strip(), error.found, error.expected)]
    end = " ".join((text.strip() or thought)[-10 * _QUOTED :].split())
    quoted = Quote(end if len(end) <= _QUOTED else "…" + end[-_QUOTED:].split(" ", 1)[-1])
    ending = [" ends " if text.strip() else " ends in its thinking, at ", quoted]
    reply = link("this reply", curve, **filters)
    return [" For example, ", reply, *(ending if end else [" is empty"]), "."]


def _what_it_says(line: str, found: str, expected: str) -> list[str]:
    """`found` is in the task's notation, and only the model's own words are quoted as its own."""
    if own := as_written(found, line):
        due, written = map(Quote, around_parting(expected, own, _QUOTED))
        return [" has ", written, " instead of ", due, "."]
    due, read = map(Quote, around_parting(expected, found, _QUOTED))
    said = Quote(line if len(line) <= _QUOTED else f"…{line[-_QUOTED:]}")
    return [" says ", said, ", which was read as ", read, " instead of ", due, "."]
