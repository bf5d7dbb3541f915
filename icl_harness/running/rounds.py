"""Running a plan that grows round by round, as the replies decide."""

from collections.abc import Iterator

from icl_harness.providers.base import Request
from icl_harness.records import Failure, Reply
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import Sample
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.runner import Observer, Opener, Runner


class RoundRunner(Runner):
    """Keeps what each round brings, and leaves a call that has failed to the next resume."""

    def __init__(self, plan: Plan, writer: RunWriter, observer: Observer, opener: Opener) -> None:
        super().__init__(plan, writer, observer, opener)
        self.arrived: list[Sample] = []
        self._tried: set[str] = set()

    def missing(self, model: str) -> Iterator[Request]:
        return (request for request in super().missing(model) if request.id not in self._tried)

    def _finished(self, request: Request, outcome: Reply | Failure) -> None:
        super()._finished(request, outcome)
        self._tried.add(request.id)
        self.arrived.append(Sample(request.cell, request.problem, request.sample, outcome))
