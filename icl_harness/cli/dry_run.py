"""What a run would ask, and what that would cost."""

from icl_harness.cli.console import printable, say
from icl_harness.problems.cell import Cell
from icl_harness.providers.prices import tier_in
from icl_harness.providers.turns import prompt_tokens
from icl_harness.records import Usage
from icl_harness.running.budget import dollars
from icl_harness.running.cells import cell_name
from icl_harness.running.plan import Plan
from icl_harness.running.reuse import EarlierRuns


def describe(plan: Plan) -> None:
    for warning in plan.warnings:
        say(f"warning: {warning}")
    asked = {cell: problems for cell, problems in plan.problems.items() if plan.samples_of(cell)}
    for cell in _to_show(plan, list(asked)):
        problem = asked[cell][0]
        if plan.spec.swept:
            print(f"=== {printable(cell_name(cell, plan.spec.swept))}")
        for message in problem.messages:
            print(f"--- {message.role}\n{printable(message.content)}")
        print()
    problems = [problem for cell in asked.values() for problem in cell]
    samples = " or ".join(map(str, sorted(set(map(plan.samples_of, asked)))))
    print(
        f"{plan.requests:,} requests: {len(problems):,} problems in {len(asked)} cell(s), "
        f"{samples} samples each, with a limit of up to "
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


def _to_show(plan: Plan, cells: list[Cell]) -> list[Cell]:
    """The first of each task, style and layout, and then the second level of each swept setting."""
    firsts = {(c.task, c.style, plan.layout_of(c)): c for c in reversed(cells)}
    shown = [cell for cell in cells if cell in firsts.values()]
    for name in plan.spec.swept:
        shown += [cell for cell in cells if getattr(cell, name) != getattr(cells[0], name)][:1]
    return list(dict.fromkeys(shown))


def _cost(plan: Plan, model: str) -> str:
    in_batch = plan.spec.batch and plan.providers[model].batches is not None
    likely = most = 0.0
    for cell, problem in (
        (c, p) for c, ps in plan.problems.items() if c.model == model for p in ps
    ):
        reply = min(problem.reference_tokens, problem.max_tokens)
        tier = "batch" if in_batch else tier_in(cell.request_params)
        cost = plan.cost(model, Usage(prompt_tokens(problem.messages), reply), tier)
        if cost is None:
            return "unknown. Give --price INPUT,OUTPUT in US dollars for a million tokens"
        likely += cost * plan.samples_of(cell)
        most += (plan.most_cost(cell, problem, in_batch) or 0) * plan.samples_of(cell)
    return (
        f"about {dollars(likely)} if replies are as long as the reference, with no thinking, and "
        f"at most {dollars(most)} if each takes its whole limit"
    )
