"""The `icl-harness` command. Modules in `commands/` import what is slow inside their function."""

import gc
import os
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from icl_harness.cli import commands
from icl_harness.cli.command import Command, Group
from icl_harness.cli.console import say
from icl_harness.cli.ray_options import with_ray_split
from icl_harness.errors import InputError

_FIRST = ["run", "score", "report", "check", "reduce", "tasks"]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"icl-harness {version('icl-harness')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Print the version and exit.")


def _before_any_command(_: Annotated[bool, _VERSION] = False) -> None: ...


def create_app() -> typer.Typer:
    app = typer.Typer(
        cls=Group,
        callback=_before_any_command,
        help=(
            "Test whether a model can carry out recursion. icl-harness asks it new problems, "
            "checks every step of its replies, and says where each one first went wrong."
        ),
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(
        names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST)
    ):
        command = import_module(f"{commands.__name__}.{name}").command
        if isinstance(command, typer.Typer):
            for inner in command.registered_commands:
                inner.cls = Command
            app.add_typer(command, name=name)
        else:
            # A term such as `-3 + 4` is no option.
            settings = {"ignore_unknown_options": name == "reduce"}
            app.command(name, cls=Command, context_settings=settings)(command)
    return app


def main() -> None:
    gc.set_threshold(50_000)  # terms are many and form no cycles: looking for some often is wasted
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        create_app()(with_ray_split(sys.argv[1:]), prog_name="icl-harness")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except (FileExistsError, NotADirectoryError) as error:
        say(f"error: {error.filename} cannot be a folder, as a file is in the way: choose another")
        sys.exit(2)
    except OSError as error:
        cause = error.strerror or error
        say(f"error: cannot use {error.filename}: {cause}" if error.filename else f"error: {cause}")
        sys.exit(2)
