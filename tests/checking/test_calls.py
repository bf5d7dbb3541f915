"""The style `calls`, and Python in chat. Each reply is model-written and model-labelled."""

import pytest

import icl_harness
from tests.support.checking import first_error, verdict_on

SOURCES = {
    "fib": "def fib(n: int) -> int:\n    return n if n < 2 else fib(n - 1) + fib(n - 2)",
    "find": """
def find(items, wanted, lo=0, hi=None):
    hi = len(items) - 1 if hi is None else hi
    if lo > hi:
        return -1
    mid = (lo + hi) // 2
    if items[mid] == wanted:
        return mid
    lo, hi = (mid + 1, hi) if items[mid] < wanted else (lo, mid - 1)
    return find(items, wanted, lo, hi)
""",
    "size": """
from dataclasses import dataclass

@dataclass
class Tree:
    label: int
    left: "Tree | None" = None
    right: "Tree | None" = None

def size(tree):
    return 0 if tree is None else 1 + size(tree.left) + size(tree.right)
""",
    "moves": """
def moves(n, a, b, c):
    return moves(n - 1, a, c, b) + [(a, b)] + moves(n - 1, c, b, a) if n else []
""",
}
FIB = ["fib(3)", "  fib(2)", "    fib(1) = 1", "    fib(0) = 0", "  fib(2) = 1", "  fib(1) = 1"]
FIB += ["fib(3) = 2"]
FIND = "find([3, 8, 15, 21, 40], 21)"
SIZE = "size(Tree(7, Tree(4, Tree(2)), Tree(9)))"
SORT = "merge_sort([9, 4, 7, 1])"


@pytest.fixture
def verdict(tmp_path):
    def of(call, reply):
        name = call.partition("(")[0]
        if name in SOURCES:
            (tmp_path / f"{name}.py").write_text(SOURCES[name])
        task = tmp_path / f"{name}.py" if name in SOURCES else name
        text = reply if isinstance(reply, str) else "\n".join(reply)
        return verdict_on((task, None, call), text, style="calls")

    return of


@pytest.mark.parametrize(
    ("lines", "valid", "exact"),
    [
        (FIB, True, True),
        ([FIB[0], FIB[5], *FIB[1:5], FIB[6]], True, True),
        ([*FIB[:5], FIB[6]], True, True),
        ([FIB[0], FIB[4], FIB[5], FIB[6]], True, False),
        ([FIB[6]], False, False),
    ],
)
def test_an_exact_trace_closes_each_call_after_its_own(verdict, lines, valid, exact):
    found = verdict("fib(3)", lines)
    assert (found.answer_correct, found.trace_valid, found.trace_exact) == (True, valid, exact)


@pytest.mark.parametrize(
    ("call", "lines", "error"),
    [
        ("fib(3)", [*FIB[:2], "    fib(1)", "      fib(0) = 0"], ("non_termination", 4)),
        ("fib(3)", [FIB[0], "  fib(1000000) = 1"], ("non_termination", 2)),
        ("fib(3)", [FIB[0], "  fib(2) = 0", *FIB[5:]], ("early_stop", 2)),
        ("fib(3)", [*FIB[:4], "  fib(2) = 7"], ("miscalculation", 5)),
        (SORT, [SORT, "  merge_sort([9, 7]) = [7, 9]"], ("wrong_subproblem", 2)),
        (SORT, ["merge_sort([9]) = [9]", "merge_sort([4]) = [4, 4]"], ("token_insert", 2)),
    ],
)
def test_kinds(verdict, call, lines, error):
    assert first_error(verdict(call, lines)) == error


