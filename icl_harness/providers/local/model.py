"""A loaded Hugging Face model, which answers requests a batch at a time."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from random import Random
from threading import Event
from typing import Any

import torch

from icl_harness.providers.base import ProviderError, Request
from icl_harness.providers.local.chat import Chat, Prompt
from icl_harness.providers.local.decoding import (
    CausalRows,
    Rows,
    Sample,
    Sampling,
    Seq2SeqRows,
    accepts,
    decode,
)
from icl_harness.providers.local.loading import Loaded, pack_linear_layers
from icl_harness.providers.local.shared_prefix import SharedPrefixRows, adopt_shared_prefix
from icl_harness.records import Reply, Usage

DEFAULT_TEMPERATURE = 0.7
THINKING_TOKENS = 8192  # added to the default limit of a reply that thinks
_OUT_OF_MEMORY = re.compile("out of memory|allocate memory|not enough memory|Invalid buffer size")


class AbandonedError(Exception):
    """Nobody waits for the batch any more."""


@dataclass(frozen=True, eq=False)
class Job:
    request: Request
    prompt: Prompt
    room: int  # for the reply, in the model's window

    @property
    def prefix(self) -> tuple[int, ...]:
        return self.prompt.tokens[: self.prompt.shared]

    @property
    def sampling(self) -> Sampling:
        cell = self.request.cell
        temperature = DEFAULT_TEMPERATURE if cell.temperature is None else cell.temperature
        return Sampling(temperature, cell.top_p, cell.request_params.get("top_k"))


class LocalModel:
    def __init__(self, name: str, loaded: Loaded) -> None:
        self.name = name
        self.model, tokenizer, weights = loaded
        self.chat, self.commits = Chat(tokenizer), weights.commits if weights else {}
        self.abandoned = Event()  # set from another thread, to stop the batch within one layer
        self._prompt = lru_cache(maxsize=1)(self.chat.prompt)  # a problem's samples come in a row
        self._read_prefix = lru_cache(maxsize=1)(self._prefix_rows)
        self._shares_prefix = adopt_shared_prefix(self.model)
        # An adapter may read a layer's weight, and a borrowed model may go on training.
        if self._shares_prefix and weights and weights.adapter is None:
            pack_linear_layers(self.model)
        # A causal model that cannot be told its positions may count the padding among them.
        self._pads = self.model.config.is_encoder_decoder or accepts(self.model, "position_ids")
        # MiniMax attends to padding when its first layer is a linear one.
        self._pads = self._pads and self.model.config.model_type != "minimax"
        self._hooks = [
            layer.register_forward_pre_hook(self._stop_if_abandoned)
            for layers in self.model.modules()
            if isinstance(layers, torch.nn.ModuleList)
            for layer in layers
        ]
        config = self.model.config.get_text_config()
        self.window = _window(config) or tokenizer.model_max_length
        self.most_tokens = _cacheable_tokens(config) if self.model.device.type == "cpu" else inf
        ends = self.model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def remove_hooks(self) -> None:
        for hook in self._hooks:
            hook.remove()

    def prepare(self, request: Request) -> Job:
        problem = request.problem
        prompt = self._prompt(problem, request.cell.effort)
        length, needed = len(prompt.tokens), min(problem.max_tokens, problem.reference_tokens)
        room = self.window - (2 if self.model.config.is_encoder_decoder else length)
        # With no room for the right reply, a cut one would count against the model.
        if length > self.window or room < needed:
            raise ProviderError(
                f"a prompt of {length} tokens and a reply of about {needed} do not fit the "
                f"model's window of {self.window}: lower --shots or --depth"
            )
        return Job(request, prompt, room)

    def batchable(self, job: Job, other: Job) -> bool:
        same_length = len(job.prompt.tokens) == len(other.prompt.tokens)
        return job.prefix == other.prefix and (self._pads or same_length)

    @torch.inference_mode()
    def answer(self, jobs: Sequence[Job], deliver: Callable[[Job, Reply], object]) -> bool:
        """Deliver each reply as it ends. The jobs are batchable. False if memory ran out."""
        try:
            rows, skipped = self._rows(jobs[0].prefix)
            running = {self._sample(job, skipped): job for job in jobs}
            columns = max(len(sample.prompt) for sample in running)
            steps = decode(rows, list(running))
            while running:
                columns += 1
                if len(jobs) > 1 and len(running) * columns > self.most_tokens:
                    return False
                for sample in next(steps):
                    job = running.pop(sample)
                    deliver(job, self._reply(job, sample))
        except AbandonedError:
            pass
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
                return False
            raise
        return True

    def _stop_if_abandoned(self, *_: object) -> None:
        if self.abandoned.is_set():
            raise AbandonedError

    def _rows(self, prefix: tuple[int, ...]) -> tuple[Rows, int]:
        """An empty batch, and how many tokens of each prompt it has already read."""
        if self.model.config.is_encoder_decoder:
            return Seq2SeqRows(self.model), 0
        if not self._shares_prefix:
            return CausalRows(self.model), 0
        read = self._read_prefix(prefix) if prefix else None
        return SharedPrefixRows(self.model, read), len(prefix)

    def _prefix_rows(self, prefix: tuple[int, ...]) -> SharedPrefixRows:
        rows = SharedPrefixRows(self.model)
        rows.start([prefix])
        return rows

    def _sample(self, job: Job, skipped: int) -> Sample:
        request, limit = job.request, job.request.problem.max_tokens
        extra = THINKING_TOKENS if request.cell.max_tokens is None else 0

        def stop_reason(tokens: list[int]) -> str | None:
            if tokens[-1] in self._ends:
                return "eos"
            if self.chat.starts_another_example(job.prompt, tokens):
                return "next_example"
            length = len(tokens)
            if length == limit + extra or (
                length == limit and not self.chat.thinks(job.prompt, tokens)
            ):
                return "max_tokens"
            return "context_window" if length >= job.room else None

        random = Random(f"{request.cell.seed}/replies/{request.problem.input}/{request.sample}")
        return Sample(job.prompt.tokens[skipped:], job.sampling, random, stop_reason)

    def _reply(self, job: Job, sample: Sample) -> Reply:
        written = sample.tokens[:-1] if sample.stopped == "eos" else sample.tokens
        text, thinking = self.chat.read(job.prompt, written)
        thought = min(self.chat.count(thinking), len(written))
        notes = {
            "temperature": job.sampling.temperature,
            "device": self.model.device.type,
            "dtype": str(self.model.dtype).removeprefix("torch."),
            **self.commits,
            "unknown_tokens": self.chat.unknown_tokens(job.prompt) or None,
        }
        return Reply(
            text,
            finish="stop" if sample.stopped in ("eos", "next_example") else "length",
            thinking=thinking,
            stop_reason=sample.stopped,
            model=self.name,
            usage=Usage(len(job.prompt.tokens), len(sample.tokens), thinking=thought),
            notes={name: note for name, note in notes.items() if note is not None},
        )


def _window(config: Any) -> int | None:
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this length every position is encoded anew, which no cache survives.
        return rope.get("original_max_position_embeddings")
    return getattr(config, "max_position_embeddings", None)


def _cacheable_tokens(config: Any) -> float:
    """What a quarter of the memory holds. A process that takes too much is killed, not told."""
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        heads = config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // heads
        per_layer = 2 * 4 * width * (getattr(config, "num_key_value_heads", None) or heads)
        return float(memory / 4 / per_layer / config.num_hidden_layers)
    except Exception:  # Windows, which does tell, or layers that are not all of one kind
        return inf
