"""From chat messages to a model's tokens, and from its tokens back to a reply."""

from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from operator import eq
from typing import Any

from jinja2 import TemplateError

from icl_harness.providers.base import FatalError
from icl_harness.providers.local.effort import effort_options
from icl_harness.providers.turns import (
    NEXT_EXAMPLE,
    Begun,
    as_dicts,
    as_text,
    begun_turn,
    ends_at_blank_line,
    shared_part,
)
from icl_harness.reading.thinking import MARKS, split_thinking
from icl_harness.records import Message, Problem

_OPENING_TOKENS = 32  # enough to spell any opening mark
_TRIAL = "2 + 2"
_OPENINGS = tuple(marks.opening for marks in MARKS)


@dataclass(frozen=True)
class Prompt:
    tokens: tuple[int, ...]
    shared: int  # how many of them come before the problem
    opens_thinking: bool
    ends_at_blank_line: bool


class Chat:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.template = tokenizer.get_chat_template() if tokenizer.chat_template else ""
        # Its chat template shows which marks of thinking the model uses.
        used = [marks for marks in MARKS if any(mark in self.template for mark in marks)]
        self.marks, self._has_marks = [*used, *MARKS][0], bool(used)
        self._options: dict[str, dict[str, Any]] = {}  # the template's variables, by effort
        # Some templates of image models read a message only as a list of parts, and drop a text.
        shows_text, shows_parts = (
            _TRIAL in (self._try({}, parts) or "") for parts in (False, True)
        )
        self._takes_parts = shows_parts and not shows_text

    def prompt(self, problem: Problem, effort: str | None) -> Prompt:
        begun, shared = begun_turn(problem), shared_part(problem)
        text = self._lay_out(problem.messages[:-1] if begun else problem.messages, effort)
        # Appended here, since a template may trim the last message, or drop its thinking.
        text = self._with_start(text, begun) if begun else text
        tokens, before = self._encode(text), self._encode(self._lay_out(shared, effort))
        return Prompt(
            tokens,
            shared=sum(takewhile(bool, map(eq, tokens[:-1], before))),
            opens_thinking=begun.text is None if begun else self._opens_thinking(text),
            ends_at_blank_line=not self.template and ends_at_blank_line(problem),
        )

    def _opens_thinking(self, text: str) -> bool:
        return text.rstrip().endswith(self.marks.opening)

    def _with_start(self, text: str, begun: Begun) -> str:
        opening, closing = self.marks
        skips_thinking = not self._has_marks or text.rstrip().endswith(closing)
        if skips_thinking and begun.text is not None and not begun.thinking:
            return text + begun.text
        gap = "" if opening.startswith("<|") else "\n"  # channels have no blank space around them
        text += ("" if self._opens_thinking(text) else opening + gap) + begun.thinking
        return text if begun.text is None else text + gap + closing + 2 * gap + begun.text

    def starts_another_example(self, prompt: Prompt, tokens: list[int]) -> bool:
        return (
            prompt.ends_at_blank_line
            and "\n" in self._decode(tokens[-1:])
            and NEXT_EXAMPLE.search(self._decode(tokens)) is not None
        )

    def thinks(self, prompt: Prompt, tokens: list[int]) -> bool:
        opening = self._decode(tokens[:_OPENING_TOKENS])
        return prompt.opens_thinking or opening.lstrip().startswith(_OPENINGS)

    def read(self, prompt: Prompt, tokens: list[int]) -> tuple[str, str]:
        """The reply's text and its thinking. Thinking that never ends leaves no text."""
        text = self._decode(tokens)
        if prompt.ends_at_blank_line:
            text = NEXT_EXAMPLE.split(text)[0]
        if not self.thinks(prompt, tokens):
            return text, ""
        text, thinking = split_thinking(text, is_open=prompt.opens_thinking)
        return text.lstrip(), thinking

    def count(self, text: str) -> int:
        return len(self.tokenizer(text, add_special_tokens=False)["input_ids"]) if text else 0

    def unknown_tokens(self, prompt: Prompt) -> int:
        """How many pieces of the prompt the vocabulary cannot spell."""
        unknown = self.tokenizer.unk_token_id
        # Some vocabularies that can spell anything give the role to their end token.
        stands_in = unknown in (self.tokenizer.eos_token_id, self.tokenizer.bos_token_id)
        return 0 if stands_in else prompt.tokens.count(unknown)

    def _lay_out(self, messages: tuple[Message, ...], effort: str | None) -> str:
        if effort and effort not in self._options:
            trial = partial(self._try, in_parts=self._takes_parts)
            self._options[effort] = effort_options(self.template, effort, trial)
        if not self.template:
            return as_text(as_dicts(messages))
        options = self._options[effort] if effort else {}
        try:
            return self._render(as_dicts(messages), options, self._takes_parts)
        except TemplateError as error:
            raise FatalError(f"the model's chat template refuses the prompt: {error}") from error

    def _render(self, turns: list[dict[str, Any]], options: dict[str, Any], in_parts: bool) -> str:
        if in_parts:
            turns = [t | {"content": [{"type": "text", "text": t["content"]}]} for t in turns]
        text: str = self.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, **options
        )
        return text

    def _try(self, options: dict[str, Any], in_parts: bool) -> str | None:
        """A chat of one short message, or None if there is no template or it refuses."""
        try:
            return self._render([{"role": "user", "content": _TRIAL}], options, in_parts)
        except (TemplateError, TypeError, ValueError):
            return None

    def _encode(self, text: str) -> tuple[int, ...]:
        # A template writes the special tokens itself.
        return tuple(self.tokenizer(text, add_special_tokens=not self.template)["input_ids"])

    def _decode(self, tokens: list[int]) -> str:
        text: str = self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return text
