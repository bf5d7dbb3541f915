"""A real reply, quoted in a finding."""

from collections.abc import Callable, Sequence

from icl_harness.pages.text import Quote
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply
from icl_harness.reporting.differences import around_parting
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
    if error and error.line and error.expected and error.found:
        expected, written = map(Quote, around_parting(error.expected, error.found, _QUOTED))
        line = link(f"line {error.line} of this {thinking or 'reply'}", curve, **filters)
        return [" For example, ", line, " has ", written, " instead of ", expected, "."]
    assert isinstance(sample.outcome, Reply)
    text, thought = parts_of(sample.outcome)
    end = " ".join((text.strip() or thought)[-10 * _QUOTED :].split())
    quoted = Quote(end if len(end) <= _QUOTED else "…" + end[-_QUOTED:].split(" ", 1)[-1])
    ending = [" ends " if text.strip() else " ends in its thinking, at ", quoted]
    reply = link("this reply", curve, **filters)
    return [" For example, ", reply, *(ending if end else [" is empty"]), "."]
