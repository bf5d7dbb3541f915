"""Whether models are worse than a baseline, beyond chance."""

from collections.abc import Sequence
from pathlib import Path

from icl_harness.errors import InputError
from icl_harness.results.metrics import load_results
from icl_harness.results.ranking import Pair, tested
from icl_harness.results.suite_scores import Score, digest_of_prompts, scores_of
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import RunFolder
from icl_harness.suite.definition import SUITE


class Gate:
    def __init__(self, baseline: Path, plan: Plan) -> None:
        """Refuses a baseline that cannot serve, before anything is paid for."""
        self._path, suite = baseline, RunFolder(baseline).manifest.suite
        remake = f"make one with `icl-harness score --model MODEL --out {baseline}-new`"
        if suite is None:
            raise InputError(f"the baseline {baseline} is a run, but not a score: {remake}")
        if suite != SUITE:
            raise InputError(
                f"the baseline {baseline} is a score of the suite {suite.name}, which cannot be "
                f"compared with one of {SUITE.name}: {remake}"
            )
        if plan.spec.out and plan.spec.out.resolve() == baseline.resolve():
            raise InputError(
                f"--out and --baseline both name {baseline}, so its replies would be compared "
                "with themselves: choose another --out"
            )
        self._scores = scores_of([load_results(baseline)])
        for cell, problems in plan.problems.items():
            before = self._baseline_of(cell.model, cell.effort)
            if not before.is_finished:
                raise InputError(
                    f"the baseline {baseline} has no score yet, because some of its replies are "
                    f"missing: repeat the command that made it, with --out {baseline}"
                )
            if before.prompts[cell.task, cell.depth or 0] != digest_of_prompts(problems):
                raise InputError(
                    f"the baseline {baseline} was asked other prompts for {cell.task}, so a task "
                    f"or a template of the suite has been edited: restore it, or {remake}"
                )

    def _baseline_of(self, model: str, effort: str | None) -> Score:
        """Its only model, or else the one of the same name."""
        same = [own for own in self._scores if (own.model, own.effort) == (model, effort)]
        if not same and len(self._scores) != 1:
            raise InputError(
                f"the baseline {self._path} has {len(self._scores)} models, and {model} is not one "
                "of them: give a baseline that has only one model"
            )
        return (same or self._scores)[0]

    def test(self, scores: Sequence[Score]) -> list[Pair]:
        """Each finished score, as `first`, against its baseline."""
        finished = (own for own in scores if own.is_finished)
        return tested([(own, self._baseline_of(own.model, own.effort)) for own in finished])
