"""Sampling, gathering, loading, storing and measuring textures."""

from collections.abc import Sequence
from typing import NamedTuple

from dxilkit.cbuffer.model import Kind, Member, Opaque, Scalar, Type, Vector
from dxilkit.decompiler.declaring.resources import ResourceType
from dxilkit.decompiler.graph import bits, forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import FLOAT, UINT, InexpressibleError, numeric
from dxilkit.decompiler.lifting.addresses import Address, MisfitError
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use
from dxilkit.spec.enums import ResourceKind


class Dimensions(NamedTuple):
    """How many components a coordinate, an offset, a gradient and a size have."""

    coordinates: int
    offsets: int
    gradients: int
    sizes: int


_PLANE, _LAYERS = Dimensions(2, 2, 2, 2), Dimensions(3, 2, 2, 3)
_DIMENSIONS = {
    ResourceKind.TypedBuffer: Dimensions(1, 0, 0, 1),
    ResourceKind.RawBuffer: Dimensions(1, 0, 0, 1),
    ResourceKind.StructuredBuffer: Dimensions(1, 0, 0, 2),
    ResourceKind.Texture1D: Dimensions(1, 1, 1, 1),
    ResourceKind.Texture1DArray: Dimensions(2, 1, 1, 2),
    ResourceKind.Texture3D: Dimensions(3, 3, 3, 3),
    ResourceKind.TextureCube: Dimensions(3, 0, 3, 2),
    ResourceKind.TextureCubeArray: Dimensions(4, 0, 3, 3),
    **dict.fromkeys((ResourceKind.Texture2D, ResourceKind.Texture2DMS, ResourceKind.FeedbackTexture2D), _PLANE),
    **dict.fromkeys(
        (ResourceKind.Texture2DArray, ResourceKind.Texture2DMSArray, ResourceKind.FeedbackTexture2DArray), _LAYERS
    ),
}
_CHANNELS = ("Red", "Green", "Blue", "Alpha")
_STATUS = 4
_SAMPLES = Member("sample", Opaque("samples"), 0)


def dimensions_of(type_: ResourceType) -> Dimensions:
    if type_.properties.kind not in _DIMENSIONS:
        raise InexpressibleError("its resource is no texture or buffer")
    return _DIMENSIONS[type_.properties.kind]


def _texel_type(resource: Node) -> Scalar | Vector:
    element = resource.type.element if isinstance(resource.type, ResourceType) else None
    if not isinstance(element, Scalar | Vector):
        raise InexpressibleError("its resource has no texels")
    return element


def texel(use: Use, resource: Node, index: Node) -> Node:
    """`resource[index]`, which is a place if the resource can be written."""
    type_ = use.resource()[1]
    if type_.element is None:
        raise InexpressibleError("its resource has no elements")
    node = use.make(forms.INDEX, type_.element, resource, index)
    node.is_place = type_.properties.is_uav
    return node


def _components(use: Use, value: Node) -> list[Node | None]:
    """The result's four parts. A 64-bit component comes as two words."""
    builder, kind = use.builder, use.kind
    if value.kind.size == 2 * kind.size == 8:
        count = 2 * value.width
        return [use.state.memory.read(Address(value).plus(4 * at), kind) if at < count else None for at in range(4)]
    lanes = [bits.resized(use.builder, lane, kind) for lane in builder.lanes(value)]
    if any(use.takes(part) for part in range(len(lanes), 4)) and "compare" not in use.operation.flags:
        raise MisfitError(use.resource()[1].source, kind)
    return [*lanes, *[None] * (4 - len(lanes))]


def _call(
    use: Use, name: str, motion: Motion, type_: Type, args: list[Node], optional: Sequence[tuple[Node, bool]]
) -> Lifted:
    """Each optional argument comes with whether it is needed, and those before a needed one are written too."""
    status = use.builder.output_argument(UINT, "status") if use.takes(_STATUS) else None
    count = (
        len(optional) if status else max((at + 1 for at, (_, is_needed) in enumerate(optional) if is_needed), default=0)
    )
    args = [*args, *(node for node, _ in optional[:count]), *filter(None, [status])]
    call = use.make(forms.method(name, Motion.EFFECT if status else motion), type_, *args)
    return [*_components(use, call), use.builder.result_in(status, call) if status else None]


def _optional(use: Use, dimensions: Dimensions) -> list[tuple[Node, bool]]:
    found = []
    if dimensions.offsets and use.named("offset"):
        is_offset = any(use[name].number != 0 for name in use.named("offset")[: dimensions.offsets])
        found.append((use.vector("offset", dimensions.offsets), is_offset))
    if use.named("clamp"):
        found.append((use["clamp"], use["clamp"].number != 0))
    return found


def _level(use: Use, dimensions: Dimensions) -> list[Node]:
    """The arguments between the coordinate and the offset."""
    found = [use[name] for name in ("compareValue", "bias", "LOD", "lod") if name in use.operation.positions]
    return found + [use.vector(name, dimensions.gradients) for name in ("ddx", "ddy") if use.named(name)]


