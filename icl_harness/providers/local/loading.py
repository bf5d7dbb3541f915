"""Loading a model onto a device, in a precision that suits it. No downloaded code is run."""

import os
import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from icl_harness.errors import InputError
from icl_harness.networks.devices import pick_device

_DTYPES = ("float32", "bfloat16", "float16")
_MOST_FLOAT32_PARAMETERS = 2e9


def load(name: str, device_name: str | None) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    device, dtype = pick_device(device_name), os.environ.get("ICL_HARNESS_DTYPE")
    if dtype and dtype not in _DTYPES:
        raise InputError(f"ICL_HARNESS_DTYPE is `{dtype}`: set it to one of {', '.join(_DTYPES)}")
    _show_downloads_only()
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        kind: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        model, report = kind.from_pretrained(
            name,
            dtype=dtype or _default_dtype(kind, config, device),
            trust_remote_code=False,
            output_loading_info=True,
        )
        model.to(device).eval()
    except Exception as error:  # each file format has errors of its own
        raise InputError(f"cannot load hf/{name}: {_cause(error)}") from error
    # Transformers makes up what a checkpoint lacks, and the run would score that noise.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"hf/{name} is no whole language model: it lacks the weight {missing[0]}")
    if "1" not in tokenizer.decode(tokenizer.encode("1")):
        raise InputError(f"hf/{name} has no tokenizer: save the model's tokenizer beside it")
    return model, tokenizer


def hub_commit(name: str) -> str | None:
    """Which version of a model from the Hub was loaded."""
    cached = None if Path(name).exists() else try_to_load_from_cache(name, "config.json")
    return Path(cached).parent.name if isinstance(cached, str) else None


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
    first = error.__cause__ or error.__context__ or error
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
