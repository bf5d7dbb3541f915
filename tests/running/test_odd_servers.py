"""What real servers do that would otherwise give a wrong figure, or lose a reply."""

import json
from random import Random

import pytest

from tests.support.runs import STREAMED, failures, replies, small_run, stored_rows
from tests.support.servers import Answer, Broken, Error, Raw, Server, solver
from tests.support.wire import event, streamed_reply, whole_reply

solve = solver("inorder")


def run(quick_cli, script, *flags, status=0, **sizes):
    flags = flags if "--model" in flags else ("--model", "openai/mine", *flags)
    with Server(script) as server:
        result = quick_cli(*small_run(*flags, **sizes), env=server.env, status=status)
    return server, result.stderr


@pytest.mark.parametrize("model", STREAMED.values(), ids=STREAMED)
def test_a_stream_reads_the_same_however_it_is_framed(quick_cli, tmp_path, model):
    random, text = Random(0), "= é 😀\n\ndata: 1\u2028\n= 2"
    fillers = [b"", b"retry: 5\n\n", b"id: 1\n\n", b"data:\n\n", b": hi\n\n", b"event: ping\n\n"]

    def script(call):
        events = b"".join(streamed_reply(call, Answer(text))).split(b"\n\n")[:-1]
        wire = b"".join(random.choice(fillers) + part + b"\n\n" for part in events)
        wire = wire.replace(b"\\u00e9", "é".encode()).replace(b'data: {"', b'data:{\ndata: "')
        wire = wire[: random.choice([None, -1, -2])]
        wire = wire.replace(b"\n", random.choice([b"\n", b"\r\n", b"\r"]))
        size = random.choice([1, 7, 100, 10_000])
        return Raw(tuple(wire[at : at + size] for at in range(0, len(wire), size)))

    server, _ = run(quick_cli, script, *model, samples=5)
    assert [(s.outcome.text, s.cost > 0) for s in replies(tmp_path)] == [
        (text, True)
    ] * server.count


def gemini_error(status, message):
    return Raw([{"error": {"code": status, "message": message, "status": "EXHAUSTED"}}], status)


@pytest.mark.parametrize(
    "fault",
    [
        Error(500, "Context size has been exceeded.", "server_error"),
        Error(429, "Request too large on tokens per min (TPM): Limit 30000, Requested 1700."),
        gemini_error(429, "You exceeded your current quota, check billing. Please retry in 0.3s."),
    ],
)
def test_a_fault_that_sounds_final_and_passes(quick_cli, fault):
    server, _ = run(
        quick_cli, lambda call: solve(call) if call.number else fault, problems=1, samples=1
    )
    first, second = server.calls
    assert not isinstance(fault, Raw) or second.time - first.time > 0.3


@pytest.mark.parametrize(
    ("fault", "flags", "words"),
    [
        (gemini_error(429, "Your prepayment credits are depleted."), [], "credit (HTTP 429: Your"),
        (gemini_error(429, "Your project has exceeded its spending cap."), [], "out of credit"),
        (Error(400, "Roles must alternate (req_123)"), [], "refuses every request"),
        (Error(403, "Blocked", "organization_policy"), [], "(HTTP 403: Blocked)"),
        (Error(400, "Unknown parameter: 'top_k'"), ["--param", "top_k=1"], "run's --param top_k"),
        (Error(400, "'top_p' is not supported"), ["--top-p", 0.5], "run's --top-p"),
        (
            Broken("html"),
            [],
            "HTTP 200: a web page (HTML) came instead of a reply, so check the URL",
        ),
        (Broken("html"), ["--max-tokens", 5000], "a web page"),
    ],
)
def test_a_fault_that_every_request_gets_stops_the_run(quick_cli, fault, flags, words):
    server, said = run(quick_cli, lambda call: fault, *flags, problems=200, status=1)
    assert words in said.splitlines()[-1]
    assert server.count < (150 if isinstance(fault, Broken) else 20)


