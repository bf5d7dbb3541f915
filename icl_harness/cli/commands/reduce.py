import sys
from typing import Annotated

from typer import Argument, Option

from icl_harness.calculus.reducer import normal_form
from icl_harness.checking.styles import STYLES, known_style
from icl_harness.cli import options
from icl_harness.problems.task import load_task


def command(
    term: Annotated[str, Argument(help="A problem, or - to read it from standard input.")],
    task: options.TaskName,
    style: Annotated[
        str | None,
        Option(metavar="|".join(STYLES), help="[default: trace; calls or states for Python]"),
    ] = None,
    strategy: options.Strategy = None,
    notation: options.Notation = None,
    symbols: options.Symbols = None,
) -> None:
    """Print the correct solution of a problem, step by step."""
    loaded = load_task(task).reducing(strategy)
    chosen = STYLES[known_style(style or loaded.style, or_rules=False)]
    chosen.check_suits(loaded)
    written = loaded.notation(notation, symbols)
    problem = loaded.read_term(sys.stdin.read() if term == "-" else term, written)
    normal_form(problem)  # refuses a term past the limits before its trace is printed
    if not (chosen.is_tree or chosen.needs_execution):
        print(written.show(problem))
    if chosen.name != "trace" or problem.is_value:
        print(chosen.reference(problem, written))
        return
    for line in written.about(problem).show_trace(problem):  # which may be too long to hold
        print("=", line)
