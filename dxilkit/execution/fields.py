"""Writing values into a buffer's fields by name."""

import difflib
from collections.abc import Iterator, Mapping

import numpy as np

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.host.dtypes import field_array
from dxilkit.cbuffer.model import Layout
from dxilkit.common.phrases import first_few
from dxilkit.errors import DxilError
from dxilkit.execution.values import Array


def write_fields(layout: Layout, data: Array, values: Mapping[str, object]) -> list[str]:
    """Structs are dicts, or their members have paths such as `lights[0].colour`. Gives the fields left out."""
    fields = {field.path: field for field in flatten(layout)}
    given = dict(_by_path(values))
    for path, value in given.items():
        if path not in fields:
            offered = first_few(difflib.get_close_matches(path, fields) or list(fields), 8)
            raise DxilError(f"there is no field {path!r}", hint=f"Try {offered}.")
        write_field(fields[path], data, _checked(fields[path], value, field_array(fields[path], data).shape))
    return [path for path in fields if path not in given]


def write_field(field: Field, data: Array, numbers: Array) -> None:
    target = field_array(field, data)
    if field.bits is None:
        target[...] = numbers
        return
    bits = ((1 << field.bits.width) - 1) << field.bits.offset
    target[...] = np.array(int(target) & ~bits | int(numbers) << field.bits.offset & bits).astype(target.dtype)


def _by_path(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    pending = [(str(name), value) for name, value in values.items()]
    for path, value in pending:
        if isinstance(value, Mapping):
            pending += [(f"{path}.{name}", member) for name, member in value.items()]
        elif isinstance(value, list | tuple) and _holds_structs(value):
            pending += [(f"{path}[{position}]", element) for position, element in enumerate(value)]
        else:
            yield path, value


def _holds_structs(value: object) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, Mapping)


def _checked(field: Field, value: object, shape: tuple[int, ...]) -> Array:
    expected = f"{field.path} is a {field.type_text}, and takes "
    try:
        numbers = np.asarray(value)
    except ValueError:
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "fiub":
        raise DxilError(f"{expected}numbers, not {type(value).__name__}")
    if numbers.shape not in (shape, ()):
        raise DxilError(f"{expected}the shape {shape}, not {numbers.shape}")
    if field.kind.category != "float":
        bits = field.bits.width if field.bits else 8 * field.kind.size
        if not (
            (numbers == np.round(numbers * 1.0)) & (numbers >= -(2.0 ** (bits - 1))) & (numbers <= (1 << bits) - 1)
        ).all():
            raise DxilError(f"{expected}whole numbers of {bits} bits")
    return numbers
