"""The loops of every function, nested, each leading to its header."""

import json
from typing import Any

import pandas as pd

from dxilkit.dxil.demangle import demangle
from dxilkit.ir.instructions import BasicBlock
from dxilkit.tables.facts import loops_table
from dxilkit.views.html import Html, badge, code, escape, framed_table, muted, shorten, tag
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.links import name_of, selection_of

_MOST_LOOPS = 1000
_DEEPEST_INDENT = 8
_HEADER = ("loop", "trips", "blocks", "instr.", "samples")


def loops_html(references: CrossReferences) -> Html:
    """A row has `data-select`. Counts include the loops inside."""
    shown = references.content.shown_code
    loops = loops_table(shown).to_dict("records")
    rows, function = [], None
    for loop in loops[:_MOST_LOOPS]:
        if len(shown.module.definitions) > 1 and loop["function"] != function:
            function = loop["function"]
            rows.append(tag("tr", tag("td", tag("b", shorten(demangle(function), 80)), colspan=len(_HEADER))))
        rows.append(_row(references, shown.functions[loop["function"]].blocks[loop["header"]], loop))
    head = tag("thead", tag("tr", (tag("th", name) for name in _HEADER)))
    rest = muted(f"\u2026 {len(loops) - _MOST_LOOPS:,} more in the loops table") if loops[_MOST_LOOPS:] else None
    return escape([framed_table(head, tag("tbody", rows)), rest])


def _row(references: CrossReferences, header: BasicBlock, loop: dict[Any, Any]) -> Html:
    place = next(filter(None, map(references.source_line, reversed(header.instructions))), None)
    file = references.sources[place.file].name.replace("\\", "/").rpartition("/")[2] if place else ""
    is_divergent = pd.notna(loop["is_divergent"]) and loop["is_divergent"]
    name = [
        code(shorten(name_of(references, header), 24)),
        [" ", badge("divergent", "warn", "Lanes of a wave may leave it at different times")] if is_divergent else None,
        tag("div", muted(f"{shorten(file, 24)}:{place.line}")) if place else None,
    ]
    cells = [
        tag("div", name, style=f"padding-left:{12 * min(loop['depth'] - 1, _DEEPEST_INDENT)}px"),
        _trips(loop["trip_count"], loop["max_trip_count"]),
        *(f"{loop[column]:,}" for column in ("blocks", "instructions", "samples")),
    ]
    return tag("tr", (tag("td", cell) for cell in cells), data_select=json.dumps(selection_of(references, header)))


def _trips(exactly: Any, at_most: Any) -> object:
    if pd.notna(exactly):
        return f"{exactly:,}"
    return f"\u2264\u00a0{at_most:,}" if pd.notna(at_most) else muted("unknown")
