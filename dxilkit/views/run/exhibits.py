"""Each thing that a run wrote, as a picture or as the first rows of a table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dxilkit.common.phrases import counted, first_few
from dxilkit.execution.declarations import Declaration
from dxilkit.execution.descriptors import Descriptor
from dxilkit.execution.resources import Buffer, Texture
from dxilkit.execution.results import Results
from dxilkit.execution.values import Array
from dxilkit.spec.enums import ResourceKind
from dxilkit.views.html import Html, badge, code, muted, table, tag
from dxilkit.views.run.pictures import Picture

_FIRST_ROWS, _MARKED_ROWS, _MOST_COLUMNS, _MOST_NUMBERS, _MOST_RESOURCES = 6, 4, 8, 4, 12


@dataclass
class Records:
    """Each of `columns` has a first axis over the records. Those that hold NaN or infinity are shown too."""

    title: str
    noun: str
    columns: dict[str, Array]
    remark: str = ""
    # What the records are called, if not by their positions.
    numbers: Array | None = None

    @property
    def count(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def is_marked(self) -> Array:
        is_marked = np.zeros(self.count, bool)
        for column in self.columns.values():
            is_marked |= ~np.isfinite(column).all(axis=tuple(range(1, column.ndim)))
        return is_marked

    @property
    def caption(self) -> str:
        plural = "vertices" if self.noun == "vertex" else ""
        marked = f"{self.is_marked.sum():,} with NaN or infinity" if self.is_marked.any() else ""
        hidden = list(self.columns)[_MOST_COLUMNS:]
        left_out = f"not shown: {first_few(hidden, 3)}" if hidden else ""
        return " \u00b7 ".join(filter(None, (counted(self.count, self.noun, plural), self.remark, marked, left_out)))

    def _rows(self) -> list[list[str]]:
        shown = sorted({*range(min(self.count, _FIRST_ROWS)), *np.flatnonzero(self.is_marked)[:_MARKED_ROWS].tolist()})
        columns = list(self.columns.values())[:_MOST_COLUMNS]
        numbers = range(self.count) if self.numbers is None else self.numbers
        return [[f"{numbers[row]:,}", *(short_text(column[row]) for column in columns)] for row in shown]

    def html(self) -> Html:
        rows = [[muted(number), *map(_cell, cells)] for number, *cells in self._rows()]
        header = [self.noun, *list(self.columns)[:_MOST_COLUMNS]]
        return tag(
            "div", tag("div", code(self.title), " ", muted(self.caption)), table(header, rows), class_="dk-run-records"
        )

    def text(self) -> str:
        rows = [[self.noun, *list(self.columns)[:_MOST_COLUMNS]], *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n  ".join([f"{self.title}: {self.caption}", *lines])


Exhibit = Picture | Records


def short_text(value: Array) -> str:
    numbers = np.ravel(value).tolist()
    texts = [f"{each:.5g}".replace("nan", "NaN") if isinstance(each, float) else str(each).lower() for each in numbers]
    return first_few(texts, _MOST_NUMBERS)


def _cell(text: str) -> Html:
    return badge(text, "bad") if "NaN" in text or "inf" in text else code(text)


def exhibits_of(results: Results) -> list[Exhibit]:
    """The outputs, and then the resources that the shader can write."""
    found: list[Exhibit] = []
    if results.job.grid.stage == "ps":
        found += [Picture(name, array, results.discarded) for name, array in results.outputs.items()]
    elif results.outputs:
        found.append(Records("outputs", "vertex", dict(results.outputs)))
    written = list(filter(results.is_written, results.descriptors.by_slot.values()))
    return found + [exhibit_of(results, descriptor) for descriptor in written[:_MOST_RESOURCES]]


def exhibit_of(results: Results, descriptor: Descriptor) -> Exhibit:
    bound, label = descriptor.bound, descriptor.label
    if isinstance(bound, Texture):
        slices = bound.top_mip()
        if bound.dimensions.spatial == 1 and len(slices) == 1:
            return Records(label, "element", {"value": slices[0, 0]})
        if bound.dimensions.spatial == 1:
            return Picture(label, slices[:, 0], remark="a row for each layer")
        return picture_of_slices(label, slices)
    assert isinstance(bound, Buffer)
    counter = f"counter {bound.counter:,}" if descriptor.range.properties.has_counter else ""
    decoded = Declaration(results.job.plan.code, descriptor.range).columns(bound.storage.bytes)
    columns = {name or "value": column for name, column in decoded.items()}
    if descriptor.range.properties.kind == ResourceKind.RawBuffer:
        return Records(label, "number", columns, counted(bound.size, "byte"))
    return Records(label, "element", columns, counter)


def picture_of_slices(title: str, slices: Array, missing: Array | None = None, why_missing: str = "") -> Picture:
    """`slices` has the shape (n, h, w, c). They are laid out in rows, as on a contact sheet."""
    count, height, width, _ = slices.shape
    if count == 1:
        return Picture(title, slices[0], None if missing is None else missing[0], why_missing)
    across = max(
        each
        for each in range(1, count + 1)
        if count % each == 0 and (each == 1 or each * width <= 3 * height * count // each)
    )

    def sheet(array: Array) -> Array:
        return (
            array.reshape(-1, across, height, width, array.shape[-1])
            .swapaxes(1, 2)
            .reshape(-1, across * width, array.shape[-1])
        )

    remark = f"{count} slices of {width} \u00d7 {height}"
    return Picture(
        title, sheet(slices), None if missing is None else sheet(missing[..., None])[..., 0], why_missing, remark
    )
