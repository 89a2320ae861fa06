"""Public functions whose work is done in a heavy layer, which they import when called."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dxilkit.loading.source import Source
from dxilkit.opening import as_shader
from dxilkit.shader import Shader

if TYPE_CHECKING:
    from ipywidgets import Widget

    from dxilkit.views.cbuffer import Declarations


def layout(hlsl_text: str, args: Sequence[str] = ()) -> "Declarations":
    """Lay out the cbuffers that some HLSL declares, as DXC would, with no compiler.

    `args` is a `dxc` command line; the flags that cannot affect packing are ignored.
    """
    from dxilkit.cbuffer.hlsl.declarations import declared_layouts
    from dxilkit.views.cbuffer import Declarations

    return Declarations(declared_layouts(hlsl_text, args), hlsl_text, args)


def explore(source: Source | Shader | None = None) -> "Widget":
    """The explorer for a shader, or with no argument a page that offers the samples and a file upload."""
    if source is not None:
        return as_shader(source).explore()
    from dxilkit.widgets.start import start_page

    return start_page()
