"""The public view of one buffer. pandas, NumPy and matplotlib are imported only by what needs them."""

import io
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.model import Layout
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.cbuffer.usage import FieldUsage, known_usage
from dxilkit.common.saving import write_new
from dxilkit.dxil.code import Code
from dxilkit.dxil.wording import resource_kind
from dxilkit.errors import DxilError
from dxilkit.spec.enums import ResourceKind
from dxilkit.views.cbuffer.block import cbuffer_html, cbuffer_text
from dxilkit.views.cbuffer.choosing import CONSTANT, STRUCTURED
from dxilkit.views.html import Html, page
from dxilkit.views.view import View

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from dxilkit.cbuffer.hlsl.options import Arguments, Source
    from dxilkit.views.host.check import HostCheck
    from dxilkit.views.host.rules import RulesComparison

_SHAPELESS = (ResourceKind.RawBuffer, ResourceKind.TypedBuffer)


class CBufferView(View):
    """One constant buffer, structured buffer or payload: its picture, its fields, and the structs for the host."""

    _styles: tuple[str, ...] = ("cbuffer",)

    def __init__(
        self, layout: Layout, code: Code | None = None, problem: str = "", source: "Source | None" = None
    ) -> None:
        self._layout = layout
        self._code = code
        self._problem = problem
        self._source = source

    @property
    def name(self) -> str:
        """The buffer's name, as in the `cbuffers` or `buffers` table."""
        return self._layout.name

    @property
    def size(self) -> int:
        """A structured buffer's stride. For a constant buffer, the end of its last member, not rounded up to a row."""
        return self._layout.size

    @cached_property
    def fields(self) -> "pd.DataFrame":
        """This buffer's rows of `cbuffer_fields` or `buffer_fields`."""
        from dxilkit.tables.cbuffers import layout_element_fields_table, layout_fields_table

        table = layout_fields_table if self._layout.has_rows else layout_element_fields_table
        return table([self._layout], self._usage)

    def plot(self, ax: "Axes | None" = None, *, compact: bool | None = None, rows: range | None = None) -> "Axes":
        """Draw the picture with matplotlib, to fit `ax` or else in a new figure that suits a slide.

        `compact` draws a matrix or an array as one cell, which by default is done where names would be too small.
        `rows` picks 16-byte rows, as in `range(16, 32)`.
        """
        from dxilkit.views.cbuffer.plot import plot_picture

        return plot_picture(occupancy(self._layout), self._usage, ax, compact, rows)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the picture to a `.svg`, `.png`, `.pdf` or `.html` file, which must be new unless `overwrite`."""
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            write_new(path, page(self.name, self._html(), *self._styles), overwrite=overwrite)
        elif suffix in (".svg", ".png", ".pdf"):
            data = io.BytesIO()
            self._figure().savefig(data, format=suffix[1:], dpi=200)
            write_new(path, data.getvalue(), overwrite=overwrite)
        else:
            raise ValueError(
                f"cannot tell the format of {Path(path).name!r}: end its name in .svg, .png, .pdf or .html"
            )

    def repack(self, *, structs: bool = True) -> "CBufferView":
        """The buffer with its members in the order that wastes least. `structs=False` leaves nested structs alone."""
        from dxilkit.cbuffer.repack import repack

        return _RepackedView(self._layout, repack(self._layout, structs=structs), self._source)

    def to_hlsl(self) -> str:
        """The declaration in HLSL, after all that it needs: the source's own words, or else rebuilt from the layout."""
        from dxilkit.cbuffer.hlsl.rewriting.excerpt import declaration

        return declaration(self._layout, self._source)

    def to_cpp(self, name: str | None = None) -> str:
        """A C++17 header with explicit padding and a `static_assert` for each offset. `name` renames the struct."""
        from dxilkit.cbuffer.host.cpp import to_cpp

        return to_cpp(self._layout, name)

    def to_dtype(self) -> "np.dtype[np.void]":
        """A NumPy structured dtype with every member at its offset."""
        from dxilkit.cbuffer.host.dtypes import to_dtype

        return to_dtype(self._layout)

    def decode(self, data: object) -> "pd.DataFrame":
        """Each field's value as the shader would read it from `data`: bytes, an array or a ctypes structure."""
        from dxilkit.tables.decoded import decode

        return decode(self._layout, data)

    def check(
        self, host_struct: object, struct: str | None = None, args: "Arguments" = (), *, guess: bool = True
    ) -> "HostCheck":
        """Compare the buffer with the `Path` of a C++ header, C++ text, a ctypes structure or a NumPy dtype.

        `struct` names the header's struct, and `args` are the `-I` and `-D` that the header needs. If no struct
        is named as in the shader, the likeliest is taken, or with `guess=False` it is an error.
        """
        from dxilkit.views.host.check import check

        return check(self._layout, host_struct, struct, args, guess, self._usage)

    def compare_rules(self) -> "RulesComparison":
        """The same fields under C, structured-buffer, std140 and WGSL uniform rules."""
        from dxilkit.views.host.rules import compare_rules

        return compare_rules(self._layout)

    @property
    def _usage(self) -> list[FieldUsage] | None:
        return known_usage(self._code, self._layout) if self._code else None

    def _figure(self) -> "Figure":
        from dxilkit.views.cbuffer.plot import picture_figure

        return picture_figure(occupancy(self._layout), self._usage)

    def _html(self) -> Html:
        return cbuffer_html(self._layout, self._usage, self._problem)

    def _text(self) -> str:
        return cbuffer_text(self._layout, self._usage)


class _RepackedView(CBufferView):
    """A repacked buffer, which shows itself beside what it was."""

    _styles = ("cbuffer", "host")

    def __init__(self, before: Layout, after: Layout, source: "Source | None") -> None:
        super().__init__(after, source=source)
        self._before = before

    def _figure(self) -> "Figure":
        from dxilkit.views.cbuffer.plot import scene_figure
        from dxilkit.views.cbuffer.repack_scene import repack_scene

        return scene_figure(repack_scene(self._before, self._layout))

    def _html(self) -> Html:
        from dxilkit.views.cbuffer.repack import repack_html

        return repack_html(self._before, self._layout, self.to_hlsl())

    def _text(self) -> str:
        from dxilkit.views.cbuffer.repack import repack_cautions

        was = f"Before repacking it had {self._before.size:,} bytes."
        return "\n".join([super()._text(), was, *repack_cautions(self._before, self._layout), "", self.to_hlsl()])


def cbuffer_view(code: Code, name: str | None) -> CBufferView:
    found = buffers(code)
    position = CONSTANT.position(_layouts(found), name, "the shader", lambda: _layouts(element_buffers(code)))
    return CBufferView(found[position].layout, code, found[position].problem)


def buffer_view(code: Code, name: str | None) -> CBufferView:
    found = element_buffers(code)
    for resource in code.program.resources:
        if resource.kind in _SHAPELESS and code.program.label_of(resource) == name:
            raise DxilError(f"{name!r} is a {resource_kind(resource)}, whose elements have no members")
    position = STRUCTURED.position(_layouts(found), name, "the shader", lambda: _layouts(buffers(code)))
    return CBufferView(found[position].layout, code, found[position].problem)


def _layouts(found: list[Buffer]) -> list[Layout]:
    return [buffer.layout for buffer in found]
