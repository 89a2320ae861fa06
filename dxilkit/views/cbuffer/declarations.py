"""The public view of the buffers that HLSL source declares."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.cbuffer.hlsl.options import Arguments, Source
from dxilkit.views.cbuffer.block import declared_html, declared_text
from dxilkit.views.cbuffer.choosing import CONSTANT, STRUCTURED
from dxilkit.views.cbuffer.view import CBufferView
from dxilkit.views.html import Html
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from dxilkit.cbuffer.hlsl.declarations import Declared
    from dxilkit.widgets.editor import LayoutEditor


class Declarations(View):
    """The buffers and payloads that some HLSL declares. `dxilkit.layout` makes one."""

    _styles = ("cbuffer",)

    def __init__(self, declared: "Declared", source: str | os.PathLike[str], args: Arguments = ()) -> None:
        self._declared = declared
        self._source = Source(source, args)

    @cached_property
    def cbuffers(self) -> "pd.DataFrame":
        """Every constant and texture buffer, with its size and padding."""
        from dxilkit.tables.cbuffers import layouts_table

        return layouts_table(self._declared.constants)

    @cached_property
    def cbuffer_fields(self) -> "pd.DataFrame":
        """Every member that is not a struct. There is no code, so `is_read` is missing."""
        from dxilkit.tables.cbuffers import layout_fields_table

        return layout_fields_table(self._declared.constants)

    @cached_property
    def buffers(self) -> "pd.DataFrame":
        """Every structured buffer and payload, with its size and padding."""
        from dxilkit.tables.cbuffers import layout_elements_table

        return layout_elements_table(self._declared.elements())

    @cached_property
    def buffer_fields(self) -> "pd.DataFrame":
        """Their members that are not structs. There is no code, so `is_read` and `is_written` are missing."""
        from dxilkit.tables.cbuffers import layout_element_fields_table

        return layout_element_fields_table(self._declared.elements())

    def cbuffer(self, name: str | None = None) -> CBufferView:
        """The view of one constant buffer. The name may be left out if there is only one, or only one is bound."""
        constants = self._declared.constants
        if name is None and self._declared.bound_count == 1:
            name = constants[0].name
        position = CONSTANT.position(constants, name, "the source", self._declared.elements)
        return CBufferView(constants[position], source=self._source)

    def buffer(self, name: str | None = None) -> CBufferView:
        """The view of one structured buffer or payload. The name may be left out if there is only one."""
        position = STRUCTURED.position(self._declared.elements(), name, "the source", lambda: self._declared.constants)
        return CBufferView(self._declared.elements()[position], source=self._source)

    def plot_efficiency(self, ax: "Axes | None" = None) -> "Axes":
        """Compare how much of each constant buffer is padding, with matplotlib."""
        from dxilkit.views.cbuffer.efficiency import plot_efficiency

        return plot_efficiency(self.cbuffers, ax)

    def edit(self) -> "LayoutEditor":
        """An editor for the source, which redraws the buffers as you type."""
        from dxilkit.widgets.editor import LayoutEditor

        return LayoutEditor(self._source.hlsl, self._source.args)

    def _html(self) -> Html:
        return declared_html(self._declared)

    def _text(self) -> str:
        return declared_text(self._declared)