def _sample(use: Use) -> Lifted:
    texture, type_ = use.resource()
    dimensions, name, result = dimensions_of(type_), use.name.removeprefix("Texture"), _texel_type(texture)
    if name == "GatherRaw":
        result = numeric(use.kind, 4)
    elif name.startswith("Gather"):
        name, result = name + _CHANNELS[use.constant("channel") % 4], numeric(result.kind, 4)
    elif "compare" in use.operation.flags:
        result = FLOAT
    args = [texture, use.resource(2)[0], use.vector("coord", dimensions.coordinates), *_level(use, dimensions)]
    motion = Motion.CONVERGENT if "gradient" in use.operation.flags else Motion.PURE
    return _call(use, name, motion, result, args, _optional(use, dimensions))


def loaded(use: Use, resource: Node, index: Node | None, args: list[Node]) -> Lifted:
    """`resource[index]` if there is such an index and nothing more is asked for, or else `Load` with the arguments."""
    type_ = use.resource()[1]
    optional = [] if type_.properties.is_uav else _optional(use, dimensions_of(type_))
    if index and not use.takes(_STATUS) and not any(is_needed for _, is_needed in optional):
        return [*_components(use, use.builder.value_of(texel(use, resource, index))), None]
    motion = Motion.READ if type_.properties.is_uav else Motion.PURE
    return _call(use, "Load", motion, _texel_type(resource), [resource, *args], optional)


def _load(use: Use) -> Lifted:
    texture, type_ = use.resource()
    lanes = [use[name] for name in use.named("coord")[: dimensions_of(type_).coordinates]]
    level, index = use["mipLevelOrSampleCount"], use.builder.pack(lanes)
    if type_.properties.kind.is_multisampled:
        if type_.properties.is_uav and not use.takes(_STATUS):
            return [*_components(use, use.builder.value_of(_sample_place(use, index, level))), None]
        return loaded(use, texture, None, [index, level])
    if type_.properties.is_uav:
        return loaded(use, texture, index, [index])
    return loaded(use, texture, index if level.number == 0 else None, [use.builder.pack([*lanes, level])])


def _sample_place(use: Use, index: Node, sample: Node) -> Node:
    samples = use.builder.member(use.resource()[0], _SAMPLES)
    return texel(use, use.builder.index(samples, sample, _SAMPLES.type), index)


def store_texel(use: Use, place: Node) -> None:
    values = [use[name] for name in use.named("value")]
    if place.kind.size == 2 * values[0].kind.size == 8:
        use.state.memory.write(Address(place), values[: 2 * place.width])
    else:
        use.builder.store(
            place, use.builder.pack([bits.resized(use.builder, value, place.kind) for value in values[: place.width]])
        )


def _store(use: Use) -> None:
    texture, type_ = use.resource()
    index = use.vector("coord", dimensions_of(type_).coordinates)
    store_texel(
        use, _sample_place(use, index, use["sampleIdx"]) if use.named("sampleIdx") else texel(use, texture, index)
    )


def _measure(use: Use) -> Lifted:
    """The fourth part is the number of mips or of samples."""
    builder, (resource, type_) = use.builder, use.resource()
    properties, count = type_.properties, dimensions_of(type_).sizes
    can_have_mips = properties.kind.is_texture and not properties.kind.is_multisampled and not properties.is_uav
    has_level = can_have_mips and (use.takes(3) or use["mipLevel"].number != 0)
    has_fourth = has_level or properties.kind.is_multisampled
    size = builder.output_argument(numeric(Kind.UINT, count + has_fourth), "size")
    args = [resource, *([use["mipLevel"]] if has_level else []), *builder.lanes(size)]
    lanes = builder.lanes(builder.result_in(size, use.make(forms.method("GetDimensions", Motion.EFFECT), None, *args)))
    return [*lanes[:count], *[None] * (3 - count), lanes[-1] if has_fourth else None]


def _level_of_detail(use: Use) -> Lifted:
    texture, type_ = use.resource()
    form = forms.method("CalculateLevelOfDetail" + "Unclamped" * (not use.constant("clamped")), Motion.CONVERGENT)
    level = use.make(form, FLOAT, texture, use.resource(2)[0], use.vector("coord", dimensions_of(type_).gradients))
    return bits.resized(use.builder, level, use.kind)


def _feedback(use: Use) -> None:
    dimensions = dimensions_of(use.resource()[1])
    coordinate = use.builder.pack([use[f"c{axis}"] for axis in range(dimensions.coordinates)])
    args = [*(use.resource(position)[0] for position in (1, 2, 3)), coordinate, *_level(use, dimensions)]
    clamp = [node for node, is_needed in _optional(use, dimensions) if is_needed]
    use.make(forms.method(use.name, Motion.EFFECT), None, *args, *clamp)


def _sample_position(use: Use) -> Lifted:
    position = use.make(forms.method("GetSamplePosition"), numeric(Kind.FLOAT, 2), use.resource()[0], use["index"])
    return use.builder.lanes(position)


OPERATIONS: dict[str, Handler] = {
    **{f"Sample{way}": _sample for way in ("", "Bias", "Level", "Grad")},
    **{f"SampleCmp{way}": _sample for way in ("", "Bias", "Level", "Grad", "LevelZero")},
    **{f"TextureGather{way}": _sample for way in ("", "Cmp", "Raw")},
    **{f"WriteSamplerFeedback{way}": _feedback for way in ("", "Bias", "Level", "Grad")},
    "TextureLoad": _load,
    "TextureStore": _store,
    "TextureStoreSample": _store,
    "GetDimensions": _measure,
    "CalculateLOD": _level_of_detail,
    "Texture2DMSGetSamplePosition": _sample_position,
}
