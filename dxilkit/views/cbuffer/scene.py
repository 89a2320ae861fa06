"""A buffer's whole picture as shapes, which SVG and matplotlib both draw: rows, struct brackets and the key."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.common.phrases import counted
from dxilkit.views.cbuffer.bands import BYTE, SLIM, WIDTH, draw_band
from dxilkit.views.cbuffer.grid import Band, Bracket, Grid
from dxilkit.views.cbuffer.shapes import Box, Group, Label, Lines, Scene, Shape, hatched, shortened, text_width

_HEADER, _TITLE, _KEY, _BETWEEN_COLUMNS = 18, 46, 26, 24
_MAX_BRACKET_DEPTH, _MAX_BRACKET_TEXT = 3, 104
ORIGIN_WORDS = {
    "inferred": "inferred from the loads",
    "comments": "from the listing's comments",
    "repacked": "repacked",
}


def declaration_text(layout: Layout) -> str:
    """`cbuffer Frame` or `ConstantBuffer<Light> lights[4]`."""
    kind = f"{layout.kind}<{layout.type_name}>" if layout.type_name else layout.kind
    return f"{kind} {layout.name}" + ("" if layout.count == 1 else f"[{layout.count or ''}]")


def binding_text(layout: Layout) -> str:
    if layout.register is None:
        return ""
    letter = "t" if layout.kind in ("tbuffer", "TextureBuffer") else "b"
    return f"{letter}{layout.register}" + (f", space{layout.space}" if layout.space else "")


def totals_text(held: Occupancy) -> str:
    size = held.layout.size
    whole = f"{counted(size, 'byte')} in {counted(held.rows, 'row')}"
    if held.layout.origin == "inferred":
        return f"{whole}: {held.used:,} within reach of the loads"
    if not held.padding:
        return f"{whole}, no padding"
    share = held.padding / size
    return f"{whole}: {held.used:,} used, {held.padding:,} padding ({'under 1%' if share < 0.01 else f'{share:.0%}'})"


def scene_of(grid: Grid, columns: int = 1, has_title: bool = False) -> Scene:
    """With several columns the rows flow from one into the next, which suits a slide."""
    groups: list[Group] = []
    top = _TITLE if has_title else 0
    each = max(1, -(-len(grid.bands) // columns))
    x, bottom = 0.0, float(top)
    for first in range(0, max(len(grid.bands), 1), each):
        right, end = _column(grid, grid.bands[first : first + each], x, top, groups)
        x, bottom = right + _BETWEEN_COLUMNS, max(bottom, end)
    width = x - _BETWEEN_COLUMNS + 2
    key = list(_key(grid, _gutter(grid), bottom + 9))
    if has_title:
        groups.append(_title(grid.held, _gutter(grid), width))
    return Scene(width, bottom + (_KEY if key else 2), groups + key)


def _title(held: Occupancy, x: float, width: float) -> Group:
    layout = held.layout
    details = ", ".join(filter(None, (binding_text(layout), totals_text(held), ORIGIN_WORDS.get(layout.origin))))
    title = Label("title", x, 17, shortened(declaration_text(layout), width - x, 16), 16)
    return Group([title, Label("muted", x, 35, shortened(details, width - x, 11), 11)])


def _gutter(grid: Grid) -> float:
    last = grid.bands[-1].row if grid.bands else 0
    return text_width(f"c{last}", 12) + text_width(str(last * ROW_BYTES), 10) + 17


def _column(grid: Grid, bands: list[Band], left: float, top: float, groups: list[Group]) -> tuple[float, float]:
    """Adds to `groups`, and gives the right and bottom edges."""
    x = left + _gutter(grid)
    margins = Group()
    for lane, letter in enumerate("xyzw"):
        margins.shapes.append(Label("muted", x + 4 * lane * BYTE + 7, top + 12, f"{letter} +{4 * lane}", 10))
    edges = [top + _HEADER]
    for band in bands:
        drawn, height = draw_band(band, x, edges[-1])
        groups += drawn
        baseline = edges[-1] + 15.5
        margins.shapes.append(Label("muted" if band.fold else "name", left + 1, baseline, f"c{band.row}", 12))
        margins.shapes.append(Label("muted", x - 6, baseline, str(band.row * ROW_BYTES), 10, "end"))
        edges.append(edges[-1] + height)
    groups.append(margins)
    right = x + WIDTH
    for depth in range(_MAX_BRACKET_DEPTH):
        brackets = [bracket for bracket in grid.brackets if bracket.depth == depth]
        right = _brackets(brackets, [band.row for band in bands], edges, right, groups)
    return right, edges[-1]


def _brackets(brackets: list[Bracket], rows: list[int], edges: list[float], left: float, groups: list[Group]) -> float:
    """One depth of structs, beside the rows. Gives the right edge."""
    right, x, taken = left, left + 9, 0
    for bracket in brackets:
        # Two structs share a row only where packoffset has misplaced one.
        first, end = max(bisect_left(rows, bracket.first_row), taken), bisect_right(rows, bracket.last_row)
        if first >= end:
            continue
        top, bottom, taken = edges[first] + 2, edges[end] - 2, end
        shapes: list[Shape] = [
            Lines("bracket", [(x - 4, top, x, top), (x, top, x, bottom), (x - 4, bottom, x, bottom)])
        ]
        labels = [Label("name", x + 5, top + 13, shortened(bracket.name, _MAX_BRACKET_TEXT, 11), 11)]
        if bottom - top > SLIM:
            labels.append(Label("muted", x + 5, top + 26, shortened(bracket.type_name, _MAX_BRACKET_TEXT, 10), 10))
        groups.append(Group([*shapes, *labels], tooltip=f"{bracket.type_name} {bracket.name}"))
        right = max(right, *(label.x + text_width(label.text, label.size) for label in labels))
    return right


def _key(grid: Grid, x: float, y: float) -> Iterator[Group]:
    """Only what the picture uses."""
    cells = [cell for band in grid.bands for cell in band.cells]
    states = {state for cell in cells for state in cell.states}
    is_inferred = grid.held.layout.origin == "inferred"
    box = Box("cell", 0, y, 24, 14)
    entries = (
        ("read", "read" in states),
        ("dynamic index", "dynamic" in states),
        ("unread", "unread" in states),
        ("never read" if is_inferred else "padding", bool(grid.held.gaps)),
        ("overlap", any(cell.is_overlapping for cell in cells)),
        ("past the end", any(band.end < ROW_BYTES for band in grid.bands)),
    )
    for text in (text for text, is_used in entries if is_used):
        yield Group([*_swatch(text, box._replace(x=x + 1)), Label("muted", x + 31, y + 11, text, 10)], colour=0)
        x += 31 + text_width(text, 10) + 14


def _swatch(text: str, box: Box) -> list[Shape]:
    bar = [(box.x + 3, box.y + 11, box.x + box.width - 3, box.y + 11)]
    swatches: dict[str, list[Shape]] = {
        "read": [box, Lines("read", bar)],
        "dynamic index": [box, Lines("dynamic", bar)],
        "unread": [box._replace(role="unread")],
        "overlap": [box, box._replace(role="overlap")],
        "past the end": [box._replace(role="outside")],
    }
    return swatches.get(text) or hatched(box._replace(role="hole"))
