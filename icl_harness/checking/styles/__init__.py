"""The ways to solve a problem. A new one is a module here, its template, and a row of `STYLES`."""

from dataclasses import replace

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.judging import Judgement, judge_text
from icl_harness.checking.styles.calls import CALLS
from icl_harness.checking.styles.direct import DIRECT
from icl_harness.checking.styles.step import STEP
from icl_harness.checking.styles.trace import TRACE
from icl_harness.checking.thinking import judge_thinking, summarise_thinking
from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Finish, Reply, Verdict

STYLES = {style.name: style for style in (DIRECT, STEP, TRACE, CALLS)}
STYLE_NAMES = (*STYLES, STATING_RULES)


def known_style(name: str, *, or_rules: bool = True) -> str:
    names = STYLE_NAMES if or_rules else tuple(STYLES)
    if name not in names:
        raise InputError(f"--style is one of {', '.join(names)}, not `{name}`")
    return name


def read_reply(
    problem: Term, text: str, notation: Notation, style: str, *, is_cut: bool = False
) -> Judgement:
    """The judged claims of a visible reply, with no error named, which is the slow part."""
    manner = STYLES[style]
    any_term = not manner.asks_for_value
    return judge_text(
        problem, text, notation, is_cut=is_cut, any_term=any_term, is_tree=manner.is_tree
    )


def check_reply(
    problem: Term,
    text: str,
    notation: Notation,
    style: str = "trace",
    finish: Finish = "stop",
    thinking: str = "",
) -> Verdict:
    """`thinking` is what the provider set apart. Raises `LimitError` for a text past all reason."""
    reply = Reply(text, finish=finish, thinking=thinking)
    visible, thinking = parts_of(reply)
    verdict = STYLES[style].judge(problem, visible, notation, finish)
    if not thinking.strip():
        return verdict
    judgement = judge_thinking(problem, reply, notation, verdict.answer)
    return replace(verdict, thinking=summarise_thinking(judgement))
