"""The rule that an equation means.

The notation's own parser knows one spelling, and needs each variable's sort beforehand. A rule is
short and may be in any spelling, so this one finds all its readings, and accepts only a sole one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

from icl_harness.calculus.builtins import conditional
from icl_harness.calculus.terms import (
    NUMBER,
    SUCCESSOR,
    Kind,
    Rule,
    Symbol,
    Term,
    element_of,
    list_symbol,
    literal,
    subterms,
    variable,
    variables,
)
from icl_harness.rules.reading.items import Group, Item, Items, split, tokens_of
from icl_harness.rules.reading.lexicon import HOLE, LIST_WORDS, Lexicon, Shape, applications, key

MAX_TOKENS = 100  # of one side. It bounds recursion here, and the depth of a rule in the reducer.
_MAX_READINGS = 32
_MAX_DIGITS = 30
_COMMAS, _CONS, _APPEND = (",", ";"), ("::", ":"), ("++", "@", "<>", "⊕", "∘", "⧺", "‖", "∥")
_LOOSE_APPEND = ("+", "*", ".", "||")
_IF: Items = ("if", f"{HOLE}0", "then", f"{HOLE}1", "else", f"{HOLE}2")
_NAMES_A_LIST = re.compile(r"\w+s|rest|tail|list|_\d*")


def read_rule(
    function: Symbol,
    arguments: Items,
    results: Sequence[Items],
    lexicon: Lexicon,
    functions: Mapping[str, Symbol],
) -> Rule | None:
    """`results` are ways to take the right-hand side, best first. `functions` may be called."""
    if len([*tokens_of(arguments)]) > MAX_TOKENS:
        return None
    results = [result for result in results if len([*tokens_of(result)]) <= MAX_TOKENS]
    shapes = [s[1:] for s in applications("", range(len(function.argument_sorts)))]
    for guesses in (False, True):
        patterns = _Reader(lexicon, {}, None, guesses=guesses)
        sides = (
            side
            for shape in shapes
            for side in patterns.applied(Shape(function, shape), _tidy(arguments, lexicon))
        )
        for lhs, result in product(filter(_is_pattern, dict.fromkeys(sides)), results):
            scope = {term.symbol.name: term for term in variables(lhs)}
            reader = _Reader(lexicon, functions, scope, guesses=guesses)
            found = reader.read(_tidy(result, lexicon), function.sort)
            if len(found) == 1 and not _recurses_on_elements(lhs, found[0]):
                return Rule(lhs, found[0])
    return None


def _tidy(items: Items, lexicon: Lexicon) -> Items:
    """Drop the sign in `X0 :: rest`, where a reply takes a chain of constructors for a string."""
    keys = ["", *(key(item) if isinstance(item, str) else "" for item in items), ""]
    return tuple(
        Group(item.opener, _tidy(item.items, lexicon)) if isinstance(item, Group) else item
        for before, item, after in zip(keys, items, keys[2:], strict=False)
        if item not in (*_COMMAS, *_CONS, *_APPEND, *_LOOSE_APPEND)
        or not (before in lexicon.prefixes or after in lexicon.suffixes)
    )


def _is_pattern(call: Term) -> bool:
    """Whether the reducer can match it: no name twice, and a list open at its end alone."""
    parts = list(subterms(*call.args))
    names = [part.symbol.name for part in parts if part.symbol.kind is Kind.VARIABLE]
    lists = (part for part in parts if part.symbol.kind is Kind.LIST)
    is_open = any(item.sort == whole.sort for whole in lists for item in whole.args[:-1])
    return len(set(names)) == len(names) and not is_open


def _recurses_on_elements(lhs: Term, rhs: Term) -> bool:
    """In `f [h; t] = f [t] ++ [h]`, t is more likely a run of elements than one."""
    return any(
        element_of(new.sort)
        and variables(new)
        and all(term.sort != new.sort for term in variables(old) + variables(new))
        for call in subterms(rhs)
        if call.symbol is lhs.symbol
        for old, new in zip(lhs.args, call.args, strict=True)
    )


class _Reader:
    def __init__(
        self,
        lexicon: Lexicon,
        functions: Mapping[str, Symbol],
        scope: Mapping[str, Term] | None,  # None reads a pattern, which names its own variables
        *,
        guesses: bool,
    ) -> None:
        self._lexicon, self._functions, self._scope = lexicon, functions, scope
        self._guesses = guesses
        self._shapes = [
            shape
            for shape in lexicon.shapes
            if (guesses or not shape.is_guess)
            and self._allows(shape.symbol)
            and not (shape.symbol.kind is Kind.OPERATOR and key(str(shape.items[0])) in functions)
        ] + [
            Shape(symbol, items)
            for name, symbol in functions.items()
            for items in applications(name, range(len(symbol.argument_sorts)))
        ]
        self._known: dict[tuple[Items, str], list[Term]] = {}

    def _allows(self, symbol: Symbol) -> bool:
        return self._scope is not None or symbol.is_data or symbol is SUCCESSOR

    def read(self, items: Items, sort: str) -> list[Term]:
        """As `_exactly`, but one element may also stand for a list."""
        found, element = self._exactly(items, sort), element_of(sort)
        if element is None:
            return found
        if self._scope is not None:
            return found or [list_symbol(sort)(term) for term in self._exactly(items, element)]
        if not self._lexicon.notation.flat_lists or _NAMES_A_LIST.fullmatch(str(items[0])):
            return found
        return [list_symbol(sort)(term) for term in self._exactly(items, element)] + found

    def _exactly(self, items: Items, sort: str) -> list[Term]:
        if (items, sort) not in self._known:
            self._known[items, sort] = []  # a form that is one bare hole would come back here
            readings = islice(self._readings(items, sort), _MAX_READINGS)
            self._known[items, sort] = list(dict.fromkeys(readings))
        return self._known[items, sort]

    def _readings(self, items: Items, sort: str) -> Iterator[Term]:
        if not items:
            return
        if items[0] == "if" and self._scope is not None:
            yield from self.applied(Shape(conditional(sort), _IF), items)
            return
        if len(items) == 1 and (found := self._atom(items[0], sort)):
            yield from found
            # A name in a pattern may also be a numeral's, where a number is an expression.
            if self._scope is not None or isinstance(items[0], Group):
                return
        if element_of(sort) and len(items) > 1:
            yield from self._joined(items, sort)
        if (cut := self._loosest_operator(items)) is not None:
            yield from self._operation(items, cut, sort)
            return
        for shape in self._shapes:
            if shape.symbol.sort == sort:
                yield from self.applied(shape, items)

    def _atom(self, item: Item, sort: str) -> list[Term]:
        if isinstance(item, Group):
            if element_of(sort) and (item.opener != "(" or not item.items):
                return list(self._listed(item.items, sort))
            return self._exactly(item.items, sort)
        if item.isdecimal():
            return [literal(int(item))] if sort == NUMBER and len(item) < _MAX_DIGITS else []
        if key(item) == "nil" and element_of(sort):
            return [list_symbol(sort)()]
        if self._scope is None:
            return [variable(item, sort)] if self._lexicon.is_variable(item) else []
        return [self._scope[item]] if item in self._scope and self._scope[item].sort == sort else []

    def _listed(self, items: Items, sort: str) -> Iterator[Term]:
        """What is inside `[…]`: elements, or else lists to be spliced in."""
        splices = self._scope is not None or self._lexicon.notation.flat_lists
        splices |= bool(items and _NAMES_A_LIST.fullmatch(str(items[-1])))
        parts = [
            self._exactly(part, str(element_of(sort))) + self._exactly(part, sort) * splices
            for part in (split(items, _COMMAS) if items else [])
        ]
        if self._scope is not None:
            parts = [[t for t in part if t.sort == part[0].sort] for part in parts]
        return (list_symbol(sort)(*choice) for choice in product(*parts))

    def _joined(self, items: Items, sort: str) -> Iterator[Term]:
        """A list made of a first piece and the rest, with a sign between them or without."""
        element, is_pattern = str(element_of(sort)), self._scope is None
        if items[0] in LIST_WORDS and items[0] not in self._functions and len(items) <= 3:
            name, *parts = items
            if len(parts) == 1 and isinstance(parts[0], Group):
                parts = [Group("(", part) for part in split(parts[0].items, _COMMAS)]
            joiner = "::" if name == "cons" else "++"
            items = tuple(item for part in parts for item in (joiner, part))[1:]
        for signs in (_COMMAS, _CONS + _APPEND, _LOOSE_APPEND):
            cut = next((i for i, item in enumerate(items) if item in signs), None)
            if cut is not None:
                ways = [(items[:cut], items[cut], items[cut + 1 :])]
                break
        else:
            cuts = range(1, len(items) if self._lexicon.notation.flat_lists else 0)
            ways = [(items[:cut], ",", items[cut:]) for cut in cuts]
        for first, sign, rest in ways:
            heads = (
                []
                if is_pattern and sign in _APPEND + _LOOSE_APPEND
                else self._exactly(first, element)
            )
            if not (heads or sign in _CONS):
                heads = self._exactly(first, sort)
            if heads and rest:
                tails = (
                    self._exactly(rest, sort)
                    if is_pattern and sign != ","
                    else self.read(rest, sort)
                )
                yield from (list_symbol(sort)(*pair) for pair in product(heads, tails))

    def _loosest_operator(self, items: Items) -> int | None:
        infixes = self._lexicon.infixes
        signs = [infixes.get(key(item)) if isinstance(item, str) else None for item in items]
        levels = {
            at: found[0].level
            for at, found in reversed(list(enumerate(signs)))
            if found and 0 < at < len(items) - 1 and not signs[at - 1]
        }
        return min(levels, key=levels.__getitem__, default=None)

    def _operation(self, items: Items, cut: int, sort: str) -> Iterator[Term]:
        sides = (items[:cut], items[cut + 1 :])
        if self._scope is None and sort == NUMBER and items[cut:] in (("+", "1"), ("+", "2")):
            for term in self._exactly(sides[0], sort):
                yield SUCCESSOR(term) if items[-1] == "1" else SUCCESSOR(SUCCESSOR(term))
        for symbol, _, order in self._lexicon.infixes[key(str(items[cut]))]:
            if symbol.sort == sort and self._allows(symbol):
                readings = map(self._exactly, (sides[i] for i in order), symbol.argument_sorts)
                yield from (symbol(*args) for args in product(*readings))

    def applied(self, shape: Shape, items: Items) -> Iterator[Term]:
        symbol = shape.symbol
        # In a result, `f p X0` is `(f p) X0`, and `f X0 p` is read only if nothing else fits.
        # Never does `f(p) x` mean `f(p x)`.
        is_call = symbol.kind is Kind.FUNCTION and self._scope is not None
        is_closed = len(symbol.argument_sorts) == 1 and isinstance(items[1:] and items[1], Group)
        is_tight = is_call and (is_closed or not self._guesses)
        for parts in _fit(shape.items, items, is_tight=is_tight):
            readings = []
            for index, sort in enumerate(symbol.argument_sorts):
                found = self._argument(parts[f"{HOLE}{index}"], sort, symbol)
                readings.append(found)
                if not found:
                    break
            yield from (symbol(*args) for args in product(*readings))

    def _argument(self, items: Items, sort: str, symbol: Symbol) -> list[Term]:
        if self._scope is None:
            while len(items) == 1 and isinstance(items[0], Group) and items[0].opener == "(":
                if not items[0].items:
                    break
                items = items[0].items
        is_sole = self._scope is None and len(symbol.argument_sorts) == 1 and not symbol.is_data
        is_loose = is_sole or symbol.kind is Kind.CONDITIONAL
        return self.read(items, sort) if is_loose else self._exactly(items, sort)


def _fit(shape: Items, items: Items, *, is_tight: bool = False) -> Iterator[dict[str, Items]]:
    """Each way to give every hole of the shape a run of the items."""
    if not shape or len(items) < len(shape):
        if not shape and not items:
            yield {}
        return
    first, item = shape[0], items[0]
    if isinstance(first, Group):
        if isinstance(item, Group):
            for inner, rest in product(_fit(first.items, item.items), _fit(shape[1:], items[1:])):
                yield inner | rest
    elif first.startswith(HOLE):
        ends = range(1 if len(shape) > 1 else len(items), len(items) + 1)
        for end in [1] if is_tight else ends:
            for rest in _fit(shape[1:], items[end:], is_tight=is_tight):
                yield {first: items[:end]} | rest
    elif isinstance(item, str) and key(item) == key(first):
        yield from _fit(shape[1:], items[1:], is_tight=is_tight)
