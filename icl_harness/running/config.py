"""An experiment as a TOML file, whose keys are the flags of `run`."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from icl_harness.errors import InputError, validating
from icl_harness.files import read_text
from icl_harness.languages import language_of
from icl_harness.providers import split_model
from icl_harness.running.spec import RunSpec

CONFIG_VERSION = 1


def read_spec(config: Path | None, flags: dict[str, Any]) -> RunSpec:
    """The flags override the file."""
    settings = _read_config(config) if config else {}
    if _servers(settings) != _servers(settings | flags):
        settings.pop("api_key_env", None)  # the file named that key for another host
    if "model" in flags and set(flags["model"]) != set(_listed(settings.get("model", []))):
        prices = _listed(settings.pop("price", []))
        settings["price"] = [p for p in prices if p.rpartition("=")[0].strip() in flags["model"]]
    if "task" not in settings | flags:
        raise InputError("give --task, such as inorder: `icl-harness tasks` lists them")
    with validating():
        return RunSpec.model_validate(settings | flags)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(read_text(path).replace("\xa0", " "))  # as pasted from a page
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}") from error
    if written.pop("version", CONFIG_VERSION) != CONFIG_VERSION:
        raise InputError(f"{path} is not of version {CONFIG_VERSION}: upgrade icl-harness")
    settings: dict[str, Any] = {}
    for key, value in written.items():
        name = key.lower().replace("-", "_")
        if name not in RunSpec.model_fields:
            close = difflib.get_close_matches(name, RunSpec.model_fields, 1)
            fix = f"did you mean {close[0]}?" if close else "keys are flags of `run`, in no table"
            raise InputError(f"{path} has no setting `{key}`: {fix}")
        if name in settings:
            raise InputError(f"{path} sets {name} twice: keep one")
        if isinstance(value, bool) and name != "batch":
            raise InputError(f"{path}: {key} is not true or false: write it as for its flag")
        settings[name] = value
    with validating(str(path)):
        spec = RunSpec.model_validate({"task": "any"} | settings)

    def beside(file: str | Path) -> Path:
        return path.parent / Path(file).expanduser()

    settings |= {name: beside(settings[name]) for name in ("prompts", "out") if name in settings}
    if "task" in settings:
        settings["task"] = [str(beside(t)) if language_of(t) else t for t in spec.task]
    return settings | {"price": spec.price}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _servers(settings: dict[str, Any]) -> object:
    models = _listed(settings.get("model", []))
    return settings.get("base_url") or {split_model(model)[0] for model in models}
