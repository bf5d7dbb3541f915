from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument

from icl_harness.cli.console import plain_table, say, stdout
from icl_harness.errors import InputError
from icl_harness.languages import LANGUAGES, PROGRAMS, Source
from icl_harness.languages.python.table import rows_in
from icl_harness.problems.sources import bundled_tasks, may_run
from icl_harness.problems.task import load_task, source_named

_STORED = Argument(
    help="A run, an export or a file of replies: print its tasks without running them."
)


def command(stored: Annotated[Path | None, _STORED] = None) -> None:
    """List the bundled tasks."""
    if stored is not None:
        for name, source in dict.fromkeys(_sources_in(stored)):
            state = "trusted" if may_run(name, source) else "not trusted: --trust allows it to run"
            say(f"{_visible(name)} is {state}")
            print(_visible(_readable(source)), _visible(source.settings), sep="\n")
        return
    table = plain_table("task", "what it asks", "notations", "a problem at depth 2")
    table.columns[0].no_wrap = True
    for task in map(load_task, bundled_tasks()):
        example = Text(task.notation().show(next(task.sampler().problems("0", depth=2))))
        table.add_row(task.name, task.settings.summary, ", ".join(task.notation_names), example)
    stdout.print(table)


def _sources_in(path: Path) -> Iterator[tuple[str, Source]]:
    from icl_harness.integrations.export import source_in
    from icl_harness.integrations.rows import OWN_CODE, brings_code
    from icl_harness.problems.program_tables import table_of_one
    from icl_harness.running.run_folder import RunFolder
    from icl_harness.tables import read_rows

    if path.is_dir():
        yield from RunFolder(path).manifest.tasks.items()
        return
    named = set[str]()
    try:
        rows = list(read_rows(path, ["task"]))
    except InputError:
        rows = list(read_rows(path, ["code"]))
    for row in rows:
        name = str(row.cells.get("task") or "").strip()
        if any(row.cells.get(f"task_{language}") for language in LANGUAGES):
            yield name, source_in(row.cells)
        elif brings_code(row.cells):
            yield OWN_CODE, table_of_one(row.cells)
        elif name not in named:  # a file of replies holds only names
            named.add(name)
            try:
                yield source_named(name)
            except InputError as error:
                say(_visible(f"warning: {row.where}: {row.fault or error}"))


def _readable(source: Source) -> str:
    if source.language != PROGRAMS:
        return source.text
    return "\n".join(f"# {r.id}\n{r.code}\n# input: {r.input}\n" for r in rows_in(source.text))


def _visible(text: str) -> str:
    """A control character could hide a line from its reader."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
