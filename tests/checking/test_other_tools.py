"""`check` on files that were not written for it."""

import json
from pathlib import Path

import pytest

import icl_harness
from tests.support.servers import Answer, Call
from tests.support.wire import whole_reply

FIB = "def fib(n: int) -> int:\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"


@pytest.fixture
def check(quick_cli, tmp_path):
    def run(rows, *args, status=0):
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return quick_cli("check", "rows.jsonl", *args, status=status)

    return run


def outcomes(result):
    return [line.partition(".")[0].partition(" (")[0] for line in result.stdout.splitlines()]


def test_other_names_get_one_message_and_a_flag(check):
    rows = [{"Question": "3 + 4", "response": "= 7", "n": n} for n in range(300)]
    result = check(rows, "--task", "arithmetic", status=2)
    assert result.stdout == "" and result.stderr.count("error") == 1
    assert "question, response, n" in result.stderr and "--column" in result.stderr
    names = ["--column", "input=Question", "--column", "reply=response", "--column", "id=n"]
    assert outcomes(check(rows[:2], "--task", "arithmetic", *names)) == ["0: right", "1: right"]
    assert "as in input=question" in check(rows, "--column", "question=input", status=2).stderr


def test_a_named_column_must_be_in_some_row(check):
    row = {"task": "arithmetic", "input": "1 + 1", "reply": "2"}
    rows = [row, row | {"stop": "error"}]
    result = check(rows, "--column", "finish_reason=stopp", status=2)
    assert result.stdout == "" and "no row has `stopp`" in result.stderr
    result = check(rows, "--column", "finish_reason=stop", status=2)
    assert outcomes(result) == ["1: right", "2: unchecked"]


def test_an_empty_cell_is_wrong_with_a_warning(quick_cli, tmp_path):
    (tmp_path / "a.csv").write_text("input,reply,finish_reason\n1+1,,\n1+2,,\n1+3,,length\n")
    result = quick_cli("check", "a.csv", "--task", "arithmetic")
    assert "2 wrong (no_answer)" in result.stderr and "warning: 2 empty replies" in result.stderr


def test_a_batch_s_row_is_a_failed_call_where_it_is_for_run(check):
    choice = {"message": {"content": ""}, "finish_reason": "stop"}
    broken = choice | {"message": {"content": "= 3"}, "error": {"code": 502}}
    bodies = [
        {"choices": [choice], "usage": {"prompt_tokens": 5, "completion_tokens": 0}},
        {"choices": [broken]},
        {"status": "completed", "output": []},
        {"choices": [choice], "usage": {"prompt_tokens": 5, "completion_tokens": 1}},
    ]
    rows = [{"custom_id": "a", "input": "1 + 1", "response": {"body": body}} for body in bodies]
    result = check(rows, "--task", "arithmetic", status=2)
    assert outcomes(result) == ["a: unchecked"] * 3 + ["a: wrong"]


def test_a_first_row_that_lacks_a_column_keeps_its_place(check):
    rows = [{"id": "a", "input": "1 + 1"}, {"input": "1 + 1", "reply": "2"}]
    assert outcomes(check(rows, "--task", "arithmetic", status=2)) == ["a: unchecked", "2: right"]


def test_the_replies_of_a_run_are_sent_to_report(quick_cli):
    replies = next(Path(__file__).parents[1].glob("fixtures/*/runs/mirror*/replies.jsonl"))
    result = quick_cli("check", replies, status=2)
    assert "icl-harness report" in result.stderr and result.stdout == ""


def test_the_output_of_a_batch_is_joined_to_its_input(check, tmp_path):
    body = {"model": "m", "messages": [{"role": "user", "content": "What is 3 + 4?"}]}
    answers = {"a": Answer("= 7"), "b": Answer("= 7", "length"), "c": Answer(None), "d": None}
    requests = "".join(json.dumps({"custom_id": name, "body": body}) + "\n" for name in answers)
    (tmp_path / "in.jsonl").write_text(requests)
    rows = [
        {"id": "batch_req_1", "custom_id": name, "error": None if answer else {"code": "expired"}}
        | {
            "response": answer
            and {"status_code": 200, "body": whole_reply(Call("openai", body, {}, 0), answer)}
        }
        for name, answer in reversed(answers.items())
    ]
    assert "give --requests" in check(rows, "--task", "arithmetic", status=2).stderr
    result = check(rows, "--task", "arithmetic", "--requests", "in.jsonl", status=2)
    assert outcomes(result) == ["d: unchecked", "c: unchecked", "b: wrong", "a: right"]


