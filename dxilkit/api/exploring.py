"""Opening the explorer."""

from typing import TYPE_CHECKING, overload

from dxilkit.api.opening import as_shader
from dxilkit.loading.inputs import ShaderInput
from dxilkit.shader import Shader

if TYPE_CHECKING:
    from dxilkit.widgets.explorer import Explorer
    from dxilkit.widgets.start import StartPage


@overload
def explore(source: None = None) -> "StartPage": ...
@overload
def explore(source: ShaderInput | Shader) -> "Explorer": ...
def explore(source: ShaderInput | Shader | None = None) -> "Explorer | StartPage":
    """The explorer for a shader, or with no argument a page that offers the samples and a file upload."""
    if source is not None:
        return as_shader(source).explore()
    from dxilkit.widgets.start import StartPage

    return StartPage()
