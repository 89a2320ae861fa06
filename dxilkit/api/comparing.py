"""Comparing two shaders, and fitting several into one pipeline."""

from typing import TYPE_CHECKING

from dxilkit.api.opening import as_shader
from dxilkit.loading.inputs import ShaderInput
from dxilkit.shader import Shader, content_of

if TYPE_CHECKING:
    from dxilkit.views.comparison.diff import Diff
    from dxilkit.views.comparison.link import Link


def diff(a: Shader | ShaderInput, b: Shader | ShaderInput) -> "Diff":
    """Compare two shaders, ignoring value numbers and names, debug info, and the order of metadata and declarations."""
    from dxilkit.views.comparison.diff import Diff

    return Diff(as_shader(a), as_shader(b))


def link(*shaders: Shader | ShaderInput, root_signature: Shader | ShaderInput | None = None) -> "Link":
    """Check that stages, in any order, or libraries fit one pipeline by the rules of Direct3D 12.

    `root_signature` is a container that has one; without it, those that the shaders embed are used. With it, a
    single shader of any kind is enough, and a library is enough alone.
    """
    from dxilkit.comparison.link.pipeline import link_pipeline
    from dxilkit.views.comparison.link import Link

    carrier = None if root_signature is None else content_of(as_shader(root_signature))
    return Link(link_pipeline([content_of(as_shader(shader)) for shader in shaders], carrier))
