"""What the spans of one text mean: the notation's terms, with the text's names and short forms."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import NUMBER, Kind, Symbol, Term, subterms
from icl_harness.errors import LimitError
from icl_harness.reading import english
from icl_harness.reading.claims import Side
from icl_harness.reading.lexer import CLOSERS, OPENERS, Lexer
from icl_harness.reading.places import Place
from icl_harness.reading.spellings import Speller, balanced

_LONGEST_SHORT_FORM = 16  # tokens
_OPEN_PLANS = 2


class Glossary:
    """`calls` gives those of the problem's call tree, which a text may write in short."""

    def __init__(
        self, problem: Term, lexer: Lexer, speller: Speller, calls: Callable[[], Iterable[Term]]
    ) -> None:
        self.problem, self._lexer, self._speller, self._calls = problem, lexer, speller, calls
        self._notation: Notation = lexer.notation
        self.is_code = lexer.notation.is_code
        self._functions, self._passing = lexer.functions, lexer.rule_variables
        self.function_word = next(
            (w for w, s in self._functions.items() if s is problem.symbol), ""
        )
        self._given = _given_names(problem, lexer, calls()) if self.is_code else {}
        self.names: dict[str, Term] = dict(self._given)
        self._aliases: set[str] = set()  # of the function
        self._plans: deque[Side] = deque(maxlen=_OPEN_PLANS)
        self._short_forms: dict[tuple[str, ...], Term | None] = {}

    def has_own(self, *sides: Side) -> bool:
        """Whether any token is the task's, so that failing to read it is worth a count."""
        return any(self._lexer.is_own(token) for side in sides for token in side.tokens)

    def is_name(self, token: str) -> bool:
        return self._lexer.is_name(token)

    def side(self, place: Place, left: Side | None = None) -> Side:
        """Read as the sort of `left`, or else as any other."""
        return self._side(place, left.term.sort if left and left.term else None)

    def _side(self, place: Place, sort: str | None) -> Side:
        span, row, is_prose = place.span, place.row, not place.is_formal
        # In a step that keeps to the prompt's form, `inorder[7]` has lost its leaves.
        is_step = row.gaps[0] == "=" and not is_prose and self._speller.is_usual(span.tokens)
        where = (row.text, span.start, span.end, row.line.wraps)
        tokens = self._in_full(span.tokens) if span.is_foreign else span.tokens
        try:
            read = partial(self._readings, sort=sort, is_foreign=span.is_foreign, is_step=is_step)
            readings = read(tokens)
            if not readings and is_prose and (mended := balanced(tokens)) != tokens and mended:
                readings = read(mended)
            if span.is_dashed and tokens[0] not in self._lexer.heads:  # the bullet of `- 5 + 3`
                readings += read(["-", *tokens])
        except LimitError:
            readings = ()
        is_garbled = not readings and not span.is_foreign
        return Side(row.line.number, span.tokens, readings, is_garbled, *where)

    def bind(self, name: str, term: Term) -> None:
        if name in self.names:  # a plan means the first definitions
            self._plans.clear()
        self.names[name] = term
        for plan in self._plans:
            if not plan.readings and name in plan.tokens:
                with suppress(LimitError):
                    plan.readings = self._readings(plan.tokens, None, is_foreign=True)

    def learn_alias(self, text: str) -> None:
        if self.function_word and (alias := english.function_alias(text, self.function_word)):
            self._aliases.add(alias)

    def await_names(self, plan: Side) -> None:
        """`A * B` may be announced before `A` and `B` are defined."""
        if 2 < len(plan.tokens) < _LONGEST_SHORT_FORM * 2:
            self._plans.append(plan)

    def end_row(self) -> None:
        """A program's variables get a new value in every call, whether or not the text says so."""
        for name in list(self.names) if self.is_code else self._passing:
            self.names.pop(name, None)
        self.names |= self._given

    def call_on(self, side: Side) -> Side | None:
        """The function called on an input that stands alone, or on the sub-tree with this root."""
        function = self.problem.symbol
        if function.kind is not Kind.FUNCTION or len(function.argument_sorts) != 1:
            return None
        [sort] = function.argument_sorts
        given = self._readings(side.tokens, sort) if side.is_value else ()
        call = self._only_call_like(function, side.tokens) if len(side.tokens) == 1 else None
        call = call or (function(given[0]) if given and given[0].sort == sort else None)
        return replace(side, readings=(call,)) if call else None

    def _readings(
        self,
        tokens: list[str],
        sort: str | None,
        *,
        is_foreign: bool = False,
        is_step: bool = False,
    ) -> tuple[Term, ...]:
        names, lexer = self.names, self._lexer
        is_known = (t in names or t in ",;{}[]" or lexer.is_own(t) for t in tokens)
        may_parse = not is_foreign or self.is_code or all(is_known)  # saves attempts on prose
        first = sort or self.problem.sort
        sorts = [first, *(other for other in self._notation.sorts if other != first)]
        tried = sorts[:1] if sort == self.problem.sort else sorts
        term = self._speller.meaning(tokens, tried, names) if may_parse else None
        if term is None and len(tokens) > 2 and (is_foreign or not is_step):
            term = self._with_short_calls(tokens, sorts)
        is_wrapped = term and term.symbol.is_list and len(term.args) == 1 and tokens[0] != "["
        if term and is_wrapped and sort is None and term.args[0].symbol.kind is Kind.FUNCTION:
            return term.args  # a call that gives one item, and not the list of it
        if term or not may_parse:
            return (term,) if term else ()
        return tuple(self._speller.guesses(tokens, names))

    def definition(self, place: Place) -> Side:
        is_number = len(place.span.tokens) == 1 and NUMBER in self._notation.sorts
        return self._side(place, NUMBER if is_number and not self._lexer.gives_number else None)

    def _in_full(self, tokens: list[str]) -> list[str]:
        """`P[…]` and `post(…)` are calls of `postorder`."""
        full = [token.lower() if token.lower() in self.names else token for token in tokens]
        for index, token in enumerate(tokens[:-1]):
            if self.is_code and token in english.MEMOS and tokens[index + 3 : index + 4] == ["]"]:
                full[index : index + 4] = [self.function_word, "(", tokens[index + 2], ")"]
            elif tokens[index + 1] in OPENERS and token not in self.names and token[0].isalpha():
                meant = [word for word in self._functions if _abbreviates(token, word)]
                meant = [self.function_word] if token in self._aliases else meant
                if meant and not self._lexer.is_own(token):
                    full[index] = self.function_word if self.function_word in meant else meant[0]
        return full

    def _with_short_calls(self, tokens: list[str], sorts: Sequence[str]) -> Term | None:
        """`inorder(394)` names a sub-tree by its root, and `search(lo=0)` leaves arguments out."""
        spelled, names, at = list[str](), dict[str, Term](), 0
        while at < len(tokens):
            call = _call_at(tokens, at) if tokens[at] in self._functions else ()
            if call and call not in self._short_forms:
                self._short_forms[call] = self._only_call_like(self._functions[call[0]], call[2:-1])
            if call and (term := self._short_forms[call]):
                spelled.append(f"call{at}")
                names[spelled[-1]], at = term, at + len(call)
            else:
                spelled.append(tokens[at])
                at += 1
        return self._speller.meaning(spelled, sorts, self.names | names) if names else None

    def _only_call_like(self, function: Symbol, inside: Sequence[str]) -> Term | None:
        written = "".join(inside).lower()
        given = dict(part.partition("=")[::2] for part in written.split(",") if "=" in part)
        numbers = [token for token in inside if token.isdecimal()]
        is_labelled = "..." in inside or (len(inside) <= 2 and all(map(str.isalpha, inside[:-1])))
        keys = list(given.items())
        if numbers and is_labelled and (not given or not OPENERS.keys().isdisjoint(inside)):
            keys = [("", numbers[0])]
        if not keys:
            return None
        fitting = set.intersection(*(self._index.get((function, *key), set()) for key in keys))
        return fitting.pop() if len(fitting) == 1 else None

    @cached_property
    def _index(self) -> dict[tuple[Symbol, str, str], set[Term]]:
        """The calls by each small argument, and under no name by the label of a tree's root."""
        index: dict[tuple[Symbol, str, str], set[Term]] = {}
        for call in self._calls():
            for name, atom in _labels(call):
                key = (call.symbol, name.lower(), self._notation.show(atom).lower())
                index.setdefault(key, set()).add(call)
        return index


