"""Comparing two shaders, and fitting several into one pipeline."""

from typing import TYPE_CHECKING

from dxilkit.api.opening import as_shader
from dxilkit.errors import DxilError
from dxilkit.loading.inputs import ShaderInput
from dxilkit.shader import Shader

if TYPE_CHECKING:
    from dxilkit.views.comparison.diff import Diff
    from dxilkit.views.comparison.link import Link


def diff(a: Shader | ShaderInput, b: Shader | ShaderInput) -> "Diff":
    """Compare two shaders, ignoring value numbers and names, debug info, and the order of metadata and declarations."""
    from dxilkit.views.comparison.diff import Diff

    return Diff(as_shader(a), as_shader(b))


def link(*shaders: Shader | ShaderInput, root_signature: Shader | ShaderInput | None = None) -> "Link":
    """Check that stages fit together. They may come in any order.

    `root_signature` is a container that has one; without it, one that a stage embeds is used. With it, a
    single shader of any kind is enough.
    """
    from dxilkit.comparison.pipeline import in_pipeline_order
    from dxilkit.tables.root_signature import root_signatures
    from dxilkit.views.comparison.link import Link

    contents = [as_shader(shader)._content for shader in shaders]
    carriers = [as_shader(root_signature)._content] if root_signature is not None else []
    separate = [each for each in contents if not each.has_code and each.container and each.container.part("RTS0")]
    stages = in_pipeline_order([content for content in contents if content not in separate])
    roots = [root_signatures(content).get("") for content in carriers + separate + stages]
    if carriers and roots[0] is None:
        raise DxilError(f"{carriers[0].name or 'the root_signature argument'} holds no root signature")
    return Link(stages, next(filter(None, roots), None))
