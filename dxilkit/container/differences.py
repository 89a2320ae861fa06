"""Where two decoded parts differ, in words."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from enum import IntFlag
from typing import Any, NamedTuple

from dxilkit.spec.enums import OpenEnum
from dxilkit.spec.flags import bit_names

_MOST_ITEMS_SHOWN = 8


class Difference(NamedTuple):
    """`field` is a path such as `functions[2] (Miss).payload_size`."""

    field: str
    stored: str
    expected: str


def differences(stored: Any, expected: Any, path: str = "") -> Iterator[Difference]:
    if stored == expected:
        return
    if is_dataclass(stored) and type(stored) is type(expected):
        for name in (each.name for each in fields(stored) if each.compare):
            yield from differences(getattr(stored, name), getattr(expected, name), f"{path}.{name}".lstrip("."))
    elif _are_comparable_lists(stored, expected):
        for index, (first, second) in enumerate(zip(stored, expected, strict=True)):
            name = _name_of(second)
            yield from differences(first, second, f"{path}[{index}]" + (f" ({name})" if name else ""))
    else:
        show = hex if "mask" in path.rpartition(".")[2] and isinstance(stored, int) else describe
        yield Difference(path, show(stored), show(expected))


def describe(value: object) -> str:
    if isinstance(value, IntFlag):
        return " | ".join(bit_names(type(value), value)) or "none"
    if isinstance(value, OpenEnum):
        return value.label
    if isinstance(value, tuple):
        shown = [_name_of(each) or describe(each) for each in value[:_MOST_ITEMS_SHOWN]]
        listed = ", ".join(shown) + (", ..." if len(value) > len(shown) else "")
        if value and all(type(each) is int for each in value):
            return f"({listed})"
        return f"{len(value)} long ({listed})" if value else "empty"
    if isinstance(value, bytes):
        return f"{len(value)} bytes that start {value[:16].hex(' ')}"
    if is_dataclass(value):
        return f"a {type(value).__name__}"
    return "absent" if value is None else repr(value)


def _are_comparable_lists(first: object, second: object) -> bool:
    """A short run of numbers, such as a thread group, reads better whole."""
    if not (isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second)):
        return False
    return len(first) > 3 or not all(type(each) is int for each in first)


def _name_of(record: Any) -> str:
    return str(getattr(record, "label", "")) if is_dataclass(record) else ""
