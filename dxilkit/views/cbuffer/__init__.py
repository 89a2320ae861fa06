"""The picture of a buffer, and the views that show it."""

from dxilkit.views.cbuffer.block import cbuffer_html
from dxilkit.views.cbuffer.declarations import Declarations
from dxilkit.views.cbuffer.view import CBufferView, buffer_view, cbuffer_view

__all__ = ["CBufferView", "Declarations", "buffer_view", "cbuffer_html", "cbuffer_view"]
