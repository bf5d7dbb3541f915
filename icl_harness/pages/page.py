"""One self-contained page from titled sections of text, tables and figures.

Every string is escaped, and the page's own policy lets it fetch nothing and run only our script.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from icl_harness.files import write_atomically, writing
from icl_harness.pages.inline import inline
from icl_harness.pages.text_tables import Table, to_csv, to_latex

__all__ = ["Block", "Card", "Code", "Plot", "Section", "Table", "Widget", "render_page", "save"]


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


@dataclass(frozen=True)
class Card:
    heading: str
    points: Sequence[tuple[Sequence[str], bool]]  # a sentence in parts, and whether it is a warning


Block = str | Code | Table | Plot | Card | Widget  # a `str` is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    aside: Plot | None = None


@cache
def templates(package: str = "icl_harness.pages") -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"inline": inline, "csv": to_csv, "latex": to_latex, "slug": slug}
    environment.filters |= {"base64": _base64, "kind": lambda block: type(block).__name__}
    return environment


def slug(name: str) -> str:
    """Safe in a file's name, and in an address."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:120]


def _base64(content: str | bytes) -> str:
    return base64.b64encode(_as_bytes(content)).decode()


def _as_bytes(content: str | bytes) -> bytes:
    """A reply can hold half a surrogate pair."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def render_page(
    title: str, sections: Sequence[Section], lead: str = "", facts: Sequence[tuple[str, str]] = ()
) -> str:
    """`lead` stands under the title, and then `facts`: pairs of a figure and what it counts."""
    sections = [section for section in sections if section.blocks]
    script = "".join(b.script for s in sections for b in s.blocks if isinstance(b, Widget))
    digest = _base64(hashlib.sha256(script.encode()).digest())
    page = templates().get_template("page.html")
    return page.render(
        title=title, lead=lead, facts=facts, sections=sections, script=Markup(script), digest=digest
    )


def save(path: Path, content: str | bytes) -> None:
    """Write a page, a figure or a table, making its folder if need be."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _as_bytes(content))
