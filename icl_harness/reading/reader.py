"""From a text to its claims and its answer. Nothing here knows what is true.

1. `layout`: lines, with wrapped terms joined, drawings undone and `tables` read
2. `markup`: plain rows, without Markdown, LaTeX or HTML
3. `rows`: spans of the task's tokens, in its `dialects`, with gaps of `english` between them
4. `terms`: the term that a span means
5. `patterns`: what each term is said to be (`carryover`), and how surely (`certainty`)
6. `offers`, `bare_answers` and `answer`: which value is the answer
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, pairwise

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.claims import Claim, Place, Reading
from icl_harness.errors import LimitError
from icl_harness.reading.answer import AnswerFinder
from icl_harness.reading.dialects import dialect_of
from icl_harness.reading.english import gap_of
from icl_harness.reading.layout import Line, laid_out
from icl_harness.reading.markup import (
    ANSWER_START,
    bare_step,
    has_markup,
    numbered_parts,
    with_json_answer_tagged,
)
from icl_harness.reading.offers import Offer
from icl_harness.reading.patterns import Patterns, Said
from icl_harness.reading.rows import Row, Span, Splitter
from icl_harness.reading.terms import TermReader

MAX_REPLY_CHARACTERS = 50_000_000
_STEP_GAPS = (gap_of("="), gap_of(""))


def read(
    text: str,
    problem: Term,
    notation: Notation,
    *,
    is_cut: bool = False,
    is_thinking: bool = False,
    any_term: bool = False,
    parsed: Mapping[str, Term] = {},
) -> Reading:
    """`is_cut`: the token limit ended the text. `any_term`: its answer need not be a value.

    `parsed` saves time and changes nothing: it has what the notation parses some texts as.
    """
    if len(text) > MAX_REPLY_CHARACTERS:
        raise LimitError(f"the reply has more than {MAX_REPLY_CHARACTERS:,} characters")
    dialect = dialect_of(notation, problem.symbol)
    splitter, terms = Splitter(dialect), TermReader(problem, dialect, is_thinking=is_thinking)
    patterns, finder = Patterns(terms, dialect), AnswerFinder(terms, dialect, any_term=any_term)
    text = with_json_answer_tagged(text, keeps_quotes=dialect.may_answer_string)
    work: set[int] = set()
    lines = laid_out(numbered_parts(text), dialect)
    for line, following in pairwise(chain(lines, [None])):
        assert line is not None
        ends_early = is_cut and following is None
        is_plain = parsed and not (ends_early or splitter.is_in_answer or finder.is_settled)
        if is_plain and (step := _parsed_step(line, parsed, patterns)):
            work.add(line.number)
            finder.hear(step.spot.row, [step])
            continue
        for row in _rows(splitter, line, ends_early=ends_early):
            if row.has_work:
                work.update(range(line.number, line.number + len(line.wraps) + 1))
            if is_thinking:
                finder.hear_thinking(patterns.read(row))
            elif not finder.is_elsewhere(row):
                finder.hear(row, patterns.read(row))
    given = None if is_thinking else finder.answer(text, is_cut=is_cut)
    return _reading(patterns, finder.offers, given, work, problem)


def _reading(
    patterns: Patterns, offers: list[Offer], given: Offer | None, work: set[int], problem: Term
) -> Reading:
    answers = {offer.place: _as_claim(offer, problem, is_answer=False) for offer in offers}
    answer = None
    if given is not None:
        answer = answers[given.place] = _as_claim(given, problem, is_answer=True)
        work.update(answer.place.lines)
    claims = dict.fromkeys([*patterns.claims, *answers.values()])
    read_lines = patterns.read_lines.union(*(c.place.lines for c in answers.values() if c.is_firm))
    return Reading(
        tuple(sorted(claims, key=lambda claim: claim.place.line)),
        answer,
        tuple(answers.values()),
        frozenset(work),
        frozenset(work - read_lines),
        frozenset(patterns.unread_equations),
    )


def _parsed_step(line: Line, parsed: Mapping[str, Term], patterns: Patterns) -> Said | None:
    step = bare_step(line.text)
    if step is None or (term := parsed.get(step[2:])) is None:
        return None
    span = Span((), Place(line.number, step, 2, len(step)))
    return patterns.read_step(Row(line, step, _STEP_GAPS, [span]), term)


def plain_step(line: str, problem: Term, notation: Notation) -> Term | None:
    """The term of a line that is `= TERM`, with no markup and no word."""
    dialect, tokens = dialect_of(notation, problem.symbol), tuple(notation.token.findall(line, 2))
    is_plain = not has_markup(line) and all(map(dialect.is_own, set(tokens)))
    return dialect.meaning(tokens, (problem.sort,)) if is_plain else None


def says_nothing(text: str, problem: Term, notation: Notation) -> bool:
    """Whether it has no work, and no word that bears on work around it."""
    dialect = dialect_of(notation, problem.symbol)
    splitter = Splitter(dialect)
    rows = (row for line in laid_out(numbered_parts(text), dialect) for row in splitter.rows(line))
    return not any(
        row.has_work
        or row.spans
        or ANSWER_START in row.plain
        or row.gaps[0].all_cues - {"result", "concluding"}
        or "=" in row.plain
        for row in rows
    )


def _rows(splitter: Splitter, line: Line, *, ends_early: bool) -> Iterator[Row]:
    if not ends_early:
        yield from splitter.rows(line)
        return
    # The token limit may have cut a term that nothing follows but a comma or half a word.
    rows = [row for row in splitter.rows(line) if not row.is_remark]
    if not rows:
        return
    *whole, last = rows
    yield from whole
    is_closed = last.spans and last.spans[-1].is_tagged and not splitter.is_in_answer
    if last.spans and " " not in last.gaps[-1].text and not is_closed:
        last = last._replace(spans=last.spans[:-1], gaps=[*last.gaps[:-2], gap_of("")])
    yield last if is_closed else last._replace(plain="")


def _as_claim(offer: Offer, problem: Term, *, is_answer: bool) -> Claim:
    """That the problem has this value. A chain from the problem has already said so."""
    if offer.link is not None and offer.link.start is problem and offer.link.is_firm:
        return offer.link
    claim = Claim(
        offer.place,
        problem,
        offer.value,
        start=problem,
        follows=offer.link,
        tokens=offer.tokens,
        is_conclusion=True,
    )
    if is_answer:
        return claim
    return replace(claim, stance=offer.stance, basis="stated" if offer.is_of_whole else "inferred")
