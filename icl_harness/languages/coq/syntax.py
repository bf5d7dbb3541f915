"""From sentences to declarations, before any name or type is checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from icl_harness.calculus.terms import NUMBER
from icl_harness.languages.coq.expressions import ExpressionParser
from icl_harness.languages.coq.outline import ASSUMPTIONS, DATATYPES, Sentence
from icl_harness.languages.coq.signs import notation_pieces
from icl_harness.languages.coq.sorts import NUMBER_TYPES, UNIVERSES
from icl_harness.languages.coq.tokens import CoqError, Tokens, is_name
from icl_harness.languages.coq.tree import HIDDEN, Expression, Macro, applied


@dataclass
class Binder:
    name: str
    sort: str | None


@dataclass
class Declaration:
    """A constructor (no body) or a function."""

    name: str
    binders: list[Binder]
    sort: str | None
    line: int
    body: Expression | None = None
    struct: str | None = None


@dataclass
class Group:
    """Declarations that may refer to each other."""

    keyword: str  # "Inductive", "Fixpoint" or "Definition"
    declarations: list[Declaration]


class Parser(ExpressionParser):
    def groups(self, sentences: list[Sentence]) -> Iterator[Group]:
        defined = {name for sentence in sentences for name in sentence.defines}
        for sentence in sentences:
            self._note_numbers(sentence)
            self.tokens, self.sorts.variables = Tokens(sentence.tokens), set()
            known, line = set(self.sorts.instances), self.tokens.line
            group = self._group(sentence)
            if self.tokens.peek() != ".":
                raise self.tokens.unexpected("a full stop")
            new = {name: args for name, args in self.sorts.instances.items() if name not in known}
            constructors = [c for name in new for c in _constructors(name, new[name], line)]
            if group.keyword == "Inductive":
                constructors, group.declarations = constructors + group.declarations, []
            yield Group("Inductive", constructors)
            if "prod" in new:
                projections = [_projection(name, line) for name in _PAIR if name not in defined]
                yield Group("Definition", projections)
            yield group

    def _note_numbers(self, sentence: Sentence) -> None:
        for text, line in sentence.tokens:
            library = text.removeprefix("%").removesuffix("_scope").partition(".")[0]
            if library != text and library in NUMBER_TYPES:
                self.sorts.number_types.setdefault(NUMBER_TYPES[library], line)

    def _group(self, sentence: Sentence) -> Group:
        tokens, keyword = self.tokens, self.tokens.take()
        words = [token.text for token in sentence.tokens]
        if keyword in DATATYPES:
            datatypes = tokens.separated(self._datatype, "with")
            return Group("Inductive", [c for constructors in datatypes for c in constructors])
        if keyword in ("Definition", "Notation") and self._names_a_type(words):
            name = tokens.name()
            while not tokens.accept(":="):
                tokens.take()
            self.sorts.named[name] = self.sorts.read_field(tokens)
        elif keyword in ("Fixpoint", "Definition"):
            return Group(keyword, tokens.separated(self._function, "with"))
        elif keyword in ("Notation", "Infix"):
            self._notation(words)
        elif keyword in ASSUMPTIONS:
            if any(word not in (*sentence.defines, *UNIVERSES, *":(){}.") for word in words[1:]):
                raise tokens.error(f"`{sentence.defines[0]}` has no value: give it a Definition")
            self.sorts.named |= dict.fromkeys(sentence.defines, NUMBER)
        elif keyword != "Open":
            raise tokens.error(
                f"`{keyword}` is not supported: use Inductive, Fixpoint and Definition"
            )
        while tokens.peek() != ".":
            tokens.take()
        return Group("Definition", [])

    def _names_a_type(self, words: list[str]) -> bool:
        rest = [word for word in words[2:] if word not in (":", *UNIVERSES, "(")]
        return is_name(words[1]) and rest[0] == ":=" and self.sorts.is_known(rest[1])

    def _notation(self, words: list[str]) -> None:
        tokens, line = self.tokens, self.tokens.line
        pieces = notation_pieces(tokens.take())
        if not tokens.accept(":="):
            raise tokens.error("a Notation with arguments is not supported: use a Definition")
        if ".." in pieces:  # [ x ; .. ; y ] := (cons x .. (cons y nil) ..)
            body = [word for word in words[3:] if word not in ("(", ")", "..", *pieces[1:-1])]
            nil = next((word for word in body if word != body[0]), None)
            if nil is None or body[0] != body[1]:
                raise tokens.error("this Notation is not supported: write the constructors out")
            self.own_list = (body[0], nil)
            return
        if words[0] == "Infix":
            pieces = ["left operand", pieces[0], "right operand"]
            operands = [Expression(name, [], line) for name in pieces[::2]]
            meaning = self.atom()
            meaning.args += operands
        else:
            meaning = self.atom()
        if len(pieces) != 3:
            self.macros["".join(pieces)] = Macro((), meaning)
            return
        left, sign, right = pieces
        self.macros[sign] = Macro((left, right), meaning)
        levels = [words[i + 2] for i in range(len(words) - 2) if words[i : i + 2] == _AT_LEVEL]
        if sign not in self.fixities:
            if len(levels) != 1 or not (levels[0].isdecimal() and len(levels[0]) < 3):
                raise tokens.error(f"give `{sign}` one level below 100, as in `(at level 50)`")
            self.fixities[sign] = (100 - int(levels[0]), "right" in words)

    def _binders(self) -> list[Binder]:
        """Type parameters are noted, and left out."""
        tokens, binders = self.tokens, []
        while is_name(tokens.peek()) or tokens.peek() in ("(", "{"):
            if tokens.peek() == "{" and tokens.peek(1) in ("struct", "measure", "wf"):
                break
            if is_name(tokens.peek()):
                binders.append(Binder(tokens.take(), None))
                continue
            closing = ")" if tokens.take() == "(" else "}"
            names = [tokens.name()]
            while is_name(tokens.peek()):
                names.append(tokens.name())
            if tokens.accept(":") and not tokens.accept(*UNIVERSES):
                if closing == "}":
                    raise tokens.error("only a type may be an implicit argument: use parentheses")
                sort = self.sorts.read_field(tokens)
                binders += [Binder(name, sort) for name in names]
            else:
                self.sorts.variables.update(names)
            tokens.expect(closing)
        return binders

    def _datatype(self) -> list[Declaration]:
        tokens, sort = self.tokens, self.sorts.declare(self.tokens.name())
        parameters = self._binders()
        self.sorts.variables.update(binder.name for binder in parameters)
        is_plain = not tokens.accept(":") or (tokens.accept(*UNIVERSES) and tokens.peek() != "->")
        if not is_plain or any(binder.sort for binder in parameters):
            raise tokens.error("only datatypes are supported, not propositions or indexed types")
        tokens.expect(":=")
        tokens.accept("|")
        return tokens.separated(lambda: self._constructor(sort), "|")

    def _constructor(self, sort: str) -> Declaration:
        tokens, line = self.tokens, self.tokens.line
        name, binders = tokens.name(), self._binders()
        if tokens.accept(":"):
            while tokens.accept("forall"):
                group = self._binders()
                if tokens.accept(":"):
                    shared = self.sorts.read_field(tokens)
                    group = [Binder(binder.name, shared) for binder in group]
                binders += group
                tokens.expect(",")
            *fields, result = tokens.separated(lambda: self.sorts.read(tokens), "->")
            if result != sort:
                raise tokens.error(f"the type of the constructor {name} must end in {sort}")
            binders += [Binder("_", field_sort) for field_sort in fields]
        if any(binder.sort is None for binder in binders):
            raise tokens.error(f"give each field of {name} a name and a type, as in `(x : nat)`")
        return Declaration(name, binders, sort, line)

    def _function(self) -> Declaration:
        tokens, line = self.tokens, self.tokens.line
        name, binders, struct = tokens.name(), self._binders(), None
        if tokens.accept("{"):
            if not tokens.accept("struct"):
                raise tokens.error("only structural recursion is supported: use {struct x}")
            struct = tokens.name()
            tokens.expect("}")
        sorts: Sequence[str | None] = []
        if tokens.accept(":"):
            sorts = tokens.separated(lambda: self.sorts.read(tokens), "->")
        if tokens.peek() == "." or tokens.peek(1) == "admit":
            raise CoqError(
                line,
                f"`{name}` is Admitted, so it has no body: give it one, "
                "or name another function, as in FILE.v:NAME",
            )
        tokens.expect(":=")
        body = self.expression()
        # In `f n : nat -> nat := …` and `f n := fun m => …`, the later arguments get names too.
        *later, sort = sorts or [None] * (1 + (body.head == "fun" and len(body.branches[0][0])))
        unnamed = [Binder(f"x{HIDDEN * number}", each) for number, each in enumerate(later, 1)]
        body = applied(body, [Expression(binder.name, [], line) for binder in unnamed])
        return Declaration(name, binders + unnamed, sort, line, body, struct)


_AT_LEVEL = ["at", "level"]
_PAIR = ("fst", "snd")


def _constructors(sort: str, args: tuple[str, ...], line: int) -> list[Declaration]:
    fields = [Binder("_", arg) for arg in args]
    if sort == "prod":
        return [Declaration("pair", fields, sort, line)]
    return [Declaration("None", [], sort, line), Declaration("Some", fields, sort, line)]


def _projection(name: str, line: int) -> Declaration:
    def named(head: str, *args: Expression) -> Expression:
        return Expression(head, list(args), line)

    case = ([named("pair", named("x"), named("y"))], named("xy"[_PAIR.index(name)]))
    body = Expression("match", [named("p")], line, [case])
    return Declaration(name, [Binder("p", "prod")], None, line, body)
