"""All that a run does differently so that a folder from an earlier release resumes as it began.

No stored file is rewritten. A field that such a folder lacks takes its default, in `run_folder.py`.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from icl_harness.errors import InputError
from icl_harness.problems.templates import QUOTED, is_bundled
from icl_harness.providers.base import Provider
from icl_harness.providers.credentials import public_url
from icl_harness.running.folder_names import RUNS
from icl_harness.running.layout import is_left_open
from icl_harness.running.run_folder import Manifest, RunFolder

if TYPE_CHECKING:
    from icl_harness.running.plan import Plan


def naming_templates(used: Mapping[str, str], templates: Mapping[str, str]) -> dict[str, str]:
    """Those that a default folder's name depends on. The first release had no quoted layout."""
    is_own = not is_bundled(QUOTED, templates)
    return {name: text for name, text in used.items() if name != QUOTED or is_own}


def keep_endpoint(provider: Provider, stored: Iterable[str | None]) -> None:
    """The first release stored an address whole, where today a part that may be a key is hidden."""
    whole = public_url(provider.url or None, keeps_path=True)
    if whole and whole != provider.endpoint and whole in stored:
        provider.endpoint = whole


def stored_endpoints(out: Path | None) -> Iterator[str | None]:
    """Those of the folders that a command could resume."""
    for folder in [out] if out else RUNS.glob("*"):
        with suppress(InputError, OSError):
            yield from RunFolder(folder).manifest.endpoints.values()


def go_on_as_stored(plan: "Plan", manifest: Manifest) -> None:
    """Draw again the planned cells that the folder holds in an earlier form."""
    _keep_layouts(plan, manifest)
    _keep_own_problems(plan, manifest)


def _keep_layouts(plan: "Plan", manifest: Manifest) -> None:
    """The first release gave examples as turns, even to a model that thinks."""
    planned = {cell: plan.layout_of(cell) for cell in plan.drawn_cells}
    plan.layouts = {
        (entry.settings.model, entry.settings.effort): entry.examples_as
        for entry in manifest.cells.values()
        if is_left_open(entry.settings)
    }
    for cell, layout in planned.items():
        if (kept := plan.layout_of(cell)) != layout:
            plan.draw_again(cell, len(plan.problems[cell]))
            plan.warn(
                f"{cell.model} keeps this run's examples as {kept}: to have them as {layout}, "
                f"add --examples-as {layout}"
            )


def _keep_own_problems(plan: "Plan", manifest: Manifest) -> None:
    """In earlier releases, each variant of a prompt drew problems of its own."""
    entries = manifest.cells.values()
    plan.with_own_problems = {entry.settings for entry in entries if not entry.shares_problems}
    for cell in plan.with_own_problems.intersection(plan.drawn_cells):
        if cell != cell.with_default_examples():
            plan.draw_again(cell, plan.problems_of(cell) if plan.samples_of(cell) else 1)
