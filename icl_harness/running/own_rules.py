"""`--rules own` has two stages: a model states rules, and then gets them back with new problems."""

from icl_harness.problems.cell import summary_used_by
from icl_harness.reading.thinking import split_thinking
from icl_harness.records import Reply
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import RunFolder


class SecondStage:
    """The plan's cells whose prompts have to wait for replies."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sizes = {
            cell: len(ps) for cell, ps in plan.problems.items() if cell.applies_own_rules
        }

    @property
    def waiting(self) -> int:
        """Samples that cannot be asked for yet."""
        plan = self._plan
        return sum((n - len(plan.problems[c])) * plan.samples_of(c) for c, n in self._sizes.items())

    def fill_in(self, run: RunFolder) -> None:
        """Plan each cell's problems, up to the first whose rules are not stored."""
        replies = {
            sample.key: sample.outcome.text
            for sample in (run.samples() if self._sizes else ())
            if sample.cell.states_rules and isinstance(sample.outcome, Reply)
        }
        for cell, size in self._sizes.items():
            source, summaries = cell.summarising(), list[str]()
            draws = len(self._plan.problems[source])
            for index in range(size):
                if (text := replies.get((source.id, *summary_used_by(index, draws)))) is None:
                    break
                # Providers refuse an empty turn.
                summaries.append(split_thinking(text).text.strip() or "…")
            self._plan.add(cell, len(summaries), summaries)
