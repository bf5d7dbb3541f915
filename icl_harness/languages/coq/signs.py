"""The sentences that declare a notation: `Notation`, `Infix`, `Reserved` and `where` clauses."""

from itertools import pairwise

from icl_harness.languages.coq.tokens import Token, is_name


def notation_pieces(quoted: str) -> list[str]:
    return [piece.strip("'") or piece for piece in quoted.strip('"').split()]


def signs_of(words: list[str]) -> list[str]:
    """What `Notation "…"` or `Infix "…"` defines. Nothing, if its form is not supported."""
    pieces = notation_pieces(words[1])
    if "custom" in words or "printing" in words:
        return []
    if "".join(pieces) == "[]":
        return ["[]"]
    if words[0] == "Infix" or (pieces[:1] == ["["] and ".." in pieces):
        return pieces[:1]
    return pieces[1:2] if len(pieces) == 3 and is_name(pieces[0]) and is_name(pieces[2]) else []


def split_where(tokens: list[Token]) -> tuple[list[list[Token]], list[Token]]:
    """A definition's `where` clauses, each as a Notation, and the definition without them."""
    clauses: list[list[Token]] = []
    kept = current = list[Token]()
    for token, following in pairwise(tokens):
        opens = token.text == "where" or (token.text == "and" and current is not kept)
        if opens and following.text[0] == '"':
            clauses.append(current := [Token("Notation", token.line)])
            continue
        current = kept if token.text == "with" else current
        current.append(token)
    return [[*clause, tokens[-1]] for clause in clauses], [*kept, tokens[-1]]
