"""Problems as rows of a data set. `docs/integrations.md` describes the columns."""

from collections.abc import Mapping
from typing import Any, Literal

from icl_harness.api.tasks import Problem
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.languages import Source
from icl_harness.problems.task import task_from_source

FORMAT_VERSION = 1
FACTS = ("version", "task", "style", "notation", "symbols", "input", "task_coq", "task_toml")

Layout = Literal["chat", "text"]

_GAPS = {"system": "\n\n", "user": "\n", "assistant": "\n\n"}


def facts(problem: Problem) -> dict[str, Any]:
    """All that checking a reply takes, so that a row needs no file and outlives any edit to one."""
    task, setup = problem._task, problem._setup
    return {
        "version": FORMAT_VERSION,
        "task": task.name,
        "style": problem.style,
        "depth": problem.depth,
        "notation": setup.notation or task.notation_names[0],
        "symbols": setup.symbols,
        "input": problem.input,
        "answer": problem.answer,
    } | {f"task_{key}": text for key, text in task.source.model_dump().items()}


def read_facts(row: Mapping[str, Any]) -> tuple[Term, Notation, str]:
    if row.get("version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"the export has format version {row['version']}: upgrade icl-harness")
    if missing := [name for name in FACTS if row.get(name) is None]:
        raise InputError(
            f"the column `{missing[0]}` is missing: keep all those of `icl-harness export`"
        )
    source = Source(language="coq", text=row["task_coq"], settings=row["task_toml"])
    task = task_from_source(row["task"], source)
    notation = task.notation(row["notation"], row["symbols"])
    return task.read_term(row["input"], notation), notation, row["style"]


def exported(problem: Problem, layout: Layout) -> dict[str, Any]:
    """A row in TRL's prompt-completion shape, conversational or standard."""
    if layout == "chat":
        reply = [{"role": "assistant", "content": problem.reference}]
        return {"prompt": problem.messages, "completion": reply} | facts(problem)
    prompt = "".join(turn["content"] + _GAPS[turn["role"]] for turn in problem.messages)
    return {"prompt": prompt, "completion": problem.reference} | facts(problem)
