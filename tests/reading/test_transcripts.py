"""From a reader model's JSON to claims: only what stands on the page is believed."""

import pytest

from icl_harness.errors import InputError
from icl_harness.reading.reader import read
from icl_harness.reading.transcript import entries_in, with_transcript
from icl_harness.records import Transcript
from tests.support.checking import python_problem

DIGITS = "def digits(n: int) -> int:\n    return n if n < 10 else n % 10 + digits(n // 10)\n"


def believed(line, subject, value, cited=1):
    problem, notation = python_problem(DIGITS, "digits(5273)")
    text = f"{line}\nAnswer: 17"
    entries = entries_in([{"line": cited, "subject": subject, "value": value}])
    before = read(text, problem, notation)
    after = with_transcript(before, text, Transcript("reader", entries), problem, notation)
    assert after.answer is before.answer
    assert after.dropped + sum(claim.basis == "transcribed" for claim in after.claims) == 1
    return not after.dropped


@pytest.mark.parametrize(
    ("line", "subject", "value", "is_believed"),
    [
        ("Dropping the last digit leaves 528 to go.", "5273 // 10", "528", True),
        ("Dropping the last digit leaves 528 to go.", "5273 // 10", "527", False),
        ("Its last digit happens to be four, then.", "5273 % 10", "4", True),
        ("Times ten would make it 52,730 in all.", "5273 * 10", "52730", True),
        ("That leaves us at -3 for now.", "7 - 10", "3", False),
        ("Dropping the last digit leaves 528 to go.", "5283 // 10", "528", False),
        ("Dropping the last digit leaves 528 to go.", "__import__('os').getpid()", "528", False),
    ],
)
def test_a_value_must_stand_on_the_line_that_it_cites(line, subject, value, is_believed):
    assert believed(line, subject, value) == is_believed


@pytest.mark.parametrize("cited", [0, -1, 2, 99])
def test_a_claim_that_cites_another_line_is_dropped(cited):
    assert not believed("That leaves 527 to go.", "5273 // 10", "527", cited)


@pytest.mark.parametrize("text", ["", "No claims.", '{"claims": [{"line": 1', '[{"line": 1}]'])
def test_a_reply_that_is_no_whole_transcript_is_refused(text):
    with pytest.raises(InputError):
        entries_in(text)
