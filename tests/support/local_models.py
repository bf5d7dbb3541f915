"""Tiny Hugging Face models with random weights, and requests to put to them."""

import asyncio
import string
from itertools import pairwise

import torch
from tokenizers import Tokenizer, decoders, models
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    PreTrainedTokenizerFast,
)

from icl_harness.problems.cell import Cell
from icl_harness.problems.task import load_task
from icl_harness.providers import Connection, create_provider
from icl_harness.providers.base import Request
from icl_harness.records import Message, Problem

CHAT = (
    "{% for m in messages %}{{ m.role }}:{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)
WORDS = ["<pad>", "</s>", "<unk>", "<think>", "</think>", *string.printable[:-1], "\n\n"]
END = WORDS.index("</s>")
_SIZES = {
    "vocab_size": len(WORDS),
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,  # large enough for a reply to depend on all of its prompt
    "tie_word_embeddings": False,
    "pad_token_id": 0,
    "bos_token_id": END,
    "eos_token_id": END,
    "decoder_start_token_id": 0,
}
INPUTS = ("S(01)", "S(X1 X1 X0 X1 01)", "S(" + "X0 X1 " * 12 + "01)")


def save_model(folder, kind="llama", template=CHAT, ends=True, **settings):
    """One token a character. Returns the model and its tokenizer."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **_SIZES | settings)
    auto = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    model = auto.from_config(config).eval()
    # Left as they are, some random models would only repeat the start or the end token.
    model.get_output_embeddings().weight.data[[0, END]] *= 0.01
    model.generation_config.eos_token_id = END if ends else None
    model.save_pretrained(folder)
    letters = Tokenizer(models.BPE({w: i for i, w in enumerate(WORDS)}, [], unk_token="<unk>"))
    letters.add_tokens(["</s>", "<think>", "</think>"])
    letters.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=letters,
        eos_token="</s>" if ends else None,
        unk_token="<unk>",
        chat_template=template,
    )
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def save_reciter(folder, words, template=CHAT):
    """A model whose next word depends only on the last: it says `words` after the first."""
    model, _ = save_model(folder, template=template, hidden_size=128)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_(1 if "norm" in name else 0)
        model.model.embed_tokens.weight.fill_diagonal_(1)
        for word, following in pairwise(words):
            model.lm_head.weight[WORDS.index(following), WORDS.index(word)] = 10
    model.save_pretrained(folder)


def requests(inputs=INPUTS, samples=1, limit=12, **settings):
    task, cell = load_task("succ"), Cell(task="succ", model="hf/tiny", **settings)
    example = (Message("user", "Add one.\nS(X0 01)"), Message("assistant", "= X1 01"))
    problems = [
        Problem(cell.id, index, text, "", (*example, Message("user", text)), 8, limit)
        for index, text in enumerate(inputs)
    ]
    return [Request(task, cell, problem, k) for problem in problems for k in range(samples)]


def opened(name, device="cpu"):
    provider = create_provider(f"hf/{name}", Connection(device=device))
    asyncio.run(provider.open())
    return provider


def ask(provider, asked):
    """All at once. A request that fails gives its error."""

    async def together():
        return await asyncio.gather(*map(provider.complete, asked), return_exceptions=True)

    return asyncio.run(together())


def texts(provider, asked):
    return [reply.text for reply in ask(provider, asked)]
