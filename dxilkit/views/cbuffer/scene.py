"""A buffer's whole picture as shapes, which SVG and matplotlib both draw: rows, struct brackets and the key."""

from bisect import bisect_left, bisect_right

from dxilkit.cbuffer.gaps import Occupancy, untouched_text
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.common.phrases import counted
from dxilkit.views.cbuffer.bands import BYTE, SLIM, draw_band
from dxilkit.views.cbuffer.grid import Band, Bracket, Grid
from dxilkit.views.cbuffer.shapes import Box, Group, Label, Lines, Scene, Shape, hatched, shortened, text_width

_HEADER, _TITLE, _KEY, _BETWEEN_COLUMNS = 18, 46, 26, 24
_MAX_BRACKET_DEPTH, _MAX_BRACKET_TEXT = 3, 104
_PAST_THE_ROWS = "past the last member; reflection rounds the size up to a whole row"
_REGISTER_LETTERS = {
    "cbuffer": "b",
    "ConstantBuffer": "b",
    "tbuffer": "t",
    "TextureBuffer": "t",
    "StructuredBuffer": "t",
}
ORIGIN_WORDS = {
    "inferred": "inferred from the loads",
    "types": "names made up",
    "comments": "from the listing's comments",
    "repacked": "repacked",
}


def declaration_text(layout: Layout) -> str:
    """`cbuffer Frame`, `ConstantBuffer<Light> lights[4]` or `ray payload Bounce`."""
    kind = f"{layout.kind}<{layout.type_name}>" if layout.type_name and not layout.is_payload else layout.kind
    return f"{kind} {layout.name}" + ("" if layout.count == 1 else f"[{layout.count or ''}]")


def binding_text(layout: Layout) -> str:
    if layout.register is None:
        return ""
    letter = _REGISTER_LETTERS.get(layout.kind, "u")
    return f"{letter}{layout.register}" + (f", space{layout.space}" if layout.space else "")


def totals_text(held: Occupancy) -> str:
    size = held.layout.size
    whole = counted(size, "byte")
    if not held.layout.is_payload:
        whole += f" in {counted(held.rows, 'row')}" if held.layout.has_rows else " an element"
    if held.layout.origin == "inferred":
        return f"{whole}: {held.used:,} within reach of the {'loads' if held.layout.has_rows else 'code'}"
    if not held.padding:
        return f"{whole}, no padding"
    share = held.padding / size
    return f"{whole}: {held.used:,} used, {held.padding:,} padding ({'under 1%' if share < 0.01 else f'{share:.0%}'})"


