"""The inputs and outputs of a pixel or vertex shader. Each row of a signature element is one array."""

from collections.abc import Mapping
from math import isqrt
from typing import NamedTuple

import numpy as np

from dxilkit.common.phrases import first_few
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.errors import DxilError
from dxilkit.execution import made_up
from dxilkit.execution.grid import Grid, Threads
from dxilkit.execution.resources import as_array
from dxilkit.execution.values import Array, DType, spread
from dxilkit.spec.enums import ComponentType, SemanticKind

_MAX_ROWS = 128


class Row(NamedTuple):
    """`name` is the semantic with its index, and `number` its place among the element's rows."""

    element: SignatureElement
    number: int
    name: str
    dtype: DType


def rows_of(signature: Signature) -> dict[tuple[int, int], Row]:
    """By the element's number and the row within it, as `loadInput` and `storeOutput` give them."""
    rows: dict[tuple[int, int], Row] = {}
    for element in signature.elements:
        type_ = element.component_type
        if not 1 <= element.columns <= 4 or not type_.bits or len(rows) + len(element.semantic_indices) > _MAX_ROWS:
            raise DxilError(f"the {signature.title} {element.label} has an impossible type or size")
        letter = "f" if type_.is_float else "i" if type_ in (ComponentType.I16, ComponentType.I32) else "u"
        dtype = np.dtype(f"{letter}{2 if type_.bits == 16 else 4}")
        for row, index in enumerate(element.semantic_indices or (0,)):
            rows[element.index, row] = Row(element, row, f"{element.canonical_name}{index}", dtype)
    return rows


def find_semantic(key: object, names: list[str]) -> str | None:
    """In any letter case, and an index of 0 may be left out."""
    by_upper = {name.upper(): name for name in names}
    return by_upper.get(key.upper()) or by_upper.get(f"{key.upper()}0") if isinstance(key, str) else None


class Inputs:
    """`made_up` says what each input that the caller left out holds."""

    def __init__(self, signature: Signature, grid: Grid, given: Mapping[str, object]) -> None:
        self.rows = rows_of(signature)
        self._grid = grid
        self.given: dict[str, Array] = {}
        for key, value in given.items():
            row = self._row(key)
            self.given[row.name] = self._checked(row, value)
        origin = np.zeros(1, np.uint32)
        self.made_up = {
            row.name: about
            for row in self.rows.values()
            if row.name not in self.given and (about := self._supply(row, origin, origin)[0])
        }

    def borrow(self, values: Mapping[str, object], about: str) -> None:
        """Take these in place of made-up values."""
        for key, value in values.items():
            row = self._row(key)
            if row.name not in self.given:
                self.given[row.name], self.made_up[row.name] = self._checked(row, value), about

    def values(self, row: Row, threads: Threads) -> Array:
        """A row for each component."""
        x, y, _ = threads.position
        given = self.given.get(row.name)
        if given is None:
            return self._supply(row, x, y)[1].astype(row.dtype)
        if given.ndim == 1:
            return given[:, None]
        given = given.reshape(-1, row.element.columns)
        width, height, _ = self._grid.extent
        if self._grid.stage == "vs":
            return np.ascontiguousarray(given.take(x, axis=0, mode="clip").T)
        column, line = np.minimum(x, width - 1).astype(np.int64), np.minimum(y, height - 1).astype(np.int64)
        index = line * width + column
        values = np.ascontiguousarray(given.take(index, axis=0).T)
        if row.dtype.kind == "f" and threads.is_outside.any():
            # A helper beyond the edge carries the slope on, as a triangle's plane would.
            inner = np.where(x > column, min(width - 1, 1), 0) + np.where(y > line, width * (height > 1), 0)
            values = np.where(threads.is_outside, 2 * values - given.take(index - inner, axis=0).T, values)
        return values

    def _row(self, key: str) -> Row:
        by_name = {row.name: row for row in self.rows.values()}
        name = find_semantic(key, list(by_name))
        if name is None:
            raise DxilError(
                f"this shader has no input {key!r}", hint=f"It has {first_few(list(by_name), 12) or 'none'}."
            )
        return by_name[name]

    def _checked(self, row: Row, value: object) -> Array:
        array, columns = as_array(value), row.element.columns
        shape = (*self._grid.shape, columns)
        allowed = [shape, (columns,), *([shape[:-1], ()] if columns == 1 else [])]
        if array.shape not in allowed:
            hint = f"The shape ({columns},) gives every thread the same value."
            raise DxilError(f"the input {row.name} should have the shape {shape}, not {array.shape}", hint=hint)
        if array.dtype.kind not in ("fiub" if row.dtype.kind == "f" else "iub"):
            raise DxilError(f"the input {row.name} is a {row.element.type_name()}, and cannot take {array.dtype}")
        return array.astype(row.dtype).reshape(columns if array.size == columns else shape)

    def _supply(self, row: Row, x: Array, y: Array) -> tuple[str, Array]:
        """What is made up, if anything, and the values."""
        element, grid = row.element, self._grid
        if element.kind == SemanticKind.VertexID:
            return "", x[None]
        if element.kind == SemanticKind.Position and grid.stage == "ps":
            return "", np.array([x + 0.5, y + 0.5, np.zeros(len(x)), np.ones(len(x))])[: element.columns]
        if row.dtype.kind != "f" and element.kind != SemanticKind.Arbitrary:
            number = int(element.kind == SemanticKind.IsFrontFace)
            return str(number), np.full((element.columns, 1), number)
        if row.dtype.kind == "f" and element.rows == element.columns > 2:
            return "a row of the identity", (np.arange(element.columns) == row.number)[:, None]
        width, height, _ = grid.extent
        if grid.stage == "vs":
            width = height = isqrt(grid.thread_count - 1) + 1
            x, y = x % width, x // width
        u, v = (x.astype(np.float32) + 0.5) / width, (y.astype(np.float32) + 0.5) / height
        if row.dtype.kind != "f":
            return "0, 1 and 2, from left to right", np.tile(np.minimum(u * 3, 2), (element.columns, 1))
        return made_up.attribute(element.name, element.columns, u, v)


class Outputs:
    """`arrays` are by name, with a row for each thread. What a shader does not write stays 0."""

    def __init__(self, signature: Signature, grid: Grid) -> None:
        self.rows = rows_of(signature)
        self.arrays = {
            row.name: np.zeros((grid.thread_count, row.element.columns), row.dtype) for row in self.rows.values()
        }
        self.is_discarded = np.zeros(grid.thread_count if grid.stage == "ps" else 0, bool)

    def discard(self, threads: Threads, is_helper: Array) -> None:
        """At the end of a batch."""
        numbers = threads.number[spread(is_helper, threads.width) & (threads.number >= 0)]
        self.is_discarded[numbers] = True
        for array in self.arrays.values():
            array[numbers] = 0