def test_a_400_stops_a_run_of_few_problems_only_if_each_gets_it(quick_cli):
    server, said = run(quick_cli, lambda call: Error(400), problems=1, samples=90, status=1)
    assert "refuses every request" in said and server.count < 20
    flags = ("--concurrency", 1, "--out", "other")
    server, said = run(
        quick_cli,
        lambda c: solve(c) if c.number > 8 else Error(400),
        *flags,
        problems=2,
        samples=9,
        status=1,
    )
    assert "refuses every request" not in said and server.count == 18


@pytest.mark.parametrize("place", ["whole", "in the last choice", "after it"])
def test_an_error_beside_a_natural_stop_is_a_fault(quick_cli, tmp_path, place):
    error, part = {"error": {"code": 502, "message": "gone"}}, {"content": "= inorder["}
    choice = {"message": part, "delta": part, "finish_reason": "stop"}
    events = (
        [{"choices": [choice]}, error] if place == "after it" else [{"choices": [choice | error]}]
    )
    fault = Raw(events[0] if place == "whole" else tuple(event("openai", e) for e in events))
    flags = ("--max-tokens", 1000 if place == "whole" else 5000)
    run(quick_cli, lambda c: solve(c) if c.number else fault, *flags, problems=1, samples=1)
    assert [s.outcome.text.endswith(s.problem.answer) for s in replies(tmp_path)] == [True]


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 5000], ["--batch"]], ids=str)
def test_a_filtered_prompt_is_a_refusal(quick_cli, tmp_path, flags):
    filtered = [Error(400, "Flagged", "invalid_prompt"), Error(400, "Filtered", "content_filter")]
    if "--batch" not in flags:
        filtered.append(Raw({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}))
    server, _ = run(quick_cli, lambda c: filtered[c.number % len(filtered)], *flags)
    assert [sample.outcome.finish for sample in replies(tmp_path)] == ["refusal"] * server.count


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 5000]], ids=["whole", "streamed"])
def test_thinking_in_a_list_of_parts_is_kept(quick_cli, tmp_path, flags):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    parts = [thinking, {"type": "thinking", "thinking": "m."}, {"type": "text", "text": "= 1"}]

    def script(call):
        choice = {"delta" if flags else "message": {"content": parts}, "finish_reason": "stop"}
        return Raw((event("openai", {"choices": [choice]}),) if flags else {"choices": [choice]})

    run(quick_cli, script, *flags, problems=1, samples=1)
    assert [(s.outcome.text, s.outcome.thinking) for s in replies(tmp_path)] == [("= 1", "Hmm.")]


def test_responses_that_failed_refused_or_remarked(quick_cli, tmp_path):
    def message(part, **more):
        return {"type": "message", "content": [part], **more}

    remark = message({"type": "output_text", "text": "On it."}, phase="commentary")
    changes = [
        {"status": "failed", "error": {"code": "server_error", "message": "oops"}},
        {"status": "incomplete", "incomplete_details": {"reason": "steered"}},
        {"status": "failed", "error": {"code": "bio_policy", "message": "no"}},
        {"output": [message({"type": "refusal", "refusal": "No."})]},
        {"output": [remark, message({"type": "output_text", "text": "= 1"})]},
    ]
    flags = ("--model", "gpt-6-sol", "--effort", "max", "--concurrency", 1)
    run(
        quick_cli,
        lambda c: Raw(whole_reply(c, Answer("")) | changes[c.number]),
        *flags,
        problems=3,
        samples=1,
    )
    stored = [(sample.outcome.text, sample.outcome.finish) for sample in replies(tmp_path)]
    assert stored == [("", "refusal"), ("No.", "refusal"), ("= 1", "stop")]


def test_a_reply_that_took_the_whole_limit_was_cut_whatever_it_is_called(quick_cli, tmp_path):
    tokens = [99, 100, 300]  # the last is from a server that ignores the limit
    flags = ("--max-tokens", 100, "--concurrency", 1)
    run(
        quick_cli,
        lambda c: Answer("= 1", output_tokens=tokens[c.number]),
        *flags,
        problems=3,
        samples=1,
    )
    assert [sample.outcome.finish for sample in replies(tmp_path)] == ["stop", "length", "stop"]


