"""A user's own model, and the adapter that makes it one of our providers."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from inspect import isawaitable, iscoroutinefunction
from typing import Any, get_args

from icl_harness.errors import InputError
from icl_harness.providers import base
from icl_harness.providers.turns import as_dicts
from icl_harness.records import Finish, Reply, Usage

_MOST_THREADS = 4096  # the scheduler sets the real bound, and threads start only when needed


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call to a model of your own."""

    messages: list[dict[str, str]]  # each has a role and content
    input: str  # the problem
    sample: int  # which of the problem's samples, from 0
    max_tokens: int
    temperature: float | None
    effort: str | None
    top_p: float | None = None
    param: dict[str, Any] = field(default_factory=dict)


class Provider(ABC):
    """A model of your own. For one that needs no state, a function will do."""

    name: str = ""  # in results, after "custom/"; by default, the name of the class
    concurrency: int | None = None  # by default 8 calls at once if `complete` is async, else 1
    continues_turns: bool = False  # given a last message of its own, it returns what follows
    continues_thinking: bool = False  # also if that message opens with a `<think>` block

    @abstractmethod
    def complete(self, request: Request) -> str | Reply | Awaitable[str | Reply]:
        """Give the model's reply. This may be `async`. An exception makes it a failed call."""


ModelFunction = Callable[[Request], str | Reply | Awaitable[str | Reply]]


class OwnProvider(base.Provider):
    endpoint = ""  # not None, so a run that stops waits for its calls: they may be paid for

    def __init__(self, model: Provider | ModelFunction) -> None:
        if isinstance(model, type) or not (isinstance(model, Provider) or callable(model)):
            raise InputError(f"a model is a name, a function or a Provider object, not {model!r}")
        is_object = isinstance(model, Provider)
        self._function = model.complete if isinstance(model, Provider) else model
        name = getattr(model, "name" if is_object else "__name__", "") or type(model).__name__
        self.model = f"custom/{name.strip('<>')}"
        self._is_async = iscoroutinefunction(self._function)
        wanted = model.concurrency if isinstance(model, Provider) else None
        self.concurrency = wanted or (base.Provider.concurrency if self._is_async else 1)
        self.continues_turns = bool(getattr(model, "continues_turns", False))
        self.continues_thinking = bool(getattr(model, "continues_thinking", False))
        self.first_error: Exception | None = None

    def cost(self, usage: Usage | None, tier: str | None = None) -> None:
        return None

    async def open(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_THREADS)

    async def close(self) -> None:
        self._threads.shutdown(wait=False)

    async def complete(self, request: base.Request) -> Reply:
        problem, cell = request.problem, request.cell
        asked = Request(
            messages=as_dicts(problem.messages),
            input=problem.input,
            sample=request.sample,
            max_tokens=problem.max_tokens,
            temperature=cell.temperature,
            effort=cell.effort,
            top_p=cell.top_p,
            param=cell.request_params,
        )
        try:
            return await self._ask(asked)
        except Exception as error:
            self.first_error = self.first_error or error
            if isinstance(error, ConnectionError | TimeoutError):
                raise base.LostReplyError(f"{type(error).__name__}: {error}") from error
            raise

    async def _ask(self, request: Request) -> Reply:
        if self._is_async:
            result = self._function(request)
        else:
            result = await asyncio.wrap_future(self._threads.submit(self._call, request))
        reply = await result if isawaitable(result) else result
        reply = Reply(reply) if isinstance(reply, str) else reply
        if not isinstance(reply, Reply) or not isinstance(reply.text, str):
            raise TypeError(f"the model must give a text or a Reply of one, not {reply!r:.80}")
        if reply.finish not in get_args(Finish):
            raise ValueError(f"finish is one of {', '.join(get_args(Finish))}: {reply.finish!r}")
        if not isinstance(reply.usage, Usage | None):
            raise TypeError(f"usage must be a Usage, not {type(reply.usage).__name__}")
        return replace(reply, notes=json.loads(json.dumps(dict(reply.notes), default=repr)))

    def _call(self, request: Request) -> str | Reply | Awaitable[str | Reply]:
        try:
            return self._function(request)
        except StopIteration as error:  # a future cannot carry it, and would never finish
            raise RuntimeError("the model raised StopIteration") from error
