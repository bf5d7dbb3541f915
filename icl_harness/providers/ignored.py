"""Settings that a server would drop without a word. A run must not be labelled with one."""

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers.models import traits_of
from icl_harness.providers.services import Service


def refuse_ignored_sampling(name: str, service: Service, cell: Cell) -> None:
    traits = traits_of(name)
    while_thinking = not service.samples_while_thinking and traits.thinks(cell)
    for flag in map(cell.flag_for, cell.sampling):
        if traits.ignores_sampling or while_thinking:
            when = " while it thinks (--effort none stops that)" if while_thinking else ""
            raise InputError(f"{name} would ignore {flag}{when}: leave it out")


def refuse_ignored_params(name: str, service: Service, cell: Cell) -> None:
    if service.params is None:
        return
    if ignored := sorted(cell.request_params.keys() - service.params):
        raise InputError(
            f"the server of {name} would ignore --param {ignored[0]}: leave it out, or set it on "
            "the server, as in Ollama's Modelfile"
        )
