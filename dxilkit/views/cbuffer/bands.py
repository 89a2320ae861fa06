"""The geometry of one band of a buffer's picture: a row's cells and padding, or a fold."""

from dataclasses import replace
from itertools import groupby

from dxilkit.cbuffer.model import ROW_BYTES
from dxilkit.views.cbuffer.grid import Band, Cell, Hole
from dxilkit.views.cbuffer.shapes import Box, Group, Label, Lines, Shape, fitted, hatched, one_line, text_width, wrapped

# The usual width of a byte.
BYTE = 42
TALL, SLIM = 38, 25
_NAME_SIZES, _DETAIL_SIZES = (12.0, 11.0, 10.0), (10.0, 9.0)
_INSET, _PAD = 1, 6
_BIT_LINE = 15
_MAX_BIT_LINES, _MAX_LANES = 9, 4


def draw_band(band: Band, x: float, y: float, byte: int, past_the_end: str) -> tuple[list[Group], float]:
    """The groups, and the height that they take. `byte` is a byte's width."""
    if band.fold:
        return [_fold(band, _box(0, ROW_BYTES * byte, x, y, SLIM)._replace(role="fold"))], SLIM
    lanes = _lanes(band.cells)
    heights = [_lane_height(lane, band, byte) for lane in lanes] or [TALL]
    groups, top = [], y
    for lane, height in zip(lanes, heights, strict=False):
        for unit in lane:
            box = _box(unit[0].start * byte, unit[0].end * byte, x, top, height)
            groups += _bitfields(unit, box) if unit[0].bits else [_cell(unit[0], box)]
        top += height
    groups += [_hole(hole, _box(hole.start * byte, hole.end * byte, x, y, heights[0])) for hole in band.holes]
    if band.end < ROW_BYTES:
        outside = _box(band.end * byte, ROW_BYTES * byte, x, y, heights[0])._replace(role="outside")
        groups.append(Group([outside], tooltip=past_the_end))
    return groups, sum(heights)


def _box(start: int, end: int, x: float, y: float, height: float) -> Box:
    return Box("cell", x + start + _INSET, y + _INSET, end - start - 2 * _INSET, height - 2 * _INSET)


def _lanes(cells: list[Cell]) -> list[list[list[Cell]]]:
    """Overlapping cells go one below the other. Each item of a lane is a cell, or the bitfields of one unit."""
    lanes: list[list[list[Cell]]] = []
    left_out = 0
    ordered = sorted(cells, key=lambda cell: cell.start)
    for _, unit in groupby(ordered, key=lambda cell: (cell.start, cell.end, 0 if cell.bits else id(cell))):
        members = list(unit)
        lane = next((lane for lane in lanes if lane[-1][0].end <= members[0].start), None)
        if lane:
            lane.append(members)
        elif len(lanes) < _MAX_LANES:
            lanes.append([members])
        else:
            left_out += len(members)
    if left_out:
        lanes[-1][-1][0] = replace(lanes[-1][-1][0], detail=f"and {left_out:,} more")
    return lanes


def _lane_height(lane: list[list[Cell]], band: Band, byte: int) -> float:
    if lines := max((len(unit) for unit in lane if unit[0].bits), default=0):
        return max(TALL, min(lines, _MAX_BIT_LINES) * _BIT_LINE + 11)
    cells_fit = all(cell.may_be_slim and _fits_one_line(cell, byte) for (cell,) in lane)
    holes_fit = all(text_width(hole.reason, 10) <= (hole.end - hole.start) * byte - 2 * _PAD for hole in band.holes)
    return SLIM if cells_fit and holes_fit else TALL


def _fits_one_line(cell: Cell, byte: int) -> bool:
    needed = text_width(one_line(cell.name), 12) + text_width(one_line(cell.detail), 10) + 2 * _PAD
    return needed <= (cell.end - cell.start) * byte - 2 * (_PAD + _INSET)


def _cell(cell: Cell, box: Box) -> Group:
    is_unread, shapes = cell.is_untouched, _frame(cell, box)
    room, left = box.width - 2 * _PAD, box.x + _PAD
    name, size = fitted(_shorter_paths(cell.name), room, _NAME_SIZES)
    detail, small = fitted([cell.detail, _shorter_detail(cell.detail)], room, _DETAIL_SIZES)
    if box.height < TALL - 2 * _INSET:
        shapes.append(Label("muted" if is_unread else "name", left, box.y + 14.5, name, size))
        shapes.append(Label("muted", left + room, box.y + 14.5, detail, small, "end"))
    else:
        shapes.append(Label("muted" if is_unread else "name", left, box.y + 14.5, name, size))
        shapes.append(Label("muted", left, box.y + 27, detail, small))
    return Group(shapes, cell.colour, cell.tooltip, cell.path)


def _shorter_detail(detail: str) -> str:
    return detail.rpartition(", ")[0] if detail.endswith(" padding") else detail.replace("column", "col")


def _shorter_paths(path: str) -> list[str]:
    """The brackets beside the rows name the structs, so the outer ones can go."""
    parts = path.split(".")
    return [path, *("\u2026" + ".".join(parts[-keep:]) for keep in (3, 2, 1) if keep < len(parts))]


