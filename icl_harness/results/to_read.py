"""The replies of a stored run that a transcript can say more about."""

from collections.abc import Iterator

from icl_harness.errors import LimitError
from icl_harness.records import Reply
from icl_harness.results.stored_answers import as_asked
from icl_harness.running.run_folder import RunFolder
from icl_harness.running.transcripts.asking import ToRead


def replies_to_read(run: RunFolder) -> Iterator[ToRead]:
    """Rules have no steps, and a reply that was begun for the model is judged in another way."""
    for sample in run.samples():
        cell, problem, reply = sample.cell, sample.problem, sample.outcome
        if cell.states_rules or problem.prefix or not isinstance(reply, Reply):
            continue
        task = run.task(cell.task)
        try:
            term, notation, has_steps = as_asked(task, cell, problem.input, problem.answer)
        except LimitError:
            continue
        if has_steps:
            yield ToRead(task, cell, problem.input, term, notation, reply)
