"""Which files a model's name stands for: a folder, or one commit on the Hub, and any adapter."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import find_adapter_config_file

from icl_harness.errors import InputError
from icl_harness.providers.huggingface import BASE_COMMIT, COMMIT


class Place(NamedTuple):
    name: str
    commit: str | None  # None for a folder

    def file(self, name: str) -> Path | None:
        try:
            found = cached_file(self.name, name, revision=self.commit)
        except OSError:
            return None
        return Path(found) if found else None


class Weights(NamedTuple):
    model: Place
    adapter: Place | None = None  # the same place, where one folder holds both

    @property
    def commits(self) -> dict[str, str]:
        """As a reply's notes record them."""
        named, base = (self.adapter, self.model.commit) if self.adapter else (self.model, None)
        commits = {COMMIT: named.commit, BASE_COMMIT: base}
        return {note: commit for note, commit in commits.items() if commit}


def find_weights(name: str, revision: str | None, pinned: Mapping[str, str]) -> Weights:
    """`pinned` has the commits that a run's earlier replies came from. They win over a branch."""
    revision = pinned.get(COMMIT, revision)
    if (adapter_file := find_adapter_config_file(name, revision=revision)) is None:
        return Weights(_model_at(name, revision))
    adapter = _place_of(name, adapter_file)
    if (Path(name) / "config.json").is_file():
        return Weights(adapter, adapter)
    settings = json.loads(Path(adapter_file).read_bytes())
    if not (base := settings.get("base_model_name_or_path")):
        raise InputError(
            "its adapter_config.json names no base_model_name_or_path: set that to the "
            "model that the adapter was trained on"
        )
    try:
        model = _model_at(base, pinned.get(BASE_COMMIT, settings.get("revision")))
    except OSError as error:
        raise InputError(
            f"it is an adapter for `{base}`, which cannot be found: correct "
            "base_model_name_or_path in its adapter_config.json"
        ) from error
    return Weights(model, adapter)


def _model_at(name: str, revision: str | None) -> Place:
    if Path(name).is_dir():
        return Place(name, None)
    return _place_of(name, str(cached_file(name, "config.json", revision=revision)))


def _place_of(name: str, file: str) -> Place:
    """The Hub's cache keeps each file in a folder that is named after its commit."""
    return Place(name, None if Path(name).is_dir() else Path(file).parent.name)
