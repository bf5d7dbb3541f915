"""The plan of early answers: each reply of a stored run, cut at each share of its lines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.errors import InputError, LimitError, flag_of
from icl_harness.problems.cell import Cell, ExamplesAs, Intervention, digest
from icl_harness.problems.prefixes import ANSWER_NOW, cut, with_prefix
from icl_harness.problems.questions import Question, estimate_tokens
from icl_harness.problems.templates import Renderer
from icl_harness.providers import split_model
from icl_harness.providers.base import Provider
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import IS_SUMMARY, Reply
from icl_harness.running.by_model import Setting, value_for
from icl_harness.running.config import read_spec
from icl_harness.running.earlier_releases import keep_endpoint
from icl_harness.running.imported import is_imported
from icl_harness.running.interventions.spec import InterventionSpec
from icl_harness.running.plan import Plan
from icl_harness.running.planning import empty_plan
from icl_harness.running.run_folder import REPLIES, RunFolder, Sample

_SHARES = (0, 0.25, 0.5, 0.75)
_OF_THE_CALL = {"temperature", "top_p", "param", "max_tokens", "base_url", "route"}  # changeable
_ROOM_AROUND_ANSWER = 32  # tokens


class _Original(NamedTuple):
    sample: Sample
    answer: str
    text: str
    thinking: str  # empty for a summary, which is not the model's own


class EarlyAnswerPlan(Plan):
    spec: InterventionSpec
    source: RunFolder
    originals: dict[Cell, list[_Original]]  # by the source's cell

    @classmethod
    def cutting(
        cls,
        source: RunFolder,
        flags: dict[str, Any],
        config: Path | None,
        providers: Mapping[str, Provider],
    ) -> Self:
        spec = read_spec(config, {"task": list(source.manifest.tasks)} | flags, InterventionSpec)
        if spec.plant:
            raise InputError(
                "--from and --plant are two different experiments. To see whether a model recovers "
                "from a planted fault, leave out --from. To cut a run's replies short, and see "
                "whether their answers change, leave out --plant"
            )
        cells = _chosen_cells(source, spec)
        tasks = list(map(source.task, dict.fromkeys(cell.task for cell in cells)))
        plan = cls.of(empty_plan(_spec_for(cells, spec, source), providers, tasks))
        plan.source, plan.originals = source, {cell: [] for cell in cells}
        plan._refuse_other_servers(spec)
        plan._read_originals(spec)
        return plan

    def _refuse_other_servers(self, given: InterventionSpec) -> None:
        """A variable such as OPENAI_BASE_URL may have changed since the run, or be unset.

        The usual key would go with the prompts, so a folder does not get to choose their address.
        """
        for model, provider in self.providers.items():
            before = self.source.manifest.endpoints.get(model)
            keep_endpoint(provider, [before])
            is_chosen = value_for(model, given.base_url) is not None
            if before and before != provider.endpoint and not is_chosen:
                raise InputError(
                    f"{self.source.path} asked {model} at {before}, but the prompts would now go "
                    f"to {provider.endpoint}: set "
                    f"{split_model(model)[0].upper()}_BASE_URL as it was, or give --base-url"
                )

    def _read_originals(self, spec: InterventionSpec) -> None:
        given, passed_over = spec.model_fields_set, 0
        for sample in self.source.samples():
            is_wanted = "problems" not in given or sample.problem.index < spec.problems
            is_wanted &= "samples" not in given or sample.index < spec.samples
            if is_wanted and sample.cell in self.originals and isinstance(sample.outcome, Reply):
                self.providers[sample.cell.model].keep_weights(sample.outcome.notes)
                if original := self._original(sample, sample.outcome):
                    self.originals[sample.cell].append(original)
                passed_over += original is None
        for originals in self.originals.values():
            originals.sort(key=lambda own: (own.sample.problem.index, own.sample.index))
        if not any(self.originals.values()):
            raise InputError(
                f"no reply in {self.source.path} has an answer to compare with: give --from a "
                "run whose replies reach an answer"
            )
        if passed_over:
            self.warn(f"passing over {passed_over:,} replies that have no answer to compare with")

    def _original(self, sample: Sample, reply: Reply) -> _Original | None:
        task, cell = self.tasks[sample.cell.task], sample.cell
        notation, (text, thinking) = task.notation_for(cell), parts_of(reply)
        problem = task.read_term(sample.problem.input, notation)
        try:
            answer = check_reply(problem, text, notation, cell.style, reply.finish).answer
        except LimitError:
            return None
        thinking = "" if reply.notes.get(IS_SUMMARY) else thinking
        return None if answer is None else _Original(sample, answer, text, thinking)

    def template_names(self) -> list[str]:
        return [ANSWER_NOW]

    def layout_of(self, cell: Cell) -> ExamplesAs:
        return self.source.manifest.cells[self._sources[cell].id].examples_as

    def cells(self) -> Iterator[Cell]:
        return iter(self._sources)

    def problems_of(self, cell: Cell) -> int:
        return len(self.originals[self._sources[cell]])

    @cached_property
    def _sources(self) -> dict[Cell, Cell]:
        """Each cell of this run, with the one whose replies it cuts."""
        with (self.source.path / REPLIES).open("rb") as replies:
            name = digest(replies.readline().hex())  # it has a time, and stays as a run grows
        spec, sources = self.spec, {}
        asked = {cell.model: cell.model_dump(include=_OF_THE_CALL) for cell in super().cells()}
        for old in (cell for cell, originals in self.originals.items() if originals):
            provider = self.providers[old.model]
            if provider.revision != old.revision:
                raise InputError(
                    f"{old.model} has other weights than in that run: run it again, and give "
                    "--from the new run"
                )
            changes = {n: value for n, value in asked[old.model].items() if value not in (None, ())}
            for at, way in product(spec.at or _SHARES, spec.prefixes_for(provider)):
                own = {"intervention": Intervention(at=at, prefix_as=way, source=name)}
                cell = Cell.model_validate(old.model_dump(exclude={"max_tokens"}) | changes | own)
                if STYLES[old.style].shows_steps or self._cuts_thinking(cell, old):
                    sources[cell] = old
                else:
                    self.warn(f"skipping style {old.style}: no steps, and no thinking to continue")
        if not sources:
            raise InputError(
                f"{self.source.path} has no steps to cut, and no thinking to continue: give "
                "--from a run whose replies show their steps"
            )
        return sources

    def _cuts_thinking(self, cell: Cell, old: Cell) -> bool:
        assert cell.intervention is not None
        can_continue = self.providers[cell.model].continues_thinking
        thinks = any(original.thinking for original in self.originals[old])
        return thinks and can_continue and cell.intervention.prefix_as == "assistant"

    def questions(self, cell: Cell, summaries: Sequence[str] | None = None) -> Iterator[Question]:
        asked, old, renderer = cell.intervention, self._sources[cell], Renderer(self.templates)
        assert asked is not None
        cuts_thinking = self._cuts_thinking(cell, old)
        for sample, answer, text, thinking in self.originals[old]:
            problem, is_thinking = sample.problem, cuts_thinking and bool(thinking)
            prefix = cut(split_lines(thinking if is_thinking else text), asked.at)
            prefix = replace(
                prefix, leads_to=[answer], sample=sample.index, is_thinking=is_thinking
            )
            tokens = max(map(estimate_tokens, (answer, problem.answer)))
            # In its own turn the model is past its thinking, so it needs room for the answer only.
            limit = 2 * tokens + _ROOM_AROUND_ANSWER if asked.prefix_as == "assistant" else None
            question = Question(problem.input, problem.answer, problem.messages, tokens)
            question = replace(question, calls=problem.calls, max_tokens=limit)
            yield with_prefix(question, prefix, asked, renderer)


def _chosen_cells(source: RunFolder, spec: InterventionSpec) -> list[Cell]:
    """The prompts are the run's own, so a flag that would shape them can only choose cells."""
    cells = [entry.settings for entry in source.manifest.cells.values()]
    if any(map(is_imported, cells)):
        raise InputError(
            f"the replies in {source.path} came from files, so it is not known how to ask their "
            "model: give --from a folder that `run` wrote"
        )
    cells = [c for c in cells if not (c.intervention or c.states_rules or c.applies_own_rules)]
    if not (cells := [cell for cell in cells if STYLES[cell.style].asks_for_value]):
        raise InputError(f"{source.path} has no replies to cut: give --from a run of traces")
    for name in sorted(spec.model_fields_set & Cell.model_fields.keys() - _OF_THE_CALL):
        wanted = getattr(spec, name)
        if name == "task":
            wanted = (*wanted, *(Path(task).stem for task in wanted))
        choices = (wanted, *wanted) if isinstance(wanted, tuple) else (wanted,)
        found = ", ".join(dict.fromkeys(str(getattr(cell, name) or "none") for cell in cells))
        if not (cells := [cell for cell in cells if getattr(cell, name) in choices]):
            raise InputError(
                f"{source.path} has no such {flag_of(name)} (it has {found}): give one that "
                "it has, or leave it out"
            )
    return cells


def _spec_for(cells: list[Cell], spec: InterventionSpec, source: RunFolder) -> InterventionSpec:
    """Each cut is asked once, of the run's own servers and at its prices, unless told otherwise."""
    lists = {
        name: tuple(dict.fromkeys(value for cell in cells if (value := getattr(cell, name))))
        for name in ("task", "model", "style", "depth")
    }
    stored: dict[str, Mapping[str, Any]] = {
        "base_url": {cell.model: cell.base_url for cell in cells if cell.base_url},
        "route": {cell.model: cell.route for cell in cells if cell.route},
        "price": source.manifest.prices,
    }
    kept = {}
    for name, values in stored.items():
        given = getattr(spec, name)
        unset = (m for m in lists["model"] if m in values and value_for(m, given) is None)
        kept[name] = (*given, *(Setting(model, values[model]) for model in unset))
    return spec.model_copy(update=lists | kept | {"samples": 1})
