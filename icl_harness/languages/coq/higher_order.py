"""Rules have no functions as values, so `map f l` becomes a local recursion that calls `f`."""

from icl_harness.languages.coq.expressions import ExpressionParser
from icl_harness.languages.coq.tokens import CoqError, Tokens, sentences
from icl_harness.languages.coq.tree import HIDDEN, Expression, applied

# The arguments but the function `f`, the result for `[]`, and that for `x :: r`.
RECURSIONS = {
    "concat": ("l", "[]", "x ++ concat r"),
    "map": ("l", "[]", "f x :: map r"),
    "flat_map": ("l", "[]", "f x ++ flat_map r"),
    "filter": ("l", "[]", "if f x then x :: filter r else filter r"),
    "forallb": ("l", "true", "f x && forallb r"),
    "existsb": ("l", "false", "f x || existsb r"),
    "fold_right": ("a l", "a", "f x (fold_right a r)"),
    "fold_left": ("l a", "a", "fold_left r (f a x)"),
}


def specialised(name: str, use: Expression) -> Expression:
    parameters, empty, longer = RECURSIONS[name]
    functions = int("f" in longer.replace("(", " ").split())
    if len(use.args) != (count := functions + len(parameters.split())):
        raise CoqError(use.line, f"`{name}` takes {count} arguments, and has {len(use.args)}")
    cases = f"match l with [] => {empty} | x :: r => {longer} end"
    parser = ExpressionParser()
    parser.tokens = Tokens(next(sentences(f"fix {name} {parameters} {{struct l}} := {cases} .")))

    def placed(part: Expression) -> Expression:
        inner = list(map(placed, part.args))
        if part.head == "f":
            return applied(use.args[0], inner)
        head = part.head + HIDDEN * (part.head in (name, "a", "l", "x", "r"))
        branches = [(list(map(placed, row)), placed(body)) for row, body in part.branches]
        return Expression(head, inner, use.line, branches, part.struct)

    return applied(placed(parser.expression()), use.args[functions:])
