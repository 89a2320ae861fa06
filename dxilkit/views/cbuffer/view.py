"""The public views of constant buffers. pandas, NumPy and matplotlib are imported only by what needs them."""

import io
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.model import Layout
from dxilkit.cbuffer.stored import buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.common.saving import write_new
from dxilkit.dxil.code import Code
from dxilkit.errors import DxilError
from dxilkit.views.cbuffer.block import cbuffer_html, cbuffer_text
from dxilkit.views.html import Html, escape, muted, note, page
from dxilkit.views.view import View

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from matplotlib.axes import Axes

    from dxilkit.views.host.check import HostCheck
    from dxilkit.views.host.rules import RulesComparison
    from dxilkit.widgets.editor import LayoutEditor

_MAX_SHOWN = 12
_MAX_NAMES = 20
_NONE_DECLARED = "No constant buffer is declared."


class CBufferView(View):
    """One constant or texture buffer: its picture, its fields, and the matching structs for the host."""

    _styles: tuple[str, ...] = ("cbuffer",)

    def __init__(self, layout: Layout, code: Code | None = None, problem: str = "") -> None:
        self._layout = layout
        self._code = code
        self._problem = problem

    @property
    def name(self) -> str:
        """The buffer's name, as in the `cbuffers` table."""
        return self._layout.name

    @property
    def size(self) -> int:
        """Bytes up to the end of the last member. Reflection rounds this up to a multiple of 16."""
        return self._layout.size

    @cached_property
    def fields(self) -> "pd.DataFrame":
        """This buffer's rows of `cbuffer_fields`."""
        from dxilkit.tables.cbuffers import layout_fields_table

        return layout_fields_table([self._layout], self._usage)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the picture with matplotlib, in `ax` or in a new figure of the right size."""
        from dxilkit.views.cbuffer.plot import plot_picture

        return plot_picture(occupancy(self._layout), self._usage, ax)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the picture to a `.svg`, `.png`, `.pdf` or `.html` file, which must be new unless `overwrite`."""
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            write_new(path, page(self.name, self._html(), *self._styles), overwrite=overwrite)
        elif suffix in (".svg", ".png", ".pdf"):
            from dxilkit.views.cbuffer.plot import picture_figure

            data = io.BytesIO()
            picture_figure(occupancy(self._layout), self._usage).savefig(data, format=suffix[1:], dpi=200)
            write_new(path, data.getvalue(), overwrite=overwrite)
        else:
            raise ValueError(
                f"cannot tell the format of {Path(path).name!r}: end its name in .svg, .png, .pdf or .html"
            )

    def repack(self, *, structs: bool = True) -> "CBufferView":
        """The buffer with its members in the order that wastes least. `structs=False` leaves nested structs alone."""
        from dxilkit.cbuffer.repack import repack

        return _RepackedView(self._layout, repack(self._layout, structs=structs))

    def to_hlsl(self) -> str:
        """The declaration in HLSL, after those of the structs in it."""
        from dxilkit.cbuffer.hlsl.writer import to_hlsl

        return to_hlsl(self._layout)

    def to_cpp(self, name: str | None = None) -> str:
        """A C++17 header with explicit padding and a `static_assert` for each offset. `name` renames the struct."""
        from dxilkit.cbuffer.host.cpp import to_cpp

        return to_cpp(self._layout, name)

    def to_dtype(self) -> "np.dtype[np.void]":
        """A NumPy structured dtype with every member at its offset."""
        from dxilkit.cbuffer.dtypes import to_dtype

        return to_dtype(self._layout)

    def decode(self, data: object) -> "pd.DataFrame":
        """Each field's value as the shader would read it from `data`: bytes, an array or a ctypes structure."""
        from dxilkit.tables.decoded import decode

        return decode(self._layout, data)

    def check(self, host_struct: object) -> "HostCheck":
        """Compare the buffer with a ctypes structure, a NumPy dtype or the text of a C struct."""
        from dxilkit.views.host.check import check

        return check(self._layout, host_struct)

    def compare_rules(self) -> "RulesComparison":
        """The same fields under C, structured-buffer, std140 and WGSL uniform rules."""
        from dxilkit.views.host.rules import compare_rules

        return compare_rules(self._layout)

    @property
    def _usage(self) -> list[FieldUsage] | None:
        return field_usage(self._code, self._layout) if self._code else None

    def _html(self) -> Html:
        return cbuffer_html(self._layout, self._usage, self._problem)

    def _text(self) -> str:
        return cbuffer_text(self._layout, self._usage)


