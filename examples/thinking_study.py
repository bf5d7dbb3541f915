"""Does thinking help a model to recurse, and does it recover from a planted error?

    python examples/thinking_study.py --model llamacpp/NAME --base-url http://localhost:8080/v1

The server must turn thinking off at the effort `none`, as llama.cpp's does. The same command
resumes the study. Other flags go to every run: `--problems 40` makes the study larger.
"""

import argparse
import subprocess
import sys
from pathlib import Path

# The problems are small and few: on two cores, a 3B model thinks for minutes about each.
INORDER = "--task inorder --depth 3 --size 4"
INSERT = "--task bst-insert --depth 3"
OFF = "--effort none --max-tokens 500 --problems 12"
ON = "--effort high --max-tokens 2200 --samples 1"
RUNS = {
    "inorder-off": f"run {INORDER} {OFF} --samples 2",
    "inorder-on": f"run {INORDER} {ON} --problems 8",
    "bst-insert-off": f"run {INSERT} {OFF} --samples 1",
    "bst-insert-on": f"run {INSERT} {ON} --problems 5",
    "inorder-planted": f"intervene {INORDER} {OFF} --samples 1 --at 0.5",
}
# Both modes get the same prompt, and the sampling that SmolLM3 comes with.
SHARED = "--shots 1 --examples-as quoted --temperature 0.6 --top-p 0.95"
SLOW_SERVER = "--concurrency 8 --timeout 7200"


def icl_harness(*arguments: str | Path) -> None:
    if status := subprocess.call([sys.executable, "-m", "icl_harness", *arguments]):
        sys.exit(status)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", type=Path, default=Path("runs/thinking-study"))
    given, other_flags = parser.parse_known_args(arguments)
    for name, command in RUNS.items():
        flags = f"{command} {SHARED} {SLOW_SERVER}".split()
        icl_harness(*flags, "--model", given.model, "--out", given.out / name, *other_flags)
    icl_harness("report", *(given.out / name for name in RUNS), "--html", given.out / "report.html")


if __name__ == "__main__":
    main(sys.argv[1:])
