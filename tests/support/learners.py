"""Mock models that learn from a prompt's worked examples, each in one known way.

They see only the messages, and are for `--style trace` with examples as turns. To try them:

    python -m tests.support.learners inorder    # then use --model vllm/HABIT
"""

import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random
from threading import Event

from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.problems.planting import faulty_solution
from icl_harness.problems.task import load_task
from tests.support.servers import Server

TRACE = STYLES["trace"]


class Learners:
    """Each habit gives the kind of error to make, or None for a right reply."""

    def __init__(self, task):
        self.task = load_task(task)
        self.notation = self.task.notation()
        self._read, self._write = cache(self._read), cache(self._write)
        self._fault_in, self._depth = cache(self._fault_in), cache(self._depth)

    def parts(self, texts):
        """The problem, and each example with its solution."""
        turns = zip(texts[:-1:2], texts[1::2], strict=True)
        examples = [(asked.splitlines()[-1], solution) for asked, solution in turns]
        return texts[-1].splitlines()[-1], examples

    def reply(self, habit, texts, random):
        problem, examples = self.parts(texts)
        return self._write(problem, getattr(self, habit)(problem, examples, random))

    def script(self):
        """For `Server`: the model's name is the habit."""
        asked = Counter()

        def answer(call):
            # Five replies to each prompt, in turn, so that a second run gets the same figures.
            random = Random(f"{call.prompt}/{asked[call.model, call.prompt] % 5}")
            asked[call.model, call.prompt] += 1
            return self.reply(call.model, call.texts, random)

        return answer

    def tires(self, problem, examples, random):
        """It goes wrong more often with each level of depth, in one of three ways."""
        if random.random() < 0.5 ** ((self._depth(problem) / 4.5) ** 4):
            return None
        return random.choice(["token_drop", "token_drop", "wrong_order", "token_substitution"])

    def improves(self, problem, examples, random):
        """Each example up to 8 makes it less likely to leave a token out."""
        if random.random() < 0.8 * (1 - min(len(examples), 8) / 8):
            return "token_drop"
        return "token_substitution" if random.random() < 0.1 else None

    def shallow(self, problem, examples, random):
        """It manages one level more than its deepest example."""
        deepest = max((self._depth(example) for example, _ in examples), default=0)
        return "token_drop" if self._depth(problem) > deepest + 1 else None

    def copies(self, problem, examples, random):
        """It follows one of its examples, fault and all."""
        return self._fault_in(*random.choice(examples))

    def confused(self, problem, examples, random):
        """Any faulty example makes it mix up the order, whatever the fault."""
        return "wrong_order" if any(self._fault_in(*example) for example in examples) else None

    def fussy(self, problem, examples, random):
        """Some examples suit it, and others do not."""
        return "token_drop" if random.random() > Random(str(examples)).random() else None

    def ignores(self, problem, examples, random):
        """Some problems are harder for it than others, whatever the examples."""
        return "token_drop" if random.random() > Random(problem).betavariate(2, 1) else None

    def _read(self, text):
        return self.task.read_term(text, self.notation)

    def _depth(self, text):
        return self.task.sampler().depth_of(self._read(text))

    def _fault_in(self, example, solution):
        error = check_reply(self._read(example), solution, self.notation).error
        return error and error.kind

    def _write(self, problem, kind):
        term = self._read(problem)
        if kind is None:
            return TRACE.reference(term, self.notation)
        faulty = faulty_solution(term, self.notation, TRACE, kind, Random(problem))
        return "\n".join(faulty.lines) if faulty else "I cannot say."


if __name__ == "__main__":
    script = Learners(sys.argv[1]).script()
    with Server(script, keeps_calls=False) as server, suppress(KeyboardInterrupt):
        print(f"export VLLM_BASE_URL={server.url}/v1", flush=True)
        Event().wait()
