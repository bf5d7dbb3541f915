"""A figure as part of a page. Each panel is a picture, so that they wrap, and do not shrink."""

import re
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import same_color, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox, BboxBase

from icl_harness.pages.figures import MARKERS, Spot, to_bytes
from icl_harness.pages.text import Link

# matplotlib indents by depth, and escapes all text.
_GROUP = re.compile(r'^  <g id="([a-z]+)_\d+">.*?^  </g>', re.M | re.S)
_CLIPS = re.compile(r"^ <defs>\s*<clipPath.*?^ </defs>", re.M | re.S)
_ID = re.compile(r'(?<=<g) id="[\w.]+"')
_SPOT = Markup('<title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/>')
_LINK = Markup('<a class="spot" href="{}" tabindex="-1">{}</a>')
_TOOLTIP = Markup('<g class="spot">{}</g>')
_GLYPHS = dict(zip(MARKERS, "●■◆▲▼✚✖", strict=True))
_HOLLOW_GLYPHS = dict(zip(MARKERS, "○□◇△▽✙⨯", strict=True))
_SMALLEST = 0.8  # of its natural size: a picture that is still too wide scrolls
_REACH = 6  # points around a marker that count as on it


class Inline(NamedTuple):
    pictures: list[Markup]
    legend: list[tuple[str, str, str]]  # a glyph, its colour and its label
    file: bytes  # the whole figure, as SVG


def inline(figure: Figure) -> Inline:
    file = to_bytes(figure, "svg")
    svg = file.decode(errors="replace")
    clips, groups = "".join(_CLIPS.findall(svg)), list(_GROUP.finditer(svg))
    if figure.texts or any(panel.images for panel in figure.axes):  # they may share their labels
        whole = clips + "".join(group[0] for group in groups)
        return Inline([_picture(figure, figure.axes, figure.bbox, whole)], [], file)
    drawn = [group[0] for group in groups if group[1] == "axes"]
    drawn[0] = clips + drawn[0]
    boxes = [panel.get_tightbbox() or panel.bbox for panel in figure.axes]
    # Those of a row are equally high, so that their axes line up.
    rows = [Bbox.union([b for b in boxes if b.y0 < (box.y0 + box.y1) / 2 < b.y1]) for box in boxes]
    boxes = [Bbox([[b.x0, row.y0], [b.x1, row.y1]]) for b, row in zip(boxes, rows, strict=True)]
    pictures = [
        _picture(figure, [panel], box.padded(4), markup)
        for panel, box, markup in zip(figure.axes, boxes, drawn, strict=True)
    ]
    legend = [
        (*_key(handle), text.get_text())
        for legend in figure.legends
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True)
    ]
    return Inline(pictures, legend, file)


def _picture(figure: Figure, panels: list[Axes], box: BboxBase, drawn: str) -> Markup:
    scale = 72 / figure.dpi
    to_points = Affine2D().translate(0, -figure.bbox.height).scale(scale, -scale)

    def bounds(of: BboxBase) -> list[float]:
        of = of.transformed(to_points)
        return [round(n, 1) for n in (of.xmin, of.ymin, abs(of.width), abs(of.height))]

    spots = []
    for panel, spot in ((p, spot) for p in panels for spot in p.artists if isinstance(spot, Spot)):
        area = Bbox(panel.transData.transform(spot.corners))
        place = bounds(area if area.width else area.padded(_REACH / scale))
        shape = _SPOT.format(str(spot.link), *place, 0 if area.width else _REACH)
        if isinstance(spot.link, Link):
            spots.append(_LINK.format(spot.link.address, shape))
        else:  # under the links, so that it hides none
            spots.insert(0, _TOOLTIP.format(shape))
    left, top, width, height = bounds(box)
    return Markup(
        f'<svg viewBox="{left} {top} {width} {height}" width="{width}pt" height="{height}pt" '
        f'style="min-width: {_SMALLEST * width:.0f}pt">{_ID.sub("", drawn)}{"".join(spots)}</svg>'
    )


def _key(handle: Any) -> tuple[str, str]:
    if not isinstance(handle, Line2D):
        return "■", to_hex(handle.get_facecolor())
    plain = "━" if handle.get_linestyle() == "-" else "╍"
    glyphs = _HOLLOW_GLYPHS if same_color(handle.get_markerfacecolor(), "white") else _GLYPHS
    return glyphs.get(str(handle.get_marker()), plain), to_hex(handle.get_color())
