"""What every command has beyond Typer's: headings in its help, and plain words on its flags."""

import re
from collections import Counter, defaultdict
from typing import Any

from pydantic import ValidationError
from typer import BadParameter, Context, Option, Typer
from typer.core import TyperArgument, TyperCommand, TyperGroup
from typer.main import get_command

from icl_harness.cli.console import say
from icl_harness.cli.options import HEADINGS
from icl_harness.errors import validating
from icl_harness.problems.trust import trusting

_FEW_OPTIONS = 15  # are read more easily as one list
_LONGEST_SUMMARY = 300  # characters
_READ_NO_STORED_TASK = ("reduce", "train", "reproduce")
# Typer names a value by its Python type, and gives a range as an inequality.
_PLACEHOLDERS = {"<int>": "N", "<int range>": "N", "<float>": "NUMBER", "<path>": "PATH"}
_TYPE = re.compile(r"<[^<>]+>")
_RANGES = {r"(\d+)<=x<=(\d+)": r"from \1 to \2", r"x>=(\d+)": r"\1 or more"}


def _grant_trust(ctx: Context, is_granted: bool) -> None:
    ctx.with_resource(trusting(is_granted))


def _trust_option() -> Any:
    """It acts by itself, so no command needs it as an argument."""
    words = "Allow the Python code stored in someone else's run or file to run, now and later."
    option = Option(False, "--trust", help=words, callback=_grant_trust, expose_value=False)

    def takes_trust(trust: bool = option) -> None: ...

    app = Typer(add_completion=False)
    app.command()(takes_trust)
    return get_command(app).params[0]


class Command(TyperCommand):
    def __init__(self, name: str | None, **settings: Any) -> None:
        super().__init__(name, **settings)
        if name not in _READ_NO_STORED_TASK:
            self.params.append(_trust_option())

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, met = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(met).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                say(f"warning: {option.opts[0]} takes one value, so only the last is used")
        try:
            return super().parse_args(ctx, args)
        except BadParameter as error:
            if error.param is None or not isinstance(error.__cause__, ValidationError):
                raise
            with validating(error.param.opts[0]):  # Typer would pass on pydantic's words
                raise error.__cause__ from None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (p for p in self.params if isinstance(p, TyperArgument) and not p.hidden)
        return ["[OPTIONS]", *map(_in_usage, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                sections[self._heading(param)].append(_in_plain_words(param, *record))
        for heading in filter(sections.get, ["Arguments", "Options", *HEADINGS]):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])

    def _heading(self, param: Any) -> str:
        if isinstance(param, TyperArgument):
            return "Arguments"
        if len(self.params) <= _FEW_OPTIONS:
            return "Options"
        return next((name for name in HEADINGS if param.name in HEADINGS[name]), "Options")


def _name_of(argument: TyperArgument) -> str:
    return str(argument.metavar or argument.name).upper()


def _in_usage(argument: TyperArgument) -> str:
    name = _name_of(argument) + ("..." if argument.nargs == -1 else "")
    return name if argument.required else f"[{name}]"


def _in_plain_words(param: Any, name: str, words: str) -> tuple[str, str]:
    for pattern, plain in _RANGES.items():
        words = re.sub(pattern, plain, words)
    if isinstance(param, TyperArgument):
        return _name_of(param), words
    return _TYPE.sub(lambda found: _PLACEHOLDERS.get(found[0], "TEXT"), name), words


class Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """With the whole first sentence of each, where Typer would cut it to fit one line."""
        rows = [
            (name, command.get_short_help_str(_LONGEST_SUMMARY))
            for name, command in self.commands.items()
            if not command.hidden
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
