"""Making sure that a server continues a begun turn. Many close it, and start another in silence."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from icl_harness.providers.base import PassingError, Request
from icl_harness.providers.models import traits_of
from icl_harness.providers.turns import Begun, cannot_continue
from icl_harness.records import CAUTION, Message, Reply

# No new turn would begin so, and each word is one token in every vocabulary.
_OPENING, _NEXT_WORD = "one two three four five six", " seven"
_TOKENS_OF_A_NEW_TURN = 3  # at least: the end of one, and the start and the role of the next
_TRIAL_TOKENS, _TRIALS = 4, 3


class Continuation:
    def __init__(self, name: str, ask: Callable[[Request], Awaitable[Reply]]) -> None:
        self._name, self._ask = name, ask
        self._lock, self._trials_left = asyncio.Lock(), _TRIALS
        self._is_proven = self._echoes = False
        self._is_counted = False  # the server counts the begun words, and nothing after them
        self._has_gone_on = False  # in one reply, which is a hint and no proof

    async def try_once(self, request: Request) -> None:
        """Before the first request, see what the server does with a start whose sequel is plain."""
        async with self._lock:
            try:
                if self._trials_left:
                    await self._try(request)
                self._trials_left = 0
            except PassingError as error:
                self._trials_left -= str(error).startswith("HTTP 500")
                if self._trials_left:  # else the odd start upsets it, and its replies must tell
                    raise

    async def _try(self, request: Request) -> None:
        greedy = {} if traits_of(self._name).maker else {"temperature": 0}  # makers may refuse it
        cell = request.cell.model_copy(update=greedy)

        def ending_in(*turn: Message, more: str = "") -> Request:
            *earlier, asked, _ = request.problem.messages
            messages = (*earlier, replace(asked, content=asked.content + more), *turn)
            problem = replace(request.problem, messages=messages, max_tokens=_TRIAL_TOKENS)
            return replace(request, cell=cell, problem=problem)

        begun = await self._ask(ending_in(Message("assistant", _OPENING)))
        said = begun.text or begun.thinking
        self._echoes = said.lstrip().startswith(_OPENING)  # too long for the model to have written
        self._is_proven = self._echoes or said.startswith(_NEXT_WORD)
        if not self._is_proven and begun.usage:
            with_opening, words = begun.usage, len(_OPENING.split())

            async def tokens(*turn: Message, more: str = "") -> int:
                return ((await self._ask(ending_in(*turn, more=more))).usage or with_opening).input

            plain = await tokens()
            added = with_opening.input - plain
            if added >= words + _TOKENS_OF_A_NEW_TURN:
                raise cannot_continue(self._name, "its server starts a new one")
            # A count may be constant, and a template may give a turn that is not begun more tokens.
            if (
                added <= 0
                and await tokens(more=f" {_OPENING}") > plain
                and await tokens(Message("assistant", f"{_OPENING} {_OPENING}"))
                == with_opening.input
            ):
                raise cannot_continue(self._name, "its server drops what was begun")
            self._is_counted = added == words

    def new_part(self, reply: Reply, begun: Begun) -> Reply:
        text, thinking = reply.text, reply.thinking
        if self._echoes:
            text, thinking = _after(begun.text or "", text), _after(begun.thinking, thinking)
        elif not (self._is_proven or self._has_gone_on) and (lines := _lines(begun.text or "")):
            if _lines(text)[:1] == lines[:1]:
                raise cannot_continue(self._name, "it starts again, as if in a new one")
            self._has_gone_on = len(lines) > 1  # a first line alone may be the planted one
        if begun.text is not None and not text:  # a server that waits for `</think>` in vain
            text, thinking = thinking, ""
        if not (self._is_proven or self._is_counted):
            caution = (
                f"{self._name} was not shown to continue its own turn, and may never see the lines "
                "that it is given: read some replies, or use --prefix-as user"
            )
            reply = replace(reply, notes={**reply.notes, CAUTION: caution})
        return replace(reply, text=text, thinking=thinking)


def _lines(text: str) -> list[str]:
    """Those that say anything: a code fence does not."""
    lines = map(str.strip, text.splitlines())
    return [line for line in lines if line and not line.startswith(("```", "~~~"))]


def _after(start: str, text: str) -> str:
    return text.removeprefix(start) if text.startswith(start) else text.removeprefix(start.strip())
