"""Where each claim stands in the text as it was written, and what became of it."""

from dataclasses import replace

from rapidfuzz.distance import Indel

from icl_harness.checking.judgement import Judgement
from icl_harness.checking.thinking import corrected_at
from icl_harness.claims import Place
from icl_harness.reading.markup import split_lines
from icl_harness.records import Mark

_LONGEST_ALIGNED = 20_000  # characters of a line


def marked_claims(judgement: Judgement, text: str) -> list[Mark]:
    """Each that counts or is blamed, and each line that was not read, in order.

    A mark covers the term that is claimed, or for a transcribed claim its whole line.
    """
    lines, corrected = split_lines(text), corrected_at(judgement)
    blamed = judgement.blame.ruling if judgement.blame else None
    marks = [Mark(line, 0, len(lines[line - 1]), "unread") for line in judgement.unread]
    for ruling in judgement.rulings:
        if not (ruling.counts or ruling is blamed):
            continue
        claim, is_slip = ruling.claim, ruling is blamed or not ruling.is_true
        mark = Mark(ruling.line, *_columns(claim.place, lines[ruling.line - 1]), "true")
        if is_slip and ruling in corrected:
            mark = replace(mark, state="corrected", corrected_at=corrected[ruling])
        elif ruling in judgement.inherited or (not is_slip and ruling in judgement.built_on_slip):
            mark = replace(mark, state="inherited")
        elif is_slip:
            mark = replace(mark, state="false")
        if claim.basis == "transcribed" and claim.subject and claim.value:
            show = judgement.truth.notation.show
            mark = replace(mark, transcribed=f"{show(claim.subject)} = {show(claim.value)}")
        marks.append(mark)
    return sorted(marks, key=lambda mark: mark.line)


def _columns(place: Place, line: str) -> tuple[int, int]:
    """Markup was taken out of the row that the claim was read from, so the two are aligned."""
    if (shift := line.find(place.row)) >= 0:
        return place.start + shift, place.end + shift
    blocks = (
        Indel.opcodes(place.row, line).as_matching_blocks() if len(line) < _LONGEST_ALIGNED else []
    )
    shared = [
        (block.b + max(place.start - block.a, 0), block.b + min(place.end - block.a, block.size))
        for block in blocks
        if block.a < place.end and block.a + block.size > place.start
    ]
    return (shared[0][0], shared[-1][1]) if shared else (0, len(line))
