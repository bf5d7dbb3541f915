"""A local model's speed beside its peers', on the same prompts: 20 problems, 5 samples of each.

python -m benchmarks.local_speed [--lm-eval PYTHON] [--llama-server BINARY --gguf FILE]

`--lm-eval` is the Python of an environment with `lm-eval[hf]`. Loading a model is never timed.
"""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.request import Request, urlopen

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from icl_harness.running.plan import Plan
from icl_harness.running.planning import make_plan
from icl_harness.running.run_folder import RunFolder
from icl_harness.running.runner import Observer, execute
from icl_harness.running.spec import RunSpec

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES, TEMPERATURE, LIMIT = 5, 0.7, 128
BATCH = 20  # rows at once, for lm-eval and llama.cpp
LM_EVAL = """import json, sys, time
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
job = json.load(sys.stdin)
model = HFLM(job["model"], device="cpu", dtype=job["dtype"], batch_size=job["batch"])
asked = [Instance("generate_until", {}, (prompt, job["options"]), 0) for prompt in job["prompts"]]
start = time.perf_counter()
replies = model.generate_until(asked, disable_tqdm=True)
print(json.dumps([time.perf_counter() - start, replies]))
"""

Timed = tuple[float, list[str]]  # seconds, and the replies


class Stopwatch(Observer):
    def started(self, *_: object) -> None:
        self.start = time.perf_counter()


def plan(problems: int, out: Path | None = None) -> Plan:
    asked = {"task": ["preorder"], "depth": [2], "problems": problems, "samples": SAMPLES}
    sampling = {"temperature": TEMPERATURE, "max_tokens": LIMIT}
    return make_plan(RunSpec(model=[f"hf/{MODEL}"], device="cpu", out=out, **asked, **sampling))


def ours(problems: int, dtype: str) -> Timed:
    """The whole run, with each reply stored."""
    os.environ["ICL_HARNESS_DTYPE"] = dtype
    with tempfile.TemporaryDirectory() as scratch:
        out, stopwatch = Path(scratch) / "run", Stopwatch()
        asyncio.run(execute(plan(problems, out), stopwatch))
        seconds = time.perf_counter() - stopwatch.start
        return seconds, [sample.outcome.text for sample in RunFolder(out).samples()]


def generate(prompts: list[str], dtype: str) -> Timed:
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)
    tokenizer, replies = AutoTokenizer.from_pretrained(MODEL), []
    torch.manual_seed(0)
    start = time.perf_counter()
    for prompt in prompts:
        inputs = tokenizer(prompt, return_tensors="pt")
        rows = model.generate(
            **inputs,
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=0,
            max_new_tokens=LIMIT,
            num_return_sequences=SAMPLES,
        )
        replies += tokenizer.decode(rows[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
    return time.perf_counter() - start, replies


def lm_eval(prompts: list[str], dtype: str, python: str) -> Timed:
    options = {"do_sample": True, "temperature": TEMPERATURE, "top_k": 0, "max_gen_toks": LIMIT}
    job = {"model": MODEL, "dtype": dtype, "batch": BATCH, "options": options | {"until": []}}
    job["prompts"] = [prompt for prompt in prompts for _ in range(SAMPLES)]
    printed = subprocess.check_output([python, "-c", LM_EVAL], input=json.dumps(job), text=True)
    seconds, replies = json.loads(printed.splitlines()[-1])
    return seconds, replies


def llama_cpp(prompts: list[str], binary: str, gguf: str) -> Timed:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def ask(prompt: str) -> list[str]:
        body = {"prompt": prompt, "n": SAMPLES, "max_tokens": LIMIT, "temperature": TEMPERATURE}
        body |= {"top_k": 0, "top_p": 1, "min_p": 0}
        headers = {"Content-Type": "application/json"}
        with urlopen(Request(f"{url}/v1/completions", json.dumps(body).encode(), headers)) as reply:
            return [choice["text"] for choice in json.load(reply)["choices"]]

    def is_ready() -> bool:
        with suppress(OSError), urlopen(f"{url}/health"):
            return True
        return False

    flags = f"--host 127.0.0.1 --port {port} -np {BATCH} -c {BATCH * 1024} --log-disable"
    threads = ["-t", str(torch.get_num_threads())]
    with subprocess.Popen([binary, "-m", gguf, *flags.split(), *threads]) as server:
        try:
            while not is_ready():
                if server.poll() is not None:
                    sys.exit("llama.cpp's server did not start")
                time.sleep(0.2)
            start = time.perf_counter()
            with ThreadPoolExecutor(BATCH // SAMPLES) as pool:
                replies = [reply for group in pool.map(ask, prompts) for reply in group]
            return time.perf_counter() - start, replies
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=20)
    parser.add_argument("--dtype", default="bfloat16", help="of the peers that run on torch")
    for flag in ("--lm-eval", "--llama-server", "--gguf"):
        parser.add_argument(flag)
    given = parser.parse_args()
    if bool(given.llama_server) != bool(given.gguf):
        parser.error("give both --llama-server and --gguf")
    tokenizer, dtype = AutoTokenizer.from_pretrained(MODEL), given.dtype
    (problems,) = plan(given.problems).problems.values()
    chats = [[{"role": m.role, "content": m.content} for m in p.messages] for p in problems]
    prompts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    tools = {f"generate, {dtype}": lambda: generate(prompts, dtype)}
    for own in dict.fromkeys(["float32", dtype]):
        tools[f"icl-harness, {own}"] = lambda own=own: ours(given.problems, own)
    if given.lm_eval:
        tools[f"lm-eval, {dtype}"] = lambda: lm_eval(prompts, dtype, given.lm_eval)
    if given.gguf:
        tools["llama.cpp"] = lambda: llama_cpp(prompts, given.llama_server, given.gguf)

    length = sum(map(len, tokenizer(prompts).input_ids)) / len(prompts)
    print(f"{len(prompts)} prompts of about {length:.0f} tokens, {torch.get_num_threads()} threads")
    baseline = None
    for name, tool in tools.items():
        seconds, replies = tool()
        assert len(replies) == len(prompts) * SAMPLES
        tokens, baseline = sum(map(len, tokenizer(replies).input_ids)), baseline or seconds
        speed = (
            f"{tokens / seconds:4.0f} a second, {baseline / seconds:4.1f} times generate's speed"
        )
        print(f"{name:22} {seconds:6.1f} s, {tokens:6,} tokens written, {speed}", flush=True)


if __name__ == "__main__":
    main()
