"""An experiment as a TOML file, whose keys are the flags of `run`."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar, overload

from icl_harness.errors import InputError, validating
from icl_harness.files import read_text
from icl_harness.problems.sources import task_file
from icl_harness.providers import split_model
from icl_harness.running.by_model import EVERY_MODEL, Setting
from icl_harness.running.spec import RunSpec

S = TypeVar("S", bound=RunSpec)

CONFIG_VERSION = 1
_SECRETS = ("api_key_env", "header")
_BY_MODEL = ("base_url", *_SECRETS, "route", "top_p", "param", "price", "rpm", "tpm")


@overload
def read_spec(config: Path | None, flags: dict[str, Any]) -> RunSpec: ...
@overload
def read_spec(config: Path | None, flags: dict[str, Any], kind: type[S]) -> S: ...
def read_spec(config: Path | None, flags: dict[str, Any], kind: type[RunSpec] = RunSpec) -> RunSpec:
    """The flags override the file. One that names a model does so for that model alone."""
    settings = _read_config(config, kind) if config else {}
    if "task" not in settings | flags:
        raise InputError(
            "say which task to run: give --task, such as inorder. `icl-harness tasks` lists them"
        )
    with validating(as_flags=True):
        spec = kind.model_validate(settings | flags)
        if not settings:
            return spec
        filed = kind.model_validate({"task": "any"} | settings)
    for name in _BY_MODEL:  # servers before their keys
        own = getattr(spec, name) if name in flags else ()
        named = {setting.model for setting in own}
        rest = (s for s in getattr(filed, name) if named.isdisjoint({s.model, EVERY_MODEL}))
        kept = (setting for setting in rest if _still_holds(name, setting, filed, spec))
        spec = spec.model_copy(update={name: (*kept, *own)})
    return spec


def _still_holds(name: str, setting: Setting[Any], filed: RunSpec, spec: RunSpec) -> bool:
    """What a file says of one model or host does not follow a flag to another."""
    model = setting.model
    if model and model not in spec.model:
        return spec.model == filed.model  # then it is a slip, which is refused later
    if name in _SECRETS and model:
        return _server(spec, model) == _server(filed, model)
    if name in _SECRETS:  # it goes to each model that is left with none of its own
        keyed = {other.model for other in getattr(filed, name) if other.name == setting.name}
        meant = {_server(filed, m) for m in filed.model if m not in keyed}
        left = (m for m in spec.model if m not in keyed or _server(spec, m) != _server(filed, m))
        return all(_server(spec, m) in meant for m in left)
    return name != "price" or bool(model) or set(spec.model) == set(filed.model)


def _server(spec: RunSpec, model: str) -> str:
    return spec.connection(model).base_url or split_model(model)[0]


def _read_config(path: Path, kind: type[RunSpec]) -> dict[str, Any]:
    try:
        written = tomllib.loads(read_text(path).replace("\xa0", " "))  # as pasted from a page
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}") from error
    if written.pop("version", CONFIG_VERSION) != CONFIG_VERSION:
        raise InputError(f"{path} is not of version {CONFIG_VERSION}: upgrade icl-harness")
    settings: dict[str, Any] = {}
    for key, value in written.items():
        name = key.lower().replace("-", "_")
        if name not in kind.model_fields:
            close = difflib.get_close_matches(name, kind.model_fields, 1)
            fix = f"did you mean {close[0]}?" if close else "keys are flags of `run`, in no table"
            raise InputError(f"{path} has no setting `{key}`: {fix}")
        if name in settings:
            raise InputError(f"{path} sets {name} twice: keep one")
        if isinstance(value, bool) and kind.model_fields[name].annotation is not bool:
            raise InputError(f"{path}: {key} is not true or false: write it as for its flag")
        settings[name] = value
    with validating(str(path)):
        spec = kind.model_validate({"task": "any"} | settings)

    def beside(file: str | Path) -> Path:
        return path.parent / Path(file).expanduser()

    settings |= {
        name: beside(settings[name]) for name in ("prompts", "inputs", "out") if name in settings
    }
    if "task" in settings:
        settings["task"] = [str(beside(t)) if task_file(t) else t for t in spec.task]
    return settings
