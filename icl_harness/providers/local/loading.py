"""Loading a model onto a device, in a precision that suits it. No downloaded code is run."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from importlib import import_module
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars
from torch import Tensor, nn
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
)

from icl_harness.errors import InputError, needs_extra
from icl_harness.networks.devices import pick_device
from icl_harness.providers.huggingface import COMMIT
from icl_harness.providers.local.weights import Weights, find_weights

_DTYPES = ("float32", "bfloat16", "float16")
_MOST_FLOAT32_PARAMETERS = 2e9


class Loaded(NamedTuple):
    model: Any
    tokenizer: Any
    weights: Weights | None  # None for a model that is borrowed, whose layers must stay as they are


@contextmanager
def borrowed(model: Any, tokenizer: Any) -> Iterator[Loaded]:
    """A model of the caller's. Its training mode and its kind of attention are put back."""
    while isinstance(getattr(model, "module", None), nn.Module):  # wrapped for several devices
        model = model.module
    if hasattr(model, "get_base_model"):  # PEFT's wrapper. Its adapters sit inside the base
        if model.active_peft_config.is_prompt_learning:
            raise InputError(
                "a model with prompt tuning or prefix tuning cannot be scored in memory: run "
                "it in a server, and give that server's base_url"
            )
        model = model.get_base_model()
    if not isinstance(model, transformers.PreTrainedModel) or not model.can_generate():
        raise InputError(
            f"{type(model).__name__} is no Transformers model that writes text: give one that is, "
            "or a function from a request to its reply"
        )
    network: nn.Module = model
    modes = {module: module.training for module in network.modules()}
    attention = model.config._attn_implementation  # it has a public setter, but no getter
    try:
        yield Loaded(network.eval(), tokenizer, None)
    finally:
        if model.config._attn_implementation != attention:
            model.set_attn_implementation(attention)
        for module, is_training in modes.items():
            module.training = is_training


def load(
    name: str, revision: str | None, pinned: Mapping[str, str], device_name: str | None
) -> Loaded:
    device, dtype = pick_device(device_name), os.environ.get("ICL_HARNESS_DTYPE")
    if dtype and dtype not in _DTYPES:
        raise InputError(f"ICL_HARNESS_DTYPE is `{dtype}`: set it to one of {', '.join(_DTYPES)}")
    _show_downloads_only()
    try:
        weights = find_weights(name, revision, pinned)
        tokenizer = _tokenizer(weights)
        model, missing = _model(weights, dtype, device)
    except Exception as error:  # each file format has errors of its own
        version = pinned.get(COMMIT, revision)
        shown = f"hf/{name}@{version}" if version else f"hf/{name}"
        raise InputError(f"cannot load {shown}: {_cause(error)}") from error
    # Transformers makes up what a checkpoint lacks, and the run would score that noise.
    if missing:
        raise InputError(
            f"hf/{name} is no whole language model: it lacks the weight {missing[0]}. "
            "Give a model that writes text, saved with all its weights"
        )
    if "1" not in tokenizer.decode(tokenizer.encode("1")):
        raise InputError(f"hf/{name} has no tokenizer: save the model's tokenizer beside it")
    return Loaded(model, tokenizer, weights)


def _model(weights: Weights, dtype: str | None, device: torch.device) -> tuple[Any, list[str]]:
    """The model with its adapter, and the names of the weights that their files lack."""
    place, adapter = weights
    if adapter is not None:
        with needs_extra("local", "a PEFT adapter"):
            import_module("peft")  # without it, Transformers would pass over the adapter
    options = {"revision": place.commit, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(place.name, **options)
    kind = _auto_class(config)
    dtype = dtype or _default_dtype(kind, config, device)
    model, report = kind.from_pretrained(
        place.name, dtype=dtype, output_loading_info=True, **options
    )
    missing = set(report["missing_keys"])
    if adapter is not None and adapter != place:  # Transformers loads one that lies beside it
        report = model.load_adapter(adapter.name, adapter_kwargs={"revision": adapter.commit})
        missing |= set(report.missing_keys)
    return model.to(device).eval(), sorted(missing)


def _auto_class(config: Any) -> Any:
    if config.is_encoder_decoder:
        return AutoModelForSeq2SeqLM
    is_causal = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
    if not is_causal and type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return AutoModelForImageTextToText  # it is given no image
    return AutoModelForCausalLM


def _tokenizer(weights: Weights) -> Any:
    """An adapter's own, if it was saved with one."""
    place, adapter = weights
    if adapter is not None and adapter.file("tokenizer_config.json"):
        place = adapter
    tokenizer = AutoTokenizer.from_pretrained(
        place.name, revision=place.commit, trust_remote_code=False
    )
    # An image model may keep its template with its processor, which we do not load.
    if not tokenizer.chat_template and (file := place.file("chat_template.json")):
        tokenizer.chat_template = json.loads(file.read_bytes())["chat_template"]
    return tokenizer


def _default_dtype(kind: Any, config: Any, device: torch.device) -> str:
    """In 16 bits, rounding depends on the batch enough to change tokens. A CPU can avoid that."""
    if device.type != "cpu":
        return "auto"
    with torch.device("meta"):
        parameters = kind.from_config(deepcopy(config), trust_remote_code=False).num_parameters()
    return "float32" if parameters < _MOST_FLOAT32_PARAMETERS else "auto"


def _show_downloads_only() -> None:
    downloads_hidden = are_progress_bars_disabled()
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        logging.disable_progress_bar()  # which hides the Hub's too
    if not downloads_hidden:
        enable_progress_bars()


def _cause(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    first = error.__cause__ or error.__context__ or error
    if isinstance(first, RevisionNotFoundError):
        return "the model has no such branch, tag or commit: check what follows the @"
    if isinstance(first, GatedRepoError):
        return "it is gated: accept its terms on the Hub, then run `hf auth login`"
    if isinstance(first, RepositoryNotFoundError | HFValidationError):
        return "there is no such folder or model: check the name, or run `hf auth login`"
    if "couldn't connect" in str(error):
        return "it is not downloaded, and the Hub refuses or is out of reach: check the name"
    if "trust_remote_code" in str(error):
        return "it needs its own code, which is never run: serve it, and use --base-url"
    return str(error).strip().partition("\n")[0] or type(error).__name__


class _PackedLinear(nn.Module):
    """A linear layer whose weight is handed to oneDNN, which multiplies faster on a CPU."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight.detach().to_mkldnn()
        self.bias = None if linear.bias is None else linear.bias.detach().to_mkldnn()

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x.to_mkldnn(), self.weight, self.bias).to_dense()


def pack_linear_layers(model: Any) -> None:
    """Up to twice the speed on an x86 CPU, for a model that reads no layer's weight itself."""
    if model.device.type != "cpu" or "AVX" not in torch.backends.cpu.get_cpu_capability():
        return
    try:  # not every build of torch has oneDNN for every precision
        _PackedLinear(nn.Linear(8, 8, dtype=model.dtype))(torch.ones(1, 8, dtype=model.dtype))
    except RuntimeError:
        return
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                setattr(parent, name, _PackedLinear(child))
