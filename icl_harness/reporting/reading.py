"""What a report says before all else: that much is unread, and which model read the prose."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from icl_harness.pages.text import Quote, counted, listed, out_of, percent
from icl_harness.providers.prices import Listing
from icl_harness.reporting.findings import Finding
from icl_harness.results.labels import Labelled, runs_of
from icl_harness.results.metrics import Results
from icl_harness.results.to_read import replies_to_read
from icl_harness.running.budget import dollars
from icl_harness.running.transcripts.asking import usage_of_reading
from icl_harness.running.transcripts.store import GIVEN

HEADING = "How the replies were read"
_EXAMPLE_READER, _ITS_MAKER = "gpt-4.1", "openai"  # it does not think, so its cost is foreseeable


def reading_findings(cells: Sequence[Labelled]) -> list[Finding]:
    runs = runs_of(cells)
    where = {id(run): f"In {run.run.path}: " if len(runs) > 1 else "" for run in runs}
    unread = [
        Finding([], [where[id(run)], *_much_unread(run)], is_warning=True)
        for run in runs
        if run.transcription.much_unread
    ]
    return unread + [
        Finding([], [where[id(run)], *_of_reader(own)], is_warning=own["failed"] > 0)
        for run in runs
        for own in run.transcription.readers
    ]


def _much_unread(results: Results) -> Iterator[str]:
    tally = results.transcription
    lines = sum(own.total for own in tally.much_unread.values())
    unread = lines - sum(own.read for own in tally.much_unread.values())
    yield (
        f"The checker could not read {out_of(unread, lines, 'line')} of work "
        f"({percent(unread / lines)}) by {listed([*tally.much_unread])}. The scores for right "
        "answers are not affected, but false steps may have been missed."
    )
    if not tally.texts_to_read:
        return
    yield " A reader, which is a second model, can rewrite those lines as equations to check: "
    command = ["icl-harness", "read", str(results.run.path), "--reader", _EXAMPLE_READER]
    yield Quote(shlex.join(command))
    listing = Listing(_EXAMPLE_READER, None, _ITS_MAKER)
    usages = usage_of_reading(replies_to_read(results.run))
    cost = sum(listing.cost(usage, None) or 0 for usage in usages)
    yield (
        f". With that reader, the whole run would cost about {dollars(cost)}. Add "
        "--dry-run to see the most that it can cost."
    )


def _of_reader(own: dict[str, Any]) -> Iterator[str]:
    texts, claims = counted(own["texts"], "text"), counted(own["claims"], "claim")
    if own["reader"] == GIVEN:
        yield f"Figures about steps use the transcripts that came with {texts}."
    else:
        cost = f", for {dollars(own['cost'])}" if own["cost"] else ""
        yield (
            f"Figures about steps use transcripts by the reader {own['reader']}, which rewrote "
            f"{texts} (replies or their thinking) as equations{cost}."
        )
    if own["failed"]:
        yield (
            f" Of these transcripts, {own['failed']:,} failed in whole or in part: the call "
            "failed, or what came back was cut, refused or malformed. Their lines stay unread."
        )
    else:
        yield " No transcript failed."
    if own["dropped"]:
        yield (
            f" The checker dropped {own['dropped']:,} of their {claims}, which could not be parsed "
            "or did not stand on the line that they cite."
        )
