"""One score from a program, as flat numbers that a trainer can log."""

import re
from pathlib import Path
from secrets import token_hex
from typing import Any

from icl_harness.api.providers import OwnProvider
from icl_harness.api.runs import Logger, Model, to_the_end
from icl_harness.errors import InputError
from icl_harness.providers import base
from icl_harness.providers.in_memory import InMemoryProvider, is_in_memory
from icl_harness.reporting.scores.words import gate_verdict, headline
from icl_harness.results.climbs import score_of
from icl_harness.results.metrics import load_results
from icl_harness.results.suite_scores import Score, scores_of
from icl_harness.suite.ascent import Ascent
from icl_harness.suite.definition import OPEN_SETTINGS, suite_plan
from icl_harness.suite.gate import Gate


def score(
    model: Model | Any,
    *,
    tokenizer: Any = None,
    name: str | None = None,
    baseline: str | Path | None = None,
    **flags: Any,
) -> dict[str, float]:
    """Do what `icl-harness score` does for one model, and give flat numbers.

    `model` is a name, a function, a `Provider`, or a Transformers model with its `tokenizer`, which
    is left as it was found. `name` is what results call a model that is not given by its name.
    Raises `ProviderError` while replies are missing, since there is no score until they are not.
    """
    if fixed := sorted(flags.keys() - set(OPEN_SETTINGS)):
        raise InputError(
            f"score takes no `{fixed[0]}`, since the suite fixes what is asked. "
            f"Its settings are {', '.join(OPEN_SETTINGS)}"
        )
    known_as, own = _provider(model, tokenizer, name)
    given = {flag: value for flag, value in flags.items() if value is not None}
    plan = suite_plan(given | {"model": known_as}, own)
    if plan.spec.effort[1:]:
        raise InputError("score gives one score: call it once for each effort")
    ascent, log = Ascent(plan), Logger()
    gate = None if baseline is None else Gate(Path(baseline), plan)
    if own and plan.spec.out is None:  # nothing says whether its code or its weights have changed
        unique = Path(f"{ascent.first_folder}-{token_hex(4)}")
        plan.spec = plan.spec.model_copy(update={"out": unique})
    ascent.choose_folder(log, is_gate=gate is not None)
    stopped_by = to_the_end(ascent.carry_out(log))
    [found] = ascent.among(scores_of([load_results(plan.folder)]))
    if not found.is_finished:
        cause = getattr(plan.providers[known_as], "first_error", None)
        why = f" It stopped because {stopped_by}." if stopped_by else ""
        raise base.ProviderError(
            f"{headline(found)}{why} To ask only for the replies that are missing, call again "
            f"with out={str(plan.folder)!r}"
        ) from cause
    log.note(f"{headline(found)} The run is in {plan.folder}")
    numbers = _numbers(found)
    for pair in gate.test([found]) if gate else []:
        log.note(gate_verdict(pair))
        numbers |= {"baseline": pair.second.value, "p_value": pair.p_value}
        numbers["is_worse"] = float(pair.is_worse)
    return numbers


def _provider(model: Any, tokenizer: Any, name: str | None) -> tuple[str, dict[str, base.Provider]]:
    """The model's name in the run, and what stands for it where the name alone does not."""
    if is_in_memory(model):
        if tokenizer is None:
            raise InputError("a model in memory needs its tokenizer: add tokenizer=…")
        name = name or Path(getattr(model, "name_or_path", "")).name or type(model).__name__
        return f"custom/{name}", {f"custom/{name}": InMemoryProvider(name, model, tokenizer)}
    if tokenizer is not None:
        raise InputError("a tokenizer goes with a Transformers model in memory: leave it out")
    if isinstance(model, list | tuple):
        raise InputError("score gives one score: call it once for each model")
    if isinstance(model, str):
        if name is not None:
            raise InputError(f"{model} already has a name: leave out name=")
        return model, {}
    own = OwnProvider(model)
    own.model = f"custom/{name}" if name else own.model
    return own.model, {own.model: own}


def _numbers(found: Score) -> dict[str, float]:
    low, high = found.interval
    numbers = {"score": found.value, "score_low": low, "score_high": high}
    numbers |= {"at_least": float(found.at_least), "calls": float(found.calls)}
    if found.cost is not None:
        numbers["cost"] = found.cost
    for task, climb in found.climbs.items():  # MLflow refuses `=` in a name, and `:` on Windows
        numbers["task_" + re.sub(r"\W", "_", task)] = score_of([climb])
    return numbers