def _given_names(problem: Term, lexer: Lexer, calls: Iterable[Term]) -> dict[str, Term]:
    """Code's strings may lose their quotes, and an argument that never changes goes by its name."""
    texts = (part for part in subterms(problem) if isinstance(part.value, str))
    names = {t.value: t for t in texts if t.value.isidentifier() and not lexer.is_own(t.value)}
    own = [call.args for call in calls if call.symbol is problem.symbol]
    for name, *values in zip(problem.symbol.parameters, *own, strict=False):
        if len(values) > 1 and len(set(values)) == 1:
            names[lexer.notation.variable_name(name)] = values[0]
    return names


def _labels(call: Term) -> Iterator[tuple[str, Term]]:
    for name, arg in zip(call.symbol.parameters, call.args, strict=False):
        if not arg.args:
            yield name, arg
        elif len(arg.symbol.argument_sorts) > 1:
            yield from (("", field) for field in arg.args if field.symbol.kind is Kind.LITERAL)


def _call_at(tokens: list[str], at: int) -> tuple[str, ...]:
    """A short call that leaves something out, or has no bracket inside it."""
    call, depth = tokens[at : at + _LONGEST_SHORT_FORM], 0
    for end, token in enumerate(call[1:], 2):
        depth += (token in OPENERS) - (token in CLOSERS)
        if depth <= 0:
            is_flat = OPENERS.keys().isdisjoint(call[2:end])
            return tuple(call[:end]) if end > 3 and (is_flat or "..." in call[:end]) else ()
    return ()


def _abbreviates(short: str, word: str) -> bool:
    """From the start of any of its words. A lone `C` is a binomial sooner than `count_paths`."""
    letters, rest = iter(word.lower()), word.partition("_")[2]
    fits = short[0].lower() == word[0].lower() and all(each in letters for each in short.lower())
    return (fits and not (short == "C" and rest)) or bool(rest and _abbreviates(short, rest))
