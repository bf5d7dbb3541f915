"""The few values that every package shares."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

Finish = Literal["stop", "length", "refusal"]
ErrorKind = Literal[
    "non_termination",
    "early_stop",
    "wrong_case",
    "miscalculation",
    "wrong_order",
    "token_drop",
    "token_insert",
    "token_substitution",
    "wrong_subproblem",
    "wrong_branch",
    "wrong_builtin",
    "wrong_index",
    "malformed",
    "other",
    "unlocated",
    "truncated",
    "no_progress",
    "overshoot",
    "refusal",
    "no_answer",
]
# How a false line is known: the text says it as an equation, a reader model wrote it as one, it
# was found by following a wrong answer back, or a person's grade names it.
Basis = Literal["stated", "transcribed", "inferred", "graded"]
IS_SUMMARY = "thinking_is_summary"  # a note on a reply whose thinking another model rewrote
CAUTION = "caution"  # a note on a reply that may mislead: the sentence that tells the user why


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Prefix:
    """The start of a reply, which an intervention gives the model."""

    text: str
    lines: int
    lines_left: int  # of the trace or the reply that it was cut from
    leads_to: Sequence[str] = field(default=(), hash=False)  # the fault's answer, or the reply's
    fault: ErrorKind | None = None
    sample: int | None = None  # which of the problem's replies was cut
    is_thinking: bool = False


@dataclass(frozen=True, slots=True)
class Problem:
    """One question of one cell."""

    cell: str
    index: int
    input: str
    answer: str
    messages: tuple[Message, ...]
    reference_tokens: int  # a generous estimate of the reference reply's length
    max_tokens: int
    calls: int | None = field(default=None, kw_only=True)  # the size of its call tree, if known
    prefix: Prefix | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts. `input` includes both cache counts, and `output` includes `thinking`."""

    input: int = 0
    output: int = 0
    _: KW_ONLY
    cache_read: int = 0
    cache_write: int = 0
    thinking: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    _: KW_ONLY
    finish: Finish = "stop"
    thinking: str = ""
    stop_reason: str | None = None  # in the provider's own word
    model: str | None = None  # the one that really answered
    usage: Usage | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)  # JSON values


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that gave no reply. It is never scored, and is tried again on resume."""

    error: str


@dataclass(frozen=True, slots=True)
class Transcribed:
    """A statement of a text, as a reader model wrote it down."""

    line: int
    subject: str
    value: str
    where: tuple[tuple[str, str], ...] = ()  # variables, with their values at the moment meant
    is_aside: bool = False
    is_rounded: bool = False


@dataclass(frozen=True, slots=True)
class Transcript:
    reader: str
    entries: tuple[Transcribed, ...]
    missing_lines: frozenset[int] = frozenset()  # for which the reader gave nothing whole
    failed_pieces: int = 0  # the requests that left those lines


@dataclass(frozen=True, slots=True)
class Transcribing:
    """What came of a transcript."""

    reader: str
    claims: int  # that it wrote
    dropped: int  # of those, as they are no terms, or do not stand on the line that they cite
    failed_pieces: int


@dataclass(frozen=True, slots=True)
class Moment:
    """The point of a program's execution that a false line speaks of."""

    line: int  # of the program as the prompt shows it, from 1
    code: str
    variables: Mapping[str, str] = field(hash=False)  # their true values there


@dataclass(frozen=True, slots=True)
class FirstError:
    kind: ErrorKind
    explanation: str
    line: int | None = None  # of the reply, from 1; None when no line is false
    step: int | None = None  # which of the equations that were checked, from 1
    expected: str | None = None
    found: str | None = None
    basis: Basis | None = None  # None when no line is blamed
    moment: Moment | None = None


@dataclass(frozen=True, slots=True)
class Slip:
    """The first error in a piece of thinking."""

    kind: ErrorKind
    line: int  # of the thinking, from 1
    expected: str | None
    found: str | None
    explanation: str
    # Whether the last word on that term, or on one that holds it, is right. It is unknown for a
    # slip that only a person found.
    corrected: bool | None
    basis: Basis = "stated"
    moment: Moment | None = None


@dataclass(frozen=True, slots=True)
class Thinking:
    claims: int
    false_claims: int
    lines_unread: int
    answer_line: int | None  # where the right answer first appears
    error: Slip | None
    lines_of_work: int = 0
    transcript: Transcribing | None = None


@dataclass(frozen=True, slots=True)
class Mark:
    """Where a claim stands in a text, and what became of it."""

    line: int
    start: int  # columns of that line
    end: int
    state: Literal["true", "false", "corrected", "inherited", "unread"]
    corrected_at: int | None = None  # the line
    transcribed: str | None = None  # the equation, where a reader wrote it


@dataclass(frozen=True, slots=True)
class Verdict:
    """All but `thinking` describes the visible reply alone."""

    answer: str | None
    answer_correct: bool
    trace_valid: bool | None
    trace_exact: bool | None
    steps_checked: int
    lines_unread: int
    exact_steps: int  # how far from the problem each line contracts redexes of the one before
    error: FirstError | None
    explanation: str
    thinking: Thinking | None = None
    fresh_errors: int = 0  # claims that are false even by the reply's own earlier values
    inherited_errors: int = 0  # those that only carry an earlier error on
    lines_of_work: int = 0  # those with a number, a string or a token of the task, read or not
    transcript: Transcribing | None = None
