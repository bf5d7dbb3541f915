"""Where problems come from, in both languages, and what is said of poor ones."""

import json
from ast import literal_eval

import pytest

from icl_harness import InputError, load_results, load_task
from tests.support.tasks import PYTHON_TASKS

SEARCH = """
def search(items: list[int], low: int, high: int, target: int):
    if low > high:
        return -1
    middle = (low + high) // 2
    if items[middle] == target:
        return middle
    if items[middle] < target:
        return search(items, middle + 1, high, target)
    return search(items, low, middle - 1, target)
"""
TREE = """
Inductive tree := Leaf | Node (v : nat) (l r : tree).
Fixpoint insert (x : nat) (t : tree) : tree :=
  match t with
  | Leaf => Node x Leaf Leaf
  | Node v l r => if x <? v then Node v (insert x l) r else Node v l (insert x r)
  end.
Fixpoint within (low high : nat) (t : tree) : bool :=
  match t with
  | Leaf => true
  | Node v l r => (low <? v) && (v <? high) && within low v l && within v high r
  end.
Definition is_search (x : nat) (t : tree) := within 0 1000 t.
"""
MAXIMUM = """
Fixpoint maximum (l : list nat) : nat :=
  match l with [] => 0 | x :: r => let m := maximum r in if m <? x then x else m end.
"""
REFERENCE = ("--model", "reference", "--samples", 1)


def arguments(problem):
    return literal_eval(problem.input[problem.input.index("(") : -1] + ",)")


def keys_of(tree):
    return [*keys_of(tree[0]), tree[1], *keys_of(tree[2])] if tree else []


def test_the_bundled_tasks_have_sound_inputs(quick_cli):
    tasks = [word for name in PYTHON_TASKS for word in ("--task", name)]
    assert "warning" not in quick_cli("run", *tasks, "--depth", 4, *REFERENCE, "--dry-run").stderr
    for problem in load_task("bst-insert").problems(5):
        tree, new = arguments(problem)
        assert (
            keys_of(literal_eval(problem.answer)) == sorted({*keys_of(tree), new}) != keys_of(tree)
        )
    assert all(len({*arguments(problem)}) == 4 for problem in load_task("hanoi").problems(3))
    for problem in load_task("boolean-expressions").problems(6):
        assert str(eval(*arguments(problem))) == problem.answer


def test_annotations_give_indices_and_pegs_their_meaning(task_of):
    problems = task_of(SEARCH).problems(3)
    assert all(arguments(p)[1:3] == (0, len(arguments(p)[0]) - 1) for p in problems)
    assert [p.input for p in task_of(SEARCH).problems(3, 5)] == [p.input for p in problems[:5]]
    hanoi = (
        "def h(n: int, a: str, b: str, c: str): return n and h(n-1, a, c, b) + h(n-1, c, b, a) + 1"
    )
    assert all(
        {*arguments(p)} == {2, "A", "B", "C"} for p in task_of(hanoi).problems(3, 3, shots=0)
    )


@pytest.mark.parametrize(
    ("more", "settings"),
    [
        ('"""search([1, 4, 7, 9], 0, 3, 7) is 2."""\n{}', ""),
        ("{}\ndef ok(items, *rest): return items == sorted(items)", 'sampling.require = "ok"'),
        ("{}\ndef inputs(rng, n): return sorted(rng.sample(range(99), n)), 0, n - 1, 50", ""),
    ],
)
def test_three_ways_to_get_sorted_lists(more, settings, task_of):
    problems = task_of(more.format(SEARCH), settings).problems(3)
    assert all(arguments(p)[0] == sorted(arguments(p)[0]) for p in problems)
    assert "def ok" not in str(problems[0].messages)
    assert "def inputs" not in str(problems[0].messages)


def test_require_gives_search_trees_in_coq(tmp_path):
    (tmp_path / "my.v").write_text(TREE)
    (tmp_path / "my.toml").write_text('sampling.require = "is_search"')
    problems = load_task(f"{tmp_path}/my.v:insert").problems(6, style="direct")
    assert len(problems) == 20
    for problem in problems:
        tree = problem.input.split(" ", 2)[2].replace("Node ", "").replace("Leaf", "None")
        stack = [(literal_eval(tree.replace(" ", ",")), 0, 1000)]
        for (value, left, right), low, high in stack:
            assert low < value < high
            stack += [p for p in [(left, low, value), (right, value, high)] if p[0]]


