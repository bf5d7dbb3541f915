"""The equations among a reply's rows, and the prose around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise

from icl_harness.calculus.terms import BOOL
from icl_harness.reading.markup import ARROW
from icl_harness.rules.reading.items import (
    CLOSERS,
    STOP,
    Group,
    Item,
    Items,
    is_word,
    split,
    text_of,
    to_items,
    tokens_of,
    words_of,
)
from icl_harness.rules.reading.lexicon import Lexicon, key
from icl_harness.rules.reading.rows import rule_rows
from icl_harness.rules.reading.wording import CARRIES_ON, FILLERS, REMARKS

_LONGEST_HEAD = 40  # items
_SIGNS = ("=", ":=", "::=", ARROW)
_STOPS = (STOP, "|", "—", "#", "←", "✓", "✔", "✅")
_PAUSES = (*_STOPS, ",", ";", ":", "-")
_EMPTY = re.compile(
    r"(\[\] )?\W*(the |an? |\w+s )?(empty|nothing|no (output|values)|λ)\b", re.IGNORECASE
)
_SAYS = re.compile(r"\w|\.\.\.|⋮")
_EMPTY_LIST: Items = (Group("[", ()),)


@dataclass
class Equation:
    function: str  # empty for a bare pattern, as in `X0 p → X1 p`
    arguments: Items
    links: list[Items]  # what follows each sign of a chain, remarks and all
    lead: str  # the words before it in its sentence
    row: int
    block: int  # equations with nothing between them share one
    results: list[Items] = field(default_factory=list)  # the links that are formal to their end
    remark: str = ""

    def variables(self, lexicon: Lexicon) -> list[str]:
        return list(filter(lexicon.is_variable, words_of(self.arguments)))

    @property
    def calls(self) -> set[str]:
        """Holds the key of each function that a result uses."""
        used = {key(word) for result in self.results or self.links for word in words_of(result)}
        return used - set(map(key, words_of(self.arguments)))

    @property
    def text(self) -> str:
        sides = [(*filter(None, [self.function]), *self.arguments), *self.links]
        return re.sub(rf"{STOP}|(?<=\b_)\d+", "", " = ".join(map(text_of, sides))).strip()


@dataclass(frozen=True)
class Sentence:
    text: str
    row: int


def find_equations(text: str, lexicon: Lexicon) -> tuple[list[Equation], list[Sentence]]:
    equations: list[Equation] = []
    prose: list[Sentence] = []
    block = 0
    for number, row in enumerate(rule_rows(text, lexicon)):
        found = list(_equations_in(_numbered_wildcards(row), number, block, lexicon))
        equations += found
        if not found:
            block += not row.startswith(STOP)  # a comment parts nothing
            prose += [Sentence(s.strip(), number) for s in row.split(STOP) if _SAYS.search(s)]
    names = {key(equation.function) for equation in equations}
    for equation in equations:
        _trim(equation, names | lexicon.functions.keys(), lexicon)
        around = f"{equation.lead}:{STOP}{equation.remark}".split(STOP)
        prose += [Sentence(s.strip(), equation.row) for s in around if _SAYS.search(s)]
    return equations, sorted(prose, key=lambda sentence: sentence.row)


def _numbered_wildcards(row: str) -> str:
    numbers = count(1000)
    return re.sub(r"(?<!\w)_(?!\w)", lambda _: f"_{next(numbers)}", row)


def _equations_in(row: str, number: int, block: int, lexicon: Lexicon) -> Iterator[Equation]:
    first, *others = split(to_items(row), _SIGNS)
    equation: Equation | None = None
    for left, right in zip([first, *others], others, strict=False):
        start, function = _head(left, lexicon)
        is_parted = start > 0 and (
            left[start - 1] in _PAUSES or left[start - 1] in FILLERS | REMARKS
        )
        if equation is not None and not is_parted:
            equation.links.append(right)
            continue
        lead = text_of(left[:start])
        if equation is not None:
            *said, lead = lead.split(STOP)
            kept = split(left[:start], (STOP,))[: len(said) or 1]
            equation.links[-1] = tuple(item for part in kept for item in (*part, STOP))
            lead = lead if said else ""
            yield equation
        equation = Equation(function, left[start + bool(function) :], [right], lead, number, block)
    if equation is not None:
        yield equation


def _head(left: Items, lexicon: Lexicon) -> tuple[int, str]:
    """Where the left-hand side begins, and the function that it names."""
    pauses = _PAUSES if lexicon.function.sort == BOOL else (*_PAUSES, "and", "while", "whereas")
    start = max((i + 1 for i, item in enumerate(left) if item in pauses), default=0)
    for at in range(max(start, len(left) - _LONGEST_HEAD), len(left) - 1):
        name, rest = left[at], left[at + 1 :]
        if lexicon.is_constructor(name) and name not in ("a", "I") and not _is_english(name):
            break
        if not is_word(name) or lexicon.is_constructor(name) or str(name).lower() in FILLERS:
            continue
        loose = [item for item in rest if is_word(item) and not lexicon.is_constructor(item)]
        if FILLERS & {*loose} or len(loose) > 5 or key(str(rest[0])) in lexicon.suffixes:
            continue
        is_called = isinstance(rest[0], Group) and rest[0].glued
        is_followed = any(_is_call(pair, lexicon) for pair in pairwise(rest))
        has_pattern = len(loose) < len(rest) or bool({"true", "false"} & {*loose})
        if key(str(name)) in lexicon.functions or is_called or (has_pattern and not is_followed):
            return at, str(name)
    if (
        len(left) == start + 1
        and key(str(left[start])) in lexicon.functions.keys() - lexicon.entries
    ):
        return start, str(left[start])
    return start, ""


def _is_english(name: Item) -> bool:
    return isinstance(name, str) and name.isalpha() and len(name) > 2


def _is_call(pair: tuple[Item, Item], lexicon: Lexicon) -> bool:
    name, after = pair
    if not is_word(name) or lexicon.is_constructor(name):
        return False
    return key(str(name)) in lexicon.functions or (isinstance(after, Group) and after.glued)


def _trim(equation: Equation, functions: set[str], lexicon: Lexicon) -> None:
    """Part each link into a result and a remark. A link whose end is unclear gives no result."""
    bound = set(words_of(equation.arguments))
    own = set(equation.variables(lexicon))
    for link in equation.links:
        is_formal = [
            item not in _STOPS
            and "=" not in tokens_of((item,))
            and all(
                word in bound or key(word) in functions or lexicon.knows(word)
                for word in words_of((item,))
            )
            for item in link
        ]
        end = [*is_formal, False].index(False)
        while end and (link[end - 1] in _PAUSES or link[end - 1] in ("and", "or", "if", "then")):
            end -= 1
        result, rest = link[:end], link[end:]
        equation.remark = text_of(rest)
        if result and _is_remark(rest, own, functions):
            equation.results.append(result)
        is_blank = not result and not own and not words_of(rest)
        if is_blank or (_EMPTY.match(text_of(link)) and not own & {*words_of(link)}):
            equation.results.append(_EMPTY_LIST)
        if functions & set(map(key, words_of(link))):
            break  # what follows may be this call's result, and not the rule's


def _is_remark(rest: Items, variables: set[str], functions: set[str]) -> bool:
    """Whether what follows a result only comments on it."""
    words = words_of(rest)
    if (not words or words == ["and"]) and "=" not in tokens_of(rest):
        return not any(t.isdecimal() or t in (*CLOSERS, "...", "^") for t in tokens_of(rest))
    if not words or words[0].lower() in REMARKS:
        return True
    if words[0] in CARRIES_ON and not (rest[0] == STOP and words[0] == "with"):
        return False
    if rest[0] == STOP:
        return True
    if isinstance(rest[0], Group):
        inside, after = words_of(rest[:1]), rest[1:]
        is_short = len(inside) < 3 and "=" not in rest[0].items
        is_term = rest[0].glued or (is_short and bool(variables & {*inside}))
        return not is_term and rest[0].opener != "{" and _is_remark(after, variables, functions)
    is_term = any(word in variables or key(word) in functions for word in words[:2])
    is_clear = len(words) > 1 or (rest[0] != "," and len(words[0]) > 3) or rest[0] in _STOPS
    return rest[0] in _PAUSES and is_clear and not is_term
