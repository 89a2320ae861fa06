"""The values that a buffer's bytes hold."""

from typing import Any

import numpy as np
import pandas as pd

from dxilkit.cbuffer.dtypes import check_dimensions, scalar_dtype
from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.model import (
    Kind,
    Layout,
    Matrix,
    Vector,
)
from dxilkit.errors import DxilError
from dxilkit.tables.frame import INTEGER, TEXT, from_rows

_DECODED = {"path": TEXT, "type": TEXT, "offset": INTEGER, "value": "object"}


def decode(layout: Layout, data: object) -> pd.DataFrame:
    """One row for each field, with the value that the shader would read from these bytes.

    Vectors and arrays are lists, and a matrix is a list of its rows however it is stored.
    """
    try:
        raw = memoryview(data.tobytes() if isinstance(data, np.ndarray | np.void) else data).tobytes()  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"expected bytes, a NumPy array or a ctypes structure, not {type(data).__name__}") from None
    rows = [(field.path, field.type_text, field.offset, _value(field, raw)) for field in flatten(layout)]
    return from_rows(_DECODED, rows)


def _value(field: Field, raw: bytes) -> object:
    check_dimensions(field.arrays)
    axes = [(array.count, array.stride) for array in field.arrays] + _element_axes(field)
    if not all(count for count, _ in axes):
        return []
    end = field.offset + sum((count - 1) * stride for count, stride in axes) + field.kind.size
    if end > len(raw):
        raise DxilError(f"the data has {len(raw):,} bytes, but {field.path} ends at byte {end:,}")
    shape, strides = [count for count, _ in axes], [stride if count > 1 else 0 for count, stride in axes]
    values: np.ndarray[Any, Any] = np.ndarray(shape, scalar_dtype(field.kind), raw, field.offset, strides)
    if field.bits is None or axes or field.bits.offset + field.bits.width > 64:
        return (values != 0 if field.kind is Kind.BOOL else values).tolist()
    unit = int.from_bytes(raw[field.offset : end], "little")
    number = (unit >> field.bits.offset) & ((1 << field.bits.width) - 1)
    is_negative = field.kind.category == "int" and number.bit_length() == field.bits.width > 0
    return bool(number) if field.kind is Kind.BOOL else number - (is_negative << field.bits.width)


def _element_axes(field: Field) -> list[tuple[int, int]]:
    """The length and stride of each axis of a vector or matrix, a matrix's rows first."""
    element, size = field.element, field.kind.size
    if isinstance(element, Matrix):
        stored = [(element.vectors, element.stride), (element.vector.count, size)]
        return stored if element.is_row_major else stored[::-1]
    return [(element.count, size)] if isinstance(element, Vector) else []