@pytest.mark.parametrize(
    "text",
    [
        "rev('a')\n\n# two letters\nrev(\"ab\")\nrev('xy')\nrev('ab')",
        "\ufeffid;Input\r\n1;rev('a')\r\n2;rev('ab')\r\n3;rev('xy')\r\n",
        "".join(json.dumps({"input": f"rev({s!r})"}) + "\n" for s in ("a", "ab", "xy")),
    ],
)
def test_given_inputs_go_to_the_cells_of_their_depths(text, quick_cli, tmp_path):
    (tmp_path / "rev.py").write_text("def rev(s): return s and rev(s[1:]) + s[0]")
    (tmp_path / "calls.txt").write_bytes(text.encode())
    quick_cli("run", "--task", "rev.py", "--inputs", "calls.txt", *REFERENCE, "--out", "run")
    table = load_results(tmp_path / "run")
    assert [*zip(table.depth, table.input, strict=True)] == [
        (2, "rev('a')"),
        (3, "rev('ab')"),
        (3, "rev('xy')"),
    ]
    assert table.trace_exact.all()


@pytest.mark.parametrize("name", ["inorder", "reverse", "succ", "add", "arithmetic", "boolean"])
def test_a_drawn_problem_that_is_given_back_keeps_its_depth(name, tmp_path):
    task = load_task(name)
    drawn = task.problems("2-4", 3)
    (tmp_path / "calls.txt").write_text("\n".join(problem.input for problem in drawn))
    given = task.problems(inputs=tmp_path / "calls.txt")
    assert [(p.depth, p.input) for p in given] == [(p.depth, p.input) for p in drawn]


def test_a_bad_input_is_named_by_its_line(tmp_path):
    (tmp_path / "calls.txt").write_text("gcd(4, 2)\ngcd('a', 2)\n")
    with pytest.raises(InputError, match=r"calls.txt, line 2: gcd\('a', 2\) raises TypeError"):
        load_task("gcd").problems(inputs=tmp_path / "calls.txt")


@pytest.mark.parametrize(
    ("code", "depth", "said"),
    [
        ("def f(xs: list[int]): return 1 + f(xs[1:]) if xs else 0", 4, "depth 4 have one answer"),
        ("def f(xs: list[int]): return xs and xs[:1] + f(xs[1:])", 4, "an argument unchanged"),
        ("def f(n: int): return f(n + 1) if n % 2 else 0", 5, "has depth 5: lower --depth"),
        ("def f(n: int): return 2 ** f(n - 1) if n else 1", 60, "too large"),
        ("def f(n: int): return n and f(n - 1) + f(n - 1)", 40, "the deepest drawn was 1"),
        ("def f(n: int): return n and f(n - 1) + n", "3-5", "of depth 3; depth 4; depth 5: using"),
    ],
)
def test_poor_cells_are_pointed_out(code, depth, said, quick_cli, tmp_path):
    (tmp_path / "my.py").write_text(code)
    flags = ("--depth", depth, "--shots", 0, "--dry-run", *REFERENCE)
    assert said in quick_cli("run", "--task", "my.py", *flags, status=None).stderr


def test_a_trace_by_value_is_short_and_is_suggested(quick_cli, tmp_path):
    (tmp_path / "maximum.v").write_text(MAXIMUM)
    flags = ("run", "--task", "maximum.v", "--depth", 7, "--problems", 2, *REFERENCE)
    assert "with --strategy value it takes" in quick_cli(*flags, "--dry-run").stderr
    assert "warning" not in quick_cli(*flags, "--strategy", "value", "--out", "run").stderr
    assert load_results(tmp_path / "run").trace_exact.all()
    for problem in load_task(tmp_path / "maximum.v").problems(12, 3, strategy="value"):
        assert len(problem.reference) < 5_000
    with pytest.raises(InputError, match="--strategy is value for gcd"):
        load_task("gcd").problems(3, strategy="name")
