"""Change one value of a `states` trace, or leave lines out, and see what the checker says.

    python -m benchmarks.planted_states PROGRAMS.jsonl [--misses]

The file is a table of programs, such as CRUXEval's.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from random import Random

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import check_reply
from icl_harness.problems.slips import slips
from icl_harness.problems.state_lines import StateFaults, execution_of, state_lines
from icl_harness.problems.task import load_task

_CHANGED, _SHORTENED = 4, 2  # replies of each sort, for each problem
FOLLOWED = "a changed value is found, where the trace goes on from it"
# A trace that stops at the changed line can be word for word a right one with lines left out.
FOLLOWED_TO_A_STOP = "the same, where the program then raises or does not end"
_EDITS = ("token_substitution", "token_drop", "token_insert")


def trials(problem: Term, notation: Notation, random: Random) -> Iterator[tuple[str, bool, str]]:
    """What was done to the reference, whether the verdict is right, and the reply."""
    events = execution_of(problem)
    lines = list(state_lines(events, notation))
    texts = [line.text for line in lines]

    def blamed(reply: list[str]) -> tuple[int | None, str]:
        error = check_reply(problem, "\n".join(reply), notation, "states").error
        return error and (error.line or 0), "\n".join(reply)

    is_exact = check_reply(problem, "\n".join(texts), notation, "states").trace_exact
    yield "the reference is exact", bool(is_exact), "\n".join(texts)
    for _ in range(_SHORTENED):
        line, reply = blamed([*(text for text in texts[:-1] if random.random() < 0.6), texts[-1]])
        yield "no alarm with lines left out", line is None, reply
    for at in random.sample(range(len(lines)), min(_CHANGED, len(lines))):
        if (value := events[lines[at].event].value) is None:
            continue
        edits = random.sample(_EDITS, len(_EDITS))
        others = (other for edit in edits for other in slips(value, edit, notation, random))
        if wrong := next((other for other in others if not notation.agree(value, other)), None):
            changed = texts[at].removesuffix(notation.show(value)) + notation.show(wrong)
            line, reply = blamed([*texts[:at], changed, *texts[at + 1 :]])
            yield "a changed value is found", line == at + 1, reply
        faults = StateFaults(problem, notation).at(at + 1, "token_substitution", random)
        if (fault := next(faults, None)) is not None:
            line, reply = blamed([*texts[:at], *fault.lines, *fault.rest()])
            yield FOLLOWED if fault.answers()[0] else FOLLOWED_TO_A_STOP, line == at + 1, reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    arguments, random = parser.parse_args(), Random(0)
    task, right, tried = load_task(arguments.table), Counter[str](), Counter[str]()
    for row in task.table.rows:
        problem = task.read_term(row, task.notation())
        for name, is_right, reply in trials(problem, task.notation().about(problem), random):
            right[name] += is_right
            tried[name] += 1
            if arguments.misses and not is_right:
                print(f"{row}, {name}: no\n{reply}")
    for name, count in tried.items():
        print(f"{name}: {right[name]:,} of {count:,}")


if __name__ == "__main__":
    main()
