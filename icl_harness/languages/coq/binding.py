"""Which words of a sentence are its own variables, and so mean nothing that is defined above it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from icl_harness.languages.coq.tokens import is_name


@dataclass
class _Frame:
    """The sentence itself, or a `match` inside it."""

    is_binding: bool  # in a function's header, or in a pattern
    names: set[str] = field(default_factory=set)
    has_cases: bool = False


def bound_places(words: Sequence[str], constructors: Container[str]) -> set[int]:
    """The places of arguments, fields and the variables of patterns, and of their uses."""
    frames, places, is_type = [_Frame(is_binding=True)], set(), False
    has_fields = words[0] in ("Inductive", "Variant")
    for place, word in enumerate(words[2:], 2):
        frame, is_top = frames[-1], len(frames) == 1
        if word == "match":
            frames.append(_Frame(is_binding=False))
        elif word == "end" and not is_top:
            frames.pop()
        elif word == "with" or (word == "|" and frame.has_cases and not frame.is_binding):
            frames[-1], is_type = _Frame(is_binding=True, has_cases=not is_top), False
        elif word in ("let", "fun", "fix") or (has_fields and word in ("|", ":=")):
            frame.is_binding, is_type = True, False
        elif word in (":=", "=>"):
            frame.is_binding = is_type = False
        elif word in (":", ")", "}") and frame.is_binding:
            is_type = word == ":" or (is_type and _is_inside_type(words, place))
        elif is_name(word) and frame.is_binding and not is_type and word not in constructors:
            frame.names.add(word)
        if any(word in each.names for each in frames):
            places.add(place)
    return places


def _is_inside_type(words: Sequence[str], place: int) -> bool:
    """Whether the bracket that closes at this place was opened after the last colon."""
    depth = 0
    for word in (words[before] for before in reversed(range(place))):
        if word == ":":
            break
        depth += (word in "({") - (word in ")}")
    return depth > 0
