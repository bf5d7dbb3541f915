"""The ways to solve a problem. A new one is a module here, its template, and a row of `STYLES`."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles.calls import CALLS
from icl_harness.checking.styles.direct import DIRECT
from icl_harness.checking.styles.step import STEP
from icl_harness.checking.styles.trace import TRACE
from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES
from icl_harness.records import Finish, Reply, Verdict

STYLES = {style.name: style for style in (DIRECT, STEP, TRACE, CALLS)}
STYLE_NAMES = (*STYLES, STATING_RULES)


def known_style(name: str, *, or_rules: bool = True) -> str:
    names = STYLE_NAMES if or_rules else tuple(STYLES)
    if name not in names:
        raise InputError(f"--style is one of {', '.join(names)}, not `{name}`")
    return name


def check_reply(
    problem: Term,
    text: str,
    notation: Notation,
    style: str = "trace",
    finish: Finish = "stop",
    thinking: str = "",
) -> Verdict:
    """Raises `LimitError` for a reply that is too large, too deep or too costly to check."""
    return STYLES[style].judge(problem, Reply(text, finish=finish, thinking=thinking), notation)
