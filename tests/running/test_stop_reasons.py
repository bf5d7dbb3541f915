"""A stop reason means the same to `run` and to `check`."""

import json

from tests.support.runs import replies, small_run
from tests.support.servers import Answer, Server

MEANINGS = {
    "truncated": ["length", "MAX_TOKENS", "model_length", "maxOutputTokens"],
    "refusal": ["safety", "content_filter: PROHIBITED_CONTENT", "guardrail_intervened"],
    "natural": ["stop", "end_turn", "eos", "a word of its own"],
    "unscored": ["error", "network_error", "timeout", "Timed Out", "insufficient_system_resource"],
}


def test_check_reads_each_reason(quick_cli, tmp_path):
    rows = [(meaning, word) for meaning, words in MEANINGS.items() for word in words]
    asked = {"input": "(1 + (1 + 1))", "reply": "= (1 + 2)"}
    lines = (json.dumps(asked | {"finish_reason": word}) + "\n" for _, word in rows)
    (tmp_path / "rows.jsonl").write_text("".join(lines))
    result = quick_cli("check", "rows.jsonl", "--task", "arithmetic", "--json", status=None)
    for (meaning, word), line in zip(rows, result.stdout.splitlines(), strict=True):
        verdict = json.loads(line)
        kind = "unscored" if "unchecked" in verdict else verdict["error"]["kind"]
        assert (kind if kind in MEANINGS else "natural") == meaning, word


def test_run_reads_each_reason(quick_cli, tmp_path):
    words = [word for words in reversed(MEANINGS.values()) for word in words]
    with Server(lambda call: Answer("= 1", words[call.number])) as server:
        flags = small_run("--model", "gpt-4", "--concurrency", 1, problems=1, samples=11)
        quick_cli(*flags, env=server.env)
    finishes = {"truncated": "length", "refusal": "refusal", "natural": "stop"}
    assert {s.outcome.stop_reason: s.outcome.finish for s in replies(tmp_path)} == {
        word: finish for meaning, finish in finishes.items() for word in MEANINGS[meaning]
    }
