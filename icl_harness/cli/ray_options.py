"""`--ray [ADDRESS]`. Typer has no option with an optional value, so the address is an argument."""

from typing import Annotated

from typer import Argument

from icl_harness.cli.options import option
from icl_harness.errors import InputError

Ray = Annotated[bool, option("ray")]
RayAddress = Annotated[str | None, Argument(hidden=True, metavar="RAY_ADDRESS")]


def with_ray_split(args: list[str]) -> list[str]:
    """`--ray=ADDRESS` as two words, since the parser refuses a value on a switch."""
    return [
        word for arg in args for word in (arg.split("=", 1) if arg.startswith("--ray=") else [arg])
    ]


def ray_address(ray: bool, address: str | None) -> str | None:
    if address is not None and not ray:
        raise InputError(f"unexpected argument `{address}`: see --help")
    return (address or "local") if ray else None
