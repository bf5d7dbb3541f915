"""How much of a run is still unread, and what its readers made of the rest."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Any

from icl_harness.records import Reply, Thinking, Verdict
from icl_harness.results.coverage import Coverage
from icl_harness.results.scoring import Scored
from icl_harness.running.run_folder import RunFolder
from icl_harness.running.transcripts.store import TranscriptStore

_MUCH = 0.2  # of a model's lines of work


class TranscriptionTally:
    """A text is the visible part of a reply, or its thinking."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._lines, self._unread = Counter[str](), Counter[str]()  # by model
        self._readers: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.texts_to_read = 0  # with unread lines and no transcript

    def add(self, scored: Scored) -> None:
        sample, verdict = scored.sample, scored.automatic
        if verdict and isinstance(sample.outcome, Reply) and not sample.problem.prefix:
            self._add_text(sample.cell.model, verdict)
            if verdict.thinking:
                self._add_text(sample.cell.model, verdict.thinking)

    def _add_text(self, model: str, judged: Verdict | Thinking) -> None:
        self._lines[model] += judged.lines_of_work
        self._unread[model] += judged.lines_unread
        if own := judged.transcript:
            self._readers[own.reader].update(
                texts=1, failed=own.failed_pieces > 0, claims=own.claims, dropped=own.dropped
            )
        elif judged.lines_unread:
            self.texts_to_read += 1

    @property
    def much_unread(self) -> dict[str, Coverage]:
        """The lines that were read, for each model that has many that were not."""
        return {
            model: Coverage(lines - self._unread[model], lines)
            for model, lines in self._lines.items()
            if self._unread[model] > _MUCH * lines
        }

    @cached_property
    def readers(self) -> list[dict[str, Any]]:
        """As `report --json` prints them. The cost includes transcripts that are not in use."""
        costs = TranscriptStore(self._run.path).costs if self._readers else {}
        return [
            {"run": str(self._run.path), "reader": reader}
            | {name: int(counts[name]) for name in ("texts", "failed", "claims", "dropped")}
            | {"cost": costs.get(reader)}
            for reader, counts in self._readers.items()
        ]
