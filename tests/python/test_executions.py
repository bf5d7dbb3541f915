"""The events of a run, with CPython's own tracing as the oracle for the variables."""

import ast
import re
import sys
from pathlib import Path

import pytest

from icl_harness.errors import LimitError
from icl_harness.languages import python
from icl_harness.languages.python import machine
from icl_harness.languages.python.values import decode, encode

COLLATZ = '''
def collatz(n):
    """A docstring, which prompts leave out."""
    steps = 0
    while n != 1:  # and a comment
        if n % 2:
            n = 3 * n + 1
        else:
            n //= 2
        steps += 1
    return steps
'''
# Each way to change what a variable holds, with no assignment to the variable.
HIDDEN_CHANGES = """
import heapq
from heapq import heappush
from collections import defaultdict
class Box:
    def __init__(self):
        self.items = []
    def put(self, item):
        self.items.append(item)
def grow(items):
    items += [0]
def f(grid):
    row, box, lists, heap, seen = grid[0], Box(), defaultdict(list), [], set()
    add, pair = seen.add, (row, 1)
    row[0] += 5
    grow(grid[1])
    box.put(row)
    row.append(grow(row))
    lists['a']
    lists['b'] += [1]
    lists['b'] += [2]
    heapq.heappush(heap, 4)
    add(3)
    heappush(heap, 2)
    list.reverse(row)
    [heap.append(n) for n in (7, 8)]
    del grid[1][0]
    while heap.pop() > 7:
        pass
    return box
"""


def events_of(code, call, changed=None):
    """Each as a line of text, and the events themselves."""
    notation = python.notation(python.read_function(code))
    term = notation.parse(call)
    values = {index: encode(value) for index, value in (changed or {}).items()}
    events = term.symbol.native.execution(term, values)
    shown = [
        " ".join(
            filter(None, [f"{e.level}:{e.line}", e.kind, e.name, notation.show(e.value or e.call)])
        )
        for e in events
    ]
    return shown, events


def test_a_loop_gives_assignments_and_conditions_at_the_lines_that_prompts_show():
    assert events_of(COLLATZ, "collatz(2)")[0] == [
        "0:1 call collatz(2)",
        "0:2 assignment steps 0",
        "0:3 condition n != 1 True",
        "0:4 condition n % 2 False",
        "0:7 assignment n 1",
        "0:8 assignment steps 1",
        "0:3 condition n != 1 False",
        "0:9 return 1",
    ]


def test_helpers_and_prints_have_events():
    code = "def say(x):\n    print('x', x)\ndef f(n):\n    for i in range(n):\n        say(i)"
    assert events_of(code, "f(1)")[0] == [
        "0:4 call f(1)",
        "0:5 assignment i 0",
        "1:1 call say(0)",
        "1:2 print 'x 0'",
        "1:2 return 'x 0'",
        "0:5 return 'x 0'",
    ]


def test_a_changed_run_goes_on_from_there():
    assert events_of(COLLATZ, "collatz(2)", {4: 8})[0][-1] == "0:9 return 4"
    assert events_of(COLLATZ, "collatz(2)", {3: True})[0][4] == "0:5 assignment n 7"
    for ruinous in (0, "text"):  # it never ends, or it raises
        events = events_of(COLLATZ, "collatz(2)", {4: ruinous})[1]
        assert decode(events[4].value) == ruinous
        assert events[-1].kind != "return"
    code = "def f(grid):\n    row = grid[0]\n    row.append(2)\n    row.append(3)"
    assert events_of(code, "f([[1]])", {2: [[7]]})[0][-1] == "0:4 return [[7, 3]]"


def test_a_changed_run_keeps_aliases_and_sees_no_earlier_run():
    code = "def f(d):\n for row in d.values():\n  row += [1]\n  row[0] = 5"
    assert events_of(code, "f({1: [2]})", {1: [2]})[0][-1] == "0:2 return {1: [5, 1]}"
    assert events_of(code, "f({1: [2]})", {3: {1: [2, 8]}})[0][-1] == "0:2 return {1: [5, 8]}"
    events = events_of("def f(n):\n global g\n g = n\n return g", "f(1)", {1: 4})[1]
    assert ([*events[0].variables], decode(events[-1].value)) == (["n"], 4)


def states_in_cpython(code, call):
    """The values of the outermost call's variables after each line, as terms."""
    exec(compile(code, "oracle", "exec"), names := {"__name__": __name__})
    states = []
    # From Python 3.12 a comprehension runs in its function's frame, and is traced turn by turn.
    loops = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.comprehension))
    inner = {node.target.id for node in loops if isinstance(node.target, ast.Name)}

    def trace(frame, event, _):
        if event == "call" and (states or frame.f_code.co_filename != "oracle"):
            return None
        plain = {n: v for n, v in frame.f_locals.items() if not callable(v) and n != "box"}
        if inner.isdisjoint(plain):
            states.append({name: encode(value) for name, value in plain.items()})
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        eval(call, names)
    finally:
        sys.settrace(before)
    return states


def changes(states):
    return [now for was, now in zip([None, *states], states, strict=False) if now != was]


_TEXTBOOK = (Path(__file__).parent / "textbook.txt").read_text()
_PLAIN = re.findall(
    r"### (?:queens|subsets|dfs|flood_fill|quicksort): (.*?) = .*?\n(.*?)(?=###)", _TEXTBOOK, re.S
)


@pytest.mark.parametrize(
    ("call", "code"),
    [("f([[1], [2]])", HIDDEN_CHANGES), *_PLAIN],
    ids=lambda text: text[:6].strip(),
)
def test_no_change_to_a_variable_is_missed(call, code):
    events = events_of(code, call)[1]
    ours = [{n: v for n, v in e.variables.items() if n != "box"} for e in events if e.level == 0]
    assert changes(ours) == changes(states_in_cpython(code, call))


def test_a_change_inside_an_instance_is_seen():
    shown = events_of(HIDDEN_CHANGES, "f([[1], [2]])")[0]
    assert [line.split(" box ")[1] for line in shown if " box " in line] == [
        "Box(items=[])",
        "Box(items=[[6]])",
        "Box(items=[[6, 0, None]])",
        "Box(items=[[None, 0, 6]])",
    ]


def test_unchanged_values_are_shared_and_a_long_execution_is_refused(monkeypatch):
    events = events_of(COLLATZ, "collatz(6)")[1]
    assert events[2].variables is events[1].variables
    monkeypatch.setattr(machine, "MOST_EVENTS", 100)
    with pytest.raises(LimitError, match="more than 100 events"):
        events_of(COLLATZ, "collatz(27)")
