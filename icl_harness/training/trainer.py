"""Train one recipe into one folder. The same call again resumes it, to the same weights."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from icl_harness.errors import InputError
from icl_harness.files import read_text, write_atomically
from icl_harness.networks.card import (
    CARD_FILE,
    SPECIAL_TOKENS,
    WEIGHTS_FILE,
    Card,
    NamedSource,
    fingerprint,
    read_card,
)
from icl_harness.networks.checkpoint import Checkpoint, create_network, load_checkpoint
from icl_harness.networks.devices import pick_device
from icl_harness.problems.task import Task, load_task
from icl_harness.training.batches import Batches
from icl_harness.training.data import HELD_OUT, Dataset, create_dataset
from icl_harness.training.evaluation import evaluate
from icl_harness.training.learner import Learner
from icl_harness.training.recipe import Recipe

RESULTS_FILE, CURVE_FILE = "results.json", "curve.csv"
SAVE_SECONDS = 60.0
_CURVE_POINTS = 50
_CURVE_COLUMNS = ("step", "rate", "loss", "held_out_loss", "seconds", "cpu_seconds")

# Told the steps done, the steps in all, and the latest loss.
Watcher = Callable[[int, int, float], None]


def train(
    recipe: Recipe, folder: Path, device: str | None = None, watch: Watcher | None = None
) -> dict[str, Any]:
    """Train, test, and return the results. Whatever the folder already holds is not redone."""
    task = load_task(recipe.task)
    task.notation(recipe.language.notation)
    where = pick_device(device)
    _check_folder(recipe, task, folder)
    if (folder / WEIGHTS_FILE).exists() and (results := _stored_results(recipe, folder)):
        return results
    started, cpu_started = time.perf_counter(), time.process_time()
    dataset = create_dataset(task, recipe.language, recipe.data)
    tests = {HELD_OUT: dataset.held_out} | {k: dataset.test(t) for k, t in recipe.tests.items()}
    sources = frozenset(fingerprint(example.source) for example in dataset.train)
    if (folder / WEIGHTS_FILE).exists():
        checkpoint = load_checkpoint(folder, where)
        if checkpoint.training_set != sources:
            raise InputError(f"{folder} was trained on other problems: choose another --out")
    else:
        card = create_card(recipe, dataset)
        torch.manual_seed(recipe.seed)
        empty_curve = {"curve": torch.zeros(0, len(_CURVE_COLUMNS))}
        checkpoint = Checkpoint(card, create_network(card).to(where), sources, empty_curve)
    for example in chain(*tests.values()):
        checkpoint.encode(example.source)  # a test that cannot be run should not wait for training
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            if checkpoint.progress:
                spent = (time.perf_counter() - started, time.process_time() - cpu_started)
                _fit(checkpoint, recipe, dataset, folder, watch or (lambda *_: None), spent)
            *_, seconds, cpu_seconds = read_text(folder / CURVE_FILE).split()[-1].split(",")
            results = {
                "version": 1,
                "seconds": float(seconds),
                "cpu_seconds": float(cpu_seconds),
                "device": where.type,
                "train_examples": len(dataset.train),
                "tests": recipe.model_dump(mode="json")["tests"],
                "rows": evaluate(checkpoint, tests),
            }
            write_atomically(folder / RESULTS_FILE, json.dumps(results, indent=1))
    except Timeout as error:
        raise InputError(f"another process is training in {folder}: wait for it") from error
    return results


def _stored_results(recipe: Recipe, folder: Path) -> dict[str, Any] | None:
    try:
        results: dict[str, Any] = json.loads((folder / RESULTS_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    same = results.get("tests") == recipe.model_dump(mode="json")["tests"]
    return results if same and results.get("version") == 1 else None


def _meaning(task: Task, notation: str | None) -> object:
    """A task without its wording and its other notations, which the network never sees."""
    settings = task.settings
    written = settings.notations.get(notation or task.notation_names[0])
    return task.source.text, settings.function, settings.sampling, written


def _check_folder(recipe: Recipe, task: Task, folder: Path) -> None:
    if (folder / CARD_FILE).exists():
        card = read_card(folder)
        # Read again as a recipe, so that a setting added since then has its default.
        stored = Recipe.model_validate({**card.recipe, "task": recipe.task}).training_settings()
        then, now = (_meaning(t, recipe.language.notation) for t in (card.task, task))
        if stored != recipe.training_settings() or then != now:
            raise InputError(f"{folder} holds a model with other settings: choose another --out")
    elif any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is not empty, and is no checkpoint: choose another --out")


def create_card(recipe: Recipe, dataset: Dataset) -> Card:
    """Fill in what the recipe leaves to the task and the data."""
    task, language, network = dataset.task, recipe.language, recipe.network
    examples = dataset.train + dataset.held_out
    tokens = set(chain.from_iterable(example.source + example.target for example in examples))
    values = language.values or task.settings.sampling.values
    has_literals = task.notation(language.notation).has_numbers
    if has_literals and values[1] - values[0] < 10_000:
        tokens |= set(map(str, range(values[0], values[1] + 1)))
    settled = {
        "notation": language.notation or task.notation_names[0],
        "values": values if has_literals else None,
        "operators": language.operators or task.settings.sampling.operators or None,
    }
    longest = max(len(example.target) for example in examples)
    if network.pooled and longest > 1:
        raise InputError(
            "a pooled network writes one token, and these targets have more: add --set "
            "network.pooled=false"
        )
    growth = max(len(example.target) + 1 - len(example.source) for example in examples)
    slack = max(growth, 0) if network.kind == "encoder" and not network.pooled else 0
    needed = max(language.pad_to, *(len(example.source) for example in examples))
    if network.kind == "decoder":
        needed = 2 * needed + growth
    elif not network.pooled:
        needed += max(growth, 0)
    # A learned position that no example reaches would stay random, so the table ends there.
    length = needed if network.positions == "learned" else max(needed, network.max_length)
    return Card(
        task_text=NamedSource.of(task),
        language=language.model_copy(update=settled),
        network=network.model_copy(update={"slack": slack, "max_length": length}),
        vocabulary=(*SPECIAL_TOKENS, *sorted(tokens, key=lambda token: (len(token), token))),
        longest_target=longest,
        recipe=recipe.training_settings(),
    )


def _fit(
    checkpoint: Checkpoint,
    recipe: Recipe,
    dataset: Dataset,
    folder: Path,
    watch: Watcher,
    spent: tuple[float, float],
) -> None:
    settings, card, network = recipe.optimizer, checkpoint.card, checkpoint.network
    curve: list[list[float]] = checkpoint.progress["curve"].tolist()
    done, *_, seconds, cpu_seconds = curve[-1] if curve else [0, 0, 0]
    started = time.perf_counter() - seconds - spent[0]
    cpu_started = time.process_time() - cpu_seconds - spent[1]
    learner = Learner(network, settings)
    learner.restore({key: value for key, value in checkpoint.progress.items() if key != "curve"})
    batches = Batches(dataset.train, card, recipe.data)
    probes = []
    if dataset.held_out:
        held_out = Batches(dataset.held_out, card, dataset.settings)
        probes = [held_out.draw(settings.batch, np.random.default_rng(n)) for n in range(4)]
    interval = min(max(settings.steps // _CURVE_POINTS, 10), 500)
    losses, saved = [], time.perf_counter()
    network.train()
    for step in range(int(done) + 1, settings.steps + 1):
        # All of a step's randomness comes from its number, so a resumed run needs no random state.
        random = np.random.default_rng([recipe.seed, step])
        if card.network.pretrained:
            torch.manual_seed(random.integers(2**62))  # for dropout
        rate = settings.rate_at(step, card.network.width)
        batch = batches.draw(settings.batch, random, settings.reach_at(step))
        losses.append(learner.learn(batch, rate))
        if not math.isfinite(losses[-1]):
            raise InputError(
                f"the loss is {losses[-1]} at step {step}, so training has failed: lower "
                "optimizer.rate with --set"
            )
        watch(step, settings.steps, losses[-1])
        is_last = step == settings.steps
        if step % interval == 0 or is_last:
            network.eval()
            with torch.no_grad():
                held_out_loss = np.mean([learner.loss(b).item() for b in probes] or [math.nan])
            network.train(not is_last)
            times = [time.perf_counter() - started, time.process_time() - cpu_started]
            curve.append([step, rate, float(np.mean(losses)), float(held_out_loss), *times])
            if is_last or time.perf_counter() - saved >= SAVE_SECONDS:
                state = {"curve": torch.tensor(curve, dtype=torch.float64), **learner.state()}
                checkpoint.progress = {} if is_last else state
                _save(checkpoint, curve, folder)
                saved = time.perf_counter()
            losses = []


def _save(checkpoint: Checkpoint, curve: list[list[float]], folder: Path) -> None:
    """The weights go last: they say how far training got."""
    write_atomically(folder / CARD_FILE, checkpoint.card.model_dump_json(indent=2))
    rows = [_CURVE_COLUMNS, *([f"{value:.7g}" for value in point] for point in curve)]
    write_atomically(folder / CURVE_FILE, "".join(",".join(row) + "\n" for row in rows))
    checkpoint.save(folder)
