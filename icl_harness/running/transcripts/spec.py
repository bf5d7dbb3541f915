"""A reader's settings, and how `run --reader` shares its flags with the reader."""

from typing import Any

from pydantic import Field

from icl_harness.errors import InputError, validating
from icl_harness.providers import create_provider, split_model
from icl_harness.running.by_model import EVERY_MODEL, Setting
from icl_harness.running.conflicts import given_rates, refuse_conflicts, unclear_settings
from icl_harness.running.spec import RunSpec
from icl_harness.running.transcripts.store import NO_TASK

_OF_SERVERS = ("base_url", "api_key_env", "header", "rpm", "tpm")
_OF_THE_EXPERIMENT = ("route", "top_p", "param")  # a reader gets only those that name it
_OF_THE_COMMAND = ("concurrency", "timeout", "device", "budget", "prompts")


class RunAndReadSpec(RunSpec):
    reader: str | None = Field(default=None, exclude=True)


def reader_spec(reader: str, flags: dict[str, Any]) -> RunSpec:
    """The reader is its one model."""
    if split_model(reader)[0] in ("reference", "checkpoint"):
        raise InputError(f"{reader} cannot read prose: give --reader a language model")
    with validating(as_flags=True):
        return RunSpec.model_validate(flags | {"task": NO_TASK, "model": [reader], "samples": 1})


def split_off_reader(spec: RunAndReadSpec) -> tuple[RunSpec, RunSpec | None]:
    """To the flags for servers and money, the reader is one more model of the run."""
    if (reader := spec.reader) is None:
        return spec, None
    both = spec.model_copy(update={"model": tuple(dict.fromkeys([*spec.model, reader]))})
    providers = {model: create_provider(model, both.connection(model)) for model in both.model}
    unclear_settings(both)
    refuse_conflicts(both, providers)
    prices = [Setting(model, rates) for model, rates in given_rates(both, providers).items()]

    def settings_for(models: tuple[str, ...], of_the_experiment: tuple[str, ...]) -> dict[str, Any]:
        targets = dict.fromkeys(_OF_SERVERS, (EVERY_MODEL, *models))
        targets |= dict.fromkeys(_OF_THE_EXPERIMENT, of_the_experiment)
        own: dict[str, Any] = {
            name: tuple(setting for setting in getattr(spec, name) if setting.model in allowed)
            for name, allowed in targets.items()
        }
        own["price"] = tuple(price for price in prices if price.model in models)
        own["batch"] = spec.batch and any(providers[model].batches for model in models)
        return own

    shared = {name: getattr(spec, name) for name in _OF_THE_COMMAND}
    return (
        spec.model_copy(update=settings_for(spec.model, (EVERY_MODEL, *spec.model))),
        reader_spec(reader, shared | settings_for((reader,), (reader,))),
    )