@pytest.mark.parametrize("finish", ["stop", "length"])
def test_a_right_reply_that_just_fits_is_cut_only_if_its_server_says_so(
    quick_cli, tmp_path, finish
):
    run(quick_cli, lambda c: Answer(solve(c), finish, output_tokens=100), "--max-tokens", 100)
    assert {sample.outcome.finish for sample in replies(tmp_path)} == {finish}


@pytest.mark.parametrize(
    "cut",
    [Answer(None, "length", thinking="Hmm"), Answer("<think>Hmm", "length"), Answer("", "length")],
    ids=["in a field", "marked", "hidden"],
)
def test_a_default_limit_that_thinking_uses_up_stops_the_run(quick_cli, tmp_path, cut):
    server, said = run(quick_cli, lambda call: cut, problems=20, samples=5, status=1)
    assert "on thinking" in said and "give it --max-tokens 26" in said
    assert len(replies(tmp_path)) == server.count < 12


@pytest.mark.parametrize(
    ("model", "whole", "hits"),
    [
        ("vllm/m", "Hm.</think>", 0.25),
        ("vllm/m", "<think>Hm.</think>", 1),
        ("vllm/DeepSeek-R1-Distill-Qwen-7B", "", 0.25),
        ("vllm/Qwen/Qwen3-4B-Thinking-2507", "", 0.25),
    ],
)
def test_thinking_that_the_template_opened_is_no_reply(quick_cli, tmp_path, model, whole, hits):
    def script(call):
        return whole + solve(call) if call.number == 1 else Answer(f"{solve(call)}\nWait", "length")

    flags = ("--model", model, "--concurrency", 1, "--max-tokens", 2000)
    run(quick_cli, script, *flags, problems=3, samples=1)
    run(quick_cli, script, *flags, problems=4, samples=1)
    (cell,) = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert (cell["hit"]["1"], cell["truncated"]) == (hits, 3)
    assert bool(stored_rows(tmp_path)[2]["text"]) == (hits == 1)


def test_replies_that_loop_or_a_limit_that_was_chosen_stop_no_run(quick_cli, tmp_path):
    run(quick_cli, lambda call: Answer("= 1\n" * 9, "length"), problems=10)
    assert len(replies(tmp_path)) == 20
    (tmp_path / "run").rename(tmp_path / "loops")
    run(quick_cli, lambda call: Answer("", "length"), "--max-tokens", 2000, problems=10)
    assert len(replies(tmp_path)) == 20


WINDOW_ERRORS = [
    "This model's maximum context length is {window} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {limit} in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context "
    "length is {window} tokens and your request has {prompt} input tokens.",
    "max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={window}.",
]


def with_window(window, message):
    def script(call):
        prompt, limit = len(call.prompt) // 2, call.token_limit
        figures = {"window": window, "prompt": prompt, "limit": limit, "total": prompt + limit}
        return Error(400, message.format(**figures)) if prompt + limit > window else solve(call)

    return script


@pytest.mark.parametrize("message", WINDOW_ERRORS, ids=range(3))
def test_the_default_limit_is_lowered_to_the_server_s_window(quick_cli, tmp_path, message):
    server, _ = run(quick_cli, with_window(4096, message), "--model", "vllm/qwen3", problems=20)
    assert server.count <= 40 + 8
    assert all(2500 < sample.outcome.notes["max_tokens"] < 4096 for sample in replies(tmp_path))
    (cell,) = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert (cell["samples"], cell["hit"]["1"]) == (40, 1)


def test_a_window_with_no_room_for_the_reply_gives_no_score(quick_cli, tmp_path):
    _, said = run(quick_cli, with_window(300, WINDOW_ERRORS[0]), status=1)
    assert "window of 300" in said
    assert (len(replies(tmp_path)), len(failures(tmp_path))) == (0, 8)
