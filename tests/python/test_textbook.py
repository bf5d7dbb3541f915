"""The kinds of function that users bring, each as a textbook writes it."""

import re
from ast import literal_eval
from pathlib import Path

import pytest

from icl_harness import InputError

_TEXT = (Path(__file__).parent / "textbook.txt").read_text()
KINDS = {n: r for n, *r in re.findall(r"### (\w+): (.*?) = (.*?)\n(.*?)(?=###|\Z)", _TEXT, re.S)}

pytestmark = pytest.mark.filterwarnings("ignore:.*distinct problem")


def arguments(problem):
    return literal_eval(f"[{problem.input.partition('(')[2][:-1]}]".replace("set()", "()"))


@pytest.mark.parametrize("name", KINDS)
def test_it_has_the_answer_that_is_meant_and_draws_problems(name, task_of):
    call, answer, code = KINDS[name]
    task = task_of(code)
    assert task.problem(call, shots=0).answer == answer
    for symbols in ("original", "permuted"):
        [problem] = task.problems(5, 1, shots=0, symbols=symbols)
        assert problem.check(problem.reference).trace_exact
        assert not problem.check("It returns None.").answer_correct


@pytest.mark.parametrize(
    ("name", "is_real_use"),
    [
        ("queens", lambda n, placed: placed == []),
        ("subsets", lambda items, *rest: rest == (0, [], [])),
        ("dfs", lambda graph, node, visited: node in graph and not visited),
        ("quicksort", lambda xs, low, high: xs != sorted(xs) and (low, high) == (0, len(xs) - 1)),
        ("flood_fill", lambda grid, row, col, old, new: grid[row][col] == old != new),
        ("memo", lambda n, memo: memo == {}),
        ("printing", lambda n, *pegs: len({*pegs}) == 3),
    ],
)
def test_drawn_inputs_are_real_uses(name, is_real_use, task_of):
    problems = task_of(KINDS[name][2]).problems(5, 6, style="direct", shots=0)
    assert all(is_real_use(*arguments(problem)) for problem in problems)


def test_a_helper_is_drawn_as_its_wrapper_calls_it(task_of):
    task = task_of('''
        def join(words, done):
            return join(words[1:], done + words[0]) if words else done
        def glue(text):
            """glue("to be or") has no spaces."""
            return join(text.split(), "")
    ''')
    words, done = arguments(task.problems(4, 1, shots=0)[0])
    assert ([type(word) for word in words], done) == ([str] * 3, "")


def test_only_the_calls_in_a_file_are_run_and_not_its_other_work(task_of, tmp_path):
    task = task_of(f"""
        import os
        def last(xs): return last(xs[1:]) if xs[1:] else xs[0]
        def main():
            os.mkdir({str(tmp_path / "made")!r})
            letters = ['a', 'b']
            print(last(letters))
    """)
    assert task.problems(3, 1, shots=0)[0].answer.startswith("'")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("printing", "the text that it prints"),
        ("quicksort", "its argument `{}` after the call"),
        ("dfs", "what it returns"),
    ],
)
def test_the_prompt_says_what_the_answer_is(name, said, task_of):
    task = task_of(KINDS[name][2])
    for style in (None, "calls", "direct"):
        [problem] = task.problems(3, 1, style, shots=0)
        assert said.format("items") in problem.messages[0]["content"]
    [renamed] = task.problems(3, 1, shots=0, symbols="permuted", rules="hidden")
    assert said.format("a") in renamed.messages[0]["content"]


def test_a_cell_that_only_gives_arguments_back_is_refused(task_of):
    task = task_of(KINDS["quicksort"][2].replace("[5, 2, 9, 1]", "[1, 2, 5, 9]"))
    with pytest.raises(InputError, match=r"an argument unchanged.*def inputs"):
        task.problems(4, 1, shots=0)
    assert task.problem("quicksort([1, 2], 0, 1)", shots=0).answer == "[1, 2]"
