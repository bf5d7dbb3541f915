"""Teach a small model to reverse lists, with TRL: first SFT, then GRPO on `trace_reward`.

    pip install ".[local]" trl
    python examples/train_with_trl.py --out trained

After each stage, `run` measures the model on problems that the export leaves out.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from datasets import Dataset, load_dataset
from transformers import AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import icl_harness

# `export` and `run` must get the same flags, or `--skip` holds out other problems.
PROBLEMS = {"task": "reverse", "depth": "3-4", "values": "1..9", "shots": 0, "rules": "hidden"}
TRAINING = {
    "use_cpu": not torch.cuda.is_available(),
    "bf16": torch.cuda.is_available(),
    "activation_checkpointing": False,
    "logging_steps": 1,
    "save_strategy": "no",
    "report_to": "none",
}


def exported(file: Path, held_out: int) -> Dataset:
    flags = PROBLEMS | {"problems": 200, "skip": held_out, "out": file}
    command = [sys.executable, "-m", "icl_harness", "export"]
    subprocess.run([*command, *(f"--{name}={value}" for name, value in flags.items())], check=True)
    return load_dataset("json", data_files=str(file), split="train")


def fine_tune(model: str, data: Dataset, steps: int, out: Path) -> None:
    config = SFTConfig(
        out,
        max_steps=steps,
        per_device_train_batch_size=4,
        learning_rate=1e-4,
        max_length=None,  # the default cuts long traces
        **TRAINING,
    )
    trainer = SFTTrainer(model, config, train_dataset=data)
    trainer.train()
    trainer.save_model()


def reinforce(model: str, data: Dataset, steps: int, limit: int, out: Path) -> None:
    config = GRPOConfig(
        out,
        max_steps=steps,
        per_device_train_batch_size=8,
        num_generations=4,
        learning_rate=1e-5,
        max_completion_length=limit,
        **TRAINING,
    )
    trainer = GRPOTrainer(model, icl_harness.trace_reward, config, train_dataset=data)
    trainer.train()
    trainer.save_model()


def measure(model: str, held_out: int, limit: int, out: Path) -> None:
    flags = {"problems": held_out, "samples": 1, "temperature": 0, "max_tokens": limit}
    run = icl_harness.run(**PROBLEMS, **flags, model=f"hf/{model}", out=out)
    right = icl_harness.load_results(run)["answer_correct"]
    print(f"{model}: {right.sum()} of {len(right)} held-out answers are right", flush=True)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sft-steps", type=int, default=10)
    parser.add_argument("--grpo-steps", type=int, default=10)
    parser.add_argument("--held-out", type=int, default=40, help="problems of each depth")
    parser.add_argument("--out", type=Path, default=Path("trained"))
    given = parser.parse_args(arguments)
    model, out, held_out = given.model, given.out.resolve(), given.held_out

    set_seed(0)
    data = exported(out / "train.jsonl", held_out)
    tokenizer = AutoTokenizer.from_pretrained(model)
    # TRL's default of 512 tokens would cut most traces of a harder task, and none could earn 1.
    limit = 16 + max(len(tokenizer.encode(turns[0]["content"])) for turns in data["completion"])

    measure(model, held_out, limit, out / "runs/before")
    fine_tune(model, data, given.sft_steps, out / "sft")
    measure(str(out / "sft"), held_out, limit, out / "runs/sft")
    reinforce(str(out / "sft"), data, given.grpo_steps, limit, out / "grpo")
    measure(str(out / "grpo"), held_out, limit, out / "runs/grpo")
    runs = " ".join(str(out / "runs" / stage) for stage in ("before", "sft", "grpo"))
    print(f"For intervals and errors: icl-harness report {runs}")


if __name__ == "__main__":
    main(sys.argv[1:])
