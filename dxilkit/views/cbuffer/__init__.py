"""The picture of a constant buffer, and the views that show it."""

from dxilkit.views.cbuffer.block import cbuffer_html
from dxilkit.views.cbuffer.view import CBufferView, Declarations, cbuffer_view

__all__ = ["CBufferView", "Declarations", "cbuffer_html", "cbuffer_view"]
