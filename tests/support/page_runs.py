"""Small runs that between them fill every part of a report's page."""

import json

import icl_harness as icl
from icl_harness.providers.base import ProviderError
from icl_harness.records import Reply
from icl_harness.running.run_folder import RunFolder
from icl_harness.running.transcripts.given import store_given
from icl_harness.running.transcripts.store import texts_of
from tests.support import habits
from tests.support.scripted import erring, right, scripted_run
from tests.support.thinking import SUMS, thinking_in_four_ways

HABITS = [habits.starts_again, habits.carries_on, habits.is_rattled, habits.gives_up]


def troubled(request):
    """Its calls fail, it stops early, it is cut, it cannot be read, and it errs."""
    first, *others = right(request).split("\n")
    match request.problem.index, request.sample:
        case 0, _:
            raise ProviderError("the server is down")
        case 1, 0:
            return first
        case 1, 1:
            return Reply(first, finish="length")
        case 2, 0:
            return "\n".join([first, "Of 7 and 8, I like 7 more.", "And 9 too.", *others])
    return erring(0.4)(request)


def with_failures(folder):
    """Two models at two depths."""
    grid = {"task": "inorder", "depth": "2,3", "problems": 5, "samples": 2}
    return scripted_run(folder, {"troubled": troubled, "steady": erring(0.1)}, **grid)


def with_a_sweep(folder):
    grid = {"task": "succ", "style": "direct", "depth": 3, "problems": 3, "samples": 1}
    return scripted_run(folder, {"swept": erring(0.2)}, shots="1,2", example_seed="0,1", **grid)


def with_transcripts(folder):
    """Prose, whose slip on line 2 only a reader can show."""
    lines = [
        "The left bracket comes out at 7 when I work on it.",
        "The right bracket then leaves me holding 12 or so.",
        "Putting them together lands me on 19 in all.",
        "The answer is 19.",
    ]
    said = [(1, "9 - 2", "7"), (2, "3 + 8", "12"), (3, "7 + 12", "19")]
    claims = [{"line": line, "subject": subject, "value": value} for line, subject, value in said]
    inputs = folder.with_suffix(".txt")
    inputs.write_text("((9 - 2) + (3 + 8))")
    script = {"talker": lambda _: "\n".join(lines)}
    scripted_run(folder, script, task="arithmetic", inputs=inputs, samples=1)
    [sample] = RunFolder(folder).samples()
    text, _ = texts_of(sample.cell, sample.problem.input, sample.outcome)
    store_given(folder, [(text, json.dumps({"claims": claims}))])
    return folder


def with_thinking(folder):
    return scripted_run(folder, {"thinker": thinking_in_four_ways}, **SUMS)


def with_a_program(folder):
    def script(request):
        """Half of its replies get the first value of `total` wrong."""
        return right(request).replace("total = ", "total = 1", request.problem.index % 2)

    return scripted_run(folder, {"m": script}, task="checksum", depth=3, problems=4, samples=1)


def with_planted_faults(folder):
    """All four outcomes, and failed calls."""

    def model(request):
        if request.sample == len(HABITS):
            raise ValueError("no reply")
        lines = habits.given_lines(request.messages)
        return HABITS[request.sample]("inorder", request.input, lines)

    model.continues_turns = True
    sizes = {"problems": 3, "samples": len(HABITS) + 1}
    icl.intervene("inorder", 4, model=model, at=[0.25, 0.5], out=folder, **sizes)
    return folder


def with_early_answers(folder):
    def hasty(request):
        asked = request.messages[-1]["content"]
        if "final answer" not in asked and "at once" not in asked:
            return "\n".join(habits.steps("succ", request.input))
        has_steps = bool(habits.given_lines(request.messages))
        return f" {habits.value('succ', request.input) if has_steps else '01'}."

    hasty.continues_turns = True
    source = icl.run("succ", 4, model=hasty, problems=2, samples=1, out=folder / "whole")
    return icl.intervene(from_run=source, model=hasty, at=[0, 0.5], out=folder / "cut")


EVERY_RUN = [
    with_failures,
    with_a_sweep,
    with_transcripts,
    with_thinking,
    with_a_program,
    with_planted_faults,
    with_early_answers,
]
