"""One buffer as a block of HTML, or as text: its heading, totals, picture and fields."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dxilkit.cbuffer.gaps import Occupancy, occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.common.phrases import counted
from dxilkit.errors import DxilError
from dxilkit.views.cbuffer.scene import ORIGIN_WORDS, binding_text, declaration_text, totals_text
from dxilkit.views.cbuffer.shapes import one_line
from dxilkit.views.cbuffer.svg import picture_svg
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, note, tag

if TYPE_CHECKING:
    from dxilkit.cbuffer.hlsl.declarations import Declared

# Of buffers, and of the fields in each one's table: in a cell's output, and in the editor.
_MAX_SHOWN, _MAX_LISTED = 12, 60
_MAX_SHOWN_WHOLE, _MAX_LISTED_WHOLE = 200, 2000
_NONE_DECLARED = "No constant buffer, structured buffer or payload is declared."
_HEADER = ("field", "type", "offset", "register", "size", "code", "padding")
_GUESSED_ELEMENT = (
    "The shader has only the size of this element, so its fields are guessed from the loads and stores and are named "
    "after their offsets. Hatched bytes are never accessed: they may be padding or unused members."
)
_UNNAMED = (
    "Offsets and sizes are those of this type in the code. Where reflection is missing, names such as at12 are made "
    "up from offsets, an int may be unsigned or a bool, and an array may be a matrix."
)
_INFERRED = (
    "This buffer has no reflection, so its fields are guessed from what the code loads and are named after their "
    "registers. Hatched bytes are never read: they may be padding or unused members."
)


def cbuffer_html(
    layout: Layout, usage: Sequence[FieldUsage] | None = None, problem: str = "", listed: int = _MAX_LISTED
) -> Html:
    """It needs the stylesheet "cbuffer". The cells and the table row of a field have `data-field`."""
    held = occupancy(layout, [each.field for each in usage] if usage else None)
    binding, origin = binding_text(layout), ORIGIN_WORDS.get(layout.origin)
    top = heading(
        declaration_text(layout),
        badge(binding) if binding not in ("", layout.name) else None,
        badge(origin, "info" if layout.has_names else "warn") if origin else None,
        badge(counted(len(held.overlaps), "overlap"), "bad") if held.overlaps else None,
        muted(totals_text(held), _usage_text(layout, usage)),
    )
    picture = tag("div", picture_svg(held, usage), class_="dk-cb-frame") if layout.size else None
    return tag(
        "div",
        top,
        note(f"Its stored layout cannot be used: {problem}.", tone="bad") if problem else None,
        None if layout.has_names or problem else note(_caveat(layout), tone="warn"),
        picture,
        fold(counted(len(held.fields), "field"), _table(held, usage, listed)) if held.fields else None,
        class_="dk-cb-block",
        data_cbuffer=layout.name,
    )


def cbuffer_text(layout: Layout, usage: Sequence[FieldUsage] | None = None) -> str:
    held = occupancy(layout, [each.field for each in usage] if usage else None)
    details = (binding_text(layout), totals_text(held) + _usage_text(layout, usage), ORIGIN_WORDS.get(layout.origin))
    lines = [one_line(f"{declaration_text(layout)}: {'; '.join(filter(None, details))}")]
    rows = [list(map(one_line, row)) for row in _rows(held, usage, _MAX_LISTED)]
    if rows:
        header = _header(layout, usage)
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
    if len(held.fields) > len(rows):
        lines.append(f"  ... {len(held.fields) - len(rows):,} more in .fields")
    return "\n".join(lines)


def declared_html(declared: "Declared", is_whole: bool = False) -> Html:
    """`is_whole` is for the editor, which has no tables to refer to."""
    shown, remarks = _shown(declared, _MAX_SHOWN_WHOLE if is_whole else _MAX_SHOWN)
    if not shown:
        return note(" ".join(remarks))
    listed = _MAX_LISTED_WHOLE if is_whole else _MAX_LISTED
    return escape([*(cbuffer_html(layout, listed=listed) for layout in shown), *map(muted, remarks)])


def declared_text(declared: "Declared") -> str:
    shown, remarks = _shown(declared, _MAX_SHOWN)
    return "\n\n".join([*map(cbuffer_text, shown), *remarks])


def _shown(declared: "Declared", most: int) -> tuple[list[Layout], list[str]]:
    """The layouts to draw, and what there is to say about the others."""
    layouts, remarks = list(declared.constants), []
    try:
        layouts += declared.elements()
    except DxilError as error:
        remarks.append(f"Structured buffers and payloads are left out: line {error.line}: {error.message}.")
    if (hidden := len(layouts) - most) > 0:
        remarks.append(f"{hidden:,} more are in .cbuffers and .buffers; .cbuffer(name) or .buffer(name) shows one.")
    return layouts[:most], remarks if layouts or remarks else [_NONE_DECLARED]


def _caveat(layout: Layout) -> str:
    if layout.origin == "types":
        return _UNNAMED
    return _INFERRED if layout.has_rows else _GUESSED_ELEMENT


def _usage_text(layout: Layout, usage: Sequence[FieldUsage] | None) -> str:
    if not usage or layout.origin == "inferred":
        return ""
    idle, word = sum(not each.is_read and not each.is_written for each in usage), "read" if layout.has_rows else "used"
    return f"; {idle:,} of {counted(len(usage), 'field')} un{word}" if idle else f"; every field is {word}"


def _header(layout: Layout, usage: Sequence[FieldUsage] | None) -> list[str]:
    return [word for word in _HEADER if (usage or word != "code") and (layout.has_rows or word != "register")]


def _use(usage: FieldUsage) -> str:
    if not usage.is_written:
        return usage.state
    return f"{usage.state}, written" if usage.is_read else "written"


def _rows(held: Occupancy, usage: Sequence[FieldUsage] | None, listed: int) -> list[list[str]]:
    padding: dict[int | None, dict[tuple[bool, str], int]] = {}
    for gap in held.gaps if held.layout.origin != "inferred" else ():
        sizes = padding.setdefault(gap.field, {})
        sizes[gap.is_inside, gap.reason] = sizes.get((gap.is_inside, gap.reason), 0) + gap.size
    rows = []
    for number, field in enumerate(held.fields[:listed]):
        row, within = divmod(field.offset, ROW_BYTES)
        gaps = padding.get(number, {}).items()
        reasons = "; ".join(f"{size:,} {'inside' if inside else 'before'}: {why}" for (inside, why), size in gaps)
        state = [_use(usage[number])] if usage else []
        register = [f"c{row}.{'xyzw'[within // 4]}"] if held.layout.has_rows else []
        place = (str(field.offset), *register, str(field.size))
        rows.append([field.path, field.type_text, *place, *state, reasons])
    return rows


def _table(held: Occupancy, usage: Sequence[FieldUsage] | None, listed: int) -> Html:
    header = _header(held.layout, usage)
    body = [
        tag("tr", (tag("td", cell) for cell in (code(path), code(type_), *rest)), data_field=path)
        for path, type_, *rest in _rows(held, usage, listed)
    ]
    if len(held.fields) > len(body):
        more = muted(f"\u2026 {len(held.fields) - len(body):,} more in .fields")
        body.append(tag("tr", tag("td", more, colspan=len(header))))
    head = tag("thead", tag("tr", (tag("th", word) for word in header)))
    return tag("div", tag("table", head, tag("tbody", body), class_="dk-table"), class_="dk-scroll")