@pytest.mark.parametrize(
    ("task", "prompt", "answer"),
    [
        ("arithmetic", "Question 3: what's **(2 + 3) * 4**? Answer in 2-3 lines.", "20"),
        ("arithmetic", "Q: (1 + 1) =\nA: 1 + 1 = 2. So it is 2.\n\nQ: ((-1 + 2) * 7) =\nA:", "7"),
        (
            "arithmetic",
            "Compute $-3 × 4$.<|im_end|>\n<|im_start|>assistant",
            "-12",
        ),
        ("arithmetic", "Work out 8-5. Write lines such as 1 + 1 = 2.", "3"),
        ("arithmetic", "Find 2 * 3 (show all steps).\nDate: 2024-05-01", "6"),
        ("arithmetic", "Q: 1 + 1\nA: 2\nQ: What is (3 + 4) % 5?", None),
        ("arithmetic", "What is 2 plus 3 * 4?", None),
        ("arithmetic", "Simplify x - 3 + 4.", None),
        ("arithmetic", "What is sqrt(4 + 5)?", None),
        ("inorder", "Give `inorder[5 (3 LEAF LEAF) LEAF]`, one step a line.", "3 5"),
        ("inorder", "inorder[1 LEAF LEAF]\n= 1\n\ninorder[5 (3 LEAF) LEAF]", None),
        ("gcd", "If gcd(4, 2) = 2, what's gcd(12, 18) and why? Don't guess.", "6"),
    ],
)
def test_the_problem_is_found_in_a_prompt_or_the_row_gets_no_verdict(check, task, prompt, answer):
    result = check([{"task": task, "input": prompt, "reply": f"= {answer}"}], status=None)
    assert outcomes(result) == ["1: right" if answer else "1: unchecked"]


def test_a_problem_that_the_target_contradicts_gets_no_verdict(check):
    row = {"input": "Ann has 3 + 4 pears, and eats two.", "target": "5", "reply": "= 5"}
    assert "--column input=NAME" in check([row], "--task", "arithmetic", status=2).stdout


@pytest.mark.parametrize("name", ["arithmetic", "inorder", "succ", "merge-sort", "hanoi"])
@pytest.mark.parametrize("layout", ["turns", "quoted"])
def test_the_problem_is_found_in_our_own_prompts(check, name, layout):
    [problem] = icl_harness.load_task(name).problems(3, 1, examples_as=layout)
    inputs = [problem.input, problem.messages, "\n".join(m["content"] for m in problem.messages)]
    rows = [{"id": 1, "task": name, "input": text, "reply": problem.reference} for text in inputs]
    bare, *prompted = check(rows, "--json").stdout.splitlines()
    assert prompted == [bare, bare]


def test_a_row_names_any_task_but_python_needs_trust(check, tmp_path):
    (tmp_path / "fib.py").write_text(FIB)
    (tmp_path / "f.v").write_text("Fixpoint f n := match n with 0 => 1 | S m => 2 * f m end.")
    [invented] = icl_harness.load_task("random:1").problems(2, 1)
    rows = [
        {"task": "f.v:f", "input": "f 3", "reply": "= 8"},
        {"task": "random:1", "input": invented.input, "reply": invented.reference},
        {"task": "fib.py", "input": "fib(5)", "reply": "fib(5) = 5"},
    ]
    result = check(rows, status=2)
    assert outcomes(result) == ["1: right", "2: right", "3: unchecked"]
    assert "--trust" in result.stdout
    assert outcomes(check(rows, "--trust"))[2] == "3: right"


def test_naming_a_file_trusts_its_function_and_no_other(check, quick_cli, tmp_path):
    (tmp_path / "two.py").write_text(FIB.replace("fib", "other") + FIB)
    icl_harness.load_task(tmp_path / "two.py")
    rows = [{"task": f"two.py:{f}", "input": f"{f}(5)", "reply": "5"} for f in ("fib", "other")]
    assert outcomes(check(rows, status=2)) == ["1: right", "2: unchecked"]
    shown = quick_cli("tasks", "rows.jsonl")
    assert "two:other is not trusted" in shown.stderr and FIB in shown.stdout
    quick_cli("tasks", "rows.jsonl", "--trust")
    assert outcomes(check(rows)) == ["1: right", "2: right"]


def test_thinking_gets_its_own_verdict(check):
    row = {"task": "arithmetic", "input": "(3 + 4) * 2", "reply": "= 14"}
    rows = [row | {"thinking": "3 + 4 = 8.\nWait, 3 + 4 = 7.\n7 * 2 = 14."}, row]
    slipped, plain = check(rows).stdout.splitlines()
    assert "Thinking: a slip (miscalculation), corrected." in slipped and "Thinking" not in plain
    cut = row | {"reply": None, "thinking": "3 + 4 = 7\nSo", "finish_reason": "length"}
    verdict = json.loads(check([cut], "--json").stdout)
    assert (verdict["error"]["kind"], verdict["thinking"]["claims"]) == ("truncated", 1)
