"""Write `docs/flags.md` from the commands' own help. Run it after you change a flag or its help."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer import Context
from typer.main import get_command

from icl_harness.cli import create_app
from icl_harness.cli.options import HEADINGS

PAGE = Path(__file__).with_name("flags.md")
OPENING = """\
# Commands and flags

This page is generated from `--help` by `python docs/write_flags.py`, so do not edit it by hand.
A flag is described under the first command that takes it. The [glossary](glossary.md) explains the
words."""


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def link(name: str) -> str:
    return f"[`{name}`](#{name.lower().replace(' ', '-').replace('.', '')})"


def row(param: Any, context: Context) -> str:
    if param.param_type_name == "argument":
        typed = param.metavar or param.name.upper()
    else:
        typed = " / ".join(param.opts + param.secondary_opts)
        if not param.is_flag:
            typed += f" {param.metavar or 'VALUE'}"
    meaning = " ".join(param.get_help_record(context)[1].split())
    return "| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in (typed, meaning)))


def section(name: str, command: Any, described_in: dict[str, str]) -> Iterator[str]:
    """`described_in` has the command under which each row stands, and gains this one's rows."""
    yield f"## {name}"
    yield " ".join(command.help.split())
    tables, shared = defaultdict(list), defaultdict(list)
    for param in command.params:
        if param.hidden:
            continue
        line = row(param, Context(command))
        if param.param_type_name == "option" and described_in.setdefault(line, name) != name:
            shared[described_in[line]].append(f"`{param.opts[0]}`")
            continue
        headings = (heading for heading, flags in HEADINGS.items() if param.name in flags)
        tables[next(headings, "Options") if name == "run" else "Options"].append(line)
    for heading, lines in tables.items():
        yield "\n".join([f"| {heading} | |", "|---|---|", *lines])
    for other, flags in shared.items():
        yield f"As for {link(other)}: {', '.join(flags)}."


def page() -> str:
    named = dict(commands(get_command(create_app())))
    parts = [OPENING, f"The commands are {', '.join(map(link, named))}."]
    described_in: dict[str, str] = {}
    for name, command in named.items():
        parts += section(name, command, described_in)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
