"""What a model writes about a Python task is parsed, and never executed."""

import ast
from random import Random

import pytest

from benchmarks.python_functions import drawn, measure
from icl_harness.calculus.parser import ParseError
from icl_harness.errors import OutOfFuel
from icl_harness.problems.task import load_task
from tests.support.tasks import PYTHON_TASKS

NOTATION = load_task("gcd").notation()
PROBLEM = NOTATION.parse("gcd(48, 18)")


def value_of(text):
    value = NOTATION.evaluate(NOTATION.parse(text), PROBLEM)
    return NOTATION.show(value) if value.is_value else None


def expression(random, depth):
    if depth == 0:
        return random.choice(
            ["0", "1", "2", "-3", "2.5", "True", "None", "'ab'", '""', "[1, 2]", "(1,)"]
        )
    signs = ["+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=", "and", "or", "&", "|", "in"]
    shapes = [f"{{}} {random.choice(signs)} {{}}"] * 6 + [
        "({})",
        "-{}",
        "not {}",
        "{} ** 2",
        "len({})",
    ]
    shapes += ["{} if {} else {}", "[{}, {}]", "({})[{}]", "({})[{}:]", "max({}, {})", "{{1: {}}}"]
    shape = random.choice(shapes)
    return shape.format(*(expression(random, random.randrange(depth)) for _ in range(3)))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_expressions_mean_what_they_do_in_cpython_and_read_back():
    random, valued = Random(0), 0
    for text in (expression(random, 4) for _ in range(1_500)):
        try:
            ast.parse(text)
        except SyntaxError:
            continue
        try:
            expected = repr(eval(text))
        except Exception:
            expected = None
        term = NOTATION.parse(text)
        assert NOTATION.parse(NOTATION.show(term)) is term, text
        if "%" not in text or (expected is not None and "'" not in expected):
            assert value_of(text) == expected, text
        valued += expected is not None
    assert valued > 300


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("gcd(b=18, a=48)", "6"),
        ("gcd(12, 9)", "3"),
        ("{2, 1} | set()", "{1, 2}"),
        ("'-'.join(sorted(\"cab\")).upper()[::-1]", "'C-B-A'"),
        ("1 < 2 < 2", "False"),
        ("False and gcd(10**6, 1)", "False"),
        ("gcd(None, 1)", None),
        ("gcd(90, 60)", "30"),
        ("[[[n] for n in [1]]]", "[[[1]]]"),
        ("[x + y for x, y in zip([1, 2], [3, 4]) if x > 1]", "[6]"),
        ("any(c.isupper() for c in 'aB')", "True"),
        ("sum([n * m for n in range(3)] for m in [1])", None),
        ("'7'.zfill(3) + hex(255)", "'0070xff'"),
        ("float('-inf') < nan", "False"),
    ],
)
def test_what_models_write(text, value):
    assert value_of(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "gcd(10**6, 3)",
        "gcd(inf - inf, 1)",
        "10**10**10",
        "[0] * 10**9",
        "[[[0] * 999] * 999] * 999",
        "sum(range(10**12))",
        "1 << 10**10",
        "'a'.center(10**9)",
        "[sum(x for x in range(y)) for y in range(9999)]",
        "('a' * 9999).replace('', 'b' * 9999)",
    ],
)
def test_what_is_too_costly_is_out_of_fuel(text):
    with pytest.raises(OutOfFuel):
        value_of(text)


@pytest.mark.parametrize(
    "text",
    ["__import__('os')", "().__class__", "eval('1')", "'{}'.format(1)", "inputs(1, 2)", "gcd(1)"],
)
def test_anything_else_is_no_term(text):
    with pytest.raises(ParseError):
        NOTATION.parse(text)


def test_a_reply_that_runs_past_the_base_case_gets_a_verdict(task_of, tmp_path):
    problem = task_of("def f(n: int): return n * f(n - 1) if n != 0 else 1").problem("f(1)")
    error = problem.check("f(1)\n  f(0)\n    f(-1) = 1\n  f(0) = 1\nf(1) = 1").error
    assert (error.kind, error.line) == ("non_termination", 3)
    verdict = problem.check(f"f(1) = __import__('pathlib').Path('{tmp_path}/ran').touch()")
    assert not verdict.answer_correct
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("value", "fair", "unfair"),
    [
        ("2", ["2.0"], ["True", "'2'", "2.001"]),
        ("2.56", ["2.560"], ["2.55", "2.57", "2.6", "3"]),
        ("-0.6666666666666666", ["-0.67", "-0.666", "-0.6667"], ["0.67", "-0.68", "-0.7"]),
        ("0.004", ["4e-3"], ["0.0", "0.01"]),
        ("{'a': [1.0], 'b': 2}", ["{'b': 2, 'a': [1]}"], ["{'a': [1]}", "{'a': (1,), 'b': 2}"]),
    ],
)
def test_a_value_may_fairly_be_written_otherwise(value, fair, unfair):
    agreeing = [
        w for w in fair + unfair if NOTATION.agree(NOTATION.parse(value), NOTATION.parse(w))
    ]
    assert agreeing == fair


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("(n: int) -> list[str]: return f(n - 1) if n else []", (list, str)),
        ("(s: str): return s if len(s) < 2 else f(s[1:]) + s[0]", (str, None)),
        ("(n: int): return str(n) if n < 2 else f(n // 2) + str(n % 2)", (str, None)),
        ("(n: int): return f(n - 1) if n else (0, 1)", (tuple, None)),
        ("(n: int): return f(n - 1) if n > 5 else 'none' if n else n", (None, None)),
        ("(xs: list): return f(xs[1:]) if xs[1:] else xs[0] if xs else ''", (None, None)),
    ],
)
def test_the_type_of_answers_is_read_from_the_source(tmp_path, body, kinds):
    (tmp_path / "f.py").write_text(f"def f{body}")
    task = load_task(tmp_path / "f.py")
    assert task.notation().answer_type(task.function) == kinds


@pytest.mark.parametrize("name", PYTHON_TASKS)
def test_planted_faults_are_located_and_right_traces_pass(name):
    task = load_task(name)
    counts = measure(task, drawn(task, 2, (3, 4)))
    assert counts["located"] == counts["planted"] > 0
    assert counts["flagged"] == counts["inexact"] == 0
