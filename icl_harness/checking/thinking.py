"""The verdict on a piece of thinking, and the places of its claims."""

from itertools import zip_longest

from rapidfuzz.distance import Indel

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Kind, Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement, judge_claims, trace_errors, unread_lines
from icl_harness.checking.naming import name_error
from icl_harness.checking.truth import Judge
from icl_harness.checking.workings import Workings, workings_of
from icl_harness.errors import InputError
from icl_harness.reading.claims import Side, Stance, Standing, Subject
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Mark, Reply, Slip, Thinking

_LONGEST_ALIGNED = 20_000  # characters of a line
_DISTINCTIVE = 3  # characters: a shorter value turns up by chance


def judge_thinking(
    problem: Term, reply: Reply, notation: Notation, answer: str | None
) -> Judgement:
    """`answer` is the visible part's, which the thinking may have built and never stated."""
    workings, (visible, text) = workings_of(problem, notation), parts_of(reply)
    is_cut = reply.finish == "length" and not visible.strip()
    claims = judge_claims(text, Judge(workings), workings, is_cut=is_cut)
    judgement = Judgement(workings, claims, None, unread_lines(claims))
    stated = (j.value for j in claims if j.is_error and j.claim.subject is Subject.WHOLE)
    trace_errors(judgement, next(stated, None) or _if_wrong(answer, workings))
    return judgement


def _if_wrong(answer: str | None, workings: Workings) -> Term | None:
    try:
        term = workings.notation.parse(answer or "", workings.problem.sort)
    except InputError:
        return None
    return term if term.is_value and not workings.notation.agree(workings.answer, term) else None


def summarise_thinking(judgement: Judgement) -> Thinking:
    claims, false, slip = judgement.claims, judgement.first_error, None
    if false is not None:
        error, is_corrected = name_error(false, judgement), false in _corrected(judgement)
        slip = Slip(
            error.kind,
            error.line or false.line,
            error.expected,
            error.found,
            error.explanation,
            is_corrected,
        )
    return Thinking(
        claims=sum(judged.counts for judged in claims),
        false_claims=sum(judged.is_error for judged in claims),
        lines_unread=len(judgement.unread),
        answer_line=next((j.line for j in claims if _gives_answer(j, judgement)), None),
        error=slip,
    )


def _gives_answer(judged: Judged, judgement: Judgement) -> bool:
    claim, workings = judged.claim, judgement.workings
    if not (judged.is_value and judgement.is_right(judged)) or claim.stance is Stance.DENIED:
        return False
    if judged.about is not None:
        return not claim.lefts or workings.is_handed_back(judged.about)
    is_distinctive = len("".join(claim.side.tokens)) >= _DISTINCTIVE
    is_distinctive |= claim.subject is Subject.PART and not workings.is_value_of_a_part(judged.term)
    is_offered = claim.standing >= Standing.ALONE or claim.is_alone
    is_derived = judged.is_true and not (
        judged.start.is_error or workings.is_part(judged.start.term)
    )
    return bool(
        is_offered or (judged.term not in workings.inputs and (is_distinctive or is_derived))
    )


def _corrected(judgement: Judgement) -> set[Judged]:
    """The false claims whose term, or one that holds it, gets its right value later."""
    workings, corrected = judgement.workings, set()
    righted: set[Term] = set()  # with every call that they make
    redone: set[Term | None] = set()  # said truly to equal something, if not yet a value
    is_answered = False
    for judged, following in reversed(list(zip_longest(judgement.claims, judgement.claims[1:]))):
        left = judged.left.term if judged.left else None
        if judged.is_error:
            is_example = left is not None and left.symbol.kind is Kind.FUNCTION and not judged.about
            is_restated = following and judged.left and _restates(following, judged.left)
            if (
                is_restated
                or judged.about in righted
                or left in righted
                or left in redone
                or (is_answered and not is_example)
            ):
                corrected.add(judged)
        elif judged.is_value and judged.claim.stance is Stance.ASSERTED:
            is_answered = is_answered or _gives_answer(judged, judgement)
            sides = (judged.start, judged.left) if judged.left else ()
            waiting = [side.term for side in sides if side.value is judged.value]
            if judged.about and judged.value is normal_form(judged.about):
                waiting.append(judged.about)
            while waiting:
                if (term := waiting.pop()) and term not in righted and not term.is_value:
                    righted.add(term)
                    waiting += workings.tree.children.get(term, term.args)
        elif judged.counts and judged.origin and left and left is not judged.term:
            redone.add(left)
    return corrected


def _restates(judged: Judged, left: Judged) -> bool:
    """As in "8 - 3 = 4. No, it is 5"."""
    is_said = (
        judged.claim.stance is Stance.ASSERTED and judged.claim.standing >= Standing.LAST_VALUE
    )
    return (
        is_said and not judged.claim.lefts and judged.term is not None and judged.term is left.value
    )


def marked_claims(
    problem: Term, reply: Reply, notation: Notation, answer: str | None
) -> list[Mark]:
    """Each claim of its thinking that counts, in order. A mark covers the term that is claimed."""
    judgement = judge_thinking(problem, reply, notation, answer)
    lines, corrected = split_lines(parts_of(reply).thinking), _corrected(judgement)
    return [
        Mark(
            judged.line,
            *_columns(judged.claim.side, lines[judged.line - 1]),
            "true" if judged.is_true else "corrected" if judged in corrected else "false",
        )
        for judged in judgement.claims
        if judged.counts
    ]


def _columns(side: Side, line: str) -> tuple[int, int]:
    """Markup was taken out of the row that the side was read from, so the two are aligned."""
    if (shift := line.find(side.row)) >= 0:
        return side.start + shift, side.end + shift
    blocks = (
        Indel.opcodes(side.row, line).as_matching_blocks() if len(line) < _LONGEST_ALIGNED else []
    )
    shared = [
        (block.b + max(side.start - block.a, 0), block.b + min(side.end - block.a, block.size))
        for block in blocks
        if block.a < side.end and block.a + block.size > side.start
    ]
    return (shared[0][0], shared[-1][1]) if shared else (0, len(line))
