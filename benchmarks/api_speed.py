"""CPU, throughput and memory of `run` beside its peers, on the same prompts and loopback server.

python -m benchmarks.api_speed [cpu] [sdk] [throughput] [scale]

The first use installs each peer into an environment of its own, under benchmarks/.peers/.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import cycle, pairwise
from pathlib import Path
from random import Random
from statistics import median

from icl_harness.running.planning import make_plan
from icl_harness.running.spec import RunSpec
from tests.support.servers import Call, Raw, Server, solver
from tests.support.wire import Answer, event, streamed_reply

HERE = Path(__file__).resolve().parent
SAMPLES, CONCURRENCY, LATENCY, ROUNDS = 5, 64, 0.2, 3
OURS, BARE, LM_EVAL, INSPECT = "icl-harness", "bare SDK loop", "lm-eval", "Inspect AI"
LM_EVAL_PLAIN = "lm-eval, no Jinja"
THINKING_TOKENS = 2_000
# Seconds between the events of one stream. With a pause, as from a real model, each is read alone.
PACES = {"in a burst": 0.0, "one at a time": 0.005}
TOKEN = re.compile(r"\s*(?:[A-Za-z]+|\d{1,3}|\S)")
REMARKS = [
    "Okay, the left subtree comes first, then the root, then the right subtree.",
    "Wait, let me make sure that I have not dropped anything here.",
    "Now I apply the rule to each call that is left.",
]
PEERS = {
    BARE: ("bare_loop.py", None, []),
    LM_EVAL: ("with_lm_eval.py", "lm-eval", ["lm-eval[api]==0.4.13"]),
    LM_EVAL_PLAIN: ("with_lm_eval.py --no-jinja", "lm-eval", ["lm-eval[api]==0.4.13"]),
    INSPECT: ("with_inspect.py", "inspect", ["inspect-ai==0.3.298", "openai==3.76.1"]),
}
# On Linux a child's peak memory starts at its parent's, so a small process stands in between.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6))
"""


@dataclass
class Measured:
    cpu: float  # seconds
    megabytes: float
    rate: float  # samples a second, from the first request to the last reply


