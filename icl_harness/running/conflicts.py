"""Settings that are each valid, but make no sense together or with the chosen models."""

from collections import Counter
from collections.abc import Mapping
from math import prod
from urllib.parse import urlsplit

from icl_harness.errors import InputError, flag_of
from icl_harness.problems.cell import OF_EXAMPLES, STATING_RULES
from icl_harness.providers.base import Provider
from icl_harness.providers.prices import Rates
from icl_harness.records import Usage
from icl_harness.running.by_model import EVERY_MODEL, values_for
from icl_harness.running.spec import AXES, MAX_SAMPLES, RunSpec

_MOST_EXAMPLES = 20_000_000  # each prompt is stored whole
_BY_MODEL = {
    "base_url": "URL",
    "api_key_env": "NAME",
    "header": "NAME=VALUE",
    "route": "ROUTE",
    "top_p": "P",
    "param": "KEY=JSON",
    "rpm": "N",
    "tpm": "N",
}


def given_rates(spec: RunSpec, providers: Mapping[str, Provider]) -> dict[str, Rates]:
    """By model. A price that names none must leave no doubt."""
    paid = [model for model, provider in providers.items() if provider.endpoint] or [*providers]
    rates = {}
    for price in spec.price:
        model = price.model
        if model not in providers and (model or len(paid) > 1):
            example = f"{paid[0]}={price.value.input:g},{price.value.output:g}"
            raise InputError(f"--price must name one of the run's models, as in {example}")
        rates[model or paid[0]] = price.value
    return rates


def unclear_settings(spec: RunSpec) -> list[str]:
    """Refuses a `[MODEL=]VALUE` whose model is in doubt, and warns of one that is overridden."""
    warnings = []
    for name, value in _BY_MODEL.items():
        flag, models = flag_of(name), spec.model
        targets = Counter((setting.model, setting.name) for setting in set(getattr(spec, name)))
        # The values are not shown, as they may hold keys.
        spelling = " ".join(f"{flag} {model}={value}" for model in models)
        for (model, key), times in targets.items():
            if model not in (EVERY_MODEL, *models):
                raise InputError(
                    f"{flag} names a model that the run lacks. It must be spelt as after --model: "
                    f"write {spelling}"
                )
            if times > 1 and model == EVERY_MODEL and len(models) > 1:
                raise InputError(
                    f"{flag} is given {times} times, and the order of flags does not pair it with "
                    f"a model: write {spelling}"
                )
            if times > 1:
                warnings.append(
                    f"{flag} {key}".strip() + " takes one value, so only the last is used"
                )
    return warnings


def refuse_oversized(spec: RunSpec) -> None:
    """From the flags alone, since even one problem can take seconds to draw."""
    levels = {name: len(getattr(spec, name)) or 1 for name in AXES}
    cells, longest = prod(levels.values()), flag_of(max(levels, key=levels.__getitem__))
    shots = sum(spec.shots) * cells // levels["shots"]
    for count, most, what, fix in [
        (len(spec.depth), 500, "depths", "give --depth fewer, such as 10,100,1000"),
        (len(spec.size), 500, "sizes", "give --size fewer, such as 10,100,1000"),
        (cells, 10_000, "cells", f"give {longest} fewer values"),
        (shots * spec.problems, _MOST_EXAMPLES, "examples in its prompts", "give fewer --shots"),
        (cells * spec.problems, 1_000_000, "problems", "lower --problems"),
        (cells * spec.problems * spec.samples, MAX_SAMPLES, "samples", "lower --samples"),
    ]:
        if count > most:
            raise InputError(f"a run has at most {most:,} {what}, and this has {count:,}: {fix}")


def _refuse_shared_secrets(spec: RunSpec, providers: Mapping[str, Provider]) -> None:
    """A key or a header that names no model must not reach two hosts."""
    hosts = {m: urlsplit(p.endpoint).netloc for m, p in providers.items() if p.endpoint}
    for field, what in [("api_key_env", "key"), ("header", "header")]:
        flag, settings = flag_of(field), getattr(spec, field)
        for name in {setting.name for setting in settings if setting.model == EVERY_MODEL}:
            with_own = {setting.model for setting in settings if setting.name == name}
            sharing = sorted({host for model, host in hosts.items() if model not in with_own})
            if len(sharing) > 1:
                raise InputError(
                    f"{flag} would send one {what} to {' and '.join(sharing)}: name its model, "
                    f"as in {flag} {next(iter(hosts))}={_BY_MODEL[field]}"
                )


def refuse_idle_settings(spec: RunSpec) -> None:
    """A flag about the examples that could change none would pass for a test that found nothing."""
    for name in (name for name in OF_EXAMPLES if getattr(spec, name)):
        if STATING_RULES in spec.style or "own" in spec.rules:
            raise InputError(
                f"{flag_of(name)} does not apply where a model finds the rules, since each problem "
                "there has examples of its own: leave it out"
            )
        if spec.shots == (0,):
            raise InputError(f"{flag_of(name)} needs examples: raise --shots, or leave it out")
    if spec.example_fault and not any(spec.example_faults):
        raise InputError(
            "--example-fault only names the kind of fault: add --example-faults 1 to put it in "
            "every example, or --example-faults 0,1 to compare with correct examples"
        )
    if spec.example_depth and "sequential" in spec.examples:
        raise InputError(
            "--examples sequential shows the smallest examples, whatever their depth: leave out "
            "either that or --example-depth"
        )


def refuse_sweep(spec: RunSpec, what: str) -> None:
    for name in spec.swept:
        raise InputError(f"{what} takes one value of {flag_of(name)}: only a run compares several")


def refuse_conflicts(spec: RunSpec, providers: Mapping[str, Provider]) -> None:
    _refuse_shared_secrets(spec, providers)
    for model, provider in providers.items():
        if not provider.endpoint and values_for(model, spec.route):
            raise InputError(f"--route is for servers, and not for {model}: write --route MODEL=…")
    finds_rules = STATING_RULES in spec.style or "own" in spec.rules
    given = ["--hints"] * (spec.hints != "none") + ["--traces"] * (spec.traces != "hidden")
    if given and not finds_rules:
        raise InputError(
            f"only a model that is asked to state the rules can use {' and '.join(given)}: add "
            "--style rules to have it state the rules, or --rules own to have it state them and "
            f"then solve problems with them. Otherwise leave out {' and '.join(given)}"
        )
    if spec.style == (STATING_RULES,) and "own" in spec.rules:
        raise InputError(
            "--rules own applies rules to problems, and --style rules asks no problem: "
            "add --style trace, step or direct"
        )
    refuse_idle_settings(spec)
    if spec.batch and all(provider.batches is None for provider in providers.values()):
        raise InputError("only models behind an API have batches: leave out --batch")
    pricing: dict[str, Provider | Rates] = {**providers, **given_rates(spec, providers)}
    for model in providers if spec.budget is not None else []:
        if pricing[model].cost(Usage(1, 1)) is None:
            raise InputError(
                f"--budget needs the price of {model}, which is unknown: give --price INPUT,OUTPUT "
                "in US dollars for a million tokens"
            )
