"""How chat models word a reply on a Python task. Each reply is model-written and -labelled."""

import pytest

from tests.support.checking import first_error

SORT = """
def sort(xs: list[int]) -> list[int]:
    if len(xs) <= 1:
        return xs
    p, *rest = xs
    less = [x for x in rest if x < p]
    return sort(less) + [p] + sort([x for x in rest if x >= p])
"""
FIB = "def fib(n: int): return n if n < 2 else fib(n - 1) + fib(n - 2)"
PATHS = """
def count_paths(r: int, c: int):
    return count_paths(r - 1, c) + count_paths(r, c - 1) if r and c else 1
"""
GCD = "def gcd(a: int, b: int): return gcd(b, a % b) if b else a"
FACT = "def fact(n: int): return n * fact(n - 1) if n else 1"
HALF = "def half(n: int): return half(n - 1) / 2 if n else 1"
PROBLEMS = {
    FACT: "fact(8)",
    HALF: "half(3)",
    GCD: "gcd(35, 14)",
    SORT: "sort([3, 2, 1, 5])",
    FIB: "fib(7)",
    PATHS: "count_paths(2, 2)",
}


@pytest.fixture
def check(task_of):
    return lambda code, reply: task_of(code).problem(PROBLEMS[code]).check(reply)


@pytest.mark.parametrize(
    ("code", "reply"),
    [
        (SORT, ">>> sort([3, 2, 1, 5])\n[1, 2, 3, 5]\nThe left part therefore gives `[1, 2]`."),
        (SORT, "The result is [1, 2, 3, 5].\n`sort([5])` has 1 item, so it returns `[5]`."),
        (SORT, "[1, 2, 3, 5]\nOnly 5 is larger. So it returns [5]."),
        (FIB, "**13**. The series runs 0, 1, 1, 2, 3, 5, 8."),
        (FIB, "13. That is the seventh."),
        (GCD, "Dividing 35 by 14 leaves 7, and that divides 14.\nThe result is 7."),
        (GCD, "35 / 14 leaves 7.\nThe result is 7."),
        (FIB, "memo[6] = 5 + 3 = 8\nmemo[7] = 8 + 5 = 13"),
        (GCD, "gcd(35, 14) = gcd(14, 7)\ngcd(14, 7) = gcd(7, 0)\ngcd(7, 0) = 7"),
        (FIB, "fib(6) = 8\nfib(7) = 13\nfib(8) = 21\nThe answer is 13."),
        (FIB, "As a check, fib(7) = fib(9) - fib(8).\nThe answer is 13."),
        (FACT, "The answer is **40,320**."),
        (FACT, "fact(7) = 5,040\nfact(8) = (8 * 5,040) = \\boxed{40{,}320}"),
        (FACT, "fact(8) = 8 * 7! = 8! = 40320"),
        (FACT, "fact(8) = 8(5000 + 40) = 40320"),
        (HALF, "\\boxed{\\frac{1}{8}}"),
        (SORT, "sort([1,235]) = [1,235]\nThe result is [1,2,3,5]."),
        (PATHS, "It is a binomial: C(4, 2) = 6.\nThe answer is 6."),
    ],
)
def test_a_right_reply_is_never_flagged(check, code, reply):
    verdict = check(code, reply)
    assert (verdict.answer_correct, verdict.error) == (True, None)


@pytest.mark.parametrize("last", ["So the result is [1, 2].", "Oops, it returns [1, 2]."])
def test_a_new_conclusion_replaces_the_answer(check, last):
    assert check(SORT, f"[1, 2, 3, 5]\n{last}").answer == "[1, 2]"


@pytest.mark.parametrize(
    ("code", "reply", "line"),
    [
        (SORT, "Split.\n`sort([5])` hits the base case and returns `[]`.\nSo we get [1, 2, 3].", 2),
        (PATHS, "P(1, 1) = 2\nP(2, 1) = 4\nP(1, 2) = 3\nP(2, 2) = 4 + 3 = 7", 2),
        (FIB, "Let T(n) be fib(n).\nT(2) = 1\nT(3) = 3\nThe answer is 18.", 3),
        (GCD, "Dividing 35 by 14 leaves 6.\nThe result is 7.", 1),
        (FIB, ">>> fib(5)\n5\n>>> fib(6)\n9\n>>> fib(7)\n14", 4),
        (FIB, "fib(5)  # 5\nfib(6)  # 9\nThe answer is 14.", 2),
        (SORT, "less = [2, 7]\nSo the result is [2, 3, 5, 7].", 1),
        (FACT, "fact(7) = 5,400\nThe answer is 43,200.", 1),
        (FIB, "fib(7) = fib(8) + fib(5)\nThe answer is 26.", 1),
        (FIB, "Write G for the function.\nG(4) = 4\nThe answer is 16.", 2),
    ],
)
def test_the_slip_is_located(check, code, reply, line):
    assert first_error(check(code, reply))[1] == line
