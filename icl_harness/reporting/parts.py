"""The parts of a report, in the order of the page. A new one is a module, and a row of `PARTS`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from icl_harness.pages.page import Block, Section
from icl_harness.reporting.accuracy import accuracy_blocks
from icl_harness.reporting.audit import audit_findings, audit_tables
from icl_harness.reporting.breaking import breaking_findings
from icl_harness.reporting.cautions import cautions
from icl_harness.reporting.comparisons import comparison_blocks, comparison_findings
from icl_harness.reporting.controls import control_blocks, control_findings
from icl_harness.reporting.depth_and_length import (
    depth_and_length_blocks,
    depth_and_length_findings,
)
from icl_harness.reporting.early_answers import early_answer_blocks, early_answer_findings
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.horizon import horizon_blocks, horizon_findings
from icl_harness.reporting.recovery import recovery_blocks, recovery_findings
from icl_harness.reporting.rule_report import rule_findings, rule_tables
from icl_harness.reporting.runs import run_blocks
from icl_harness.reporting.steps import step_blocks, step_findings
from icl_harness.reporting.sweeps.figures import sweep_blocks
from icl_harness.reporting.sweeps.findings import sweep_findings, without_each_level
from icl_harness.reporting.taxonomy import kind_blocks, kind_findings
from icl_harness.reporting.thinking import thinking_blocks, thinking_findings
from icl_harness.results.labels import Labelled


@dataclass(frozen=True)
class Part:
    """Its functions get the cells that it `takes`, and are not called if there are none."""

    title: str
    blocks: Callable[[Sequence[Labelled]], Sequence[Block]]
    findings: Callable[[Sequence[Labelled]], Iterable[Finding]] = lambda cells: ()
    takes: Callable[[Labelled], bool] = lambda cell: cell.is_ordinary


PARTS = (
    Part("Sweeps", sweep_blocks, sweep_findings),
    Part("Accuracy", accuracy_blocks, breaking_findings),
    Part("Paired differences", comparison_blocks, comparison_findings),
    Part("Kinds of error", kind_blocks, kind_findings),
    Part("Audit", audit_tables, audit_findings),
    Part("Step by step", step_blocks, step_findings),
    Part(
        "Thinking",
        thinking_blocks,
        thinking_findings,
        lambda c: c.is_ordinary and c.summary["thinking"],
    ),
    Part("The horizon", horizon_blocks, horizon_findings),
    Part("Depth against length", depth_and_length_blocks, depth_and_length_findings),
    Part("Controls", control_blocks, control_findings),
    Part("Planted faults", recovery_blocks, recovery_findings, lambda c: not c.is_ordinary),
    Part("Early answers", early_answer_blocks, early_answer_findings, lambda c: not c.is_ordinary),
    Part("Rules and grades", rule_tables, rule_findings, takes=lambda cell: True),
    Part("Runs", run_blocks, cautions, takes=lambda cell: True),
)


def _with_cells(cells: Sequence[Labelled]) -> list[tuple[Part, list[Labelled]]]:
    return [(part, own) for part in PARTS if (own := list(filter(part.takes, cells)))]


def sections(cells: Sequence[Labelled]) -> list[Section]:
    return [Section(part.title, part.blocks(own)) for part, own in _with_cells(cells)]


def findings(cells: Sequence[Labelled]) -> list[Finding]:
    found = (finding for part, own in _with_cells(cells) for finding in part.findings(own))
    return without_each_level(found, cells)
