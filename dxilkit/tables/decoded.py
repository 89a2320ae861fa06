"""The values that a buffer's bytes hold."""

from typing import Any

import numpy as np
import pandas as pd

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.host.dtypes import field_array
from dxilkit.cbuffer.model import Bits, Kind, Layout
from dxilkit.errors import DxilError, LimitError
from dxilkit.tables.frame import INTEGER, TEXT, from_rows

_DECODED = {"element": INTEGER, "path": TEXT, "type": TEXT, "offset": INTEGER, "value": "object"}
_MAX_ROWS = 2_000_000


def decode(layout: Layout, data: object) -> pd.DataFrame:
    """One row for each field, with the value that the shader would read from these bytes.

    Vectors and arrays are lists, and a matrix is a list of its rows however it is stored.
    A structured buffer or payload has these rows for each element in the data, numbered in a first column.
    """
    try:
        raw = memoryview(data.tobytes() if isinstance(data, np.ndarray | np.void) else data).tobytes()  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"expected bytes, a NumPy array or a ctypes structure, not {type(data).__name__}") from None
    fields, held = flatten(layout), np.frombuffer(raw, np.uint8)
    count = 1 if layout.has_rows else _element_count(layout, len(raw), len(fields))
    elements = held.reshape(count, len(raw) // count)
    columns = [(each.path, each.type_text, each.offset, _values(each, elements)) for each in fields]
    rows = ((number, *heading, values[number]) for number in range(count) for *heading, values in columns)
    table = from_rows(_DECODED, rows)
    return table.drop(columns="element") if layout.has_rows else table


def _element_count(layout: Layout, size: int, fields: int) -> int:
    """A lone element may lack the padding at its end."""
    count, rest = divmod(size, layout.size) if size > layout.size > 0 else (1, 0)
    if rest:
        raise DxilError(
            f"the data has {size:,} bytes, which is no whole number of {layout.size:,}-byte elements",
            hint="The host's struct may have another size: compare the two with .check().",
        )
    if count * fields > _MAX_ROWS:
        raise LimitError(
            f"{count:,} elements would make more than {_MAX_ROWS:,} rows",
            hint="Decode a slice, or use numpy.frombuffer(data, view.to_dtype()).",
        )
    return count


def _values(field: Field, elements: "np.ndarray[Any, Any]") -> list[Any]:
    """The field's value in each element."""
    values = field_array(field, elements)
    if field.bits is None or values.ndim > 1 or field.bits.offset + field.bits.width > 64:
        return list((values != 0 if field.kind is Kind.BOOL else values).tolist())
    return [_bitfield(unit, field.bits, field.kind) for unit in values.view(f"<u{field.kind.size}").tolist()]


def _bitfield(unit: int, bits: Bits, kind: Kind) -> int | bool:
    number = (unit >> bits.offset) & ((1 << bits.width) - 1)
    is_negative = kind.category == "int" and number.bit_length() == bits.width > 0
    return bool(number) if kind is Kind.BOOL else number - (is_negative << bits.width)
