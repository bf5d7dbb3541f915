"""Functions as people write them, with CPython itself as the oracle."""

import re
import sys
from functools import cache
from pathlib import Path

import pytest

import icl_harness
from icl_harness import InputError, load_task

_TEXT = (Path(__file__).parent / "functions.txt").read_text()
FUNCTIONS = {n: rest for n, *rest in re.findall(r"### (\w+): (.*?)\n(.*?)(?=###|\Z)", _TEXT, re.S)}
FIB = "def fib(n: int):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
LIMIT = 3


@pytest.mark.filterwarnings("ignore:.*distinct problem")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_runs_unchanged(name, task_of, capsys):
    call, code = FUNCTIONS[name]
    task = task_of(code)
    problems = [task.problem(call), *task.problems(4, 2)]
    assert capsys.readouterr().out == ""
    for problem in problems:
        if name != "plain_class":  # whose constructor cannot say all that is printed
            exec(code, names := {"__name__": __name__})
            value = eval(problem.input, names)
            assert value == eval(problem.answer, names)
            assert problem.answer == repr(value) or name == "sets"
    for problem in [*problems[1:], *task.problems(4, 1, symbols="permuted")]:
        assert problem.check(problem.reference).trace_exact
        lines = problem.reference.split("\n")
        assert max(len(line) - len(line.lstrip()) for line in lines) == 2 * 3


def test_the_reference_of_calls_leaves_out_plain_helpers(quick_cli):
    assert quick_cli("reduce", "--task", "merge-sort", "merge_sort([3,1,2])").stdout == (
        "merge_sort([3, 1, 2])\n"
        "  merge_sort([3]) = [3]\n"
        "  merge_sort([1, 2])\n"
        "    merge_sort([1]) = [1]\n"
        "    merge_sort([2]) = [2]\n"
        "  merge_sort([1, 2]) = [1, 2]\n"
        "merge_sort([3, 1, 2]) = [1, 2, 3]\n"
    )


@pytest.mark.parametrize(
    ("code", "call", "step"),
    [
        (FIB, "fib(4)", "fib(3) + fib(2)"),
        (FUNCTIONS["alias"][1], "total([1, [2]])", "sum([total(1), total([2])])"),
        (FUNCTIONS["mutual"][1], "is_odd(3)", "is_even(2)"),
        (FUNCTIONS["keywords"][1], "power(2.0, 3)", "power(2.0, 2, so_far=2.0)"),
        (FUNCTIONS["closure"][1], "ways([1, 2], 4)", "count(4)"),
        (FUNCTIONS["nested_calls"][1], "ackermann(2, 1)", "ackermann(1, ackermann(2, 0))"),
        (
            "def f(n):\n if not n: return 1\n x = f(n - 1)\n return (x - n) * -2",
            "f(2)",
            "(f(1) - 2) * -2",
        ),
    ],
)
def test_a_step_is_the_return_that_was_reached(code, call, step, task_of):
    problem = task_of(code).problem(call, style="trace", shots=0)
    assert problem.reference.startswith(f"= {step}\n")
    assert problem.check(problem.reference).trace_exact


def test_a_function_with_no_such_return_is_pointed_to_calls(task_of):
    with pytest.raises(
        InputError, match=r"`go` does at line 7: use --style calls|use --style calls"
    ):
        task_of(FUNCTIONS["backtracking"][1]).problems(3, style="trace")


def test_the_prompt_shows_only_what_is_reached_and_no_answers(task_of):
    task = task_of('''
        """fib(5) is 5."""
        import not_installed
        START = 2
        def unrelated(): return input()
        def fib(count: int):
            """
            >>> fib(5)
            5
            """
            if count < 0:
                raise ValueError("fib needs a count")
            return count if count < START else fib(count=count - 1) + fib(count - 2)  # fib(5) = 5
        unrelated()
    ''')
    shown = task.problem("fib(5)", shots=0).messages[0]["content"]
    assert shown.startswith("```python\nSTART = 2\n\ndef fib(count: int):\n    if count < 0:")
    assert shown.count("fib(5)") == 1
    assert "unrelated" not in shown
    assert "def" not in task.problem("fib(5)", rules="hidden").messages[0]["content"]
    renamed = task.problem("f(5)", symbols="permuted")
    assert not re.search("fib|count|START", str(renamed.messages))
    exec(renamed.messages[0]["content"].split("```")[1].removeprefix("python"), names := {})
    assert names["f"](10) == 55


def test_the_task_is_the_last_recursive_function_or_the_named_one(task_of, tmp_path):
    code = FIB + "def fact(n: int): return n * fact(n - 1) if n else 1\ndef main(): fact(3)\n"
    assert task_of(code).problems(5, 1)[0].input == "fact(4)"
    assert load_task(f"{tmp_path}/my.py:fib").problems(5, 1)[0].input == "fib(5)"
    with pytest.raises(
        InputError, match="no function `fob` at the top level: choose from fib, fact"
    ):
        load_task(f"{tmp_path}/my.py:fob")


