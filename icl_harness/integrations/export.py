"""Problems as rows of a data set. `docs/integrations.md` describes the columns."""

from collections.abc import Mapping
from typing import Any, Literal

from icl_harness.api.tasks import Problem
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.languages import LANGUAGES, Source
from icl_harness.languages.python.table import AFTER_ID
from icl_harness.problems.program_tables import part_of
from icl_harness.problems.task import Task, task_from_source
from icl_harness.providers.turns import as_text
from icl_harness.records import Verdict

FORMAT_VERSION = 1
_NEEDED = ("version", "task", "style", "notation", "symbols", "input", "task_toml")
_SOURCES = tuple(f"task_{language}" for language in LANGUAGES)
FACTS = (*_NEEDED, "strategy", *_SOURCES)

MEASURES = ("answer_correct", "trace_valid", "trace_exact")

Layout = Literal["chat", "text", "verl"]


def facts(problem: Problem) -> dict[str, Any]:
    """All that checking a reply takes, so that a row needs no file and outlives any edit to one."""
    task, setup = problem._task, problem._setup
    source = task.source
    if task.table:  # a row of the export needs only its own program
        source = part_of(source, task.table.rows[problem.input.partition(AFTER_ID)[0]].row)
    texts = dict.fromkeys(LANGUAGES, "") | source.model_dump()  # all rows have every column
    return {
        "version": FORMAT_VERSION,
        "task": task.name,
        "style": problem.style,
        "depth": problem.depth,
        "notation": setup.notation or task.notation_names[0],
        "symbols": setup.symbols,
        "strategy": task.strategy,
        "input": problem.input,
        "answer": problem.answer,
    } | {f"task_{key}": text for key, text in texts.items()}


def is_foreign(row: Mapping[str, Any]) -> bool:
    """In a mixed data set, the rows of another task have our columns, empty."""
    sources = [row[name] for name in _SOURCES if name in row]
    return bool(sources) and not any(isinstance(text, str) and text for text in sources)


def source_in(row: Mapping[str, Any]) -> Source:
    language = next((name for name in LANGUAGES if row.get(f"task_{name}")), None)
    if language is None:
        raise _missing(f"task_{row.get('notation') if row.get('notation') in LANGUAGES else 'coq'}")
    return Source(
        language=language, text=row[f"task_{language}"], settings=row.get("task_toml") or ""
    )


def _missing(column: str) -> InputError:
    return InputError(f"the column `{column}` is missing: keep all those of `icl-harness export`")


def task_in(row: Mapping[str, Any]) -> Task:
    version = str(row.get("version"))  # it is text once the row has been in a CSV file
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise InputError(f"the export has format version {version}: upgrade icl-harness")
    if missing := [name for name in _NEEDED if row.get(name) is None]:
        raise _missing(missing[0])
    return task_from_source(row["task"], source_in(row))


def read_facts(row: Mapping[str, Any]) -> tuple[Term, Notation, str]:
    task = task_in(row).reducing(row.get("strategy"))
    notation = task.notation(row["notation"], row["symbols"])
    return task.read_term(row["input"], notation), notation, row["style"]


def exported(problem: Problem, layout: Layout, index: int = 0) -> dict[str, Any]:
    """A row in verl's shape, or in TRL's prompt-completion one, conversational or standard."""
    if layout == "verl":
        return {
            "data_source": "icl_harness",
            "prompt": problem.messages,
            "reward_model": {"style": "rule", "ground_truth": problem.answer},
            "extra_info": facts(problem) | {"index": index},
        }
    if layout == "chat":
        reply = [{"role": "assistant", "content": problem.reference}]
        return {"prompt": problem.messages, "completion": reply} | facts(problem)
    return {"prompt": as_text(problem.messages), "completion": problem.reference} | facts(problem)


def measures_of(verdict: Verdict) -> dict[str, int]:
    """A verdict as scores for another tool to average."""
    measures = {name: getattr(verdict, name) for name in MEASURES}
    return {name: int(holds) for name, holds in measures.items() if holds is not None}
