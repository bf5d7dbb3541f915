"""The checkpoint under study: its held-out problems, and what it does on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product, takewhile
from random import Random
from typing import TypeVar

import torch
from torch import Tensor

from icl_harness.analysis.cases import Case
from icl_harness.calculus.reducer import trace
from icl_harness.errors import InputError, validating
from icl_harness.networks.card import END, PAD, Card
from icl_harness.networks.checkpoint import Checkpoint
from icl_harness.networks.transformer import Transformer
from icl_harness.problems.choices import Chooser, DeadEnd
from icl_harness.problems.skeletons import Shape
from icl_harness.training.data import Level, create_sampler
from icl_harness.training.recipe import Data, Draw, Recipe

T = TypeVar("T")

_BATCH = 64
_MISSES_IN_A_ROW = 1_000
_SIZE_WITHOUT_A_RECIPE = 12


@dataclass(frozen=True)
class Run:
    """A case, and the network's greedy output. Ids include padding, and tokens do not."""

    case: Case
    ids: list[int]
    written: list[int]  # up to and with <end>

    @property
    def padding(self) -> int:
        return len(self.ids) - len(self.case.source)

    @cached_property
    def slots(self) -> list[int]:
        """Where each token of the output, and then <end>, stands in `written`."""
        return [slot for slot, token in enumerate(self.written) if token != PAD]

    @cached_property
    def is_right(self) -> bool:
        card = self.case.card
        has_ended = END in self.written or card.network.kind == "encoder"
        return has_ended and card.decode(self.written) == self.case.expected

    def writing(self, slot: int) -> int:
        """The position, in the last stack, that writes a slot. The one after it reads that slot."""
        return slot + len(self.ids) * (self.case.card.network.kind == "decoder")


