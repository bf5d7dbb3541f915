"""One self-contained page from titled sections of text, tables and figures.

Every string is escaped, and the page's own policy lets it fetch nothing and run only our script.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from icl_harness.errors import InputError
from icl_harness.files import write_atomically
from icl_harness.pages.figures import to_inline_svg
from icl_harness.pages.text_tables import Table

__all__ = ["Block", "Code", "Plot", "Section", "Table", "render_page", "save", "templates"]


@dataclass(frozen=True)
class Plot:
    name: str  # of its file, when figures are saved
    figure: Figure
    caption: str = ""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Widget:
    """Markup from one of our templates, with the script that works it."""

    html: Markup
    script: str


Block = str | Code | Table | Plot | Widget  # a `str` is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@cache
def templates(package: str = "icl_harness.pages") -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg"] = lambda figure: Markup(to_inline_svg(figure))
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def render_page(
    title: str, sections: Sequence[Section], lead: str = "", facts: Sequence[tuple[str, str]] = ()
) -> str:
    """`lead` stands under the title, and then `facts`: pairs of a figure and what it counts."""
    sections = [section for section in sections if section.blocks]
    script = "".join(b.script for s in sections for b in s.blocks if isinstance(b, Widget))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = templates().get_template("page.html")
    return page.render(
        title=title, lead=lead, facts=facts, sections=sections, script=Markup(script), digest=digest
    )


def save(path: Path, content: str | bytes) -> None:
    """Write a page, a figure or a table, making its folder if need be."""
    if isinstance(content, str):
        content = content.encode(errors="replace")  # a reply can hold half a surrogate pair
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
