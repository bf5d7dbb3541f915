"""A Transformers model that the caller has loaded, and may be in the middle of training."""

import sys
from contextlib import ExitStack
from typing import Any

from icl_harness.providers.huggingface import HuggingFaceProvider


def is_in_memory(model: object) -> bool:
    torch = sys.modules.get("torch")  # whoever has such a model has imported it
    return torch is not None and isinstance(model, torch.nn.Module)


class InMemoryProvider(HuggingFaceProvider):
    """It copies no weight, and hands the model back in the state in which it came."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        super().__init__("in memory", None)
        self.name = name  # which is no folder and names no revision, whatever it looks like
        self._given, self._tokenizer, self._undo = model, tokenizer, ExitStack()

    async def open(self) -> None:
        from icl_harness.providers.local.loading import borrowed
        from icl_harness.providers.local.model import LocalModel

        with ExitStack() as undo:
            self.model = LocalModel(
                self.name, undo.enter_context(borrowed(self._given, self._tokenizer))
            )
            undo.callback(self.model.remove_hooks)
            self._undo = undo.pop_all()

    async def close(self) -> None:
        with self._undo:
            await super().close()
