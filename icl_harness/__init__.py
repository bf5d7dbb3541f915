"""Can a model carry out recursion? Fresh problems, every step checked, the first error named.

The names in `__all__` are the whole public API, which `docs/python.md` describes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from icl_harness.api.providers import Provider, Request
    from icl_harness.api.runs import intervene, load_results, run, run_async
    from icl_harness.api.scores import score
    from icl_harness.api.tasks import Problem, Task, load_task
    from icl_harness.errors import InputError
    from icl_harness.integrations.reward import compute_score, reasoning_reward, trace_reward
    from icl_harness.providers.base import ProviderError
    from icl_harness.records import Reply, Usage, Verdict

__all__ = [
    "InputError",
    "Problem",
    "Provider",
    "ProviderError",
    "Reply",
    "Request",
    "Task",
    "Usage",
    "Verdict",
    "compute_score",
    "intervene",
    "load_results",
    "load_task",
    "reasoning_reward",
    "run",
    "run_async",
    "score",
    "trace_reward",
]

# Each is imported when first used, because every command imports this package.
_HOMES = {
    "api.providers": ("Provider", "Request"),
    "api.runs": ("intervene", "load_results", "run", "run_async"),
    "api.scores": ("score",),
    "api.tasks": ("Problem", "Task", "load_task"),
    "errors": ("InputError",),
    "integrations.reward": ("compute_score", "reasoning_reward", "trace_reward"),
    "providers.base": ("ProviderError",),
    "records": ("Reply", "Usage", "Verdict"),
}

if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
