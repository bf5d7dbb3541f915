"""`check` on files that were not written for it."""

import json
from pathlib import Path

import pandas as pd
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


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_failed_call_that_pandas_saved_is_not_scored(quick_cli, tmp_path, suffix):
    nan = float("nan")
    table = pd.DataFrame(
        {
            "input": "1 + 1",
            "reply": [nan, "", "NaN", nan, "", "", "2"],
            "finish_reason": [nan, "unknown", nan, "length", "stop", "error", nan],
            "thinking": nan,
        }
    )
    path = tmp_path / f"a.{suffix}"
    if suffix == "jsonl":  # Python's own writer keeps the word NaN
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_dict("records")))
    else:
        getattr(table, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    result = quick_cli("check", path, "--task", "arithmetic", status=2)
    expected = ["unchecked"] * 3 + ["wrong", "wrong", "unchecked", "right"]
    assert [outcome.partition(": ")[2] for outcome in outcomes(result)] == expected
    assert "no `finish_reason` shows that the call succeeded" in result.stderr
    assert "Thinking" not in result.stdout


def lm_eval_row(prompt, *replies, doc=None, number=0, **more):
    arguments = {"gen_args_0": {"arg_0": prompt, "arg_1": {}}}
    return {"doc_id": number, "doc": doc or {}, "arguments": arguments, "resps": [replies]} | more


def test_an_input_may_hold_only_the_arguments(check, tmp_path):
    (tmp_path / "back.py").write_text("def f(s):\n    return s and f(s[1:]) + s[0]\n")
    rows = [lm_eval_row("?", reply, doc={"input": "'dog'"}) for reply in ("'god'", "'dog'")]
    rows += [{"id": 1, "input": "'do' + 'g'", "reply": "'god'"}]
    assert outcomes(check(rows, "--task", "back.py")) == ["0: right", "0: wrong", "1: right"]
    rows = [
        {"task": "gcd", "input": "12, 18", "reply": "6"},
        {"task": "gcd", "input": "12, 18", "reply": "6", "target": "2"},
        {"task": "gcd", "input": "12", "reply": "12"},
        {"task": "succ", "input": "X1 01", "reply": "X1 01"},
        {"task": "arithmetic", "input": 7, "reply": "7"},
    ]
    assert outcomes(check(rows, status=2)) == ["1: right", *(f"{n}: unchecked" for n in "2345")]


@pytest.mark.parametrize("filters", [(None, None), ("strict", "flexible")])
def test_lm_eval_s_filters_repeat_no_sample(check, filters):
    rows = [
        lm_eval_row(prompt, *replies, number=number) | ({"filter": name} if name else {})
        for name in filters
        for number, (prompt, *replies) in enumerate([("1 + 1 =", "2", "2"), ("1 + 2 =", "4")])
    ]
    lines = check(rows, "--task", "arithmetic", "--json").stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["0.1", "0.2", "1"]


def test_a_prompt_that_opens_the_thinking_makes_the_reply_start_in_it(check):
    opened, doc = "<|User|>What is 2 * 3?<|Assistant|><think>\n", {"input": "2 * 3"}
    rows = [
        lm_eval_row(opened, "2 * 3 = 6\nBut wait", doc=doc),
        lm_eval_row(opened, "2 * 3 = 5\n</think>\n= 6", doc=doc),
        {"input": "2 * 3", "prompt": opened, "reply": "2 * 3 = 6\nBut wait"},
        {"input": opened, "reply": "= 6", "thinking": "2 * 3 = 6"},
        {"input": "Reason after <think>, then answer.\n2 * 3", "reply": "= 6"},
    ]
    lines = check(rows, "--task", "arithmetic", "--json").stdout.splitlines()
    assert [json.loads(line)["answer"] for line in lines] == [None, "6", None, "6", "6"]


def test_a_chat_s_thinking_is_kept_apart_in_every_shape(check):
    slip, text = "2 + 2 = 5", "= (4 * 3)\n= 12"
    replies = [
        [{"role": "assistant", "content": text, "reasoning_content": slip}],
        {"role": "assistant", "content": text, "reasoning": slip},
        [{"role": "assistant", "content": [{"type": "reasoning", "text": slip}, {"text": text}]}],
        [{"from": "gpt", "value": [{"type": "thinking", "thinking": slip}, {"text": text}]}],
    ]
    prompt = [{"role": "HUMAN", "prompt": "(2 + 2) * 3"}]
    rows = [{"prompt": prompt, "completion": reply, "task": "default"} for reply in replies]
    names = ["--column", "input=prompt", "--column", "reply=completion"]
    lines = check(rows, "--task", "arithmetic", "--json", *names).stdout.splitlines()
    verdicts = list(map(json.loads, lines))
    assert [(v["trace_valid"], v["thinking"]["error"]["line"]) for v in verdicts] == [(True, 1)] * 4


def test_an_object_of_rows_by_id_is_read(check):
    rows = {"a": {"q": "1 + 1 =", "prediction": "2"}, "b": {"q": "1 + 2 =", "prediction": "2"}}
    names = ["--column", "input=q", "--column", "reply=prediction"]
    assert outcomes(check([rows], "--task", "arithmetic", *names)) == ["a: right", "b: wrong"]


def test_a_column_may_be_a_field_inside_another(check, quick_cli, tmp_path):
    response = {"text": ["= 6", "= 5"], "reasonings": ["2 * 3 = 7", None]}
    details = [{"doc": {"query": "2 * 3"}, "model_response": response, "metric": {"em": 1}}]
    pd.DataFrame(details).to_parquet(tmp_path / "details.parquet")
    names = ["input=doc.query", "reply=model_response.text", "thinking=model_response.reasonings"]
    flags = ["--task", "arithmetic", *(f"--column={name}" for name in names)]
    for result in (quick_cli("check", "details.parquet", *flags), check(details, *flags)):
        assert outcomes(result) == ["1: right", "2: wrong"]
        assert result.stdout.count("Thinking: a slip") == 1

    rows = [{"input": "2 * 3", "choices": [{"text": "5"}, {"text": "6"}]}]
    rows += [{"input": "2 * 3", "choices": None}, {"input": "2 * 3", "choices": []}]
    for path, first in [("choices.0.text", "1: wrong"), ("choices[-1].text", "1: right")]:
        result = check(rows, "--task", "arithmetic", f"--column=reply={path}", status=2)
        assert outcomes(result) == [first, "2: unchecked", "3: unchecked"]
    result = check(rows[:1], "--task", "arithmetic", "--column=reply=choices.0.txt", status=2)
    assert "no row has `choices.0.txt`" in result.stderr
    (tmp_path / "flat.csv").write_text("doc.query,model_response.text\n2 * 3,6\n")
    assert outcomes(quick_cli("check", "flat.csv", *flags[:-1])) == ["1: right"]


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
    body["max_tokens"] = 50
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
        ("arithmetic", "7 / 0", None),
        ("arithmetic", "What is 2 plus 3 * 4?", None),
        ("arithmetic", "Simplify x - 3 + 4.", None),
        ("arithmetic", "What is sqrt(4 + 5)?", None),
        ("inorder", "Give `inorder[5 (3 LEAF LEAF) LEAF]`, one step a line.", "3 5"),
        ("inorder", "inorder[1 LEAF LEAF]\n= 1\n\ninorder[5 (3 LEAF) LEAF]", None),
        ("gcd", "If gcd(4, 2) = 2, what's gcd(12, 18) and why? Don't guess.", "6"),
        ("gcd", "assert gcd(4, 2) == 2\nassert gcd(12, 18) == ??\n[/PYTHON]\n[ANSWER]", "6"),
        ("gcd", "assert gcd(12, 18) ==", "6"),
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
