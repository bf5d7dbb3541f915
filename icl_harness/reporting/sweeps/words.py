"""How the findings and figures of a sweep name its levels, and open their replies."""

from collections.abc import Sequence

from icl_harness.pages.text import Link, points
from icl_harness.reporting.links import link
from icl_harness.results.draws import Estimate
from icl_harness.results.labels import Labelled
from icl_harness.results.sweeps import Level, Sweep
from icl_harness.running.spec import AXES


def title_of(sweep: Sweep) -> str:
    return AXES[sweep.setting].title


def named(sweep: Sweep, level: Level) -> str:
    """As it stands after "with"."""
    return AXES[sweep.setting].name_of(level)


def variant_of(cell: Labelled, but: str = "") -> str:
    """The settings that tell its prompt from the others, as they stand after "with"."""
    names = []
    for name, text in cell.settings.items():
        if name != but:
            is_swept = name in AXES and AXES[name].title
            names.append(AXES[name].name_of(cell.summary[name]) if is_swept else f"{name} {text}")
    return " and ".join(names)


def tick(level: Level) -> str:
    return f"{level:.0%}" if isinstance(level, float) else str(level)


def replies_of(text: str, cells: Sequence[Labelled], kind: Sequence[str] = ()) -> Link:
    """To the scored replies of just these cells, or to those with a first error of these kinds."""
    return link(text, cells, kind=kind)


def replies_of_draw(text: str, cells: Sequence[Labelled], seed: int) -> Link:
    return link(text, cells, draw=str(seed))


def bounds(change: Estimate) -> str:
    return f"{points(change.low)} to {points(change.high)}"
