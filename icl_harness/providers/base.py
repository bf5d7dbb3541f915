"""The one interface that every model is asked through, and the three ways in which a call fails."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from icl_harness.problems.cell import Cell
from icl_harness.problems.task import Task
from icl_harness.records import Problem, Reply, Usage


@dataclass(frozen=True, slots=True)
class Request:
    """One sample of one problem. k samples are k requests."""

    task: Task
    cell: Cell
    problem: Problem
    sample: int
    # A JSON schema for the reply. A server that has structured output is held to it, and any other
    # is asked without it, so the prompt must describe the form too, and the reply be validated.
    schema: Mapping[str, Any] | None = field(default=None, hash=False)

    @property
    def id(self) -> str:
        return f"{self.problem.cell}-{self.problem.index}-{self.sample}"


class ProviderError(Exception):
    """A call gave no reply. Raised as it is, it fails this request alone, with no retry."""

    may_be_billed = False  # for an amount that is not known
    billed: Reply | None = None  # what came, with its usage, though it cannot be scored


class PassingError(ProviderError):
    """Worth another try, after at least `wait` seconds."""

    def __init__(self, cause: str, *, wait: float | None = None, throttled: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.throttled = wait, throttled  # throttled: fewer calls at once would help


class LostReplyError(PassingError):
    """The server may have done the work, and billed it, but its reply did not arrive whole."""

    may_be_billed = True


class TimedOutError(LostReplyError):
    """The next attempt is likely to take as long, and to be billed as well."""


class UnreachableError(PassingError):
    """No connection was made, so the fault is not this request's."""


class FatalError(ProviderError):
    """No request can succeed (a bad key, no credit, an unknown model), so the run stops."""


class UnknownModelError(FatalError):
    pass


class FilteredError(ProviderError):
    """The prompt was turned down for what it says. That is a refusal, and is stored as one."""

    @property
    def reply(self) -> Reply:
        known = self.billed or Reply("", usage=None if self.may_be_billed else Usage())
        usage, notes = known.usage, {**known.notes, "refusal_message": str(self)}
        return Reply("", finish="refusal", stop_reason="content_filter", usage=usage, notes=notes)


class BatchRejectedError(ProviderError):
    """A batch is over, and the same one would fare no better."""

    def __init__(self, cause: str, *, is_too_large: bool = False) -> None:
        super().__init__(cause)
        self.is_too_large = is_too_large


class BatchApi(ABC):
    """A provider's way to take many requests at once, for less. Each method makes one attempt."""

    @abstractmethod
    def fill(self, requests: Iterator[Request]) -> Iterator[Request]:
        """As many of the requests as one batch holds."""

    @abstractmethod
    async def submit(self, tag: str, requests: list[Request]) -> str:
        """Returns the batch's id. `tag` tells it from every other batch."""

    @abstractmethod
    async def newest(self) -> str | None:
        """The id of the account's last batch."""

    @abstractmethod
    async def find(self, tag: str, size: int, after: str | None) -> list[str]:
        """The batches newer than `after` that could be one whose id never reached us."""

    @abstractmethod
    async def has_ended(self, batch: str) -> bool: ...

    @abstractmethod
    def results(
        self, batch: str, tag: str, request_named: Callable[[str], Request]
    ) -> AsyncIterator[tuple[Request, Reply | ProviderError]]:
        """A batch with another tag has none. May raise `BatchRejectedError`."""


class Provider(ABC):
    """A model. Only `complete` is required.

    Making one must be cheap and need no key, because a dry run does it. Real work waits for `open`.
    """

    concurrency: int = 8  # calls at once, unless the user says otherwise
    revision: str | None = None  # changes when the weights behind the name do
    endpoint: str | None = None  # where requests go, without credentials
    url: str = ""  # the same in full, which may hold a key and is never stored
    window: int | None = None  # the most tokens of prompt and reply together, where it is known
    problems: int | None = None  # how many the run has for it, once the run has begun
    batches: BatchApi | None = None
    # A prompt that ends in an assistant's message is a turn to continue, and the reply is the new
    # text alone. These say where that is known to work, and where it does with thinking too.
    continues_turns: bool = False
    continues_thinking: bool = False
    # Where a model's training set is known: whether a problem, as written, was kept out of it.
    holds_out: Callable[[str], bool] | None = None

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. The scheduler does the retrying."""

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        """The default limit for a problem whose reference reply is this long."""
        return 2 * reference_tokens + 1024

    def cost(self, usage: Usage | None, tier: str | None = None) -> float | None:
        """US dollars for one call, or None when that is unknown. `prices.py` has the tiers."""
        return 0.0

    def check(self, cell: Cell) -> None:  # noqa: B027 - optional
        """Raise `InputError` for a cell that this model cannot be asked, before any is."""

    def keep_weights(self, notes: Mapping[str, Any]) -> None:  # noqa: B027 - optional
        """Given a stored reply's notes before `open`: go on with the weights that they name."""

    def preferred_options(self) -> dict[str, Any]:
        """Prompt options that a run with this model takes, unless the user sets them."""
        return {}

    async def open(self) -> None:  # noqa: B027 - optional
        """Get ready. Raises `InputError` for a missing key, extra or model."""

    async def wait_turn(self, request: Request) -> None:  # noqa: B027 - optional
        """Return when it is a good time to send this request."""

    async def close(self) -> None:  # noqa: B027 - optional
        """Release what `open` took."""
