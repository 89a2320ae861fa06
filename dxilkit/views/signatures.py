"""Signatures as grids of four-component registers."""

import re
from itertools import groupby

from dxilkit.common.phrases import counted
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.spec.enums import InterpolationMode, SemanticKind
from dxilkit.views.html import Html, code, escape, fold, muted, shorten, tag, with_plain_form

_WORD_STARTS = re.compile(r"(?<=[a-z_])(?=[A-Z])")
_REGISTERS = 32
_MOST_ELEMENTS = 4 * _REGISTERS
_MOST_ENTRIES = 20
_FOLDED_ABOVE_ROWS = 10


def has_signatures(program: Program) -> bool:
    return any(signature.elements for entry in program.entries for signature in entry.signatures)


def signatures_html(program: Program) -> Html:
    entries = [entry for entry in program.entries if any(signature.elements for signature in entry.signatures)]
    if not entries:
        return muted("This shader has no input or output signature.")
    shown: list[Html] = []
    for entry in entries[:_MOST_ENTRIES]:
        grids = [grid for signature in entry.signatures for grid in _grids(signature, program.uses_min_precision)]
        body = tag("div", grids, class_="dk-signatures")
        title = [shorten(demangle(entry.name), 60), " ", muted(entry.stage)]
        shown.append(fold(title, body, is_open=not shown) if program.is_library else body)
    rest = len(entries) - _MOST_ENTRIES
    return escape([shown, muted(f"\u2026 {rest:,} more in the signatures table") if rest > 0 else None])


def _grids(signature: Signature, min_precision: bool) -> list[Html]:
    elements = sorted(signature.elements[:_MOST_ELEMENTS], key=lambda element: element.stream)
    streams = [(stream, list(members)) for stream, members in groupby(elements, key=lambda element: element.stream)]
    return [
        _grid(f"{signature.title}, stream {stream}" if len(streams) > 1 else signature.title, members, min_precision)
        for stream, members in streams
    ]


def _grid(title: str, elements: list[SignatureElement], min_precision: bool) -> Html:
    """An element that is unpacked, out of range or on top of another goes under the grid."""
    taken: set[tuple[int, int]] = set()
    cells, loose = [], []
    for element in elements:
        places = _places(element)
        if places and taken.isdisjoint(places):
            taken |= places
            area = f"{element.start_row + 2}/{element.start_column + 2}/span {element.rows}/span {element.columns}"
            cells.append(_element(element, min_precision, f"grid-area:{area}"))
        else:
            where = f"row {element.start_row}, where it does not fit" if element.is_allocated else "no register"
            loose.append(tag("div", _element(element, min_precision), muted(where), class_="dk-loose"))
    rows = max((row + 1 for row, _ in taken), default=0)
    axes = [tag("b", letter, style=f"grid-area:1/{column + 2}") for column, letter in enumerate("xyzw")]
    axes += [tag("b", row, style=f"grid-area:{row + 2}/1") for row in range(rows)]
    free = [
        tag("i", style=f"grid-area:{row + 2}/{column + 2}")
        for row in range(rows)
        for column in range(4)
        if (row, column) not in taken
    ]
    grid = tag("div", axes, free, cells, class_="dk-registers") if rows else None
    caption = [title, " ", muted(counted(rows, "register")) if rows else None]
    listed = (tag("li", _described(element, min_precision)) for element in elements)
    body = with_plain_form([grid, loose], tag("ul", listed))
    return tag("div", fold(caption, body, is_open=rows <= _FOLDED_ABOVE_ROWS))


def _described(element: SignatureElement, min_precision: bool) -> list[object]:
    place = f"row {element.start_row}, column {element.start_column}" if element.is_allocated else "no register"
    return [code(shorten(element.label, 48)), f" {element.type_name(min_precision)}, {place}"]


def _breakable(text: str) -> list[object]:
    """A cell can be narrower than a word, which should then break between its parts."""
    return [[part, Html("<wbr>")] for part in _WORD_STARTS.split(text)]


def _places(element: SignatureElement) -> set[tuple[int, int]]:
    rows = range(element.start_row, element.start_row + element.rows)
    columns = range(element.start_column, element.start_column + element.columns)
    if rows.start < 0 or rows.stop > _REGISTERS or columns.start < 0 or columns.stop > 4:
        return set()
    return {(row, column) for row in rows for column in columns}


def _element(element: SignatureElement, min_precision: bool, style: str | None = None) -> Html:
    type_name = element.type_name(min_precision)
    is_plain = element.interpolation in (InterpolationMode.Undefined, InterpolationMode.Linear)
    detail = type_name if is_plain else f"{type_name} {element.interpolation.hlsl_name}"
    kind = "dk-element" if element.kind == SemanticKind.Arbitrary else "dk-element dk-system"
    name = shorten(element.label, 48)
    return tag(
        "div",
        tag("span", _breakable(name)),
        " ",
        muted(
            detail
            if element.columns > 1
            else detail.replace("nointerpolation", "flat").replace("perspective", "persp.")
        ),
        class_=kind,
        style=style,
        title=f"{name}: {detail}",
    )
