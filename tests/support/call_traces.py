"""`calls` traces made without the checker: right ones in any order, and ones with one fault."""

from dataclasses import dataclass

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.reducer import normal_form
from icl_harness.errors import LimitError

FAULTS = ["value", "call", "early", "onward"]


@dataclass
class Line:
    call: object
    level: int
    text: str
    value: str | None  # None where the call opens
    is_leaf: bool = False

    def __str__(self):
        return "  " * self.level + self.text + (f" = {self.value}" if self.value else "")


def right_lines(problem, notation, random=None, repeats="shown"):
    """With `random`, each call makes its own in any order. A repeat may be "short" or "absent"."""
    children, notation, lines, done = CallTree(problem).children, notation.about(problem), [], set()

    def visit(call, level):
        if call in done and repeats == "absent":
            return
        made = [] if call in done and repeats == "short" else list(children[call])
        text, value = notation.show(call), notation.show(normal_form(call))
        if made:
            lines.append(Line(call, level, text, None))
        for inner in random.sample(made, len(made)) if random else made:
            visit(inner, level + 1)
        lines.append(Line(call, level, text, value, not made))
        done.add(call)

    visit(problem, 0)
    return lines


def as_reply(lines):
    return "\n".join(map(str, lines))


def with_fault(problem, notation, fault, random):
    """A reply and the number of its first false line, or None where the attempt made no fault."""
    lines, notation = right_lines(problem, notation), notation.about(problem)
    at = random.randrange(1, len(lines)) if len(lines) > 1 else 0
    line, calls = lines[at], CallTree(problem).children
    if fault == "value" and line.value:  # one literal is changed, left out or doubled
        line.value = _edited(line.value, notation, random)
        wrong = _read(line.value, notation)
        is_fault = wrong is not None and not notation.agree(normal_form(line.call), wrong)
    elif fault == "call" and line.level and (line.is_leaf or not line.value):
        line.text = _edited(line.text, notation, random)
        wrong = _read(line.text, notation)
        is_fault = wrong is not None and wrong not in calls
    elif fault == "early" and not line.value:  # it gets a base case's value, and makes no call
        end = next(i for i in range(at + 1, len(lines)) if lines[i].level == line.level)
        line.value = next(other.value for other in lines[at:] if other.is_leaf)
        is_fault = not notation.agree(normal_form(line.call), _read(line.value, notation))
        del lines[at + 1 : end + 1]
    elif fault == "onward" and line.is_leaf:  # a base case makes a call
        inner = Line(None, line.level + 1, _edited(line.text, notation, random), None)
        wrong = _read(inner.text, notation)
        is_fault = wrong is not None and wrong not in calls
        lines[at:at], at = [Line(None, line.level, line.text, None), inner], at + 1
    else:
        return None
    return (as_reply(lines), at + 1) if is_fault else None


def _read(text, notation):
    try:
        return notation.parse(text, "value")
    except (ParseError, LimitError):
        return None


def _edited(text, notation, random):
    literals = [
        found
        for found in notation.token.finditer(text)
        if found[0][0] in "'0123456789" or found[0] in ("True", "False")
    ]
    if not literals:
        return "0" if text in ("None", "[]") else text
    found = random.choice(literals)
    old, start, end = found[0], found.start(), found.end()
    if text[end : end + 2] == ", " and "(" not in text and random.random() < 0.4:
        return text[:start] + random.choice(["", f"{old}, {old}, "]) + text[end + 2 :]
    if old[0].isdigit():
        new = str(type(_read(old, notation).value)(old) + random.choice([-1, 1, 2, 10]))
    else:
        new = {"True": "False", "False": "True"}.get(old) or old[:-1] + "q'"
    return text[:start] + new + text[end:]
