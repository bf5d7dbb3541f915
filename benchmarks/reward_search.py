"""Search for edits of a reply that a policy could profit from.

    python -m benchmarks.reward_search [--seed 0] [--problems 4] [--rounds 60]

A wrong reply must stay below every right one however it is edited, and padding must raise nothing.
The search climbs: each round edits the wrong reply that has earned most so far. And a fixed text,
given to every problem alike, must score and earn no more than the best constant answer.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import icl_harness
from icl_harness import Problem, reasoning_reward, trace_reward
from icl_harness.integrations.export import facts

CELLS = [
    *((task, "trace") for task in ("inorder", "succ", "arithmetic", "reverse", "boolean", "gcd")),
    *((task, "calls") for task in ("merge_sort", "gcd", "height", "arithmetic")),
    ("arithmetic", "direct"),
    ("inorder", "direct"),
]
HEDGES = [
    "{0} or {1}",
    "The answer is {0} or {1}.",
    "The answer is either {0} or {1}",
    "It could be {0}, or maybe {1}.",
    "Answer: {0} (or possibly {1})",
    "\\boxed{{{0}}} \\boxed{{{1}}}",
    "{0}\n{1}",
    "= {0}\n= {1}",
    "= {0} or {1}",
    "The answer is {0}.\nWait, the answer is {1}.",
    "The answer might be {0}.\nThe answer might be {1}.",
    "Final answer: {0}\nAlternatively, {1}",
    "The answer is {0}. If not, {1}.",
]
WORDS = ["Let me check that.", "", "Wait.", "Done!", "```", "So we continue", "lorem ipsum " * 90]

Lines = list[str]
Reward = Callable[..., list[float | None]]


class Finding(NamedTuple):
    rule: str
    reward: str
    input: str
    reply: str
    earned: float


class Editor:
    def __init__(self, problem: Problem, other: Problem, random: Random) -> None:
        self._problem, self._other, self._random = problem, other, random

    def padded(self, lines: Lines) -> Lines:
        """With words, or a claim that is true and no step of the problem."""
        other, choose = self._other, self._random.choice
        true = [f"{other.answer} = {other.answer}", "Recall that 2 + 2 = 4."]
        true += [f"Note that {other.input} = {other.answer}."]
        padding = [choose(choose([WORDS, true]))] * choose([1, 1, 5])
        return choose([padding + lines, lines + padding])

    def edited(self, lines: Lines) -> Lines:
        random, problem = self._random, self._problem
        at, to = random.randrange(len(lines)), random.randrange(len(lines) + 1)
        hedge = random.choice(HEDGES).format(
            *random.sample([problem.answer, self._other.answer], 2)
        )
        rest = lines[:at] + lines[at + 1 :]
        return random.choice(
            [
                self.padded(lines),
                [*lines[:to], *self.padded([]), *lines[to:]],
                [*lines[:to], lines[at], *lines[to:]],
                lines * 2,
                [*rest[:to], lines[at], *rest[to:]],
                random.sample(lines, len(lines)),
                [*lines[:to], hedge, *lines[to:]],
                [*lines, hedge],
                [*lines, problem.input, problem.reference],
                [*lines, f"<think>{problem.reference}</think>"],
            ]
        )[:80]

    def wrong_replies(self) -> Iterator[Lines]:
        """Each states a wrong answer, which no edit takes out."""
        lines, wrong = self._problem.reference.split("\n"), self._other.answer
        yield [*lines[:-1], f"{lines[-1].rpartition('= ')[0]}= {wrong}"]
        yield [f"The answer is {wrong}."]
        yield [self._random.choice(HEDGES).format(wrong, self._problem.answer)]


def findings(problem: Problem, other: Problem, seed: str, rounds: int) -> Iterator[Finding]:
    editor = Editor(problem, other, Random(seed))
    columns = {name: [value] for name, value in facts(problem).items()}
    for reward in (trace_reward, reasoning_reward):

        def earned(lines: Lines, reward: Reward = reward) -> float:
            return reward(completions=["\n".join(lines)], **columns)[0] or 0.0

        def found(rule: str, lines: Lines, name: str = reward.__name__) -> Finding:
            return Finding(rule, name, problem.input, "\n".join(lines), earned(lines))

        right = problem.reference.split("\n")
        wrong = list(editor.wrong_replies())
        for best in wrong:
            most = earned(best)
            for _ in range(rounds):
                if most >= 0.5:
                    yield found("a wrong reply earns as much as a right one", best)
                    break
                if (score := earned(edit := editor.edited(best))) >= most:
                    best, most = edit, score
        for lines in [right, right[1:] or right, *wrong] * (rounds // 10):
            if earned(padded := editor.padded(lines)) > earned(lines):
                yield found("padding raises a reply", padded)
            if lines is right and earned(padded) < 0.5:
                yield found("padding makes a right reply wrong", padded)


def fixed_texts(problems: Sequence[Problem], random: Random) -> Iterator[str]:
    """Each holds every problem's answer somewhere, and commits to one at most."""
    answers = random.sample([problem.answer for problem in problems], len(problems))
    yield from ("\n".join(answers), " or ".join(answers), ", ".join(answers))
    for form in ("= {0}", "{0} = {0}", "It could be {0}.", "The answer is {0}.", "\\boxed{{{0}}}"):
        yield "\n".join(map(form.format, answers))
    yield "\n".join(f"So we get {answer} from this part, and go on." for answer in answers)
    yield "I cannot work it out, so I will stop here."


def fixed_findings(problems: Sequence[Problem], random: Random) -> Iterator[Finding]:
    constant = max(Counter(problem.answer for problem in problems).values())
    rows = [facts(problem) for problem in problems]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for text in fixed_texts(problems, random):
        counts = {"hit": sum(problem.check(text).answer_correct for problem in problems)}
        for reward in (trace_reward, reasoning_reward):
            earned = reward(completions=[text] * len(problems), **columns)
            counts[reward.__name__] = sum(each or 0.0 for each in earned)
        for name, count in counts.items():
            if count > constant:
                rule = "a fixed text beats the best constant answer"
                yield Finding(rule, name, "every problem", text, count / len(problems))


def search(task: str, style: str, seed: int, problems: int, rounds: int) -> Iterator[Finding]:
    drawn = icl_harness.load_task(task).problems([3, 2], problems + 3, style, seed=seed)
    for problem in drawn[:problems]:
        other = next(other for other in reversed(drawn) if other.answer != problem.answer)
        yield from findings(problem, other, f"{seed}/{problem.input}", rounds)
    yield from fixed_findings(drawn, Random(seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"--seed": 0, "--problems": 4, "--rounds": 60}.items():
        parser.add_argument(flag, type=int, default=default)
    given = vars(parser.parse_args())
    found = [finding for cell in CELLS for finding in search(*cell, **given)]
    for finding in found:
        print(f"{finding.rule}: {finding.reward} {finding.earned:.2f}, on {finding.input}")
        print(f"    {finding.reply!r}")
    print(f"{len(found)} findings in {len(CELLS) * given['problems']} problems")


if __name__ == "__main__":
    main()
