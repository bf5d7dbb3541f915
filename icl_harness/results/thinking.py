"""What replies' thinking adds up to: its slips, what became of them, and when the answer came."""

from collections import Counter
from typing import Any

import pandas as pd

from icl_harness.results.coverage import read_share


def by_source(samples: pd.DataFrame) -> list[pd.DataFrame]:
    """Those with raw thinking, then those with a summary, which another model rewrote."""
    sources = (samples[samples["thinking_is_summary"].eq(is_so)] for is_so in (False, True))
    return [rows for rows in sources if len(rows)]


def thinking_figures(rows: pd.DataFrame) -> dict[str, Any]:
    """Of replies that all have thinking, and from one source."""
    slipped, right = rows["thinking_error"].notna(), rows["answer_correct"].eq(True)
    answered = rows[rows["thinking_answer_line"].notna()]

    def median(column: str) -> float | None:
        return round(float(answered[column].median()), 4) if len(answered) else None

    return {
        "replies": len(rows),
        "is_summary": bool(rows["thinking_is_summary"].iloc[0]),
        **{n: int(rows[f"thinking_{n}"].sum()) for n in ("claims", "false_claims", "lines_unread")},
        "read_share": read_share(rows, "thinking_"),
        "with_claims": int((rows["thinking_claims"].gt(0) | slipped).sum()),
        "slips": int(slipped.sum()),
        "corrected": int(rows["thinking_corrected"].eq(True).sum()),
        "errors": dict(Counter(sorted(rows["thinking_error"].dropna())).most_common()),
        "right": int(right.sum()),
        "right_after_slip": int((right & slipped).sum()),
        "answered": len(answered),
        "answer_line": median("thinking_answer_line"),
        "after_answer": median("thinking_after_answer"),
    }


def thinking_summary(samples: pd.DataFrame) -> dict[str, Any] | None:
    """A cell's `thinking`. If it has both sources, the summaries' figures are kept apart."""
    match list(map(thinking_figures, by_source(samples))):
        case [raw, summaries]:
            return raw | {"summaries": summaries}
        case [only]:
            return only
    return None
