"""An execution: all that one run of a program does, in order. The call tree is a view of it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from icl_harness.calculus.terms import Outcome, Term

__all__ = ["Event", "Execution", "Outcome"]

PRINTED = "printed"  # what a trace calls the text of a `print`, as if it were a variable


class Event(NamedTuple):
    """
    | kind       | `name`                     | `value`                            |
    |------------|----------------------------|------------------------------------|
    | call       |                            | None                               |
    | return     |                            | the call's value                   |
    | assignment | the variable               | its new value                      |
    | condition  | the test, as it is written | True or False                      |
    | print      |                            | the text, without its line's end   |

    A turn of a `for` loop is an assignment, and so is any change to what a variable holds. A
    statement that changes several variables gives an event for each, all with the same `variables`.
    """

    kind: Literal["call", "return", "assignment", "condition", "print"]
    call: Term  # that it happens in, or that it opens or closes, with the arguments as they came
    level: int  # of that call: 0 for the problem
    line: int  # of the source as prompts show it, from 1
    name: str
    value: Term | None
    variables: Mapping[str, Term]  # all that the call can see, just after the event


Execution = Sequence[Event]
