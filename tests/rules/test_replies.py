import re
from pathlib import Path

import pytest

from icl_harness.problems.task import load_task
from icl_harness.rules.grades import grade_rules

_PARTS = re.split(r"(?m)^=== (.*)\n", Path(__file__).with_name("replies.txt").read_text("utf-8"))
REPLIES = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))


@pytest.mark.parametrize("heading", REPLIES)
def test_a_reply_gets_its_label(heading):
    label, name, *notation = heading.partition(": ")[0].split()
    task = load_task(name)
    graded, _ = grade_rules(task, REPLIES[heading], task.notation(*notation))
    assert graded.grade == label, graded.explanation
