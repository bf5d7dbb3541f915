"""The Inspect AI task `icl_harness/recursion`. Inspect finds it through our entry point."""

from dataclasses import asdict
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState, generate

from icl_harness.api.tasks import draw_problems
from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.integrations.export import FORMAT_VERSION, facts, read_facts
from icl_harness.problems.task import load_task
from icl_harness.providers.stop_reasons import finish_of

_MESSAGES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}
_MEASURES = ("answer_correct", "trace_valid", "trace_exact")


@task
def recursion(
    task: str = "inorder",
    depth: int | str | list[int] | None = None,
    problems: int | None = None,
    style: str | None = None,
    **options: Any,
) -> Task:
    """The problems that `icl-harness run` asks, given the same options."""
    samples = [
        Sample(
            [_MESSAGES[turn["role"]](content=turn["content"]) for turn in problem.messages],
            target=problem.answer,
            metadata=facts(problem),
        )
        for problem in draw_problems(load_task(task), depth, problems, style, options)
    ]
    return Task(samples, solver=generate(), scorer=steps(), version=FORMAT_VERSION)


@scorer(metrics={"*": [accuracy(), stderr()]})
def steps() -> Scorer:
    """Our verdict. All that it needs is in the log, so `inspect score` works anywhere."""

    async def score(state: TaskState, target: Target) -> Score:
        output = state.output
        if not _is_reply(output) or (finish := finish_of(output.stop_reason)) is None:
            return Score.unscored(explanation=output.error or "The model gave no reply.")
        problem, notation, style = read_facts(state.metadata)
        try:
            verdict = check_reply(problem, output.completion, notation, style, finish)
        except LimitError as error:
            return Score.unscored(explanation=str(error))
        measures = {name: getattr(verdict, name) for name in _MEASURES}
        return Score(
            value={name: int(holds) for name, holds in measures.items() if holds is not None},
            answer=verdict.answer,
            explanation=verdict.explanation,
            metadata=asdict(verdict),
        )

    return score


def _is_reply(output: ModelOutput) -> bool:
    """Inspect also scores a sample that a limit ended, and the error for too long a prompt."""
    if not output.choices:
        return False
    if output.stop_reason == "model_length":
        return output.usage is not None and output.usage.output_tokens > 0
    return output.error is None or output.stop_reason == "content_filter"
