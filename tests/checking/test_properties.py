"""Seeded properties of the checker: planted faults, any order, depth, limits and fuzzing."""

import random
from itertools import islice

import pytest

import icl_harness
from benchmarks.planted_faults import measure
from icl_harness.calculus.parser import MAX_NESTING
from icl_harness.calculus.reducer import trace
from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.errors import LimitError
from icl_harness.problems.task import load_task
from icl_harness.reading.reader import MAX_REPLY_CHARACTERS
from tests.support.checking import PROBLEMS, first_error, verdict_on
from tests.support.faults import as_reply
from tests.support.tasks import COQ_TASKS

TASKS = [load_task(name) for name in COQ_TASKS]


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_planted_faults_are_found_and_no_order_of_reduction_is_flagged(task):
    counts = measure(task, problems=4)
    assert counts["flagged"] == 0
    assert counts["line"] == counts["planted"] > 30
    assert counts["kind"] >= 0.98 * counts["planted"]


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_the_reference_is_right_in_every_style_notation_and_spacing(task):
    for name in task.notation_names:
        for symbols in ["original", "permuted"][: 2 if task.function else 1]:
            notation = task.notation(name, symbols)
            for problem in islice(task.sampler().problems("styles", 3), 3):
                assert list(notation.show_trace(problem)) == list(
                    map(notation.show, trace(problem))
                )
                for style in ("direct", "step", "trace"):
                    reply = STYLES[style].reference(problem, notation)
                    verdict = check_reply(problem, reply, notation, style)
                    assert (verdict.answer_correct, verdict.error) == (True, None), reply
                    # Markup takes the long way through the reader, and must end the same.
                    marked = "\n".join(f"> `{line}`" for line in reply.split("\n"))
                    assert check_reply(problem, marked, notation, style) == verdict, marked


@pytest.mark.parametrize(("name", "shape"), [("succ", "random"), ("arithmetic", "left")])
def test_a_fault_is_named_deeper_than_pythons_stack(name, shape):
    task = load_task(name)
    notation = task.notation()
    problem = next(task.sampler().problems("deep", 1100, shape=shape))
    lines = as_reply(islice(trace(problem), 3), notation)
    wrong = lines.replace("= X0 X0 X0 S(X1", "= X0 X0 X0 S(X0 X1") + " + 1" * (name != "succ")
    assert first_error(check_reply(problem, wrong, notation)) == ("token_insert", 3)


@pytest.mark.parametrize(
    ("line", "error", "unread"),
    [
        ("= " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1), 1, 0),
        ("= " + "9" * 5000, 1, 0),
        ("= " + " * ".join(["9" * 100] * 100), None, 2),
    ],
    ids=["nesting", "digits", "bits"],
)
def test_a_line_past_a_limit_is_false_or_unread_and_the_rest_is_judged(line, error, unread):
    verdict = verdict_on("sum", f"{line}\n= 10\nThe answer is 10.")
    assert verdict.answer_correct
    assert (verdict.error and verdict.error.line, verdict.lines_unread > 0) == (error, unread > 0)


def test_only_a_reply_too_large_to_hold_gets_no_verdict():
    with pytest.raises(LimitError, match="characters"):
        verdict_on("sum", "x" * (MAX_REPLY_CHARACTERS + 1))


WORDS = r"""... ** ++ :: 1,000 2.5 0 7 50 X0 X1 01 S I add LEAF inorder preorder Branch pos A x_1
<think> </think> <answer> </answer> \boxed{ \frac{ \text{ _{ \\ answer is wait let result example
times equals and nil"""
SIGNS = "====→(())[]{},;:.-+*/|$`_\\&'\"<>#\x00\ud800²٣½∅\n\n"
PIECES = [*WORDS.split(), *SIGNS, "\n= ", "\n= ", "\n- ", "\r\n", "Step 1"]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_any_text_gets_a_consistent_verdict(problem):
    dice = random.Random(problem)
    name, notation_name, text = PROBLEMS[problem]
    task = load_task(name)
    notation = task.notation(notation_name)
    right = STYLES["trace"].reference(task.read_term(text, notation), notation)
    for _ in range(250):
        pieces = f"{text}\n{right}".split(" ") if dice.random() < 0.5 else []
        for _ in range(dice.randrange(1, 5 if pieces else 25)):
            pieces.insert(dice.randint(0, len(pieces)), dice.choice(PIECES))
        reply = dice.choice(["", " ", " "]).join(pieces)
        style, finish = dice.choice(["trace", "step", "direct"]), dice.choice(["stop", "length"])
        verdict = verdict_on(problem, reply, style=style, finish=finish)
        assert verdict.answer_correct or verdict.error, reply
        assert not (verdict.trace_valid and verdict.error), reply
        assert verdict.trace_valid or not verdict.trace_exact, reply
        if verdict.error and verdict.error.line:
            assert 1 <= verdict.error.line <= reply.count("\n") + 1, reply


@pytest.mark.parametrize("mark", ["{}", "`{}`", "- **{}**", "1. `{}`", "$$ {} $$"])
@pytest.mark.parametrize("name", ["inorder", "arithmetic", "succ"])
def test_a_trace_that_is_foreseen_gets_the_verdict_of_one_that_is_parsed(name, mark):
    for problem in icl_harness.load_task(name).problems(4, 3):
        steps = "\n".join(map(mark.format, problem.reference.split("\n")))
        for after in ("I hope that this helps.", "= 1"):
            reply = f"Here is the **trace**:\n```\n{steps}\n```\n{after}"
            assert problem.check(reply) == problem.check(reply.replace("= ", "=  "))
