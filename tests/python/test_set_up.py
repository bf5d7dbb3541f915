"""A task means what importing its file gives, and its prompt shows all that it depends on."""

import json
import runpy
import sys
from contextvars import Context

import pytest

from icl_harness import InputError

WAYS = """
def ways(n: int):
    return int(n == 0) if n <= 0 else sum(ways(n - coin) for coin in {})
"""
ADD = "COINS = [1]\ndef add(coin): COINS.append(coin)\n"
BOX = "class Box:\n    coins = [1]\n"
# How the function finds its coins, and what makes them 1, 2 and 5.
SET_UPS = {
    "calls": ("COINS", ADD + "add(2)\nadd(5)"),
    "kept result": ("COINS", ADD + "done = [add(coin) for coin in (2, 5)]"),
    "mapped": ("COINS", ADD + "list(map(add, (2, 5)))"),
    "global": ("COINS", "COINS = 1,\ndef setup():\n global COINS\n COINS = 1, 2, 5\nsetup()"),
    "made by a call": ("COINS", "def setup():\n global COINS\n COINS = 1, 2, 5\nsetup()"),
    "argument": ("COINS", "COINS = [1]\ndef fill(xs): xs += [2, 5]\nfill(COINS)"),
    "alias": ("COINS", "COINS = [1, 2, 3]\nother = COINS\nsame = other\nsame[2] = 5"),
    "bound method": ("COINS", "COINS = [1, 2]\nput = COINS.append\nput(5)"),
    "lambda": ("COINS", "COINS = [1, 2]\nput = lambda c: COINS.append(c)\nput(5)"),
    "getter": ("COINS", "COINS = [1, 2]\ndef get(): return COINS\nget().append(5)"),
    "row": ("T['a']", "T = {'a': [1, 2]}\nfor row in T.values(): row.append(5)"),
    "library": ("COINS", "import bisect\nCOINS = [1, 5]\nbisect.insort(COINS, 2)"),
    "del": ("COINS", "COINS = [1, 2, 3, 5]\ndel COINS[2]"),
    "pop": ("COINS", "COINS = [1, 2, 5, 3]\nprint(COINS.pop())"),
    "globals": ("COINS", "COINS = [1]\nglobals()['COINS'] = [1, 2, 5]"),
    "setattr": ("Box.coins", BOX + "setattr(Box, 'coins', [1, 2, 5])"),
    "class list": ("Box.coins", BOX + "Box.coins.append(2)\nBox.coins += [5]"),
    "instances": (
        "Box.coins",
        BOX + "    def __init__(self, c): self.coins.append(c)\nBox(2)\nBox(5)",
    ),
    "class alias": ("Box.coins", "C = [1]\nclass Box:\n    coins = C\nC.extend([2, 5])"),
    "attribute": ("ways.coins", "\n{ways}\nsetattr(ways, 'coins', [1, 2, 5])"),
    "default": ("coins()", "def coins(*new, xs=[1]):\n xs += new\n return xs\ncoins(2, 5)"),
    "decorator": (
        "COINS",
        "COINS = [1, 2]\ndef coin(f): COINS.append(f())\n@coin\ndef five(): return 5",
    ),
    "recursive": (
        "COINS",
        "COINS = []\ndef fill(xs):\n if xs: COINS.append(xs[0]); fill(xs[1:])\nfill([1, 2, 5])",
    ),
    "else": ("COINS", ADD + "if __name__ == '__main__': add(3)\nelse: add(2); add(5)"),
    "imported": ("(1, 2, int(e))", "from math import e\ne *= 2"),
    "precision": (
        "(1, 2, int(Decimal('4.6') + 0))",
        "from decimal import Decimal\nimport decimal\ndecimal.getcontext().prec = 1",
    ),
}


def imported_ways(code):
    exec(code, names := {"__name__": "my"})
    return names["ways"](6)


@pytest.mark.parametrize("name", SET_UPS)
def test_set_up_is_run_and_shown(name, quick_cli, tmp_path):
    coins, set_up = SET_UPS[name]
    ways = WAYS.format(coins)
    code = set_up.replace("{ways}", ways) if "{ways}" in set_up else f"{set_up}\n{ways}"
    (tmp_path / "my.py").write_text(code)
    (tmp_path / "calls.txt").write_text("ways(6)")
    flags = ("--inputs", "calls.txt", "--shots", 0, "--samples", 1, "--out", "run")
    quick_cli("run", "--task", "my.py:ways", "--model", "reference", *flags)
    problem = json.loads((tmp_path / "run/problems.jsonl").read_text())
    shown = problem["messages"][0]["content"].split("```")[1].removeprefix("python")
    assert problem["answer"] == "15"
    assert [Context().run(imported_ways, text) for text in (code, shown)] == [15, 15]


def test_what_only_tries_the_task_out_is_neither_run_nor_shown(task_of):
    task = task_of("""
        import sys
        sys.setrecursionlimit(50)
        COINS, memo = [1, 2, 5], {}
        def ways(n: int):
            if n not in memo:
                memo[n] = int(n == 0) if n <= 0 else sum(ways(n - coin) for coin in COINS)
            return memo[n]
        def demo():
            found = []
            found.append(ways(int(input())))
            print(len(COINS), f"{COINS}", found)
        demo()
        assert ways(6) == 15
        for coin in COINS:
            print(ways(coin))
    """)
    assert task.problem("ways(6)", shots=0).messages[0]["content"].split("```")[1].count("\n") == 7
    assert sys.getrecursionlimit() > 50


def test_a_cache_that_was_filled_before_the_set_up_ended_stays_filled(task_of):
    code = "import functools\nCOINS = [1]\n@functools.cache" + WAYS.format("COINS")
    code += "ways(4)\nCOINS.append(2)"
    assert imported_ways(code) == 3
    assert task_of(code).problem("ways(6)", shots=0).answer == "3"


def test_set_up_that_fails_is_refused(quick_cli, tmp_path):
    (tmp_path / "my.py").write_text(ADD + "add(int(input()))" + WAYS.format("COINS"))
    refused = quick_cli("reduce", "--task", "my.py", "ways(3)", status=2).stderr
    assert "my.py: the file raises RuntimeError at line 3" in refused


def test_a_function_object_brings_its_set_up_or_is_refused(tmp_path):
    def load(set_up, coins):
        end = "import icl_harness\ntask = icl_harness.load_task(ways)"
        (file := tmp_path / f"{len(set_up)}.py").write_text(set_up + WAYS.format(coins) + end)
        return runpy.run_path(str(file))["task"]

    assert load(ADD + "add(2)\nadd(5)", "COINS").problem("ways(6)", shots=0).answer == "15"
    with pytest.raises(InputError, match=r"`add\(2\)` may change `COINS` .* give that file's name"):
        load("import collections\n" + ADD.replace("[1]", "collections.deque()") + "add(2)", "COINS")
