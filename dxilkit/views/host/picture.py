"""Several layouts drawn side by side on shared 16-byte rows, so that a shifted member stands out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, Run, subscripts
from dxilkit.cbuffer.model import ROW_BYTES, Matrix
from dxilkit.views.html import Html, muted, tag

_COLOURS = 7
# Up to this many rows nothing is folded; past the second number, even what is of interest is.
_UNFOLDED_ROWS = 24
_MAX_ROWS = 48
_MAX_CELLS_IN_ROW = 32
# Roughly how many characters fit across a notebook's output, and across one panel at its widest.
_PICTURE_CHARACTERS = 112
_PANEL_CHARACTERS = 56


@dataclass(frozen=True)
class Panel:
    """One layout's column. Fields are coloured by path; one without a colour is drawn grey."""

    title: str
    size: int
    fields: Sequence[Field]
    colours: Mapping[str, int]
    # Fields to outline, and the byte to point at.
    marked: frozenset[str] = field(default_factory=frozenset)
    pointer: int | None = None
    # Fields to draw with a dashed edge.
    unsure: frozenset[str] = field(default_factory=frozenset)


def colours_of(fields: Sequence[Field]) -> dict[str, int]:
    """A colour for each field's path; a member has the same in every element of an array."""
    numbers: dict[tuple[str, ...], int] = {}
    keys = ((field.path, (*(step.member.name for step in field.parents), field.member.name)) for field in fields)
    return {path: numbers.setdefault(key, len(numbers)) % _COLOURS for path, key in keys}


def side_by_side(panels: Sequence[Panel], has_registers: bool = True) -> Html:
    """The picture. Long arrays fold to their first and last elements."""
    total = max(round_up(panel.size, ROW_BYTES) // ROW_BYTES for panel in panels)
    shown = _rows_to_show(panels, total)
    width = min(_PANEL_CHARACTERS, _PICTURE_CHARACTERS // len(panels))
    columns = [_cells(panel, set(shown), width) for panel in panels]
    parts = [tag("div"), *(_title(panel) for panel in panels)]
    for previous, row in zip((-1, *shown), (*shown, total), strict=True):
        if row > previous + 1:
            parts.append(tag("div", f"\u22ee {row - previous - 1:,} more rows", class_="dk-host-fold"))
        if row < total:
            parts.append(tag("div", f"c{row}" if has_registers else "", muted(row * ROW_BYTES), class_="dk-host-label"))
            parts += (_row(panel, row, cells.get(row, [])) for panel, cells in zip(panels, columns, strict=True))
    grid = tag("div", parts, class_="dk-host-grid", style=f"--dk-panels:{len(panels)}", role="img")
    return tag("div", grid, class_="dk-scroll")


def _title(panel: Panel) -> Html:
    return tag("div", tag("b", panel.title), " ", muted(f"{panel.size:,}\xa0B"), class_="dk-host-title")


def _rows_to_show(panels: Sequence[Panel], total: int) -> list[int]:
    if total <= _UNFOLDED_ROWS:
        return list(range(total))
    pointed = [panel.pointer // ROW_BYTES for panel in panels if panel.pointer is not None]
    needed = {row + step for row in pointed for step in (-1, 0, 1)}
    needed.update((panel.size - 1) // ROW_BYTES for panel in panels)
    telling = sorted({row for panel in panels for field in panel.fields for row in _telling_rows(field)})
    rows = {row for row in (*needed, *telling[:_MAX_ROWS]) if 0 <= row < total}
    # Folding a single row saves nothing.
    return sorted(rows | {row + 1 for row in rows if row + 2 in rows})


def _telling_rows(field: Field) -> Iterator[int]:
    """The rows of an array's first two elements and of its end."""
    if all(index < 2 for step in field.parents for index in step.indices):
        vectors = field.element.vectors if isinstance(field.element, Matrix) else 1
        yield from (run.offset // ROW_BYTES for run in islice(field.runs(), max(2, vectors)))
        yield (field.offset + field.size - 1) // ROW_BYTES


def _cells(panel: Panel, shown: set[int], width: int) -> dict[int, list[Html]]:
    cells: dict[int, list[Html]] = {}
    for each in panel.fields:
        for run in _joined_runs(each):
            first, last = run.offset // ROW_BYTES, (run.offset + run.size - 1) // ROW_BYTES
            for row in shown.intersection(range(first, last + 1)):
                if len(cells.setdefault(row, [])) < _MAX_CELLS_IN_ROW:
                    cells[row].append(_cell(panel, each, run, row, width))
    return cells


def _joined_runs(field: Field) -> Iterator[Run]:
    """A short array with no gaps is one run: a host's `float[3]` is a vector in all but name."""
    is_dense = field.run_count * field.run_size == field.size
    if is_dense and field.arrays and 0 < field.size <= ROW_BYTES:
        yield Run(field.offset, field.size, (), 0)
    else:
        yield from field.runs()


def _cell(panel: Panel, field: Field, run: Run, row: int, width: int) -> Html:
    start: float = run.offset
    end: float = run.offset + run.size
    if field.bits:
        start, end = start + field.bits.offset / 8, start + (field.bits.offset + field.bits.width) / 8
    left, right = max(0, start - row * ROW_BYTES), min(ROW_BYTES, end - row * ROW_BYTES)
    suffix = subscripts(run.indices)
    if isinstance(field.element, Matrix) and field.element.vectors > 1 and run.size == field.run_size:
        suffix += f" {'row' if field.element.is_row_major else 'col'} {run.vector}"
    name, room = field.path + suffix, width * (right - left) / ROW_BYTES
    labels = (name, field.member.name + suffix, field.member.name)
    classes = f"dk-host-cell dk-host-c{panel.colours.get(field.path, _COLOURS)}"
    if field.path in panel.marked:
        classes += " dk-host-marked"
    elif field.path in panel.unsure:
        classes += " dk-host-unsure"
    return tag(
        "span",
        next((label for label in labels if len(label) <= room), labels[-1][:width]) if room >= 2 else None,
        class_=classes,
        style=f"left:{_percent(left)};width:{_percent(max(0, right - left))}",
        title=f"{field.type_text} {name}: bytes {run.offset} to {run.offset + run.size - 1}",
    )


def _row(panel: Panel, row: int, cells: list[Html]) -> Html:
    inside = min(ROW_BYTES, panel.size - row * ROW_BYTES)
    padding = tag("span", class_="dk-host-padding", style=f"width:{_percent(inside)}") if inside > 0 else None
    pointer = None
    if panel.pointer is not None and panel.pointer // ROW_BYTES == row:
        style = f"left:{_percent(panel.pointer % ROW_BYTES)}"
        pointer = tag("span", class_="dk-host-pointer", style=style, title=f"first mismatch: byte {panel.pointer}")
    return tag("div", padding, cells, pointer, class_="dk-host-row")


def _percent(byte: float) -> str:
    return f"{100 * byte / ROW_BYTES:.4g}%"
