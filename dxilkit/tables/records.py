"""The raw bitstream as a table."""

from collections.abc import Iterator

import pandas as pd

from dxilkit.bitcode.context import text
from dxilkit.bitcode.records import Node, RecordTree
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows

_SCHEMA = {
    "bit": INTEGER,
    "end_bit": INTEGER,
    "bits": INTEGER,
    "depth": INTEGER,
    "block": TEXT,
    "function": TEXT,
    "kind": TEXT,
    "name": TEXT,
    "code": OPTIONAL_INTEGER,
    "abbreviation": OPTIONAL_INTEGER,
    "operands": "object",
    "text": TEXT,
}


def records_table(bitcode: bytes) -> pd.DataFrame:
    """A row for each block, abbreviation, record and end marker, in the order of their bits."""
    return from_rows(_SCHEMA, _rows(bitcode))


def _rows(bitcode: bytes) -> Iterator[tuple[object, ...]]:
    functions: list[str | None] = [None]
    for node, depth in RecordTree(bitcode).walk():
        function = functions[depth]
        if node.kind == "block":
            function = node.note or function
            functions[depth + 1 :] = [function]
        block = node.parent.name if node.parent else None
        place = node.bit, node.end, node.bits, depth, block, function
        content = node.code, node.abbreviation_id, tuple(node.operands or ()), _text(node)
        yield *place, node.kind, node.name, *content


def _text(node: Node) -> str | None:
    if node.operands is not None:
        start = node.string_start
        return None if start is None else text(node.operands[start:])
    return node.operand_text() if node.kind in ("abbreviation", "unreadable") else None
