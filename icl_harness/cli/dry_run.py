"""What a run would ask, and what that would cost."""

from collections.abc import Iterable
from typing import NamedTuple

from icl_harness.cli.console import printable, say
from icl_harness.pages.text import counted
from icl_harness.problems.cell import Cell
from icl_harness.providers.prices import tier_in
from icl_harness.providers.turns import prompt_tokens
from icl_harness.records import Problem, Usage
from icl_harness.running.budget import dollars
from icl_harness.running.cells import cell_name
from icl_harness.running.plan import Plan
from icl_harness.running.reuse import EarlierRuns

UNKNOWN_COST = "unknown. Give --price INPUT,OUTPUT in US dollars for a million tokens"


def describe(plan: Plan) -> None:
    for warning in plan.warnings:
        say(f"warning: {warning}")
    asked = {cell: problems for cell, problems in plan.problems.items() if plan.samples_of(cell)}
    for cell in _to_show(plan, list(asked)):
        if plan.spec.swept:
            print(f"=== {printable(cell_name(cell, plan.spec.swept))}")
        show_prompt(asked[cell][0])
    problems = [problem for cell in asked.values() for problem in cell]
    cells = "1 cell" if len(asked) == 1 else f"each of {len(asked):,} cells"
    print(
        f"{counted(plan.requests, 'request')}: {_span(map(len, asked.values()), 'problem')} in "
        f"{cells}, {_span(map(plan.samples_of, asked), 'sample')} a problem, with a limit of up to "
        f"{max(problem.max_tokens for problem in problems):,} tokens a reply."
    )
    earlier = EarlierRuns(plan)
    if reused := sum(1 for _ in earlier.replies(frozenset())):
        print(f"Earlier runs have replies to {reused:,} of them, which would be reused at no cost.")
    for doubt in earlier.doubts():
        say(doubt)
    for model in plan.providers:
        if plan.cost(model, Usage(1, 1)) != 0:
            print(f"Cost of {printable(model)}: {_cost(plan, model)}.")


def _span(counts: Iterable[int], noun: str) -> str:
    """Such as "1 sample", or "4 to 20 problems" where cells differ."""
    fewest, *others = sorted(set(counts))
    return f"{fewest:,} to {counted(others[-1], noun)}" if others else counted(fewest, noun)


def show_prompt(problem: Problem) -> None:
    for message in problem.messages:
        print(f"--- {message.role}\n{printable(message.content)}")
    print()


def _to_show(plan: Plan, cells: list[Cell]) -> list[Cell]:
    """The first of each task, style and layout, and then the second level of each swept setting."""
    firsts = {(c.task, c.style, plan.layout_of(c)): c for c in reversed(cells)}
    shown = [cell for cell in cells if cell in firsts.values()]
    for name in plan.spec.swept:
        shown += [cell for cell in cells if getattr(cell, name) != getattr(cells[0], name)][:1]
    return list(dict.fromkeys(shown))


def _cost(plan: Plan, model: str) -> str:
    if (costs := costs_of(plan, [cell for cell in plan.problems if cell.model == model])) is None:
        return UNKNOWN_COST
    return (
        f"about {dollars(costs.likely)} if replies are as long as the reference, with no thinking, "
        f"and at most {dollars(costs.most)} if each takes its whole limit"
    )


class Costs(NamedTuple):
    likely: float  # if replies are as long as the reference
    most: float


def costs_of(plan: Plan, cells: Iterable[Cell]) -> Costs | None:
    likely = most = 0.0
    for cell in cells:
        in_batch = plan.spec.batch and plan.providers[cell.model].batches is not None
        tier = "batch" if in_batch else tier_in(cell.request_params)
        for problem in plan.problems[cell]:
            reply = min(problem.reference_tokens, problem.max_tokens)
            cost = plan.cost(cell.model, Usage(prompt_tokens(problem.messages), reply), tier)
            if cost is None:
                return None
            likely += cost * plan.samples_of(cell)
            most += (plan.most_cost(cell, problem, in_batch) or 0) * plan.samples_of(cell)
    return Costs(likely, most)
