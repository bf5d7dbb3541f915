"""Ask coqc whether a task's file compiles, and whether it computes what the reducer does."""

import shutil
import subprocess
from dataclasses import replace
from itertools import islice

import pytest

from icl_harness.calculus.reducer import normal_form

needs_coqc = pytest.mark.skipif(
    shutil.which("coqc") is None, reason="coqc is not installed (on Debian: apt install coq)"
)


def sample(task, depths=(1, 2, 3, 4, 5), each=4):
    sampler = task.sampler()
    if not sampler.operators:  # Coq's nats are unary, so large ones are slow to compare
        sampler = replace(sampler, values=(0, min(sampler.values[1], 20)), distinct=False)
    return [p for depth in depths for p in islice(sampler.problems(f"{depth}", depth), each)]


def coqc_complaint(task, problems, folder, answer=normal_form):
    """What coqc says against the file, or against `problem = answer`. Empty when it agrees."""
    show, scope = task.notation("coq").show, "%Z" if task.program.signed else ""
    goals = [f"Goal (({show(p)}) = {show(answer(p))}){scope}. reflexivity. Qed." for p in problems]
    (folder / "task.v").write_text("\n".join([task.source.text, *goals, ""]), encoding="utf-8")
    result = subprocess.run(["coqc", "task.v"], cwd=folder, capture_output=True, text=True)
    return (result.stderr or "coqc failed") if result.returncode else ""