def batches(items: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    """The networks take one source length a batch."""
    groups = defaultdict(list)
    for item in items:
        groups[length(item)].append(item)
    for group in groups.values():
        yield from (group[start : start + _BATCH] for start in range(0, len(group), _BATCH))


def stacks(card: Card) -> tuple[str, str]:
    """The stack that reads the source, and the one that writes."""
    kinds = card.network.kind.split("-")
    return kinds[0], kinds[-1]


@dataclass
class Subject:
    checkpoint: Checkpoint
    count: int
    seed: int
    chosen: Draw  # what the user asked for, if anything

    @property
    def card(self) -> Card:
        return self.checkpoint.card

    @property
    def network(self) -> Transformer:
        assert isinstance(self.checkpoint.network, Transformer)
        return self.checkpoint.network

    @cached_property
    def recipe(self) -> Recipe:
        by_hand = {"task": self.card.task.name, "data": Data(sizes=(_SIZE_WITHOUT_A_RECIPE,))}
        with validating("the checkpoint's recipe"):
            return Recipe.model_validate(self.card.recipe or by_hand)

    def random(self, purpose: str) -> Random:
        return Random(f"analysis/{self.seed}/{purpose}")

    @cached_property
    def range(self) -> Draw:
        """The depths and sizes to draw from: the user's, or else those trained on."""
        data, depths, sizes = self.recipe.data, self.chosen.depths, self.chosen.sizes
        if not sizes and (self.is_chain or not depths):
            sizes, depths = data.sizes, depths or data.depths
            if not (data.sizes or data.depths):
                # It was trained on the smallest problems, and most of those have the top sizes.
                top = 1 + sum(1 for _ in takewhile(self._was_trained_at, range(2, 500)))
                sizes = tuple(range(max(top - 3, 1), top + 1))
        if self.is_chain and not depths:
            # Left to chance, each further step would be half as common as the one before.
            depths = tuple(range(1, max(max(sizes) // 2, 1) + 1))
        shape = self.chosen.shape if "shape" in self.chosen.model_fields_set else data.shape
        return Draw(depths=depths, sizes=sizes, shape=shape)

    @property
    def is_chain(self) -> bool:
        return self.card.task.settings.sampling.depth == "steps"

    def _was_trained_at(self, size: int) -> bool:
        sampler = create_sampler(self.card.task, self.card.language, self.recipe.data)
        problems = islice(sampler.problems("", None, size), 20)
        return any(self.checkpoint.trained_on(self.card.source(each)) for each in problems)

    @property
    def levels(self) -> list[Level]:
        pairs = product(self.range.depths or [None], self.range.sizes or [None])
        return [Level(*pair) for pair in pairs]

    def unseen(
        self,
        levels: Sequence[Level],
        shapes: Sequence[Shape],
        operators: Sequence[str] | None = None,
    ) -> Iterator[Case]:
        """Distinct problems that the network was not trained on, until they run out."""
        card, data, random = (
            self.card,
            self.recipe.data,
            self.random(f"{levels}{shapes}{operators}"),
        )
        sampler = create_sampler(card.task, card.language, data, operators)
        chooser, seen, misses = Chooser(random), set(), 0
        while (misses := misses + 1) < _MISSES_IN_A_ROW:
            with suppress(DeadEnd, InputError):
                problem = sampler.draw(chooser, *random.choice(levels), random.choice(shapes))
                if card.language.every_line:
                    problem = random.choice([problem, *list(trace(problem))[:-1]])
                if problem in seen:
                    continue
                seen.add(problem)
                case = Case(card, problem)
                if data.is_unseen(case.source, self.checkpoint.training_set):
                    self.checkpoint.encode(case.source)  # it may be too long
                    misses = 0
                    yield case

    @cached_property
    def cases(self) -> list[Case]:
        cases = list(islice(self.unseen(self.levels, [self.range.shape]), self.count))
        if not cases:
            raise InputError(
                "no problem in this range is both held out and within the checkpoint's "
                "vocabulary and length: give another --depth or --size"
            )
        return cases

    @cached_property
    def runs(self) -> list[Run]:
        return self.run(self.cases)

    def run(self, cases: Sequence[Case]) -> list[Run]:
        """Unlike `Checkpoint.predict`, this keeps the padding that the network writes."""
        runs = {}
        encoded = [(case, self.checkpoint.encode(case.source)) for case in cases]
        for batch in batches(encoded, lambda pair: len(pair[1])):
            source = torch.tensor([ids for _, ids in batch])
            limit = source.shape[1] + max(len(case.expected) for case, _ in batch) + 4
            written = self.network.generate(source, limit)
            if self.network.decoder is None:
                written = written[:, :-1]  # that <end> is added, and has no logits
            for (case, ids), row in zip(batch, written.tolist(), strict=True):
                runs[case] = Run(case, ids, row[: row.index(END) + 1] if END in row else row)
        return [runs[case] for case in cases]

    def right_runs(self) -> list[Run]:
        right = [run for run in self.runs if run.is_right]
        if not right:
            raise InputError(
                f"the checkpoint gets all {len(self.runs)} problems wrong, and this analysis needs "
                "right outputs: train it for longer, or lower --depth or --size"
            )
        return right


def activations(
    network: Transformer, runs: Iterable[Run]
) -> Iterator[tuple[Run, dict[str, Tensor]]]:
    """Each run's activations while it writes its own output, in no particular order."""
    for batch in batches(runs, lambda run: len(run.ids)):
        longest = max(len(run.written) for run in batch)
        written = [run.written + [END] * (longest - len(run.written)) for run in batch]
        source = torch.tensor([run.ids for run in batch])
        found = network.activations(source, torch.tensor(written)[:, :-1])
        for row, run in enumerate(batch):
            yield run, {name: tensor[row] for name, tensor in found.items()}


def attentions(card: Card) -> list[str]:
    """The name of each attention, in the order in which they run."""
    crosses = card.network.kind == "encoder-decoder"
    return [
        f"{stack}.{layer}.{kind}"
        for stack in dict.fromkeys(stacks(card))
        for layer in range(card.network.layers)
        for kind in (["self", "cross"] if crosses and stack == "decoder" else ["self"])
    ]
