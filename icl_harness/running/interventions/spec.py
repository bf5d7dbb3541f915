"""An intervention, as the command line or a program states it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from icl_harness.providers.base import Provider
from icl_harness.running.axes import fault_kinds, names, shares
from icl_harness.running.spec import RunSpec


class InterventionSpec(RunSpec):
    at: Annotated[tuple[float, ...], BeforeValidator(shares)] = ()
    plant: Annotated[tuple[str, ...], BeforeValidator(fault_kinds)] = ()
    prefix_as: Annotated[tuple[Literal["assistant", "user"], ...], BeforeValidator(names)] = ()

    def prefixes_for(self, provider: Provider) -> tuple[Literal["assistant", "user"], ...]:
        return self.prefix_as or ("assistant" if provider.continues_turns else "user",)