@pytest.mark.parametrize(
    ("default", "passed"), [("None", ", memo"), ("{}", ", memo=memo"), ("{}", "")]
)
def test_a_memo_is_a_cache_and_no_part_of_a_call(default, passed, task_of):
    task = task_of(f"""
        def fib(n: int, memo={default}):
            memo = {{}} if memo is None else memo
            if n not in memo:
                memo[n] = n if n < 2 else fib(n - 2{passed}) + fib(n - 1{passed})
            return memo[n]
    """)
    [problem] = task.problems(30, 1)
    assert (problem.input, problem.answer) == ("fib(30)", "832040")
    assert "{" not in problem.reference
    assert problem.check(problem.reference).trace_exact
    assert problem.check(problem.reference.replace("fib(3)", "fib(3, {2: 1})")).trace_exact


@pytest.mark.parametrize(
    ("mark", "first", "owner"),
    [("", "self, ", "self"), ("@classmethod", "cls, ", "cls"), ("@staticmethod", "", "Solution")],
)
def test_a_method_is_a_task_if_its_class_holds_no_data(mark, first, owner, task_of):
    code = f"""
        class Solution:
            {mark}
            def fact({first}n):
                '>>> Solution().fact(3)'
                return n * {owner}.fact(n - 1) if n else 1
        print(Solution().fact(5))
    """
    [problem] = task_of(code).problems(5, 1)
    assert (problem.input, problem.answer) == ("fact(4)", "24")
    assert "def fact(n):\n    return n * fact(n - 1)" in problem.messages[0]["content"]


class Solution:
    def halvings(self, n: int):
        return 1 + self.halvings(n // 2) if n else 0


def test_a_method_object_is_a_task():
    assert load_task(Solution().halvings).problem("halvings(9)").answer == "4"


def test_a_function_object_is_a_task_and_brings_only_what_it_needs(tmp_path):
    @cache
    def steps(n: int) -> int:
        return 1 if n < LIMIT else steps(n - 1) + steps(n - LIMIT)

    task = load_task(steps)
    assert task.problem("steps(9)").answer == str(steps(9))
    assert task.program.startswith("from functools import cache\nLIMIT = 3\n@cache\ndef steps")
    folder = icl_harness.run(steps, 4, model="reference", samples=1, out=tmp_path / "run")
    assert icl_harness.load_results(folder).trace_exact.all()
    with pytest.raises(InputError, match="give a function that `def` made"):
        load_task(lambda n: n)


def test_depth_one_thousand(task_of):
    limit = sys.getrecursionlimit()
    task = task_of("def nest(n: int): return (nest(n - 1),) if n else ()")
    [problem] = task.problems(1_000, 1, style="direct", shots=0)
    assert (problem.input, problem.answer) == ("nest(999)", "(" * 999 + "()" + ",)" * 999)
    assert problem.check(problem.reference).answer_correct
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import random\ndef f(n: int): return n and random.random() + f(n - 1)", "two values"),
        ("k = 0\ndef f(n: int):\n global k\n k += 1\n return f(n - 1) if n else k", "two values"),
        (
            "import random\ndef f(n: int): return n > 0 and f(random.randrange(n)) * 0",
            "other calls",
        ),
        ("def f(n: int): return f(n + 1)", "does not end"),
        ("def f(n: int):\n while n >= 0: n += n + 1\n return f(n)", "too large a value"),
        ("def f(n: int): return 1 // 0 + f(n)", "raises ZeroDivisionError at line 1"),
        ("import sys\ndef f(n: int): return f(n - 1) if n else sys.exit()", "raises SystemExit"),
        ("def f(n: int): return f(n - 1) if n else f", "which no reply could write"),
        ("def f(n): return f(n - 1) if n else 0", "nothing says what `n` is: annotate"),
        ("def f(n): return n and f(n - 1)\ndef inputs(rng, size): return nope", "mend `inputs`"),
        ("import absent\ndef f(n: int): return absent.x + f(n)", "No module named 'absent'"),
        ("\ndef f(n) return 1", "my.py: line 2: "),
        ("def f(n: int):\n n += 1", "`f` has no answer, as it returns nothing"),
        ("x = 1", "there is no function"),
    ],
)
def test_a_bad_function_gets_a_short_message(code, cause, tmp_path, quick_cli):
    (tmp_path / "my.py").write_text(code)
    refused = quick_cli("run", "--task", "my.py", "--depth", 3, "--model", "reference", status=2)
    assert cause in refused.stderr
    assert refused.stderr.count("\n") == 1


def test_a_problem_of_your_own_needs_no_annotations(task_of):
    problem = task_of("def rev(s): return s and rev(s[1:]) + s[0]").problem("rev('abcde')")
    assert (problem.answer, problem.depth, len(problem.messages)) == ("'edcba'", None, 7)


@pytest.mark.parametrize("name", ["cached", "global_memo", "own_decorator"])
def test_a_call_that_a_cache_answers_takes_one_line(name, task_of):
    problem = task_of(FUNCTIONS[name][1]).problem("fib(60)", shots=0)
    assert problem.reference.endswith("  fib(58) = 591286729879\nfib(60) = 1548008755920")
    assert problem.reference.count("\n") == 177
    assert problem.check(problem.reference).trace_exact
