"""Which worked examples a prompt shows, in which order, and which of them have a fault."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from random import Random

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import matching_rule, normal_form, trace
from icl_harness.calculus.terms import Term, subterms
from icl_harness.errors import InputError
from icl_harness.problems.cell import Setup
from icl_harness.problems.planting import ANY, KINDS, FaultySolution, faulty_solution
from icl_harness.problems.style import Style
from icl_harness.problems.task import Task
from icl_harness.records import ErrorKind

_DEEPEST_EXAMPLE = 12
_SPARE_EXAMPLES = 100
_SHOTS_FOR_RULES = 10  # as in the paper
SAME = "same"  # one kind of fault in every faulty example, chosen to suit the task
_TRIALS = 6  # examples on which each kind is tried


class TooFewExamplesError(InputError):
    pass


class Example:
    """As a template sees it. Each part is worked out only if the template uses it."""

    fault: ErrorKind | None = None

    def __init__(self, term: Term, notation: Notation, style: Style) -> None:
        self._term, self._notation, self._style = term, notation, style
        self.problem, self.answer = notation.pose(term), notation.show(normal_form(term))

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return tuple(map(self._notation.about(self._term).show, trace(self._term)))

    @cached_property
    def solution(self) -> str:
        return self._style.reference(self._term, self._notation)

    def go_wrong(self, faulty: FaultySolution) -> None:
        self.fault, self.answer = faulty.kind, faulty.answer
        self.solution = "\n".join(faulty.lines)
        self.steps = tuple(line.removeprefix("= ") for line in faulty.lines)


def shots_of(task: Task, setup: Setup) -> int:
    if setup.shots is not None:
        return setup.shots
    finds_rules = setup.states_rules or setup.applies_own_rules
    return max(task.settings.examples.shots, _SHOTS_FOR_RULES if finds_rules else 0)


def shown_by(*examples: Term) -> set[Term]:
    shown = (CallTree(term).children if term.symbol.native else trace(term) for term in examples)
    return set(subterms(*examples, *chain.from_iterable(shown)))


class ExampleSource:
    """Examples come in a fixed order, so a prompt with more shots keeps the first ones."""

    def __init__(self, task: Task, setup: Setup, style: Style) -> None:
        self._task, self._setup, self._style = task, setup, style
        self._notation = task.notation_for(setup)
        self._sampler = task.sampler(setup.values, setup.operators)
        self._faulty = cache(self._plant)
        self._like: Sequence[Term] = ()  # the user's own problems, if examples are drawn like them
        self.shots = shots_of(task, setup)

    def draw(
        self, seed: str, hiding: Set[Term] = frozenset(), among: int | None = None
    ) -> list[Term]:
        """Up to `shots`, of the first `among` that are drawn. None shows a problem of `hiding`."""
        drawn = self._sampler.smallest(seed)
        if self._setup.examples == "random":
            drawn = self._random(seed)
        drawn = (term for term in drawn if not term.is_value)
        if hiding:
            drawn = _such_that(lambda term: hiding.isdisjoint(shown_by(term)), islice(drawn, among))
        examples = list(islice(drawn, self.shots))
        if self._setup.rules == "hidden" or self._setup.states_rules:
            examples = self._covering(examples, drawn)
        return self._fit_for_faults(examples, drawn)

    def draw_beside(self, seed: str, given: Sequence[Term]) -> list[Term]:
        """Every one of the user's own problems is asked, so no example may show one."""
        hidden, examples = set(given), list[Term]()
        self._like = given[:_SPARE_EXAMPLES]
        drawn = islice(self._random(seed), 4 * self.shots)
        fitting = (term for term in drawn if not hidden & shown_by(term))
        with suppress(InputError):  # a task that cannot draw any goes without
            examples += islice(fitting, self.shots)
        return self._fit_for_faults(examples, fitting)

    def are_enough(self, examples: Sequence[Term]) -> bool:
        """As many as --shots asks for. Without it, those that exist will do."""
        setup = self._setup
        if setup.shots is not None:
            return len(examples) >= setup.shots
        return bool(examples) or (setup.example_depth is None and not setup.example_faults)

    def enough(self, examples: list[Term], that: str = "to show here") -> list[Term]:
        if self.are_enough(examples):
            return examples
        depth = self._setup.example_depth
        which, other = (f" of depth {depth}", " or change --example-depth") if depth else ("", "")
        raise TooFewExamplesError(
            f"{self._task.name} has only {len(examples)} example(s){which} {that}: "
            f"lower --shots{other}"
        )

    def worked(self, terms: Sequence[Term]) -> list[Example]:
        """In the order of the prompt, each with its solution."""
        order = self._setup.example_order
        examples = {term: Example(term, self._notation, self._style) for term in terms}
        for term, faulty in self._faults(terms).items():
            examples[term].go_wrong(faulty)
        if order != "drawn":
            terms = sorted(terms, key=self._difficulty, reverse=order == "hard-first")
        return [examples[term] for term in terms]

    def _difficulty(self, term: Term) -> tuple[int, int]:
        return self._sampler.depth_of(term), CallTree(term).size

    def _random(self, seed: str) -> Iterator[Term]:
        """Take turns among the task's shallow depths, and use others only when those run out."""
        setup, like = self._setup, self._like
        sampler = self._task.sampler(setup.values, setup.operators, for_examples=True, like=like)
        depths = self._task.settings.examples.depths
        others = chain(reversed(range(min(depths))), range(max(depths) + 1, _DEEPEST_EXAMPLE))
        groups = [depths, *((depth,) for depth in others)]
        for group in groups if setup.example_depth is None else [(setup.example_depth,)]:
            streams = [sampler.problems(f"{seed}/{depth}", depth) for depth in dict.fromkeys(group)]
            while turn := [term for stream in streams for term in islice(stream, 1)]:
                yield from turn

    def _covering(self, examples: list[Term], more: Iterator[Term]) -> list[Term]:
        """A rule that no example uses cannot be induced, so an idle example makes way for it."""
        unseen, needed = set(self._task.rules), []
        for example in chain(examples, islice(more, _SPARE_EXAMPLES)):
            used = {found[0] for call in shown_by(example) if (found := matching_rule(call))}
            if used & unseen:
                needed.append(example)
            unseen -= used
            if not unseen or len(needed) >= len(examples):
                break
        kept = set(list(dict.fromkeys(needed + examples))[: len(examples)])
        return [example for example in dict.fromkeys(examples + needed) if example in kept]

    def _faults_due(self, shown: int) -> int:
        """The nearest whole number, but a share above 0 is never rounded to none."""
        share = self._setup.example_faults
        return max(1, int(share * shown + 0.5)) if share and shown else 0

    def _faults(self, terms: Sequence[Term]) -> dict[Term, FaultySolution]:
        """They are chosen by lot, so a greater share keeps the faults of a smaller one."""
        if not (due := self._faults_due(len(terms))):
            return {}
        shuffled = list(terms)
        Random(f"{self._setup.seed}/faulty/{self._setup.example_seed}").shuffle(shuffled)
        planted = ((term, self._faulty(term, self._kind)) for term in shuffled)
        return dict(islice(((term, faulty) for term, faulty in planted if faulty), due))

    @cached_property
    def _kind(self) -> str:
        """For `same`, the kind that most examples can take, whatever the draw."""
        if self._setup.example_fault != SAME:
            return self._setup.example_fault
        drawn = (term for term in self._random("trial") if not term.is_value)
        trials = list(islice(drawn, _TRIALS))
        return max(KINDS, key=lambda kind: sum(bool(self._faulty(term, kind)) for term in trials))

    def _plant(self, term: Term, kind: str) -> FaultySolution | None:
        # Seeded by the term in the task's own notation, so that every notation gets one fault.
        random = Random(f"{self._setup.seed}/faults/{self._task.notation().show(term)}")
        return faulty_solution(term, self._notation, self._style, kind, random)

    def _fit_for_faults(self, examples: list[Term], more: Iterator[Term]) -> list[Term]:
        """If too few can take the fault, later examples that can take it replace some others."""
        faulty = self._faults(examples)
        if not (lacking := self._faults_due(len(examples)) - len(faulty)):
            return examples
        kind = self._kind
        spare = list(islice(_such_that(lambda term: bool(self._faulty(term, kind)), more), lacking))
        if len(spare) < lacking:
            unfit = next(term for term in examples if term not in faulty)
            possible = [other for other in KINDS if kind != ANY and self._faulty(unfit, other)]
            fix = f"give --example-fault one of {', '.join(possible)}, or " if possible else ""
            raise TooFewExamplesError(
                f"too few examples of {self._task.name} can take "
                f"{'a fault' if kind == ANY else f'the fault {kind}'} that changes their answer: "
                f"{fix}lower --example-faults or raise --example-depth"
            )
        return [spare.pop(0) if spare and term not in faulty else term for term in examples]


def _such_that(fits: Callable[[Term], bool], terms: Iterator[Term]) -> Iterator[Term]:
    """It gives up after many misses in a row, since the terms may never end."""
    misses = 0
    for term in terms:
        if fits(term):
            misses = 0
            yield term
        elif (misses := misses + 1) == _SPARE_EXAMPLES:
            return
