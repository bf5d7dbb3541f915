"""Rules have no functions as values, so `map f l` becomes a local recursion that calls `f`."""

from icl_harness.languages.coq.expressions import ExpressionParser
from icl_harness.languages.coq.tokens import CoqError, Tokens, sentences
from icl_harness.languages.coq.tree import HIDDEN, Expression, applied

# After the function `f`: the other arguments, the result for `[]`, and that for `x :: r`.
RECURSIONS = {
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
    if len(use.args) != (count := len(parameters.split()) + 1):
        raise CoqError(use.line, f"`{name}` takes {count} arguments, and has {len(use.args)}")
    function, *args = use.args
    cases = f"match l with [] => {empty} | x :: r => {longer} end"
    parser = ExpressionParser()
    parser.tokens = Tokens(next(sentences(f"fix {name} {parameters} {{struct l}} := {cases} .")))

    def placed(part: Expression) -> Expression:
        inner = list(map(placed, part.args))
        if part.head == "f":
            return applied(function, inner)
        head = part.head + HIDDEN * (part.head in (name, "a", "l", "x", "r"))
        branches = [(list(map(placed, row)), placed(body)) for row, body in part.branches]
        return Expression(head, inner, use.line, branches, part.struct)

    return applied(placed(parser.expression()), args)
