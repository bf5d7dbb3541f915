"""What each sentence of a file defines and needs, so that only what a task reaches is read.

The rest of the file, such as its proofs, may be any Coq.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from pathlib import Path

from icl_harness.languages.coq.binding import bound_places
from icl_harness.languages.coq.signs import signs_of, split_where
from icl_harness.languages.coq.tokens import DIGITS, CoqError, Token, is_name, sentences

DATATYPES = ("Inductive", "Variant")
_OF_A_SECTION = ("Variable", "Variables", "Context")
ASSUMPTIONS = (*_OF_A_SECTION, "Parameter", "Parameters", "Axiom")
RECURSIVE = ("Fixpoint", "CoFixpoint", "Function", "Equations")
_DEFINING = {*DATATYPES, *ASSUMPTIONS, *RECURSIVE, "Definition", "Let", "Notation", "Infix"}
_DEFINING |= {"CoInductive", "Record", "Structure", "Class"}
_NOT_IN_VARIABLES = (*DATATYPES, "Notation", "Infix")
_OVERLOADS = ("Pos_add", "Pos_mul", "Pos_eqb")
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
    bound: set[int] = field(default_factory=set)  # the places of its own variables
    is_library: bool = False

    @property
    def keyword(self) -> str:
        return self.tokens[0].text


_Names = dict[str, Sentence]


def outline(source: str) -> list[Sentence]:
    """The library's sentences, then those that define something or make numerals integers."""
    library, visible = _library()
    return library + _Outliner(dict(visible)).read(source)


@cache
def _library() -> tuple[list[Sentence], dict[str, Sentence]]:
    found = _Outliner({}).read(Path(__file__).with_name("library.v").read_text(encoding="utf-8"))
    visible: dict[str, Sentence] = {}
    for sentence in found:
        sentence.is_library = True
        visible |= {re.sub(r"^([A-Z]\w*?)_", r"\1.", name): sentence for name in sentence.defines}
    # Whether `+` adds positives is known only once types are.
    visible["positive"].needs |= {name: visible[name.replace("_", ".")] for name in _OVERLOADS}
    return found, visible


class _Outliner:
    """Follows what each name means, through modules, sections and scopes."""

    def __init__(self, visible: _Names) -> None:
        self._visible = visible
        self._found: list[Sentence] = []
        self._shelves: dict[str, _Names] = {}  # what importing a module or opening a scope shows
        self._opened = {"core_scope", "nat_scope", "list_scope", "bool_scope"}
        self._blocks: list[tuple[str, _Names]] = []  # each kind, and what was visible before it
        self._levels: dict[str, list[Token]] = {}  # what `Reserved` said of a sign

    def read(self, source: str) -> list[Sentence]:
        for tokens in map(_without_qualifiers, sentences(source)):
            keyword, *words = [token.text for token in tokens]
            if keyword in ("Module", "Section") and ":=" not in words:
                kind = "Open" if words[0] in ("Import", "Export") else keyword
                self._blocks.append((kind, dict(self._visible)))
            elif keyword == "End" and self._blocks:
                self._end_block(words[0])
            elif keyword == "Open" and _Z_SCOPE in words:
                self._found.append(Sentence(tokens, []))
                self._visible[_Z_SCOPE] = self._found[-1]
            elif (keyword, *words[1:2]) in (("Close", _Z_SCOPE), ("Open", "nat_scope")):
                self._visible.pop(_Z_SCOPE, None)
            elif keyword in ("Import", "Export", "Include", "Open"):
                self._opened.update(words)
                for word in words:
                    self._visible |= self._shelves.get(word, {})
            elif keyword == "Reserved" and len(words) > 2:
                self._levels |= dict.fromkeys(signs_of(words), tokens[3:-1])
            elif keyword in _DEFINING:
                self._define(tokens)
        return self._found

    def _end_block(self, block: str) -> None:
        kind, outer = self._blocks.pop()
        new = {name: s for name, s in self._visible.items() if outer.get(name) is not s}
        if kind == "Section":
            new = {name: s for name, s in new.items() if s.keyword not in _OF_A_SECTION}
        else:
            self._shelves[block] = new
            outer |= {f"{block}.{name}": s for name, s in new.items()}
        self._visible = outer if kind == "Module" else outer | new

    def _define(self, tokens: list[Token]) -> None:
        visible, found = self._visible, self._found
        clauses, definition = split_where(tokens)
        own = _defined_by([token.text for token in definition])
        outside = {name: s for name, s in visible.items() if name not in own} if clauses else {}
        start = len(found)
        for part in (*clauses, *_one_group_each(definition)):
            is_clause = part in clauses
            if sentence := _sentence(part, outside if is_clause else visible):
                sentence.tokens[-1:-1] = self._levels.get(sentence.defines[0], [])
                found.append(sentence)
                scope = part[-2].text
                is_shown = is_clause or scope in self._opened or not scope.endswith("_scope")
                shown = visible if is_shown else self._shelves.setdefault(scope, {})
                shown |= dict.fromkeys(sentence.defines, sentence)
        for clause in found[start:-1] if clauses else ():
            clause.needs |= dict.fromkeys(own, found[-1])


def needed_by(wanted: Iterable[Sentence], every: list[Sentence]) -> list[Sentence]:
    """The wanted sentences and all that they reach, in the order of the file."""
    needed, pending = set(), list(wanted)
    while pending:
        if (sentence := pending.pop()) not in needed:
            needed.add(sentence)
            pending += sentence.needs.values()
    found = [sentence for sentence in every if sentence in needed]
    latest: dict[str, Sentence] = {}
    for sentence in found:
        latest |= dict.fromkeys(sentence.defines, sentence)
        for place, (text, line) in enumerate(sentence.tokens):
            is_clear = latest.get(text, sentence) in (sentence, sentence.needs.get(text))
            if not is_clear and place not in sentence.bound:
                raise CoqError(line, f"`{text}` has two meanings in this file: rename one of them")
    return found


def _one_group_each(tokens: list[Token]) -> list[list[Token]]:
    """`Variables (A : Type) (x : A)` as two sentences, since a task may need only the type."""
    if tokens[0].text not in ASSUMPTIONS or tokens[1].text not in "({":
        return [tokens]
    groups, depth = list[list[Token]](), 0
    for token in tokens[1:-1]:
        if depth == 0:
            groups.append([tokens[0]])
        groups[-1].append(token)
        depth += (token.text in "({") - (token.text in ")}")
    return [[*group, tokens[-1]] for group in groups]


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
    if words[0] in (*RECURSIVE, *DATATYPES, "Definition"):
        fixed = {w for w in words if w in visible and visible[w].keyword in _NOT_IN_VARIABLES}
        sentence.bound = bound_places(words, fixed)
    own = [] if words[0] in ("Definition", "Notation", "Infix") else defines
    for place, (text, line) in enumerate(tokens):
        name = DIGITS.get(text, text)
        if name in visible and name not in own and place > 1 and place not in sentence.bound:
            short = name.replace(".", "_") if visible[name].is_library else name.rpartition(".")[2]
            sentence.needs[short], text = visible[name], text if text in DIGITS else short
        sentence.tokens.append(Token(text, line))
    if _Z_SCOPE in visible:
        sentence.needs[_Z_SCOPE] = visible[_Z_SCOPE]
    return sentence


def _defined_by(words: list[str]) -> list[str]:
    keyword = words[0]
    if keyword in ("Notation", "Infix") and words[1][0] == '"':
        return signs_of(words)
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
