"""Settings that are each valid, but make no sense together or with the chosen models."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES
from icl_harness.providers.base import Provider
from icl_harness.providers.prices import Rates, read_rates
from icl_harness.records import Usage
from icl_harness.running.spec import RunSpec


def given_rates(spec: RunSpec, providers: Mapping[str, Provider]) -> dict[str, Rates]:
    """By model. A price that names none must leave no doubt."""
    paid = [model for model, provider in providers.items() if provider.endpoint] or [*providers]
    rates = {}
    for price in spec.price:
        model, _, text = (part.strip() for part in price.rpartition("="))
        if model not in providers and (model or len(paid) > 1):
            raise InputError(f"--price must name one of the run's models, as in {paid[0]}={text}")
        rates[model or paid[0]] = read_rates(text)
    return rates


def refuse_conflicts(spec: RunSpec, providers: Mapping[str, Provider]) -> None:
    hosts = {urlsplit(p.endpoint).netloc for p in providers.values() if p.endpoint}
    if spec.api_key_env and len(hosts) > 1:
        raise InputError(
            f"--api-key-env would send one key to {' and '.join(sorted(hosts))}: leave it out, and "
            "set each provider's own variable"
        )
    finds_rules = STATING_RULES in spec.style or spec.rules == "own"
    if (spec.hints, spec.traces) != ("none", "hidden") and not finds_rules:
        raise InputError("--hints and --traces are for --style rules and --rules own: add one")
    if spec.style == (STATING_RULES,) and spec.rules == "own":
        raise InputError("--rules own applies rules to problems: add --style trace, step or direct")
    if spec.batch and all(provider.batches is None for provider in providers.values()):
        raise InputError("only models behind an API have batches: leave out --batch")
    pricing: dict[str, Provider | Rates] = {**providers, **given_rates(spec, providers)}
    for model in providers if spec.budget is not None else []:
        if pricing[model].cost(Usage(1, 1)) is None:
            raise InputError(
                f"--budget needs the price of {model}, which is unknown: give --price INPUT,OUTPUT "
                "in US dollars for a million tokens"
            )
