"""Variables, and how a value lies in one.

A pointer is a pair of arrays: the number of a variable, and an offset into it in bytes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from dxilkit.analysis.sizes import DataLayout
from dxilkit.dxil.overloads import is_handle_type
from dxilkit.execution.values import DTYPES, Array, Data, uniform, unwrap
from dxilkit.ir.types import ArrayType, PointerType, Type

# The number of no variable, and the handle of no resource.
NOWHERE = -1


@dataclass(eq=False)
class Variable:
    """`scope` says who shares one copy. `grain` is the size of its smallest number."""

    number: int
    name: str
    size: int
    grain: int
    scope: Literal["thread", "group", "run"]
    initial: Array | None = None


def zero_of(type_: Type) -> Data:
    """Also what `undef` is."""
    if is_handle_type(type_):
        return uniform(NOWHERE, np.int64)
    if isinstance(type_, PointerType):
        return uniform(NOWHERE, np.int64), uniform(0, np.int64)
    element, shape = unwrap(type_)
    if element in DTYPES:
        return np.zeros((*shape, 1), DTYPES[element])
    if isinstance(type_, ArrayType):
        return (zero_of(type_.element),) * type_.count
    return tuple(map(zero_of, type_.children))


def laid_out(type_: Type, value: Data, sizes: DataLayout, start: int = 0) -> Iterator[tuple[Array, Array]]:
    """Each array of a value, after the offsets in memory of its numbers."""
    if not isinstance(value, tuple):
        yield offsets_of(type_, sizes) + start, value
    elif isinstance(type_, ArrayType):
        for position, element in enumerate(value):
            yield from laid_out(type_.element, element, sizes, start + position * sizes.size(type_.element))
    else:
        for member, data, offset in zip(type_.children, value, sizes.extent(type_).member_offsets, strict=True):
            yield from laid_out(member, data, sizes, start + offset)


def offsets_of(type_: Type, sizes: DataLayout) -> Array:
    """For a number, a vector or an array of them; shaped like a uniform value of the type."""
    element, shape = unwrap(type_)
    return np.arange(prod(shape), dtype=np.int64).reshape(*shape, 1) * sizes.size(element)