class _RepackedView(CBufferView):
    """A repacked buffer, which shows itself beside what it was."""

    _styles = ("host",)

    def __init__(self, before: Layout, after: Layout) -> None:
        super().__init__(after)
        self._before = before

    def _html(self) -> Html:
        from dxilkit.views.host.repack import repack_html

        return repack_html(self._before, self._layout)

    def _text(self) -> str:
        return f"{super()._text()}\nBefore repacking it had {self._before.size:,} bytes.\n\n{self.to_hlsl()}"


class Declarations(View):
    """The constant and texture buffers that some HLSL declares. `dxilkit.layout` makes one."""

    _styles = ("cbuffer",)

    def __init__(self, layouts: Sequence[Layout], source: str | None = None, args: Sequence[str] = ()) -> None:
        self._layouts = list(layouts)
        self._source = source
        self._args = args

    @cached_property
    def cbuffers(self) -> "pd.DataFrame":
        """Every buffer, with its size and padding."""
        from dxilkit.tables.cbuffers import layouts_table

        return layouts_table(self._layouts)

    @cached_property
    def cbuffer_fields(self) -> "pd.DataFrame":
        """Every member that is not a struct. There is no code, so `is_read` is missing."""
        from dxilkit.tables.cbuffers import layout_fields_table

        return layout_fields_table(self._layouts)

    def cbuffer(self, name: str | None = None) -> CBufferView:
        """The view of one buffer. The name may be left out if there is only one."""
        return CBufferView(self._layouts[_position(self._layouts, name, "the source")])

    def plot_efficiency(self, ax: "Axes | None" = None) -> "Axes":
        """Compare how much of each buffer is padding, with matplotlib."""
        from dxilkit.views.cbuffer.efficiency import plot_efficiency

        return plot_efficiency(self.cbuffers, ax)

    def edit(self) -> "LayoutEditor":
        """An editor for the source, which redraws the buffers as you type."""
        from dxilkit.cbuffer.hlsl.writer import to_hlsl
        from dxilkit.widgets.editor import LayoutEditor

        source = "\n".join(map(to_hlsl, self._layouts)) if self._source is None else self._source
        return LayoutEditor(source, self._args)

    def _html(self) -> Html:
        if not self._layouts:
            return note(_NONE_DECLARED)
        return escape([*map(cbuffer_html, self._layouts[:_MAX_SHOWN]), muted(self._rest) if self._rest else None])

    def _text(self) -> str:
        return "\n\n".join(filter(None, [*map(cbuffer_text, self._layouts[:_MAX_SHOWN]), self._rest])) or _NONE_DECLARED

    @property
    def _rest(self) -> str:
        hidden = len(self._layouts) - _MAX_SHOWN
        return f"{hidden:,} more are in .cbuffers; .cbuffer(name) shows one." if hidden > 0 else ""


def cbuffer_view(code: Code, name: str | None) -> CBufferView:
    found = buffers(code)
    buffer = found[_position([each.layout for each in found], name, "the shader")]
    return CBufferView(buffer.layout, code, buffer.problem)


def _position(layouts: Sequence[Layout], name: str | None, owner: str) -> int:
    names = [layout.name for layout in layouts]
    if name is None and len(names) == 1:
        return 0
    if name is not None and name in names:
        return names.index(name)
    dropped = "The compiler removes a buffer that nothing reads." if owner == "the shader" else ""
    if not names:
        raise DxilError(f"{owner} has no constant buffer", hint=dropped)
    listed = ", ".join(map(repr, names[:_MAX_NAMES])) + (", ..." if len(names) > _MAX_NAMES else "")
    if name is None:
        raise DxilError(f"{owner} has {len(names)} buffers, so name one: {listed}")
    raise DxilError(f"{owner} has no buffer named {name!r}; it has {listed}", hint=dropped)