def _frame(cell: Cell, box: Box) -> list[Shape]:
    """The box, a tick between components, and a bar under each component that is read and over each that is written."""
    shapes: list[Shape] = [box._replace(role="unread" if cell.is_untouched else "cell")]
    step, bottom = (box.width + 2 * _INSET) / len(cell.states), box.y + box.height
    edges = [box.x - _INSET + step * number for number in range(len(cell.states) + 1)]
    shapes.append(Lines("tick", [(edge, bottom - 5, edge, bottom) for edge in edges[1:-1]]))
    for role in ("read", "dynamic"):
        starts = (edge for edge, state in zip(edges, cell.states, strict=False) if state == role)
        shapes.append(Lines(role, [(edge + 5, bottom - 3, edge + step - 5, bottom - 3) for edge in starts]))
    written = (edge for edge, is_written in zip(edges, cell.written, strict=False) if is_written)
    shapes.append(Lines("written", [(edge + 5, box.y + 2, edge + step - 5, box.y + 2) for edge in written]))
    if cell.is_marked or cell.is_overlapping:
        shapes.append(box._replace(role="marked" if cell.is_marked else "overlap"))
    return [shape for shape in shapes if not isinstance(shape, Lines) or shape.segments]


def _bitfields(unit: list[Cell], box: Box) -> list[Group]:
    """A line for each bitfield, over a bar that shows its bits; the least significant is on the left."""
    first = unit[0]
    frame = replace(first, is_marked=any(cell.is_marked for cell in unit))
    groups = [Group(_frame(frame, box), first.colour)]
    shown = unit if len(unit) <= _MAX_BIT_LINES else unit[: _MAX_BIT_LINES - 1]
    bits, room, top = (first.end - first.start) * 8, box.width - 2 * _PAD, box.y + 2
    for cell in shown:
        low = min(cell.bits.offset, bits) if cell.bits else 0
        span = min(cell.bits.width, bits - low) if cell.bits else 0
        bar = Box("bits", box.x + box.width * low / bits, top + 1, box.width * span / bits, _BIT_LINE - 2)
        detail = cell.detail if room > 100 else cell.detail.partition(" ")[2]
        detail, small = fitted([detail], room / 2, (9.0,))
        name, size = fitted([cell.name.rpartition(".")[2]], room - text_width(detail, small) - 4, (11.0, 10.0))
        left, baseline = box.x + _PAD, top + 11.5
        labels = [
            Label("name", left, baseline, name, size),
            Label("muted", left + room, baseline, detail, small, "end"),
        ]
        groups.append(Group([bar, *labels], first.colour, cell.tooltip, cell.path))
        top += _BIT_LINE
    if rest := unit[len(shown) :]:
        text, size = fitted([f"and {len(rest):,} more", f"+{len(rest)}"], room, _DETAIL_SIZES)
        tooltip = "\n".join(f"{cell.name}: {cell.detail}" for cell in rest[:64])
        groups.append(Group([Label("muted", box.x + _PAD, top + 11.5, text, size)], tooltip=tooltip))
    return groups


def _hole(hole: Hole, box: Box) -> Group:
    shapes = hatched(box._replace(role="hole"))
    room, most = box.width - 8, 2 if box.height > SLIM else 1
    amount = f"{hole.end - hole.start} B"
    texts = [f"{amount}: {hole.reason}", hole.reason] if hole.reason else []
    choices = ((wrapped(text, room, size), size) for text in [*texts, amount] for size in _DETAIL_SIZES)
    lines, size = next((choice for choice in choices if len(choice[0]) <= most), ([], 0.0))
    middle, top = box.x + box.width / 2, box.y + box.height / 2 - 6 * len(lines)
    for number, line in enumerate(lines):
        width = text_width(line, size) + 6
        shapes.append(Box("backing", middle - width / 2, top + 12 * number - 0.5, width, 13))
    shapes += [Label("muted", middle, top + 12 * at + 9.5, line, size, "middle") for at, line in enumerate(lines)]
    return Group(shapes, tooltip=hole.tooltip)


def _fold(band: Band, box: Box) -> Group:
    assert band.fold is not None
    sample = band.sample if band.fold.elements else None
    summary, small = fitted([band.summary], box.width / 2, _DETAIL_SIZES)
    title, size = fitted([band.fold.title], box.width - text_width(summary, small) - 5 * _PAD, _NAME_SIZES)
    baseline = box.y + 15.5
    labels = [
        Label("muted", box.x + _PAD, baseline, title, size),
        Label("muted", box.x + box.width - _PAD, baseline, summary, small, "end"),
    ]
    shapes: list[Shape] = [box if sample else box._replace(role="plain")]
    if band.sample is None:
        shapes = hatched(box._replace(role="hole"))
        for label in labels:
            width = text_width(label.text, label.size)
            left = label.x - width * (label.anchor == "end")
            shapes.append(Box("backing", left - 3, baseline - 12, width + 6, 16))
    tooltip = f"{band.fold.title}\n{band.summary}"
    return Group([*shapes, *labels], sample.colour if sample else None, tooltip, sample.path if sample else None)
