"""What each sentence of a file defines and needs, so that only what a task reaches is read.

The rest of the file, such as its proofs, may be any Coq.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise

from icl_harness.languages.coq.tokens import CoqError, Token, is_name, sentences

DATATYPES = ("Inductive", "Variant")
ASSUMPTIONS = ("Variable", "Variables", "Context", "Parameter", "Parameters", "Axiom")
RECURSIVE = ("Fixpoint", "CoFixpoint", "Function", "Equations")
_DEFINING = {*DATATYPES, *ASSUMPTIONS, *RECURSIVE, "Definition", "Let", "Notation", "Infix"}
_DEFINING |= {"CoInductive", "Record", "Structure", "Class"}
_USUAL = ("Inductive", "Fixpoint", "Definition")
_QUALIFIERS = ("Local", "Global", "Program", "Polymorphic", "Time")
# A file that declares one of these again, as textbooks do, means the built-in type.
_STANDARD = (
    ["bool", "true", "false"],
    ["bool", "false", "true"],
    ["list", "nil", "cons"],
    ["option", "Some", "None"],
    ["option", "None", "Some"],
    ["prod", "pair"],
)
_Z_SCOPE = "Z_scope"


@dataclass(eq=False)
class Sentence:
    tokens: list[Token]
    defines: list[str]
    needs: dict[str, Sentence] = field(default_factory=dict)

    @property
    def keyword(self) -> str:
        return self.tokens[0].text


def outline(source: str) -> list[Sentence]:
    """The sentences that define something, and those that make numerals integers."""
    found: list[Sentence] = []
    visible: dict[str, Sentence] = {}
    shelves: dict[str, dict[str, Sentence]] = {}  # what importing a module or opening a scope shows
    opened = {"core_scope", "nat_scope", "list_scope", "bool_scope"}
    blocks: list[dict[str, Sentence] | None] = []  # for a module, what was visible before it
    for tokens in map(_without_qualifiers, sentences(source)):
        keyword, *words = [token.text for token in tokens]
        if keyword in ("Module", "Section") and ":=" not in words:
            hides = keyword == "Module" and words[0] not in ("Import", "Export")
            blocks.append(dict(visible) if hides else None)
        elif keyword == "End" and blocks and (outer := blocks.pop()) is not None:
            shelves[words[0]] = {n: s for n, s in visible.items() if outer.get(n) is not s}
            visible = outer | {f"{words[0]}.{n}": s for n, s in shelves[words[0]].items()}
        elif keyword == "Open" and _Z_SCOPE in words:
            found.append(Sentence(tokens, []))
            visible[_Z_SCOPE] = found[-1]
        elif (keyword, *words[1:2]) in (("Close", _Z_SCOPE), ("Open", "nat_scope")):
            visible.pop(_Z_SCOPE, None)
        elif keyword in ("Import", "Export", "Include", "Open"):
            opened.update(words)
            for word in words:
                visible |= shelves.get(word, {})
        elif keyword in _DEFINING and (sentence := _sentence(tokens, visible)):
            found.append(sentence)
            scope = words[-2] if words[-2].endswith("_scope") else None
            shown = visible if scope in (None, *opened) else shelves.setdefault(words[-2], {})
            shown |= dict.fromkeys(sentence.defines, sentence)
    return found


def needed_by(wanted: Iterable[Sentence], every: list[Sentence]) -> list[Sentence]:
    """The wanted sentences and all that they reach, in the order of the file."""
    needed = set(wanted)
    for sentence in reversed(every):
        if sentence in needed:
            needed.update(sentence.needs.values())
    found = [sentence for sentence in every if sentence in needed]
    latest: dict[str, Sentence] = {}
    for sentence in found:
        latest |= dict.fromkeys(sentence.defines, sentence)
        for text, line in sentence.tokens:
            if latest.get(text, sentence) not in (sentence, sentence.needs.get(text)):
                raise CoqError(line, f"`{text}` has two meanings in this file: rename one of them")
    return found


def _without_qualifiers(tokens: list[Token]) -> list[Token]:
    """Also refuses the slips that would hide a definition, and so change the task unnoticed."""
    words = [token.text for token in tokens]
    start = words.index("]") + 1 if words[0] == "#" and "]" in words else 0
    while words[start] in _QUALIFIERS:
        start += 1
    first, line = tokens[start]
    if first in ("|", "with", "end"):
        raise CoqError(line, f"a sentence cannot start with `{first}`: remove the full stop before")
    if ":=" in words and first not in _DEFINING:
        for meant in get_close_matches(first.title(), _USUAL, n=1, cutoff=0.85):
            raise CoqError(line, f"`{first}` is no command: write {meant}")
    for text, line in tokens[start + 1 :]:
        if text in _USUAL and first != "Fail":
            raise CoqError(line, f"the sentence before `{text}` needs a full stop")
    return tokens[start:]


def _sentence(tokens: list[Token], visible: dict[str, Sentence]) -> Sentence | None:
    words = [token.text for token in tokens]
    defines = _defined_by(words)
    is_standard = defines in _STANDARD and (words[1] == "bool" or words[2] not in (":", ":="))
    if not defines or is_standard:
        return None
    sentence = Sentence([], defines)
    own = [] if words[0] in ("Definition", "Notation", "Infix") else defines
    for position, (text, line) in enumerate(tokens):
        if text in visible and text not in own and position > 1:
            short = text.rpartition(".")[2]
            sentence.needs[short], text = visible[text], short
        sentence.tokens.append(Token(text, line))
    if _Z_SCOPE in visible:
        sentence.needs[_Z_SCOPE] = visible[_Z_SCOPE]
    return sentence


def notation_pieces(quoted: str) -> list[str]:
    return [piece.strip("'") or piece for piece in quoted.strip('"').split()]


def _defined_by(words: list[str]) -> list[str]:
    keyword = words[0]
    if keyword in ("Notation", "Infix") and words[1][0] == '"':
        pieces = notation_pieces(words[1])
        if "custom" in words or "printing" in words:
            return []
        if "".join(pieces) == "[]":
            return ["[]"]
        if keyword == "Infix" or (pieces[:1] == ["["] and ".." in pieces):
            return pieces[:1]
        return pieces[1:2] if len(pieces) == 3 and is_name(pieces[0]) and is_name(pieces[2]) else []
    markers = {keyword, "with"}
    if keyword in (*DATATYPES, "CoInductive", "Record", "Structure", "Class"):
        markers |= {":=", "|"} if keyword in DATATYPES else {":=", "|", "{", ";"}
    names, open_matches, is_type = [], 0, False
    for before, word in pairwise(words):
        open_matches += (before == "match") - (before == "end")
        is_type = before == ":" or (is_type and before not in (")", "}"))
        follows = not is_type if keyword in ASSUMPTIONS else before in markers
        if follows and not open_matches and is_name(word):
            names.append(word)
    return names
