"""What each service's word for the end of a reply means, for `run`, `check` and Inspect alike."""

import re
from functools import lru_cache

from icl_harness.records import Finish

# The first row that fits holds, whatever the case and the separators. None is a call that failed.
_MEANINGS: dict[str, Finish | None] = {
    "refus|filter|safety|sensitive|guardrail|recitation|prohibited|blocklist|spii": "refusal",
    "error|fail|abort|cancel|timed?out|deadline|insufficient|overloaded|pause": None,
    r"length|max\w*tokens|tokenlimit|contextwindow|truncat|incomplete|repetition": "length",
}


@lru_cache(maxsize=64)
def finish_of(stop_reason: str) -> Finish | None:
    """None if the reply broke off, and must not be scored. An unknown word is a natural end."""
    word = re.sub(r"[\W_]", "", stop_reason.lower())
    return next((finish for words, finish in _MEANINGS.items() if re.search(words, word)), "stop")
