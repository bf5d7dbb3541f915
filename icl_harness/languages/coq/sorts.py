"""Reading types. Every type parameter stands for a number, so each type has one instance."""

from icl_harness.calculus.terms import BOOL, CHARACTER, NUMBER, STRING, list_of
from icl_harness.languages.coq.tokens import Tokens, is_name

UNIVERSES = ("Type", "Set")
NUMBER_TYPES = {"nat": "nat", "N": "nat", "Z": "Z"}
_TEXT = {"ascii": CHARACTER, "Ascii.ascii": CHARACTER, "string": STRING, "String.string": STRING}


class Sorts:
    def __init__(self) -> None:
        self.named: dict[str, str] = {}  # the file's own types, and its other names for types
        self.variables: set[str] = set()
        self.instances: dict[str, tuple[str, ...]] = {}  # what `option` and `prod` are applied to
        self.number_types: dict[str, int] = {}  # "nat" or "Z", and where it was first named

    def declare(self, name: str) -> str:
        return self.named.setdefault(name, f"{name}'" if name in (NUMBER, BOOL) else name)

    def is_known(self, name: str) -> bool:
        built_in = (*NUMBER_TYPES, *_TEXT, BOOL, "list", "option", "prod")
        return name in (*self.named, *self.variables, *built_in)

    def read(self, tokens: Tokens) -> str:
        factors = tokens.separated(lambda: self._applied(tokens), "*")
        return factors[0] if len(factors) == 1 else self._instance("prod", factors, tokens)

    def read_field(self, tokens: Tokens) -> str:
        sort = self.read(tokens)
        if tokens.peek() == "->":
            raise tokens.error("functions as arguments are not supported: call a named helper")
        return sort

    def _applied(self, tokens: Tokens) -> str:
        tokens.accept("@")
        if tokens.peek() in ("list", "option", "prod") and tokens.peek() not in self.named:
            name = tokens.take()
            args = [self._atom(tokens) for _ in range(2 if name == "prod" else 1)]
            return list_of(args[0]) if name == "list" else self._instance(name, args, tokens)
        sort = self._atom(tokens)
        while is_name(tokens.peek()) or tokens.peek() == "(":
            if self._atom(tokens) != NUMBER:
                raise tokens.error(
                    f"a parameter of `{sort}` can only be a number type: "
                    "declare an Inductive with the type that you need"
                )
        return sort

    def _atom(self, tokens: Tokens) -> str:
        if tokens.accept("("):
            tokens.descend()
            sort = self.read_field(tokens)
            tokens.expect(")")
            tokens.nesting -= 1
            return sort
        if tokens.peek() in (*UNIVERSES, "Prop"):
            raise tokens.error("types and propositions as values are not supported: use bool")
        if not is_name(tokens.peek()):
            raise tokens.unexpected("a type")
        line, name = tokens.line, tokens.take()
        if name in self.variables or name == "_":
            return NUMBER
        if name in NUMBER_TYPES and name not in self.named:
            self.number_types.setdefault(NUMBER_TYPES[name], line)
            return NUMBER
        return self.named.get(name) or _TEXT.get(name, name)

    def _instance(self, name: str, args: list[str], tokens: Tokens) -> str:
        if len(args) > 2 or self.instances.setdefault(name, tuple(args)) != tuple(args):
            raise tokens.error(
                "a task may have one type of pair and one of option: declare an Inductive for this"
            )
        return name
