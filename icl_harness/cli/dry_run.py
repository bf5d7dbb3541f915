"""What a run would ask, and what that would cost."""

from icl_harness.cli.console import printable, say
from icl_harness.providers.turns import prompt_tokens
from icl_harness.records import Usage
from icl_harness.running.budget import dollars
from icl_harness.running.plan import Plan


def describe(plan: Plan) -> None:
    for warning in plan.warnings:
        say(f"warning: {warning}")
    asked = {cell: problems for cell, problems in plan.problems.items() if plan.samples_of(cell)}
    firsts = {(c.task, c.style, plan.layout_of(c)): ps[0] for c, ps in reversed(asked.items())}
    for problem in reversed(firsts.values()):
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
    for model in plan.providers:
        if plan.cost(model, Usage(1, 1)) != 0:
            print(f"Cost of {printable(model)}: {_cost(plan, model)}.")


def _cost(plan: Plan, model: str) -> str:
    in_batch = plan.spec.batch and plan.providers[model].batches is not None
    likely = most = 0.0
    for cell, problem in (
        (c, p) for c, ps in plan.problems.items() if c.model == model for p in ps
    ):
        reply = min(problem.reference_tokens, problem.max_tokens)
        cost = plan.cost(model, Usage(prompt_tokens(problem.messages), reply), in_batch)
        if cost is None:
            return "unknown. Give --price INPUT,OUTPUT in US dollars for a million tokens"
        likely += cost * plan.samples_of(cell)
        most += (plan.most_cost(model, problem, in_batch) or 0) * plan.samples_of(cell)
    return (
        f"about {dollars(likely)} if replies are as long as the reference, with no thinking, and "
        f"at most {dollars(most)} if each takes its whole limit"
    )
