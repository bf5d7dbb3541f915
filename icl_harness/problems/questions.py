"""The examples, problems and prompts of one setup."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice, takewhile

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError, LimitError
from icl_harness.problems.cell import Setup
from icl_harness.problems.examples import Example, ExampleSource, TooFewExamplesError, shown_by
from icl_harness.problems.idleness import unless_idle
from icl_harness.problems.style import Style
from icl_harness.problems.task import Task
from icl_harness.problems.templates import QUOTED, TURNS, Renderer
from icl_harness.records import ErrorKind, Message, Prefix

_PLACEHOLDER = "\x01problem\x01"
_RESERVED = (100, 20)  # a prompt's examples avoid so many of the first problems, or else so many
_LARGEST_TRACE = 500_000_000  # about its characters, which must fit in memory
# Digits are a token each in many vocabularies, so terms take far more tokens than prose does.
_CHARACTERS_PER_TOKEN = 1.6

Prompt = Callable[[str], tuple[Message, ...]]  # from a problem's text to the messages that ask it


@dataclass(frozen=True)
class Question:
    input: str
    answer: str
    messages: tuple[Message, ...]
    reference_tokens: int
    calls: int | None = None
    prefix: Prefix | None = None
    max_tokens: int | None = None  # in the place of the default limit
    example_faults: tuple[ErrorKind, ...] = ()


def estimate_tokens(text: str) -> int:
    return int(len(text) / _CHARACTERS_PER_TOKEN) + 1


def _count_calls(problem: Term) -> int | None:
    try:
        return CallTree(problem).size
    except LimitError:  # a trace by name can be short where evaluating by value is not
        return None


class Questions:
    """Questions come in a fixed order, so asking for more keeps the first ones.

    Every variant of a prompt asks the same problems: those that the examples of the task's default
    prompt do not show. Its own examples make way for them. `shares_problems` is off for a cell that
    was stored before that was so, and whose problems make way for its examples.
    """

    def __init__(
        self,
        task: Task,
        setup: Setup,
        templates: Mapping[str, str],
        style: Style,
        shares_problems: bool = True,
    ) -> None:
        self._inputs = task.inputs or {}
        task = task.reducing(setup.strategy)
        style.check_suits(task)
        self.task, self.setup, self.style = task, setup, style
        self.notation = task.notation_for(setup)
        self.sampler = task.sampler(setup.values, setup.operators)
        layout = QUOTED if setup.examples_as == "quoted" else TURNS
        self.renderer = Renderer({**templates, TURNS: templates[layout]})
        self.source = ExampleSource(task, setup, style)
        self.shots = self.source.shots
        self._seed = f"{setup.seed}/examples" + (f" {n}" if (n := setup.example_seed) else "")
        self._default: Questions | None = None  # whose problems these are, if not their own
        default = setup.with_default_examples()
        if shares_problems and not self._inputs and setup != default:
            self._default = Questions(task, default, templates, style)
        self._examples_for = lru_cache(maxsize=1)(self._examples_hiding)

    def __iter__(self) -> Iterator[Question]:
        return map(self.ask, self.terms())

    def terms(self) -> Iterator[Term]:
        """The problems that can be asked with examples that do not show them."""
        problems, shown = self.problems(), self._shown
        if self._default is None:
            return (term for term in problems if term not in shown)
        return self._askable(problems)

    def _askable(self, problems: Iterable[Term]) -> Iterator[Term]:
        refusal, count = None, 0
        for problem in problems:
            try:
                if problem in self._shown:
                    self._examples_for(problem)
            except TooFewExamplesError as error:
                refusal = error
                continue
            count += 1
            yield problem
        if refusal and not count:
            raise refusal

    def problems(self) -> Iterator[Term]:
        if self.setup.depth is None and self.setup.size is None:
            raise InputError(
                "say how deep the recursion should go: give --depth, such as 5, 3-6 or 3,5,8"
            )
        return self._default.terms() if self._default else self._problems()

    def _problems(self) -> Iterator[Term]:
        setup = self.setup
        if setup.depth is None and setup.size is None:
            return iter(())
        if self._inputs:
            return self._given(self._inputs.get(setup.depth or 0, ()))
        # The seed names no task, style or model, so that cells can be compared problem by problem.
        seed = f"{setup.seed}/problems/{setup.depth}"
        drawn = self.sampler.problems(seed, setup.depth, setup.size, setup.shape)
        problems = (term for term in drawn if not term.is_value)
        return problems if self.task.has_rules else unless_idle(problems, self.task, setup)

    def _given(self, texts: Iterable[str]) -> Iterator[Term]:
        return (self.task.notation().parse(text, self.task.sort) for text in texts)

    def ask(self, problem: Term, prompt: Prompt | None = None) -> Question:
        text = self.notation.show(problem)
        if self.style.shows_steps and len(text) * (self.setup.depth or 1) > _LARGEST_TRACE:
            raise LimitError(f"its trace could take more than {_LARGEST_TRACE:,} characters")
        faults: tuple[ErrorKind, ...] = ()
        if prompt is None:
            prompt, faults = self._prompt
            if self._default is not None and problem in self._shown:
                prompt, faults = self._prompt_with(self._examples_for(problem))
        answer = self.notation.show(self.style.goal(problem))
        tokens = estimate_tokens(self.style.reference(problem, self.notation))
        calls = _count_calls(problem)
        return Question(
            text, answer, prompt(self.notation.pose(problem)), tokens, calls, example_faults=faults
        )

    @cached_property
    def examples(self) -> list[Term]:
        source, seed = self.source, self._seed
        if self._inputs:
            given = list(self._given(chain(*self._inputs.values())))
            return source.enough(source.draw_beside(seed, given))
        examples = source.enough(source.draw(seed))
        if self._default is not None:
            return self._avoiding_problems(examples)
        shown = shown_by(*examples)
        if any(term not in shown for term in self._problems()):
            return examples
        # The examples give away every problem, as `fact 4` does `fact 3`: keep one of them back.
        kept_back = set(islice(self._problems(), 1))
        return source.enough(source.draw(seed, kept_back, among=2 * self.shots))

    @cached_property
    def _shown(self) -> set[Term]:
        return shown_by(*self.examples)

    def _avoiding_problems(self, examples: list[Term]) -> list[Term]:
        """A fixed number of problems is avoided, so that --problems changes no prompt."""
        assert self._default is not None
        if not examples or (self.setup.depth is None and self.setup.size is None):
            return examples
        depth_of = self.sampler.depth_of
        deepest = max(map(depth_of, examples))
        first = islice(self._default.terms(), max(_RESERVED))
        within_reach = list(takewhile(lambda problem: depth_of(problem) <= deepest, first))
        if shown_by(*examples).isdisjoint(within_reach):
            return examples
        for count in _RESERVED:
            with suppress(TooFewExamplesError):
                others = self.source.draw(self._seed, set(within_reach[:count]))
                if len(others) == len(examples):
                    return others
        return examples

    def _examples_hiding(self, problem: Term) -> list[Term]:
        """For a problem that the cell's examples show after all."""
        others = self.source.draw(self._seed, {problem})
        return self.source.enough(others, "that would not give its problem away")

    def context(self, examples: Sequence[Example]) -> dict[str, object]:
        """The names that every template may use."""
        setup, source = self.setup, self.notation.source
        rules = self.task.rules if setup.rules == "shown" else []
        # A description would give away what permuted symbols or hidden rules keep back.
        describes = setup.symbols == "original" and setup.rules == "shown"
        words = self.task.settings.description if describes else ""
        code = f"```python\n{source}\n```" if source and setup.rules == "shown" else ""
        return {
            "description": "\n\n".join(filter(None, [words, code, self.notation.remark])),
            "rules": [self.notation.show_rule(rule) for rule in rules],
            "examples": examples,
        }

    @cached_property
    def _prompt(self) -> tuple[Prompt, tuple[ErrorKind, ...]]:
        return self._prompt_with(self.examples)

    def _prompt_with(self, terms: Sequence[Term]) -> tuple[Prompt, tuple[ErrorKind, ...]]:
        """With the kinds of fault that were planted in its examples."""
        if self.setup.applies_own_rules:
            raise InputError(
                "only `run` can have a model apply its own rules: use --rules shown or hidden"
            )
        examples = self.source.worked(terms)
        faults = tuple(sorted({example.fault for example in examples if example.fault}))
        return self.render(self.style.template, **self.context(examples)), faults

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