@pytest.mark.parametrize(
    ("call", "reply", "line"),
    [
        ("fib(3)", "fib(3)\n|-- fib(2): 1\n`-- fib(1): 2\nSo **3**.", 3),
        ("fib(3)", "| n | fib(n) |\n|--|--|\n| 1 | 1 |\n| 2 | 2 |\n| 3 | 3 |", 4),
        ("fib(3)", "-> fib(3)\n  -> fib(2)\n  <- 2\n  -> fib(1)\n  <- 1\n<- 3", 3),
        ("gcd(48, 18)", "48 mod 18 = 12\n18 = 1 × 12 + 4\nAnswer: 4", 2),
        ("gcd(48, 18)", "gcd(48, 18) → gcd(18, 10)\nAnswer: 6", 1),
        ("fib(3)", "| n | 1 | 2 | 3 |\n|-|-|-|-|\n| fib(n) | 1 | 2 | 3 |\nSo 3.", 3),
        (FIND, "find(lo=3, hi=4)\n  items[3] = 21\n  returns 4\nResult: 4", 3),
        (FIND, "First mid = 2, too small.\nThen lo = 4 and hi = 4.\nIt returns -1.", 2),
        (SIZE, "size(Tree(7, ...))\n└─ size(Tree(4, ...))\n   └─ returns 1\nreturns 3", 3),
        (SIZE, "| Node | Returns |\n|-|-|\n| 2 | 1 |\n| 4 | 3 |\n| 7 | 5 |", 4),
        ("moves(2, 'L', 'R', 'M')", "moves(1, L, M, R) = [(L, R)]\nAnswer: [(L, R)]", 1),
        (SORT, "The left half gives [4, 9].\nThe right gives [7, 1].\nResult: [4, 7, 1, 9]", 2),
    ],
)
def test_a_slip_is_located_however_it_is_drawn(verdict, call, reply, line):
    assert first_error(verdict(call, reply))[1] == line


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        (FIND, f"{FIND}\n  mid = (0 + 4) // 2 = 2\n  items[2] = 15 < 21\nThe result is 3."),
        (SORT, f"{SORT}\n  merge([4, 9], [1, 7]) = [1, 4, 7, 9]\n[1, 4, 7, 9]"),
        (SORT, "That call returns [4, 9].\nMerging gives [1, 4, 7, 9], with 2^2 = 4 items."),
        ("gcd(48, 18)", "48 ÷ 18 = 2 remainder 12\nThe greatest common divisor is \\boxed{6}."),
        ("gcd(48, 18)", "gcd(48, 18) → gcd(18, 12) → gcd(12, 6) → 6"),
        (SORT, f"{SORT} → [9, 4] and [7, 1]\nThe result is [1, 4, 7, 9] for xs = [9, 4, 7, 1]."),
        ("fib(3)", "fib(0) = 0   fib(1) = 1   fib(2) = 1\nAnswer: 2"),
        (SORT, "merge_sort([9, 4]) → [9], [4] → [4, 9]\n[9] + [4] → [4, 9]\nAnswer: [1, 4, 7, 9]"),
        ("fib(3)", "= (3 == 1) or fib(3)\n= fib(2) + fib(1)\n= **2**"),
        ("fib(3)", "Note that fib(20) = 6765.\nfib(3) = 2"),
        ("fib(3)", "Is 3 == 0? No, and 3 == 1 fails too.\nfib(3) = fib(2) + fib(1) = 1 + 1 = 2"),
    ],
)
def test_a_right_reply_is_not_flagged(verdict, call, reply):
    found = verdict(call, reply)
    assert (found.answer_correct, found.error) == (True, None)


def test_a_cached_call_is_worked_out_once(tmp_path):
    source = "from functools import cache\n@cache\n" + SOURCES["fib"]
    (tmp_path / "fib.py").write_text(source)
    problem = icl_harness.load_task(tmp_path / "fib.py").problem("fib(40)")
    assert len(problem.reference.splitlines()) == 2 * 39 + 40
    assert problem.check(problem.reference).trace_exact


def test_a_reply_is_never_executed(verdict, tmp_path):
    written = tmp_path / "written"
    found = verdict("fib(3)", f"fib(3) = __import__('pathlib').Path('{written}').touch()")
    assert (found.answer_correct, found.lines_unread, written.exists()) == (False, 1, False)
