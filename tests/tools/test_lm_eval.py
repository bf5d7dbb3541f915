"""The real lm-eval, against a loopback server."""

import json
import os
import string
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import product
from threading import Thread

import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

import icl_harness
from icl_harness.errors import InputError
from icl_harness.providers.turns import as_text
from tests.support.servers import Server

# As the command `lm_eval`, less its scan of the thousands of tasks that it bundles.
EVALUATE = """
import sys
from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

tracker = EvaluationTracker(output_path="logs")
results = simple_evaluate(
    "local-chat-completions",
    {"model": "mock", "base_url": sys.argv[1] + "/v1/chat/completions"},
    tasks=["icl_harness", "theirs"],
    task_manager=TaskManager(include_path="moved", include_defaults=False),
    apply_chat_template=True,
    evaluation_tracker=tracker,
    bootstrap_iters=0,
)
samples = results.pop("samples")
tracker.save_results_aggregated(results, samples)
for name in samples:
    tracker.save_results_samples(name, samples[name])
"""
THEIRS = """
task: theirs
dataset_path: json
dataset_kwargs: {data_files: {test: sums.jsonl}}
test_split: test
description: "Work it out in 2-3 lines, as in 1 + 1 = 2."
doc_to_text: "Q: What is {{question}}?\\nA:"
doc_to_target: answer
generation_kwargs: {until: []}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
filter_list:
  - {name: first, filter: [{function: take_first}]}
  - {name: last, filter: [{function: regex, regex_pattern: "(-?\\\\d+)$"}, {function: take_first}]}
"""


def rows(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_lm_eval_gives_our_problems_and_verdicts_and_check_reads_its_logs(quick_cli, tmp_path):
    flags = ["--task", "inorder", "--task", "gcd", "--depth", 3, "--problems", 4]
    quick_cli("export", "--format", "lm-eval", *flags, "--out", "folder")
    (tmp_path / "folder").rename(tmp_path / "moved")
    (tmp_path / "moved/theirs.yaml").write_text(THEIRS)
    sums = [{"question": "3 - (1 + 4)", "answer": "-2"}, {"question": "2 * 6", "answer": "12"}]
    (tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, sums)))
    problems, replies = {}, {}
    for name in ("inorder", "gcd"):
        for index, problem in enumerate(icl_harness.load_task(name).problems(3, 4)):
            first, *middle, last = problem.reference.splitlines()
            lines = [[first, *middle, last], [first, *middle[1:], last], [first, last + "1"], []]
            problems[problem.input], replies[problem.input] = problem, "\n".join(lines[index])

    with Server(lambda call: replies.get(call.problem, "= 3 - 5\n= -2")) as server:
        offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
        result = subprocess.run(
            [sys.executable, "-c", EVALUATE, server.url],
            cwd=tmp_path,
            env=os.environ | server.env | offline,
            capture_output=True,
            text=True,
            timeout=250,
        )
    assert result.returncode == 0, result.stderr
    sent = {call.problem: call.body["messages"] for call in server.calls}
    assert all(sent[text] == problem.messages for text, problem in problems.items())

    [summary] = tmp_path.glob("logs/*/results_*.json")
    rates = json.loads(summary.read_text())["results"]["icl_inorder_trace_d3"]
    measures = ("answer_correct", "trace_valid", "trace_exact")
    assert [rates[f"{name},none"] for name in (*measures, "empty")] == [0.5, 0.5, 0.25, 0.25]
    logs = sorted(tmp_path.glob("logs/*/samples_icl_*.jsonl"))
    assert len(logs) == 2
    for log in logs:
        lines = quick_cli("check", log, "--json", status=2).stdout.splitlines()
        for sample, line in zip(rows(log), map(json.loads, lines), strict=True):
            verdict = problems[text := sample["doc"]["input"]].check(replies[text])
            if not replies[text]:  # the log does not show whether that call failed
                assert "unchecked" in line and sample["empty"] == 1
                continue
            assert all(sample[name] == line[name] == getattr(verdict, name) for name in measures)

    [log] = tmp_path.glob("logs/*/samples_theirs_*.jsonl")
    for flags in ([], ["--column", "input=question"]):
        said = quick_cli("check", log, "--task", "arithmetic", *flags).stdout.splitlines()
        assert [line[:8] for line in said] == ["0: right", "1: wrong"]


def test_a_completions_server_gets_the_whole_prompt_at_depth_6(quick_cli, tmp_path, monkeypatch):
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    monkeypatch.setenv("OPENAI_API_KEY", "none")
    tokenizer = pair_tokenizer(tmp_path / "tokenizer")
    flags = ["--task", "inorder", "--depth", 6, "--problems", 2]
    quick_cli("export", "--format", "lm-eval", *flags, "--out", "folder")
    problems = icl_harness.load_task("inorder").problems(6, 2)
    prompts = {as_text(problem.messages): problem for problem in problems}
    sent = []

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            sent.append(body := json.loads(self.rfile.read(int(self.headers["content-length"]))))
            problem = prompts.get(tokenizer.decode(body["prompt"][0]))
            tokens = tokenizer.encode(problem.reference if problem else "")[: body["max_tokens"]]
            reply = {"choices": [{"index": 0, "text": tokenizer.decode(tokens)}]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def evaluate(**more):
        url = f"http://127.0.0.1:{server.server_port}/v1/completions"
        args = {"model": "mock", "base_url": url, "tokenizer": str(tmp_path / "tokenizer")} | more
        # The command `lm_eval` passes --model_args on as metadata too.
        tasks = TaskManager(include_path="folder", include_defaults=False, metadata=args)
        found = simple_evaluate(
            "local-completions", args, ["icl_harness"], task_manager=tasks, bootstrap_iters=0
        )
        return found["results"]["icl_inorder_trace_d6"]["trace_exact,none"]

    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert evaluate() == 1
            assert evaluate(max_length=3000) == 1
            assert all(len(body["prompt"][0]) + body["max_tokens"] < 3000 for body in sent[2:])
            with pytest.raises(InputError, match="would cut the start"):
                evaluate(max_length=1024)
        finally:
            server.shutdown()
    assert len(sent) == 4


def pair_tokenizer(folder):
    """About two characters a token, as real tokenizers take for our terms."""
    letters = string.printable[:-1]
    pairs = list(product(letters, repeat=2))
    words = ["</s>", *letters, *map("".join, pairs)]
    pieces = Tokenizer(models.BPE({word: index for index, word in enumerate(words)}, pairs))
    pieces.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="</s>")
    tokenizer.save_pretrained(folder)
    return tokenizer
