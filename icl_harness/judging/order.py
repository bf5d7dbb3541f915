"""Following a text's claims about state through the execution, in the order that it makes them.

A value that a variable has at some moment can still be wrong at this one. But a right trace may
leave lines out, or say again what has not changed, so order alone convicts only where it is sure.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from icl_harness.calculus.terms import Kind, Term
from icl_harness.judging.judge import Ruling, is_about_state
from icl_harness.judging.moments import Moments
from icl_harness.judging.truth import GroundTruth

_MOST_TRIED = 4  # lines that may be the changed one


class Due(NamedTuple):
    """The moment that a claim speaks of, and the true value of its subject there."""

    event: int
    value: Term


class Stale(NamedTuple):
    ruling: Ruling
    value: Term
    due: Due


def in_order(rulings: list[Ruling], truth: GroundTruth, *, goes_back: bool) -> list[Ruling]:
    """Each false claim about state gets the event that was due, and the value that it gives.

    `goes_back`: the text may return to earlier work at any line, as thinking does.
    """
    if not any(is_about_state(ruling.claim, truth) for ruling in rulings):
        return rulings
    moments, followed, now = truth.moments, list[Ruling](), -1
    lines = [] if goes_back else [r for r in rulings if _is_line_of_trace(r, moments)]
    changed, its_due = _changed_line(lines, moments) or (None, None)
    for ruling in rulings:
        is_false = ruling.is_true is False and is_about_state(ruling.claim, truth)
        due = its_due if ruling is changed else _due(ruling, now, moments) if is_false else None
        if due is not None:
            ruling = replace(ruling, is_true=False, expected=due.value, events=[due.event])
        at = bisect_right(ruling.events, now)
        if at < len(ruling.events) and ruling.claim.stance == "asserted":
            now = ruling.events[at]
        followed.append(ruling)
    return followed


def first_stale(rulings: Sequence[Ruling], truth: GroundTruth) -> Stale | None:
    """The first claim that held only before a moment that the text has already reached."""
    now = 0
    for ruling in rulings:
        claim, events = ruling.claim, ruling.events
        if not (ruling.is_true and ruling.value and events and claim.is_firm and claim.subject):
            continue
        events = truth.moments.throughout(claim.subject, ruling.value, claim.where) or events
        if (at := bisect_left(events, now)) < len(events):
            now = events[at]
        elif claim.where:  # it says that it goes back
            now = events[0]
        else:
            return Stale(ruling, ruling.value, _due(ruling, now - 1, truth.moments))
    return None


def _due(ruling: Ruling, now: int, moments: Moments) -> Due:
    """The next moment that fits, or else the last. One that assigns the subject comes first."""
    subject, where = ruling.claim.subject, ruling.claim.where
    assert subject is not None
    if not where and (own := moments.events_of.get(subject)):
        event = own[min(bisect_right(own, now), len(own) - 1)]
        return Due(event, moments.events[event].value or subject)
    taken = moments.values_of(subject, where)
    values = {event: value for value, events in taken.items() for event in events}
    fitting = [Due(event, values[event]) for event in sorted(values)]
    assigning = [due for due in fitting if moments.subject_of(moments.events[due.event]) is subject]
    fitting = assigning or fitting
    return next((due for due in fitting if due.event > now), fitting[-1])


def _is_line_of_trace(ruling: Ruling, moments: Moments) -> bool:
    claim = ruling.claim
    is_plain = claim.is_alone and ruling.counts and claim.gives_value
    return is_plain and claim.subject is not None and claim.subject in moments.events_of


def _changed_line(lines: Sequence[Ruling], moments: Moments) -> tuple[Ruling, Due] | None:
    """The one line whose change explains why the lines are not some of the events, in order."""
    matched, tried = _matched(lines, moments, -1), 0
    if len(matched) == len(lines):
        return None
    for position, (line, now) in enumerate(zip(lines, [-1, *matched], strict=False)):
        subject = line.claim.subject
        own = moments.events_of[subject]
        at = bisect_right(own, now)
        if subject is None or subject.symbol.kind is not Kind.VARIABLE or at == len(own):
            continue
        due = Due(own[at], moments.events[own[at]].value or subject)
        is_argument = now < 0 and line.value and 0 in moments.throughout(subject, line.value, ())
        if due.value is line.value or is_argument:  # a trace may begin by restating the arguments
            continue
        if _explains(line, lines[position + 1 :], now, due.event, moments):
            return line, due
        if (tried := tried + 1) == _MOST_TRIED:
            break
    return None


def _explains(line: Ruling, rest: Sequence[Ruling], now: int, due: int, moments: Moments) -> bool:
    """Whether the rest goes on from the event that was due, with its true value or this one."""
    subject, value = line.claim.subject, line.value
    assert subject is not None and value is not None
    for run in (moments, moments.if_changed(due, value)):
        after = _matched(rest, run, due)
        if len(after) < len(rest):
            continue
        is_tight = _is_next(due, now, moments) and (not after or _is_next(after[0], due, run))
        if is_tight or not line.is_true:
            return True
    return False


def _is_next(event: int, before: int, moments: Moments) -> bool:
    """No event between the two gives anything a value."""
    return all(moments.events[at].kind == "call" for at in range(before + 1, event))


def _matched(lines: Sequence[Ruling], moments: Moments, now: int) -> list[int]:
    """The earliest events after `now` that the lines give, for as long as there is one."""
    found: list[int] = []
    for line in lines:
        own = moments.events_of.get(line.claim.subject, [])
        at = bisect_right(own, now)
        while at < len(own) and moments.events[own[at]].value is not line.value:
            at += 1
        if at == len(own):
            break
        found.append(now := own[at])
    return found
