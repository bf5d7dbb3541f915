"""Definitions by `match`, as in Coq, OCaml and Haskell, rewritten as one equation a branch."""

import re
from collections.abc import Iterator
from itertools import count, islice

from icl_harness.reading.markup import ARROW
from icl_harness.rules.reading.items import CLOSERS, NAME, STOP, TOKEN

_DEFINITION = re.compile(
    rf"""^[ \t]*(?:
        (?:Fixpoint|Definition|Function|with|let\ rec|and|def)\s+(?P<name>{NAME})
            (?P<binders>[^=]{{0,200}}?)(?::=|=(?=\s*(?:match|function)\b))
        | (?:let\ )?(?P<clause>{NAME})(?P<parameters>[\w'\ ,()\[\]]{{1,80}})
            :?=(?=\s*(?:match|case)\b)
        | (?=match\ [\w',\ ]+\ with\b)
    )\s*""",
    re.MULTILINE | re.VERBOSE,
)
_OPEN_MATCH = re.compile(
    rf"(?:(?:match|case)\s(?P<on>[\w', ()]+)\s(?:with|of)\b|function\b)"
    rf"(?P<branches>(?:\s*.*{ARROW}.*(?:(?<={ARROW})\n.*)?)+)"
)
_MAX_ROWS, _MAX_NESTING, _LONGEST_BODY = 400, 20, 4_000


def flattened(text: str, entry: str) -> str:
    """`entry` names the function of a `match` that has no heading."""
    done, wildcards = [], count()
    while found := _DEFINITION.search(text):
        done.append(text[: found.start()])
        text = text[found.end() :]
        body, length = _body(text[:_LONGEST_BODY])
        remarks = re.findall(f"^{STOP}.*", text[:length], re.MULTILINE)
        tokens = TOKEN.findall(re.sub(f"(?m)^{STOP}.*", "", body))
        tokens = [f"_{next(wildcards)}" if token == "_" else token for token in tokens]
        parameters = _parameters(found["binders"] or found["parameters"] or "")
        if tokens[:2] == ["match", "_it"]:
            parameters.append("_it")
        name = found["name"] or found["clause"]
        if name is None and "with" in tokens:
            parameters = [token for token in tokens[1 : tokens.index("with")] if token != ","]
        rows = _branches([name or entry, *parameters], tokens, 0)
        done += ["\n", *(f"{row}\n" for row in islice(rows, _MAX_ROWS))]
        done += [f"{remark}\n" for remark in remarks]
        text = text[max(length, 1) :]
    return "".join([*done, text])


def _body(text: str) -> tuple[str, int]:
    """A definition's body in Coq's syntax, and how much of the text it takes up."""
    depth = 0
    if text.startswith("match"):
        for word in re.finditer(r"\b(match\b(?=[^\n]*\bwith\b)|end\b)|\n\n(?=[^\s|])", text):
            depth += {"match": 1, "end": -1}.get(word[0], 0)
            if word[0] == "end" and depth == 0:
                return text[: word.end()], word.end()
            if not word[1]:
                break
    if found := _OPEN_MATCH.match(text):  # as in Haskell and OCaml, which have no `end`
        rows = re.sub(rf"{ARROW}\s*\n", ARROW, found["branches"]).strip().split("\n")
        branches = " | ".join(row.strip(" |;.") for row in rows)
        return f"match {found['on'] or '_it'} with {branches} end", found.end()
    stop = re.search(r"\.(?=\s|$)|\n\n|\Z", text)
    assert stop is not None
    return text[: stop.start()], stop.start()


def _parameters(binders: str) -> list[str]:
    """The names in `(n m : nat) {struct n} : nat`, in `(n, m)` and in `n m`."""
    binders = re.sub(r"\{[^{}]*\}", "", binders)
    binders = re.sub(r"(?<=[(,])([\w' ]+):(?:[^(),]|\([^()]*\))*", r"\1", binders)
    return re.findall(NAME, binders.partition(":")[0])


def _branches(head: list[str], body: list[str], nesting: int) -> Iterator[str]:
    """What cannot be flattened is left in an equation, which then counts as unread."""
    if body[:2] == ["(", "match"] and body[-2:] == ["end", ")"]:
        body = body[1:-1]
    names: list[str] = []
    if body[:1] == ["match"] and body[-1] == "end" and "with" in body and nesting < _MAX_NESTING:
        names = [token for token in body[1 : body.index("with")] if token not in "(,)"]
    if not names or not set(names) <= set(head[1:]):
        yield " ".join([*head, "=", *body])
        return
    alternatives: list[list[str]] = []
    for branch in filter(None, _split(body[body.index("with") + 1 : -1], "|")):
        arrow = branch.index(ARROW) if ARROW in branch else len(branch)
        alternatives.append(branch[:arrow])
        while alternatives and ARROW in branch:
            pattern = alternatives.pop(0)
            parts = _split(pattern, ",") if len(names) > 1 else [pattern]
            if len(parts) == 1 < len(names):
                parts = _split(pattern[1:-1], ",")
            cases = {name: ["(", *part, ")"] for name, part in zip(names, parts, strict=False)}
            kept = {name: case for name, case in cases.items() if name not in pattern}
            result = branch[arrow + 1 :] if len(parts) == len(names) else ["match"]
            # An inner match on a matched name has brackets in its heading, and is left unread.
            yield from _branches(_filled(head, cases), _filled(result, kept), nesting + 1)
    if alternatives:
        yield " ".join([*head, "=", "match", *alternatives[0]])


def _filled(tokens: list[str], cases: dict[str, list[str]]) -> list[str]:
    return [part for token in tokens for part in cases.get(token, [token])]


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in (*CLOSERS, "match")) - (token in (*CLOSERS.values(), "end"))
        if token == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
