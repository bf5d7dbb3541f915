"""The Inspect AI task `icl_harness/recursion`. Inspect finds it through our entry point."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import ClickException
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ContentReasoning,
    ModelOutput,
)
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState, generate

from icl_harness.api.tasks import draw_problems
from icl_harness.checking.styles import check_reply
from icl_harness.errors import InputError, LimitError
from icl_harness.integrations.export import FORMAT_VERSION, facts, measures_of, read_facts
from icl_harness.problems.task import load_task
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.records import Reply
from icl_harness.tables import Row, by_column_name

_MESSAGES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


class _BadOptionError(ClickException, InputError):
    """Inspect's command is built on click, which shows this kind of error with no traceback."""


@task
def recursion(
    task: str = "inorder",
    depth: int | str | list[int] | None = None,
    problems: int | None = None,
    style: str | None = None,
    **options: Any,
) -> Task:
    """The problems that `icl-harness run` asks, given the same options."""
    try:
        drawn = list(draw_problems(load_task(str(task)), depth, problems, style, options))
    except InputError as error:
        raise _BadOptionError(str(error)) from error
    samples = [
        Sample(
            [_MESSAGES[turn["role"]](content=turn["content"]) for turn in problem.messages],
            target=problem.answer,
            metadata=facts(problem),
        )
        for problem in drawn
    ]
    return Task(samples, solver=generate(), scorer=steps(), version=FORMAT_VERSION)


@scorer(metrics={"*": [accuracy(), stderr()]})
def steps() -> Scorer:
    """Our verdict. All that it needs is in the log, so `inspect score` works anywhere."""

    async def score(state: TaskState, target: Target) -> Score:
        if (reply := _reply_in(state.output)) is None:
            return Score.unscored(explanation=state.output.error or "The model gave no reply.")
        problem, notation, style = read_facts(state.metadata)
        try:
            verdict = check_reply(
                problem, reply.text, notation, style, reply.finish, reply.thinking
            )
        except LimitError as error:
            return Score.unscored(explanation=str(error))
        return Score(
            value=measures_of(verdict),
            answer=verdict.answer,
            explanation=verdict.explanation,
            metadata=asdict(verdict),
        )

    return score


def log_rows(path: Path) -> Iterator[Row]:
    """The samples of a log of any task, as rows for `check`. Their metadata are columns too."""
    try:
        log = read_eval_log(path, resolve_attachments=True)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # Inspect has no error of its own for a damaged log
        raise InputError(
            f"{path} is no log that Inspect can read: check that it was copied whole"
        ) from error
    for sample in log.samples or ():
        name = f"{sample.id}.{sample.epoch}" if (log.eval.config.epochs or 1) > 1 else sample.id
        asked = sample.input
        prompt = asked if isinstance(asked, str) else [message.model_dump() for message in asked]
        cells = {"input": prompt, "target": sample.target} | by_column_name(sample.metadata)
        cells |= {"id": name, "reply": None, "model": log.eval.model}
        if reply := _reply_in(sample.output):
            cells |= {
                "reply": reply.text,
                "thinking": reply.thinking,
                "finish_reason": reply.finish,
            }
        yield Row(f"sample {name}", cells)


def _reply_in(output: ModelOutput) -> Reply | None:
    """Inspect also scores a sample that a limit ended, and the error for too long a prompt."""
    if not output.choices or (finish := finish_of(output.stop_reason)) is None:
        return None
    if output.stop_reason == "model_length":
        if output.usage is None or not output.usage.output_tokens:
            return None
    elif output.error is not None and output.stop_reason != "content_filter":
        return None
    parts = (part for part in output.message.content if isinstance(part, ContentReasoning))
    thoughts = (("" if part.redacted else part.reasoning) or part.summary for part in parts)
    return Reply(output.completion, finish=finish, thinking="\n\n".join(filter(None, thoughts)))
