"""What every command has beyond Typer's: headings in its help, and plain words on its flags."""

from collections import Counter, defaultdict
from typing import Any

from pydantic import ValidationError
from typer import BadParameter, Context, Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

from icl_harness.cli.console import say
from icl_harness.cli.options import HEADINGS
from icl_harness.errors import validating
from icl_harness.problems.trust import trusting

_FEW_OPTIONS = 15  # are read more easily as one list
_READ_NO_STORED_TASK = ("reduce", "train", "reproduce")


def _grant_trust(ctx: Context, is_granted: bool) -> None:
    ctx.with_resource(trusting(is_granted))


def _trust_option() -> Any:
    """It acts by itself, so no command needs it as an argument."""
    words = "Run the Python that a stored task holds, now and from now on."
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

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if len(self.params) <= _FEW_OPTIONS:
            super().format_options(ctx, formatter)
            return
        sections = defaultdict(list)
        for option in self.get_params(ctx):
            if record := option.get_help_record(ctx):
                heading = next((h for h in HEADINGS if option.name in HEADINGS[h]), "Options")
                sections[heading].append(record)
        for heading in filter(sections.get, ["Options", *HEADINGS]):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])