class Workload:
    """Inorder at depth 4. Of a problem's five replies, two are wrong, each in a way of its own."""

    def __init__(self, problems: int) -> None:
        plan = make_plan(RunSpec(task="inorder", depth=4, model="gpt-4", problems=problems))
        (self.problems,) = plan.problems.values()
        self.prompts = {p.input: [m.content for m in p.messages] for p in self.problems}
        solve, random, self.replies = solver("inorder"), Random(0), {}
        for problem in self.problems:
            right = solve(Call("openai", {"messages": [{"content": problem.input}]}, {}, 0))
            wrong = [spoil(right, random, drops=drops) for drops in (True, False)]
            self.replies[problem.input] = [right, wrong[0], right, wrong[1], right]

    def measure(
        self, tool: str, samples: int, latency: float = 0, pace: float | None = None
    ) -> Measured:
        """With a `pace`, each reply is streamed an event a token, after thinking."""
        problems, asked, times = self.problems[: samples // SAMPLES], Counter(), []

        def script(call: Call) -> str | Raw:
            assert call.texts == self.prompts[call.problem], f"{tool} sent another prompt"
            times.append(call.time)
            asked[call.problem] += 1
            reply = self.replies[call.problem][asked[call.problem] - 1]
            return reply if pace is None else Raw(token_events(call, reply), pause=pace)

        with (
            tempfile.TemporaryDirectory() as folder,
            Server(script, latency=latency, keeps_calls=False) as server,
        ):
            rows = (json.dumps(asdict(problem)) + "\n" for problem in problems)
            Path(folder, "prompts.jsonl").write_text("".join(rows) if tool != OURS else "")
            offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": folder, "OMP_NUM_THREADS": "1"}
            done = subprocess.run(
                [sys.executable, "-c", MEASURE, *command(tool, len(problems), pace is not None)],
                cwd=folder,
                env=os.environ | server.env | offline,
                capture_output=True,
                text=True,
            )
        assert done.returncode == 0 and server.count == samples, done.stderr[-2000:]
        cpu, megabytes = map(float, done.stdout.split())
        return Measured(cpu, megabytes, samples / (times[-1] + latency - times[0]))


def token_events(call: Call, reply: str) -> tuple[bytes, ...]:
    """The thinking goes through the reply's steps in prose, and differs in each call."""
    random, tokens = Random(call.number), []
    steps = [call.problem, *(line.removeprefix("= ") for line in reply.splitlines())]
    for before, after in cycle(pairwise(steps)):
        thought = f"{random.choice(REMARKS)} So {before} = {after}.\n\n"
        tokens += TOKEN.findall(thought)
        if len(tokens) >= THINKING_TOKENS:
            break
    deltas = [{"reasoning_content": token} for token in tokens[:THINKING_TOKENS]]
    deltas += [{"content": token} for token in TOKEN.findall(reply)]
    chunk = {"id": "reply", "object": "chat.completion.chunk", "created": 0, "model": call.model}
    choices = ([{"index": 0, "delta": d, "logprobs": None, "finish_reason": None}] for d in deltas)
    events = (event("openai", chunk | {"choices": choice}) for choice in choices)
    return (*events, streamed_reply(call, Answer(reply))[1])


def spoil(trace: str, random: Random, drops: bool) -> str:
    """From some line on, two neighbouring values change places, or one is left out."""
    lines = [line.split(" ") for line in trace.split("\n")]
    start = random.randrange(1, len(lines))
    one, other = random.choice(list(pairwise(lines[-1][1:])))
    change = {one: ""} if drops else {one: other, other: one}
    lines[start:] = [[change.get(word, word) for word in line] for line in lines[start:]]
    return "\n".join(" ".join(filter(None, line)) for line in lines)


def command(tool: str, problems: int, streams: bool) -> list[str]:
    if tool == OURS:
        run = f"run --task inorder --depth 4 --model gpt-4 --problems {problems}"
        run += f" --samples {SAMPLES} --concurrency {CONCURRENCY}"
        run += " --max-tokens 7000" * streams
        return [sys.executable, "-m", "icl_harness", *run.split()]
    line, name, packages = PEERS[tool]
    script, *flags = line.split()
    python = HERE / ".peers" / name / "bin/python" if name else Path(sys.executable)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
    arguments = ["prompts.jsonl", str(SAMPLES), str(CONCURRENCY), *flags, *["--stream"] * streams]
    return [str(python), str(HERE / "api_peers" / script), *arguments]


def compare(extras: dict[str, int], least: int = 100, pace: float | None = None) -> None:
    """CPU for each extra sample: the slope between two sizes, as the median of the rounds."""
    workload, slopes = Workload(620), {tool: [] for tool in extras}
    for _ in range(ROUNDS):
        for tool, extra in extras.items():
            sizes = (least, least + extra)
            small, large = (workload.measure(tool, size, pace=pace).cpu for size in sizes)
            slopes[tool].append((large - small) / extra * 1000)
    for tool, found in slopes.items():
        ratio = median(slopes[OURS]) / median(found)
        spread = f"{min(found):.2f} to {max(found):.2f}"
        print(f"  {tool:18} {median(found):6.2f} ms ({spread}), ours / theirs {ratio:.2f}")


def cpu() -> None:
    print(f"CPU for each extra sample, median of {ROUNDS} rounds")
    compare({tool: 300 if tool == INSPECT else 3_000 for tool in (OURS, *PEERS)})


def sdk() -> None:
    print("CPU for each extra sample beside the SDK's own loop: replies in one piece")
    compare({OURS: 3_000, BARE: 3_000})
    for name, pace in PACES.items():
        print(f"The same with {THINKING_TOKENS:,} tokens of thinking, streamed {name}")
        compare({OURS: 60, BARE: 30}, least=5, pace=pace)


def throughput() -> None:
    ideal, workload = CONCURRENCY / LATENCY, Workload(640)
    print(f"Throughput at {LATENCY * 1000:.0f} ms and concurrency {CONCURRENCY}: ideal {ideal:.0f}")
    for tool in (OURS, *PEERS):
        rate = workload.measure(tool, 640 if tool == INSPECT else 3_200, LATENCY).rate
        print(f"  {tool:18} {rate:6.1f} samples a second, {rate / ideal:.0%}")


def scale() -> None:
    print("Scale: CPU for each sample past the first 100, and peak memory")
    workload = Workload(20_000)
    start = workload.measure(OURS, 100)
    for samples in (10_000, 100_000):
        run = workload.measure(OURS, samples)
        each = (run.cpu - start.cpu) / (samples - 100) * 1000
        print(f"  {samples:7,} samples {each:6.2f} ms, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cpu, sdk, throughput, scale)}
    for name in sys.argv[1:] or parts:
        began = time.monotonic()
        parts[name]()
        print(f"  (took {time.monotonic() - began:.0f} s)", flush=True)
