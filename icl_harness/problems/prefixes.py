"""Questions whose reply is begun: with a planted fault, or with the start of the model's own."""

from collections.abc import Sequence
from dataclasses import replace

from icl_harness.problems.cell import Intervention
from icl_harness.problems.questions import Question
from icl_harness.problems.templates import Renderer
from icl_harness.records import Message, Prefix

GO_ON, ANSWER_NOW = "go_on.jinja", "answer_now.jinja"


def with_prefix(
    question: Question, prefix: Prefix, intervention: Intervention, renderer: Renderer
) -> Question:
    template = ANSWER_NOW if intervention.source else GO_ON
    rendered = renderer.render(template, lines=prefix.text, prefix_as=intervention.prefix_as)
    words = "\n\n".join(message.content for message in rendered)
    *earlier, last = question.messages
    if intervention.prefix_as == "user":
        turns = [Message("user", f"{last.content}\n\n{words}")]
    elif intervention.source is None:
        # Without the line's end, a model could mend a dropped token just by writing on.
        turns = [last, Message("assistant", f"{prefix.text}\n")]
    else:
        lines = f"<think>\n{prefix.text}\n</think>" if prefix.is_thinking else prefix.text
        turns = [last, Message("assistant", "\n\n".join(filter(None, [lines, words])))]
    return replace(question, messages=(*earlier, *turns), prefix=prefix)


def cut(lines: Sequence[str], at: float) -> Prefix:
    """The first share of the lines that hold anything, rounded down."""
    ends = [number for number, line in enumerate(lines, 1) if line.strip()]
    kept = int(at * len(ends) + 1e-9)
    text = "\n".join(lines[ends[0] - 1 : ends[kept - 1]]) if kept else ""
    return Prefix(text, kept, len(ends) - kept)
