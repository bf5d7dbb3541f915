"""The examples, problems and prompts of one setup."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import matching_rule, normal_form, trace
from icl_harness.calculus.terms import Term, subterms
from icl_harness.errors import InputError, LimitError
from icl_harness.problems.cell import Setup
from icl_harness.problems.style import Style
from icl_harness.problems.task import Task
from icl_harness.problems.templates import QUOTED, TURNS, Renderer
from icl_harness.records import Message, Prefix

_PLACEHOLDER = "\x01problem\x01"
_DEEPEST_EXAMPLE = 12
_SPARE_EXAMPLES = 100
_LARGEST_TRACE = 500_000_000  # about its characters, which must fit in memory
_SHOTS_FOR_RULES = 10  # as in the paper
# Digits are a token each in many vocabularies, so terms take far more tokens than prose does.
_CHARACTERS_PER_TOKEN = 1.6

Prompt = Callable[[str], tuple[Message, ...]]  # from a problem's text to the messages that ask it


class Example:
    """Each part is worked out only if a template uses it."""

    def __init__(self, term: Term, notation: Notation, style: Style) -> None:
        self._term, self._notation, self._style = term, notation, style
        self.problem, self.answer = notation.show(term), notation.show(normal_form(term))

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return tuple(map(self._notation.about(self._term).show, trace(self._term)))

    @cached_property
    def solution(self) -> str:
        return self._style.reference(self._term, self._notation)


@dataclass(frozen=True)
class Question:
    input: str
    answer: str
    messages: tuple[Message, ...]
    reference_tokens: int
    calls: int | None = None
    prefix: Prefix | None = None
    max_tokens: int | None = None  # in the place of the default limit


def shots_of(task: Task, setup: Setup) -> int:
    if setup.shots is not None:
        return setup.shots
    finds_rules = setup.states_rules or setup.applies_own_rules
    return max(task.settings.examples.shots, _SHOTS_FOR_RULES if finds_rules else 0)


def estimate_tokens(text: str) -> int:
    return int(len(text) / _CHARACTERS_PER_TOKEN) + 1


def shown_by(*examples: Term) -> set[Term]:
    shown = (CallTree(term).children if term.symbol.native else trace(term) for term in examples)
    return set(subterms(*examples, *chain.from_iterable(shown)))


def _count_calls(problem: Term) -> int | None:
    try:
        return CallTree(problem).size
    except LimitError:  # a trace by name can be short where evaluating by value is not
        return None


class Questions:
    """Questions come in a fixed order, so asking for more keeps the first ones."""

    def __init__(
        self, task: Task, setup: Setup, templates: Mapping[str, str], style: Style
    ) -> None:
        self._inputs = task.inputs or {}
        task = task.reducing(setup.strategy)
        self._written = task.notation(setup.notation)
        style.check_suits(task)
        self.task, self.setup, self.style = task, setup, style
        self.notation = task.notation_for(setup)
        self.sampler = task.sampler(setup.values, setup.operators)
        layout = QUOTED if setup.examples_as == "quoted" else TURNS
        self.renderer = Renderer({**templates, TURNS: templates[layout]})
        self.shots = shots_of(task, setup)

    def __iter__(self) -> Iterator[Question]:
        return map(self.ask, self.terms())

    def terms(self) -> Iterator[Term]:
        """Every problem that no example shows, even as a call inside one."""
        problems, shown = self.problems(), shown_by(*self.examples)
        return (term for term in problems if term not in shown)

    def problems(self) -> Iterator[Term]:
        if self.setup.depth is None and self.setup.size is None:
            raise InputError("give --depth, such as 5, 3-6 or 3,5,8")
        return self._problems()

    def _problems(self) -> Iterator[Term]:
        setup = self.setup
        if setup.depth is None and setup.size is None:
            return iter(())
        if self._inputs:
            return self._given(self._inputs.get(setup.depth or 0, ()))
        # The seed names no task, style or model, so that cells can be compared problem by problem.
        seed = f"{setup.seed}/problems/{setup.depth}"
        drawn = self.sampler.problems(seed, setup.depth, setup.size, setup.shape)
        return (term for term in drawn if not term.is_value)

    def _given(self, texts: Iterable[str]) -> Iterator[Term]:
        return (self._written.parse(text, self.task.sort) for text in texts)

    def ask(self, problem: Term, prompt: Prompt | None = None) -> Question:
        text = self.notation.show(problem)
        if self.style.shows_steps and len(text) * (self.setup.depth or 1) > _LARGEST_TRACE:
            raise LimitError(f"its characters times its depth pass {_LARGEST_TRACE:,}")
        messages = (prompt or self._prompt)(text)
        answer = self.notation.show(self.style.goal(problem))
        tokens = estimate_tokens(self.style.reference(problem, self.notation))
        return Question(text, answer, messages, tokens, _count_calls(problem))

    @cached_property
    def examples(self) -> list[Term]:
        seed = f"{self.setup.seed}/examples"
        if self._inputs:
            return self._examples_beside_inputs(seed)
        examples = self.draw_examples(seed)
        shown = shown_by(*examples)
        if any(term not in shown for term in self._problems()):
            return examples
        # The examples give away every problem, as `fact 4` does `fact 3`: keep one of them back.
        return self.draw_examples(seed, hiding=next(self._problems(), None))

    def _examples_beside_inputs(self, seed: str) -> list[Term]:
        """Every one of the user's own problems is asked, so no example may show one."""
        given, examples = list(self._given(chain(*self._inputs.values()))), list[Term]()
        hidden, drawn = set(given), self._random_examples(seed, given[:_SPARE_EXAMPLES])
        with suppress(InputError):  # a task that cannot draw any goes without
            fitting = (t for t in islice(drawn, 4 * self.shots) if not hidden & shown_by(t))
            examples += islice(fitting, self.shots)
        return self._enough(examples)

    def draw_examples(self, seed: str, hiding: Term | None = None) -> list[Term]:
        """As many as --shots asks for. Without it, the task's number, or those that exist."""
        drawn = self.sampler.smallest(seed)
        if self.setup.examples == "random":
            drawn = self._random_examples(seed)
        drawn = (term for term in drawn if not term.is_value)
        if hiding is not None:
            drawn = (term for term in islice(drawn, 2 * self.shots) if hiding not in shown_by(term))
        examples = list(islice(drawn, self.shots))
        if self.setup.rules == "hidden" or self.setup.states_rules:
            examples = self._covering(examples, drawn)
        return self._enough(examples)

    def _enough(self, examples: list[Term]) -> list[Term]:
        if len(examples) < (self.setup.shots or 0):
            raise InputError(
                f"{self.task.name} has only {len(examples)} example(s) to show here: lower --shots"
            )
        return examples

    def _covering(self, examples: list[Term], more: Iterator[Term]) -> list[Term]:
        """A rule that no example uses cannot be induced, so an idle example makes way for it."""
        unseen, needed = set(self.task.rules), []
        for example in chain(examples, islice(more, _SPARE_EXAMPLES)):
            used = {found[0] for call in shown_by(example) if (found := matching_rule(call))}
            if used & unseen:
                needed.append(example)
            unseen -= used
            if not unseen or len(needed) >= len(examples):
                break
        kept = list(dict.fromkeys(needed + examples))[: len(examples)]
        return [example for example in dict.fromkeys(examples + needed) if example in kept]

    def _random_examples(self, seed: str, like: Sequence[Term] = ()) -> Iterator[Term]:
        """Take turns among the task's shallow depths, and use others only when those run out."""
        sampler = self.task.sampler(
            self.setup.values, self.setup.operators, for_examples=True, like=like
        )
        depths = self.task.settings.examples.depths
        others = chain(reversed(range(min(depths))), range(max(depths) + 1, _DEEPEST_EXAMPLE))
        for group in [depths, *([depth] for depth in others)]:
            streams = [sampler.problems(f"{seed}/{depth}", depth) for depth in dict.fromkeys(group)]
            while turn := [term for stream in streams for term in islice(stream, 1)]:
                yield from turn

    def context(self, examples: list[Term]) -> dict[str, object]:
        """The names that every template may use."""
        setup, source = self.setup, self.notation.source
        rules = self.task.rules if setup.rules == "shown" else []
        # A description would give away what permuted symbols or hidden rules keep back.
        describes = setup.symbols == "original" and setup.rules == "shown"
        words = self.task.settings.description if describes else ""
        code = f"```python\n{source}\n```" if source and setup.rules == "shown" else ""
        return {
            "description": "\n\n".join(filter(None, [words, code])),
            "rules": [self.notation.show_rule(rule) for rule in rules],
            "examples": [Example(term, self.notation, self.style) for term in examples],
        }

    @cached_property
    def _prompt(self) -> Prompt:
        if self.setup.applies_own_rules:
            raise InputError("only `run` has a model's own rules: use --rules shown or hidden")
        return self.render(self.style.template, **self.context(self.examples))

    def render(self, name: str, **context: object) -> Prompt:
        messages = self.renderer.render(name, problem=_PLACEHOLDER, **context)
        uses = sum(message.content.count(_PLACEHOLDER) for message in messages)
        last = messages[-1]
        if uses != 1 or last.role != "user" or _PLACEHOLDER not in last.content:
            raise InputError(
                f"template {name} must use {{{{ problem }}}} once, in a last user message, so that "
                "all before it can be cached"
            )
        shared, (opening, closing) = messages[:-1], last.content.split(_PLACEHOLDER)
        return lambda problem: (*shared, Message("user", opening + problem + closing))
