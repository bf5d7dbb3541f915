"""A route is one way to ask a server: a path, and the shapes of its requests and replies."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple

from icl_harness.providers.base import LostReplyError
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.records import Finish, Reply, Usage


class Route(NamedTuple):
    path: str
    # The body that a streamed reply would have had, had it come whole.
    assemble: Callable[[AsyncIterator[Any]], Awaitable[dict[str, Any]]]
    read: Callable[[Any], Reply]  # a body of the wrong shape may raise whatever it raises
    usage: Callable[[Any], Usage | None]  # of a body, even one that holds no reply


def ending(stop_reason: str | None) -> Finish:
    finish = finish_of(stop_reason) if stop_reason else None
    if finish is None:
        raise LostReplyError("the reply broke off before its end")
    return finish


def is_blank(reply: Reply) -> bool:
    """Whether it ends as if whole, with nothing written and no token counted."""
    has_written = reply.text or reply.thinking or (reply.usage and reply.usage.output)
    return reply.finish == "stop" and not has_written


def count(usage: Any, *path: str) -> int:
    """A number of tokens. An odd value in a reply's usage must not cost the reply."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 <= usage < 1e12 else 0
