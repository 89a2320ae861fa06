"""The listing as the browser gets it: once, whole and compressed, so that scrolling and search need no kernel."""

import json
import zlib
from typing import Any

from dxilkit.common.text import visible
from dxilkit.dxil.demangle import demangle
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.loading.content import Content
from dxilkit.views.graphs.calls import is_built_in
from dxilkit.views.html import shorten
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.listing_lines import LINES_PER_PAGE, LONGEST_LINE, ListingLines

_MOST_LINES_AT_ONCE = 1000


def packed(data: object) -> bytes:
    return zlib.compress(json.dumps(data, separators=(",", ":")).encode("ascii"), 1)


def listing_document(references: CrossReferences) -> dict[str, Any]:
    """A long listing opens sooner without its `plain` lines and its coloured `pages`, which the browser asks for."""
    listing, lines = references.content.listing, ListingLines(references)
    is_short = len(listing.lines) <= _MOST_LINES_AT_ONCE
    pages = range(len(listing.lines) // LINES_PER_PAGE + 1 if is_short else 0)
    return {
        "lines": [line if len(line) <= LONGEST_LINE else shorten(line, LONGEST_LINE) for line in listing.lines],
        "plain": lines.texts() if is_short else [],
        "pages": [lines.page(number, is_exact=False) for number in pages],
        "linesPerPage": LINES_PER_PAGE,
        "functions": _functions(references.content),
        "blockLines": sorted(listing.block_lines.values()),
    }


def _functions(content: Content) -> list[dict[str, Any]]:
    code = content.shown_code
    return [
        {
            "number": number,
            "name": shorten(visible(demangle(function.name)), 100),
            "line": content.listing.function_lines[function],
            "stage": entry.stage if (entry := code.program.entry_of(function)) else "",
            "blocks": len(function.blocks),
            "instructions": sum(not is_debug_call(each) for each in function.instructions),
        }
        for number, function in enumerate(code.module.functions)
        if not is_built_in(function)
    ]
