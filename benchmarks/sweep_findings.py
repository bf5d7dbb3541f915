"""How often a sweep's findings are false or missed, and how often pooled intervals cover.

    python -m benchmarks.sweep_findings [TRIALS]

A real run supplies the cells and prompts. Each trial gives them new outcomes, from a mock with a
known habit, and hands them to the report's own estimator.
"""

import sys
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

import icl_harness
from icl_harness.results.draws import rate
from icl_harness.results.effects import Study
from icl_harness.results.labels import Labelled, label_cells
from icl_harness.results.metrics import load_results
from icl_harness.running.planning import make_plan
from icl_harness.running.spec import RunSpec
from tests.support.learners import Learners

SHOTS = {"depth": 4, "shots": [0, 1, 2, 4, 8, 16], "problems": 20, "samples": 5}
DRAWS = {"depth": 4, "shots": [1, 4, 16], "example_seed": "0-2", "problems": 40, "samples": 1}
DEPTHS = {"depth": "3-6", "example_depth": [2, 4], "problems": 20, "samples": 1}
FAULTS = {
    "depth": 4,
    "example_faults": [0, 1],
    "example_fault": ["any", "token_insert"],
    "problems": 40,
    "samples": 1,
}
DESIGNS = {"shots": SHOTS, "shots and draws": DRAWS, "depth": DEPTHS, "faults": FAULTS}
HABITS = {
    "improves": ["shots", "shots and draws"],
    "shallow": ["depth"],
    "copies": ["faults"],
    "confused": ["faults"],
    "fussy": ["shots and draws"],
    "ignores": list(DESIGNS),
}
MOCKS = Learners("inorder")


def with_outcomes(cell: Labelled, habit: str, trial: int, random: Random) -> Labelled:
    if cell.draws:
        draws = [with_outcomes(draw, habit, trial, random) for draw in cell.draws]
        rows = pd.concat(draw.samples for draw in draws)
    else:
        draws, problems, errors = [], cell.results.run.problems[cell.summary["cell"]], []
        for index in cell.samples["problem"]:
            problem, examples = MOCKS.parts([m.content for m in problems[index].messages])
            # A habit that rests on chance finds other problems hard, and other examples good.
            if habit in ("ignores", "fussy"):
                problem, examples = f"{trial}{problem}", [trial, *examples]
            errors.append(getattr(MOCKS, habit)(problem, examples, random))
        rows = cell.samples[["cell", "identity"]].assign(
            error=pd.Series(errors, cell.samples.index, object),
            answer_correct=[error is None for error in errors],
        )
    summary = cell.summary | {"errors": Counter(rows["error"].dropna())}
    return replace(cell, samples=rows, summary=summary, draws=draws)


def claims(study: Study) -> set[str]:
    """All that the report would call beyond chance."""
    found = set()
    for effect in study.effects:
        name = effect.sweep.setting
        if effect.greatest(1) or effect.greatest(-1):
            found.add(f"accuracy by {name}")
        if effect.shifts:
            found.add(f"kinds by {name}")
    if any(copying.is_copied and len(copying.kinds) == 1 for copying in study.copying):
        found.add("copies")
    if any(copying.change.by.direction for copying in study.copying):
        found.add("planted kinds change")
    if study.spread and study.spread.is_beyond_chance:
        found.add("draws")
    return found


def findings(trials: int, folder: Path) -> None:
    print("Findings that are beyond chance")
    cells = {}
    for name, flags in DESIGNS.items():
        run = icl_harness.run("inorder", model="reference", out=folder / name, **flags)
        cells[name] = label_cells([load_results(run)])
    for habit, designs in HABITS.items():
        count = trials if habit in ("ignores", "fussy") else trials // 10
        for design in designs:
            tally, random = Counter(), Random(f"{habit}/{design}")
            for trial in range(count):
                found = claims(
                    Study([with_outcomes(c, habit, trial, random) for c in cells[design]])
                )
                tally.update([*found, *(["any"] if found else [])])
            print(f"  {habit}, sweep of {design}, {count} trials: {dict(tally)}", flush=True)


def coverage(trials: int) -> None:
    """Log odds are a level, plus a problem's own, plus a draw's own."""
    print("Coverage of the 95% interval: pooled, and (in brackets) of one draw's own interval")
    random = np.random.default_rng(0)
    for draws in (2, 3, 5, 10):
        for problems, samples in [(20, 5), (100, 1)]:
            row = []
            for level, spread in [(0, 0), (0, 0.5), (0, 1.5), (2, 0.5), (2, 1.5)]:
                truth = expit(random.normal(level, np.hypot(1, spread), 1_000_000)).mean()
                covered = np.zeros(2)
                for _ in range(trials):
                    odds = random.normal(level, 1, problems) + random.normal(0, spread, (draws, 1))
                    hits = random.binomial(samples, expit(odds)) / samples
                    scores = {draw: dict(enumerate(own)) for draw, own in enumerate(hits.tolist())}
                    covered += [
                        e.low <= truth <= e.high for e in (rate(scores), rate({0: scores[0]}))
                    ]
                row.append("{:.1%} ({:.0%})".format(*covered / trials))
            print(f"  {draws} draws, {problems} problems x {samples}: {', '.join(row)}", flush=True)


def many_shots() -> None:
    print("Planning 20 problems: CPU seconds, and peak MB")
    for task, faults in [("inorder", 0), ("merge-sort", 0), ("inorder", 1)]:
        row = []
        for shots in (128, 512, 2048):
            spec = RunSpec(
                task=task, depth=5, model="reference", shots=shots, example_faults=faults
            )
            start = time.process_time()
            make_plan(spec)
            seconds = time.process_time() - start
            tracemalloc.start()
            make_plan(spec.model_copy(update={"seed": 1}))
            row.append(
                f"{shots} shots {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.1f}"
            )
            tracemalloc.stop()
        print(f"  {task}, faults {faults}: {'; '.join(row)}", flush=True)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    coverage(5 * trials)
    with TemporaryDirectory() as folder:
        findings(trials, Path(folder))
    many_shots()
