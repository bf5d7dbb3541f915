"""What every command has beyond Typer's: headings in its help, and plain words on its flags."""

from collections import Counter, defaultdict
from typing import Any

from pydantic import ValidationError
from typer import BadParameter
from typer.core import TyperCommand

from icl_harness.cli.console import say
from icl_harness.cli.options import HEADINGS
from icl_harness.errors import validating

_FEW_OPTIONS = 15  # are read more easily as one list


class Command(TyperCommand):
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