def scene_of(grid: Grid, columns: int = 1, has_title: bool = False, byte: int = BYTE) -> Scene:
    """With several columns the rows flow from one into the next, which suits a slide."""
    groups: list[Group] = []
    top = _TITLE if has_title else 0
    each = max(1, -(-len(grid.bands) // columns))
    x, bottom = 0.0, float(top)
    for first in range(0, max(len(grid.bands), 1), each):
        right, end = _column(grid, grid.bands[first : first + each], x, top, byte, groups)
        x, bottom = right + _BETWEEN_COLUMNS, max(bottom, end)
    key, key_end = _key(grid, _gutter(grid), bottom + 9)
    width = max(x - _BETWEEN_COLUMNS + 2, key_end)
    if has_title:
        groups.append(_title(grid.held, _gutter(grid), width))
    return Scene(width, bottom + (_KEY if key else 2), groups + key)


def _title(held: Occupancy, x: float, width: float) -> Group:
    layout = held.layout
    details = ", ".join(filter(None, (binding_text(layout), totals_text(held), ORIGIN_WORDS.get(layout.origin))))
    title = Label("title", x, 17, shortened(declaration_text(layout), width - x, 16), 16)
    return Group([title, Label("muted", x, 35, shortened(details, width - x, 11), 11)])


def _gutter(grid: Grid) -> float:
    offsets = max((text_width(_offsets(grid, band), 10) for band in grid.bands), default=0)
    registers = max((text_width(_registers(grid, band), 12) for band in grid.bands), default=0)
    return registers + offsets + (17 if registers else 8)


def _registers(grid: Grid, band: Band) -> str:
    """`c7` or `c4-7`. A structured buffer has none: its picture is 16 bytes wide only to match."""
    if not grid.held.layout.has_rows:
        return ""
    return f"c{band.row - band.rows_before}\u2013{band.row}" if band.rows_before else f"c{band.row}"


def _offsets(grid: Grid, band: Band) -> str:
    start = (band.row - band.rows_before) * ROW_BYTES
    has_range = band.rows_before and not grid.held.layout.has_rows
    return f"{start}\u2013{band.row * ROW_BYTES + band.end - 1}" if has_range else str(start)


def _column(
    grid: Grid, bands: list[Band], left: float, top: float, byte: int, groups: list[Group]
) -> tuple[float, float]:
    """Adds to `groups`, and gives the right and bottom edges."""
    x = left + _gutter(grid)
    margins, has_rows = Group(), grid.held.layout.has_rows
    for lane, letter in enumerate("xyzw"):
        text = f"{letter} +{4 * lane}" if has_rows else f"+{4 * lane}"
        margins.shapes.append(Label("muted", x + 4 * lane * byte + 7, top + 12, text, 10))
    edges = [top + _HEADER]
    for band in bands:
        drawn, height = draw_band(band, x, edges[-1], byte, _PAST_THE_ROWS if has_rows else "past the end")
        groups += drawn
        baseline = edges[-1] + 15.5
        if has_rows:
            margins.shapes.append(
                Label("muted" if band.fold else "name", left + 1, baseline, _registers(grid, band), 12)
            )
        margins.shapes.append(Label("muted", x - 6, baseline, _offsets(grid, band), 10, "end"))
        edges.append(edges[-1] + height)
    groups.append(margins)
    right = x + ROW_BYTES * byte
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


def _key(grid: Grid, x: float, y: float) -> tuple[list[Group], float]:
    """Only what the picture uses, and its right edge."""
    cells = [cell for band in grid.bands for cell in band.cells]
    states = {state for cell in cells for state in cell.states}
    layout = grid.held.layout
    box = Box("cell", 0, y, 24, 14)
    entries = (
        ("read", "read" in states),
        ("dynamic index", "dynamic" in states),
        ("written", any(any(cell.written) for cell in cells)),
        ("unread" if layout.has_rows else "unused", any(cell.is_untouched for cell in cells)),
        (untouched_text(layout) if layout.origin == "inferred" else "padding", bool(grid.held.gaps)),
        ("overlap", any(cell.is_overlapping for cell in cells)),
        ("past the end", any(band.end < ROW_BYTES for band in grid.bands)),
    )
    groups = []
    for text in (text for text, is_used in entries if is_used):
        groups.append(
            Group([*_swatch(text, box._replace(x=x + 1)), Label("muted", x + 31, y + 11, text, 10)], colour=0)
        )
        x += 31 + text_width(text, 10) + 14
    return groups, x - 12


def _swatch(text: str, box: Box) -> list[Shape]:
    bar = [(box.x + 3, box.y + 11, box.x + box.width - 3, box.y + 11)]
    swatches: dict[str, list[Shape]] = {
        "read": [box, Lines("read", bar)],
        "dynamic index": [box, Lines("dynamic", bar)],
        "written": [box, Lines("written", [(box.x + 3, box.y + 2, box.x + box.width - 3, box.y + 2)])],
        "unread": [box._replace(role="unread")],
        "unused": [box._replace(role="unread")],
        "overlap": [box, box._replace(role="overlap")],
        "past the end": [box._replace(role="outside")],
    }
    return swatches.get(text) or hatched(box._replace(role="hole"))
