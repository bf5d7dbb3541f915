from typing import Annotated

from typer import Option

Full = Annotated[bool, Option("--full", help="Print every finding and table, however long.")]
