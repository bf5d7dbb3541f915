"""The analyses, the checkpoints that each fits, and the page and JSON that they share."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from icl_harness.analysis.cases import rewrites_a_chain
from icl_harness.analysis.findings import Findings, plain, rate
from icl_harness.analysis.subject import Subject
from icl_harness.errors import InputError
from icl_harness.networks.card import Card
from icl_harness.networks.checkpoint import load_checkpoint
from icl_harness.pages.page import Section, render_page, save
from icl_harness.training.recipe import Draw

VERSION = 1
TITLES = {
    "attention": "Attention",
    "perturb": "Perturbed decoding",
    "algorithms": "Candidate algorithms",
    "patch": "Counterfactual patching",
    "probe": "Linear probes",
}


def _lacks(kind: str, card: Card) -> str | None:
    if kind != "algorithms" and card.network.pretrained:
        return "a network that was trained from scratch, not a fine-tuned one"
    if kind == "perturb" and (card.network.kind == "encoder" or not rewrites_a_chain(card)):
        return (
            "a decoder that writes whole answers, for a task whose depth counts steps, "
            "as succ-reverse and succ-natural do"
        )
    return None


def _describe(levels: Sequence[int]) -> str:
    is_range = len(levels) > 2 and list(levels) == list(range(levels[0], levels[-1] + 1))
    return f"{levels[0]} to {levels[-1]}" if is_range else ", ".join(map(str, levels))


def analyze(
    kind: str, folder: Path, out: Path, count: int, seed: int, chosen: Draw, **options: Any
) -> tuple[dict[str, Any], list[Section]]:
    """Write `out`/KIND.json and `out`/KIND.html, and return what they hold."""
    subject = Subject(load_checkpoint(folder), count, seed, chosen)
    card, network = subject.card, subject.card.network
    if needed := _lacks(kind, card):
        fitting = ", ".join(other for other in TITLES if not _lacks(other, card))
        raise InputError(
            f"{kind} needs {needed}. The analyses that can be run on {folder} are: {fitting}"
        )
    out.mkdir(parents=True, exist_ok=True)  # if this fails, it does so before the work
    findings: Findings = import_module(f"{__package__}.{kind}").analyze(subject, **options)
    accuracy, drawn = rate(findings.right), subject.range
    notation = card.language.notation or card.task.notation_names[0]
    content = {
        "version": VERSION,
        "analysis": kind,
        "checkpoint": str(folder),
        "task": card.task.name,
        "notation": notation,
        "seed": seed,
        "depths": drawn.depths,
        "sizes": drawn.sizes,
        "shape": drawn.shape,
        "problems": len(findings.right),
        "accuracy": accuracy,
    }
    content = plain(content | findings.numbers)
    shape = (
        f"{network.kind} (layers: {network.layers}, heads: {network.heads}, width: {network.width})"
    )
    levels = {"depth": drawn.depths, card.task.settings.sampling.size: drawn.sizes}
    where = "; ".join(f"{name} {_describe(each)}" for name, each in levels.items() if each)
    where += "" if drawn.shape == "random" else f"; {drawn.shape} shape"
    lead = (
        f"{folder}: {network.pretrained or shape}, for {card.task.name} in {notation} notation. "
        f"Brackets hold 95% intervals over problems. Seed {seed}."
    )
    facts = [
        (f"{len(findings.right):,}", f"held-out problems ({where})"),
        (str(accuracy), "of them are answered right"),
    ]
    save(out / f"{kind}.json", json.dumps(content) + "\n")
    save(out / f"{kind}.html", render_page(TITLES[kind], findings.sections, lead, facts))
    return content, findings.sections
