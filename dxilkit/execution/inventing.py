"""A whole resource for one that the caller did not bind."""

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.model import MAX_BUFFER_BYTES, ROW_BYTES
from dxilkit.common.phrases import counted
from dxilkit.errors import LimitError
from dxilkit.execution import made_up
from dxilkit.execution.declarations import Declaration
from dxilkit.execution.grid import Grid, by
from dxilkit.execution.resources import DIMENSIONS, Buffer, Resource, Texture
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.values import Array
from dxilkit.spec.enums import ResourceKind

# A byte-address buffer has no elements, so each thread gets this many bytes.
_RAW_BYTES = 64


def made_up_resource(declaration: Declaration, label: str, grid: Grid) -> tuple[Resource | Sampler, str]:
    """And what it holds, in words."""
    properties = declaration.range.properties
    if properties.is_comparison_sampler:
        return Sampler("linear", "clamp", "less_equal"), "linear, clamp, less_equal"
    if properties.kind == ResourceKind.Sampler:
        return Sampler(), "linear, wrap"
    if declaration.is_cbuffer:
        return Buffer(made_up_constants(declaration, grid)), "seeded numbers; any matrix is the identity"
    return (_texture if properties.kind.is_typed else _buffer)(declaration, label, grid)


def made_up_constants(declaration: Declaration, grid: Grid) -> Array:
    # An inferred layout has whatever the code reads, even beyond the buffer's end.
    members = declaration.layout.members if declaration.layout else ()
    size = max([declaration.size, *(member.end for member in members)])
    if size > 256 * MAX_BUFFER_BYTES:
        raise LimitError(f"it is declared with {size:,} bytes")
    data = np.zeros(round_up(size, ROW_BYTES), np.uint8)
    if declaration.layout:
        made_up.fill_fields(declaration.layout, data, grid)
    return data


def _texture(declaration: Declaration, label: str, grid: Grid) -> tuple[Resource, str]:
    properties, element = declaration.range.properties, declaration.element_for(None)
    kind, spatial = properties.kind, DIMENSIONS[properties.kind].spatial
    shape = made_up.texture_shape(kind, grid, declaration.is_addressed)
    channels, dtype = declaration.channels, made_up.texel_dtype(element)
    if not declaration.is_read:
        levels, about = [np.zeros((*shape, channels), dtype)], "zeros"
    elif element.is_float and kind.is_texture:
        levels, about = [made_up.test_card(label, shape, spatial, channels)], "a test card"
        if not properties.is_uav and not kind.is_multisampled:
            levels, about = made_up.mip_chain(levels[0], spatial), "a test card with mips"
    else:
        seeded = made_up.numbers(made_up.chance_for(label), (*shape, channels), element.is_float)
        levels, about = [seeded.astype(dtype)], "seeded numbers"
    return Texture(kind, levels, element, len(levels) > 1), f"{about}, {by(shape[::-1])}"


def _buffer(declaration: Declaration, label: str, grid: Grid) -> tuple[Resource, str]:
    stride = declaration.range.properties.stride
    if stride > MAX_BUFFER_BYTES:
        raise LimitError(f"its stride is {stride:,} bytes")
    data = np.zeros((made_up.element_count(grid, stride or _RAW_BYTES), stride or _RAW_BYTES), np.uint8)
    if declaration.is_read and declaration.layout:
        made_up.fill_fields(declaration.layout, data, grid)
    elif declaration.is_read:
        numbers = data.reshape(-1)[: data.size // 8 * 8].view(declaration.number_dtype)
        numbers[:] = made_up.numbers(made_up.chance_for(label), numbers.shape, numbers.dtype.kind == "f")
    size = counted(len(data), "element") if stride else counted(data.size, "byte")
    return Buffer(declaration.typed(data)), f"{'seeded numbers' if declaration.is_read else 'zeros'}, {size}"
