"""The ways to solve a problem. A new one is a module here, its template, and a row of `STYLES`."""

from contextlib import suppress
from dataclasses import replace

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.judgement import Judgement, judge_thinking
from icl_harness.checking.styles.calls import CALLS
from icl_harness.checking.styles.direct import DIRECT
from icl_harness.checking.styles.states import STATES
from icl_harness.checking.styles.step import STEP
from icl_harness.checking.styles.trace import TRACE
from icl_harness.checking.thinking import summarise_thinking
from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Finish, Reply, Transcript, Verdict

STYLES = {style.name: style for style in (DIRECT, STEP, TRACE, CALLS, STATES)}
STYLE_NAMES = (*STYLES, STATING_RULES)


def known_style(name: str, *, or_rules: bool = True) -> str:
    names = STYLE_NAMES if or_rules else tuple(STYLES)
    if name not in names:
        raise InputError(f"--style is one of {', '.join(names)}, not `{name}`")
    return name


def read_thinking(
    problem: Term,
    reply: Reply,
    notation: Notation,
    answer: str | None,
    transcript: Transcript | None = None,
) -> Judgement:
    """`answer` is that of the verdict on its visible part."""
    (visible, text), value = parts_of(reply), None
    with suppress(InputError):
        value = notation.parse(answer or "", problem.sort)
    is_cut = reply.finish == "length" and not visible.strip()
    given = value if value and value.is_value else None
    return judge_thinking(
        problem, text, notation, is_cut=is_cut, answer=given, transcript=transcript
    )


def check_reply(
    problem: Term,
    text: str,
    notation: Notation,
    style: str = "trace",
    finish: Finish = "stop",
    thinking: str = "",
    transcript: Transcript | None = None,
    thinking_transcript: Transcript | None = None,
) -> Verdict:
    """`thinking` is what the provider set apart. Raises `LimitError` for a text past all reason."""
    reply = Reply(text, finish=finish, thinking=thinking)
    visible, thinking = parts_of(reply)
    verdict = STYLES[style].judge(problem, visible, notation, finish, transcript)
    if not thinking.strip():
        return verdict
    judgement = read_thinking(problem, reply, notation, verdict.answer, thinking_transcript)
    return replace(verdict, thinking=summarise_thinking(judgement))
