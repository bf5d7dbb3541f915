"""Small runs that between them fill every part of a report's page."""

import icl_harness as icl
from icl_harness.providers.base import ProviderError
from icl_harness.records import Reply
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
    """Two models at two depths, in a sweep over the number of examples."""
    grid = {"task": "inorder", "depth": "2,3", "shots": "0,2", "problems": 5, "samples": 2}
    return scripted_run(folder, {"troubled": troubled, "steady": erring(0.1)}, **grid)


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
