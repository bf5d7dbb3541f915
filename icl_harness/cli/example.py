"""One reply in the terminal, with its false line marked."""

from rich.text import Text

from icl_harness.cli.console import printable, stdout
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import IS_SUMMARY, Reply
from icl_harness.results.coverage import UNLOCATED
from icl_harness.results.examples import slip_of
from icl_harness.results.scoring import Scored

_LINES_AROUND, _LINE_LENGTH = 6, 400


def show_example(scored: Scored) -> None:
    """Its thinking, if the first slip is there and the reply has no false line of its own."""
    reply, error = scored.sample.outcome, scored.verdict.error if scored.verdict else None
    assert isinstance(reply, Reply)
    what, kind, text = "A reply", scored.automatic_grade, reply.text
    false_line = error.line if error else None
    explanation, around = scored.explanation, _LINES_AROUND
    if (slip := slip_of(scored)) and not false_line:
        what = "A summary of thinking" if reply.notes.get(IS_SUMMARY) else "Thinking"
        kind, text, false_line = slip.kind, parts_of(reply).thinking, slip.line
        explanation, around = slip.explanation, 2  # its lines are paragraphs
    fault = "a wrong answer whose error was not located" if kind == UNLOCATED else kind
    stdout.print(printable(f"{what} of {scored.sample.cell.model}: {fault}"), style="bold")
    if scored.verdict:
        _show_line("     ", scored.sample.problem.input)
    lines = split_lines(text)
    centre = false_line or len(lines)
    for number in range(max(centre - around, 1), min(centre + around, len(lines)) + 1):
        mark, style = (">", "red") if number == false_line else (" ", "")
        _show_line(f"{mark}{number:>3} ", lines[number - 1], style)
    stdout.print(printable(explanation or ""), soft_wrap=True)


def _show_line(margin: str, line: str, style: str = "") -> None:
    shortened = line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}…"
    stdout.print(Text(margin + printable(shortened), style), soft_wrap=True)
