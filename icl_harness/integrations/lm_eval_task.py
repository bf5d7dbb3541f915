"""The lm-eval task that `export --format lm-eval` points to. Folders name it, so it cannot move."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datasets import Dataset
from lm_eval.api.task import ConfigurableTask

from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.files import read_text
from icl_harness.integrations.export import MEASURES, measures_of, read_facts
from icl_harness.integrations.lm_eval_limits import fit_limit, window_of
from icl_harness.problems.trust import trusting
from icl_harness.providers.turns import as_text

_METRICS = [{"metric": name, "aggregation": "mean", "higher_is_better": True} for name in MEASURES]
_METRICS += [{"metric": "empty", "aggregation": "mean", "higher_is_better": False}]
_SETTINGS = {"test_split": "test", "doc_to_text": "input", "doc_to_target": "answer"}


class Recursion(ConfigurableTask):  # type: ignore[misc]
    folder: Path

    def __init__(self, config: dict[str, Any]) -> None:
        own = {name: value for name, value in config.items() if name != "class"}
        fixed = {"num_fewshot": 0, "metric_list": _METRICS, "process_results": _measures}
        super().__init__(config=_SETTINGS | own | fixed)
        self._window = window_of(self.config.metadata)  # lm-eval puts --model_args there

    def download(self, *_: Any) -> None:
        lines = read_text(self.folder / f"{self.config.task}.jsonl").split("\n")
        rows = [json.loads(line) for line in lines if line]
        with trusting(self.config.metadata.get("trust") is True):
            read_facts(rows[0])  # what cannot be scored is refused before anything is paid for
        self.dataset = {"test": Dataset.from_list(rows)}

    def fewshot_context(
        self,
        doc: dict[str, Any],
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., str] | None = None,
        **_: Any,
    ) -> str:
        """The messages that `run` sends, whose worked examples are already in them."""
        system = [{"role": "system", "content": system_instruction}] if system_instruction else []
        if apply_chat_template and chat_template:
            return chat_template(system + doc["prompt"])
        # With no turns, a model goes on to invent the next example.
        settings = self.config.generation_kwargs
        settings["until"] = settings["until"] or ["\n\n"]
        return as_text(system + doc["prompt"])

    def construct_requests(self, doc: dict[str, Any], ctx: Any, **kwargs: Any) -> Any:
        request = super().construct_requests(doc, ctx, **kwargs)
        # Anything else is messages for a chat API, which lm-eval passes on as they are.
        if isinstance(ctx, str | list):
            prompt = ctx if isinstance(ctx, str) else as_text(ctx)
            fit_limit(request.args[1], prompt, doc["completion"][0]["content"], self._window)
        return request


def _measures(doc: dict[str, Any], results: list[str]) -> dict[str, int]:
    problem, notation, style = read_facts(doc)
    empty = {"empty": int(not results[0].strip())}
    try:
        return measures_of(check_reply(problem, results[0], notation, style)) | empty
    except LimitError:
        return empty
