"""Resolve names and infer sorts, so that annotations are as optional as they are in Coq."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from icl_harness.calculus.builtins import ANY, LIST_OPERATORS, list_operator
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    NUMBER,
    STRING,
    SUCCESSOR,
    Kind,
    Symbol,
    element_of,
    list_of,
)
from icl_harness.languages.coq.characters import CONVERSIONS, EQUALITIES
from icl_harness.languages.coq.higher_order import RECURSIONS, specialised
from icl_harness.languages.coq.syntax import Declaration
from icl_harness.languages.coq.tokens import DIGITS, MAX_NESTING, CoqError
from icl_harness.languages.coq.tree import LIST, Expression, is_text

# Other spellings of built-in names. A name that the file defines wins over these.
_ALIASES = {"add": "+", "plus": "+", "sub": "-", "minus": "-", "mul": "*", "mult": "*"}
_ALIASES |= {"div": "/", "modulo": "mod", "^": "pow", "succ": "S", "O": "0"}
_ALIASES |= {"eqb": "=?", "leb": "<=?", "ltb": "<?", "beq_nat": "=?", "Bool.eqb": "eqb"}
_ALIASES |= {
    **dict.fromkeys(("eq_dec", "ascii_dec", "string_dec"), "=?"),
    "le_dec": "<=?",
    "le_lt_dec": "<=?",
    "le_gt_dec": "<=?",
    "lt_dec": "<?",
}
_ALIASES |= {"andb": "&&", "orb": "||", "nil": LIST, "cons": "::", "app": "++"}
_LIBRARIES = ("Nat", "N", "Z", "List", "Bool", "Datatypes", "PeanoNat.Nat", "String", "Ascii")
_OF_STRINGS = {"EmptyString": LIST, "String": "::", "append": "++"}
_OF_POSITIVES = {"+": "Pos_add", "*": "Pos_mul", "=?": "Pos_eqb"}
_MAX_PARTS = 100_000
_POSITIVE = "positive"
_DECISIONS = {"left": "true", "right": "false"}
_NO_VARIABLES = (LIST, "nil", "O", "true", "false", "match", "EmptyString")
_HINTS = dict.fromkeys(("Some", "None"), "name its type in an annotation, as in `: option nat`")
_HINTS |= dict.fromkeys(("pair", "fst", "snd"), "name the pair's type, as in `: nat * nat`")


def is_numeral(head: str) -> bool:
    return head.removeprefix("-").isdecimal()


def is_literal(head: str) -> bool:
    return is_numeral(head) or is_text(head)


@dataclass(eq=False)
class _Type:
    """Unknown until it has a `name`, an `element`, or is found to be `same_as` another."""

    name: str | None = None
    element: _Type | None = None
    same_as: _Type | None = None

    @staticmethod
    def of(sort: str | None, anything: _Type | None = None) -> _Type:
        if element := element_of(sort or ""):
            return _Type(element=_Type.of(element, anything))
        return anything if anything and sort == ANY else _Type(sort)

    def resolved(self) -> _Type:
        found = self
        while found.same_as is not None:
            found = found.same_as
        return found

    def contains(self, other: _Type) -> bool:
        this = self.resolved()
        return this is other or (this.element is not None and this.element.contains(other))

    def unify(self, other: _Type) -> bool:
        left, right = self.resolved(), other.resolved()
        if left is right:
            return True
        for unknown, known in ((left, right), (right, left)):
            if unknown.name is None and unknown.element is None:
                if known.contains(unknown):
                    return False
                unknown.same_as = known
                return True
        if left.element is not None and right.element is not None:
            return left.element.unify(right.element)
        return left.name == right.name

    def __str__(self) -> str:
        this = self.resolved()
        return list_of(str(this.element)) if this.element else this.name or "?"


_Scope = dict[str, list[_Type]]  # the types that each name takes, if any, and the one that it gives


class Inference:
    """Infers one Definition or one group of Fixpoints.

    Afterwards `meaning` has the symbol of each built-in or earlier name that an expression applies,
    and `sort_of` and `signature` give sorts.
    """

    def __init__(
        self,
        group: Sequence[Declaration],
        defined: Mapping[str, Symbol],
        builtins: Mapping[str, Symbol],
        *,
        recursive: bool,
    ) -> None:
        self.meaning: dict[Expression, Symbol] = {}
        self._defined, self._builtins, self._parts = defined, builtins, 0
        self._types: dict[Expression, _Type] = {}
        self._list_operators: dict[Expression, tuple[str, _Type]] = {}
        self._overloaded: dict[Expression, _Type] = {}  # each with the type that decides it
        self._signatures = {
            function.name: [*(_Type.of(b.sort) for b in function.binders), _Type.of(function.sort)]
            for function in group
        }
        self._callable = self._signatures if recursive else {}
        for function in group:
            *takes, gives = self._signatures[function.name]
            scope = {b.name: [taken] for b, taken in zip(function.binders, takes, strict=True)}
            assert function.body is not None
            self._check(function.body, gives, scope)
        for use in sorted(self._overloaded, key=lambda use: not is_text(use.head)):
            self._resolve(use, self._overloaded[use])
        for use, (name, element) in self._list_operators.items():
            self.meaning[use] = list_operator(name, self._sort(element, use.line))

    def sort_of(self, expression: Expression) -> str:
        return self._sort(self._types[expression], expression.line)

    def signature(self, function: Declaration) -> list[str]:
        """The sorts of the arguments, then that of the result."""
        return [self._sort(part, function.line) for part in self._signatures[function.name]]

    @staticmethod
    def _sort(inferred: _Type, line: int) -> str:
        if str(inferred).endswith("?"):
            raise CoqError(line, "a type here cannot be inferred: annotate it, as in `(x : nat)`")
        return str(inferred)

    def _check(
        self, expression: Expression, wanted: _Type, scope: _Scope, *, binds: bool = False
    ) -> None:
        """Check an expression, or with `binds` a pattern, whose variables then join the scope."""
        self._types[expression], self._parts = wanted, self._parts + 1
        if self._parts > _MAX_PARTS:  # cases that share a body multiply when they are nested
            raise CoqError(expression.line, f"this function has more than {_MAX_PARTS:,} parts")
        name = expression.head.removeprefix("List.")
        is_own = any(expression.head in names for names in (scope, self._defined, self._callable))
        if name in RECURSIONS and not (binds or is_own):
            vars(expression).update(vars(specialised(name, expression)))
        if binds and name in _DECISIONS and expression.args and not is_own:
            expression.head, expression.args = _DECISIONS[name], []  # the proof is never needed
        head, args, line = expression.head, expression.args, expression.line
        if head in ("fun", "|") or (binds and head == "fix"):
            raise CoqError(line, f"`{head}` is not supported here: define a named helper")
        if head == "match" and not binds:
            self._check_match(expression, wanted, scope)
            return
        if binds and not args and self._is_pattern_variable(head):
            if head in scope and head != "_":
                raise CoqError(line, f"`{head}` is bound twice in this pattern")
            scope[head] = [wanted]
            return
        self._check_application(expression, wanted, scope, binds=binds)

    def _check_match(self, match: Expression, wanted: _Type, scope: _Scope) -> None:
        scrutinees = [_Type() for _ in match.args]
        for arg, scrutinee in zip(match.args, scrutinees, strict=True):
            self._check(arg, scrutinee, scope)
        for patterns, body in match.branches:
            bound: _Scope = {}
            for pattern, scrutinee in zip(patterns, scrutinees, strict=True):
                self._check(pattern, scrutinee, bound, binds=True)
            self._check(body, wanted, scope | bound)

    def _check_application(
        self, expression: Expression, wanted: _Type, scope: _Scope, *, binds: bool
    ) -> None:
        head, args, line = expression.head, expression.args, expression.line
        if head == "fix":
            *takes, gives = self._check_fix(expression, scope)
        elif head in scope and not binds:
            *takes, gives = scope[head]
        else:
            *takes, gives = self._look_up(expression)
        symbol = self.meaning.get(expression)
        is_data = expression.head in (LIST, "::", "as") or is_literal(expression.head)
        if binds and not (is_data or symbol is SUCCESSOR or (symbol and symbol.is_data)):
            raise CoqError(line, f"`{head}` is not a constructor, so it cannot be in a pattern")
        if head == "as" and not binds:
            raise CoqError(line, "`as` is supported only in a pattern")
        while len(args) > len(takes) and args[0].head == "_":  # in the place of a type
            del args[0]
        if len(takes) != len(args):
            raise CoqError(line, f"`{head}` takes {len(takes)} argument(s), and has {len(args)}")
        if not gives.unify(wanted):
            raise CoqError(line, f"`{head}` gives a {gives} where a {wanted} is needed")
        for arg, taken in zip(args, takes, strict=True):
            self._check(arg, taken, scope, binds=binds)

    def _check_fix(self, fix: Expression, scope: _Scope) -> list[_Type]:
        (((name, *parameters), body),) = fix.branches
        signature = [_Type() for _ in range(len(parameters) + 1)]
        self._types |= zip(parameters, signature, strict=False)
        inner = {parameter.head: [self._types[parameter]] for parameter in parameters}
        self._check(body, signature[-1], scope | {name.head: signature} | inner)
        return signature

    def _resolve(self, use: Expression, deciding: _Type) -> None:
        """A literal or a sign means what its type asks for, and else a string or a number."""
        head, sort = use.head, str(deciding)
        if sort == _POSITIVE and head.isdecimal() and 0 < int(head) < 2**MAX_NESTING:
            for digit in reversed(f"{int(head):b}"[1:]):
                use.head, use.args = DIGITS[f"~{digit}"], [Expression("", [], use.line)]
                self.meaning[use], use = self._defined[use.head], use.args[0]
            use.head, self.meaning[use] = "xH", self._defined["xH"]
        elif sort == _POSITIVE and _OF_POSITIVES.get(head) in self._defined:
            self.meaning[use] = self._defined[_OF_POSITIVES[head]]
        elif head == "=?" and sort in (*EQUALITIES, BOOL):
            self.meaning[use] = EQUALITIES.get(sort) or self._builtins["eqb"]
        elif is_text(head):
            if sort != CHARACTER and not deciding.unify(_Type.of(STRING)):
                raise CoqError(use.line, f"{head[:40]} is a string where a {sort} is needed")
        elif not deciding.unify(_Type(NUMBER)):
            raise CoqError(use.line, f"`{head}` is for numbers, and a {sort} is needed here")
        elif head in _OF_POSITIVES:
            self.meaning[use] = self._builtins[head]

    def _is_pattern_variable(self, name: str) -> bool:
        if name in self._defined:
            return self._defined[name].kind is not Kind.CONSTRUCTOR
        return not is_literal(name) and name not in _NO_VARIABLES

    def _look_up(self, expression: Expression) -> list[_Type]:
        name = expression.head
        if name in self._callable:
            return self._callable[name]
        symbol = self._defined.get(name)
        if symbol is None:
            library, _, short = name.rpartition(".")
            short = short if library in _LIBRARIES and name not in _ALIASES else name
            short = _ALIASES.get(short, short)
            if (generic := self._generic(expression, short)) is not None:
                expression.head = _OF_STRINGS.get(short, short)
                return generic
            if short in LIST_OPERATORS:
                _, element = self._list_operators.setdefault(expression, (short, _Type()))
                return [_Type.of(sort, element) for sort in LIST_OPERATORS[short][0]]
            symbol = self._builtins.get(short) or CONVERSIONS.get(short)
            if symbol is None:
                hint = _HINTS.get(short, "define it above its first use")
                hint = "use Fixpoint" if name in self._signatures else hint
                raise CoqError(expression.line, f"`{name}` is not defined here: {hint}")
        self.meaning[expression] = symbol
        return [_Type.of(sort) for sort in (*symbol.argument_sorts, symbol.sort)]

    def _generic(self, expression: Expression, head: str) -> list[_Type] | None:
        if is_numeral(head) and head[0] == "-" and "opp" not in self._builtins:
            raise CoqError(expression.line, "a nat cannot be negative: use Z")
        anything = _Type(CHARACTER if head in _OF_STRINGS else None)
        may_be_positive = "xH" in self._defined and (head.isdecimal() or head in _OF_POSITIVES)
        if is_text(head) or head == "=?" or (may_be_positive and expression.head != "O"):
            self._overloaded[expression] = anything
            gives = _Type(BOOL) if head == "=?" else anything
            return [anything, anything, gives] if head in _OF_POSITIVES else [gives]
        if is_numeral(head):
            return [_Type(NUMBER)]
        sequence = _Type(element=anything)
        return {
            LIST: [*(anything for _ in expression.args), sequence],
            "::": [anything, sequence, sequence],
            "++": [sequence, sequence, sequence],
            "if": [_Type(BOOL), anything, anything, anything],
            "as": [anything, anything, anything],
        }.get(_OF_STRINGS.get(head, head))
