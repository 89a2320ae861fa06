"""Loads from and stores to buffers and textures."""

from dxilkit.common.phrases import listed
from dxilkit.dxil.operations import operand
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.ir import types
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import ConstantInt, Undef
from dxilkit.spec.enums import ResourceClass
from dxilkit.spec.enums import ResourceKind as Kind
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code import addressing
from dxilkit.validation.rules.code.addressing import OFFSET_RULES, SHAPES, UNDEFINED_ADDRESS, access
from dxilkit.validation.rules.code.common import (
    OP_CONST,
    constant_operand,
    defined_operands,
    name_of,
    operand_label,
    shown,
)
from dxilkit.validation.rules.code.handles import properties_at, resource_at
from dxilkit.validation.rules.code.operation_calls import calls_of

LOADED_CLASS = rule(
    "Instr.ResourceClassForLoad",
    summary="A buffer or texture load needs an SRV or a UAV.",
    why="Constant buffers are read by their own operations, and samplers hold no data.",
    fix="Pass the right handle, or read a constant buffer with CBufferLoadLegacy.",
)
STORED_CLASS = rule(
    "Instr.ResourceClassForUAVStore",
    summary="Only a UAV can be stored to.",
    why="Every other view is read-only, and may be cached on that promise.",
    fix="Declare the resource with its `RW` type.",
)
KIND_FOR_BUFFER = rule(
    "Instr.ResourceKindForBufferLoadStore",
    summary="A buffer operation needs a buffer, and the RawBuffer ones need a raw or structured buffer.",
    why="Textures are tiled and typed buffers convert formats, so neither can be addressed by bytes.",
    fix="Use TextureLoad and TextureStore for a texture, and BufferLoad and BufferStore for a typed buffer.",
)
KIND_FOR_TEXTURE_LOAD = rule(
    "Instr.ResourceKindForTextureLoad",
    summary="TextureLoad needs a 1D, 2D or 3D texture.",
    why="A cube has no integer coordinates, and buffers have their own loads.",
    fix="Bind a cube as a 2D array, or use BufferLoad for a buffer.",
)
KIND_FOR_TEXTURE_STORE = rule(
    "Instr.ResourceKindForTextureStore",
    summary="TextureStore needs a 1D, 2D or 3D texture.",
    why="A cube has no integer coordinates, and buffers have their own stores.",
    fix="Bind a cube as a 2D array, or use BufferStore for a buffer.",
)
ONE_COORDINATE = rule(
    "Instr.CoordinateCountForRawTypedBuf",
    summary="A raw or typed buffer takes one coordinate, so the second must be `undef`.",
    why="Only a structured buffer has an offset within its element.",
    fix="Add the offset to the first coordinate, and pass `undef`.",
)
TWO_COORDINATES = rule(
    "Instr.CoordinateCountForStructBuf",
    summary="A structured buffer takes an element index and a byte offset within the element.",
    why="The address is the index times the stride, plus the offset.",
    fix="Pass the offset: 0 for the start of the element.",
)
CONSTANT_ALIGNMENT = rule(
    "Instr.ConstAlignForRawBuf",
    summary="The alignment of a raw buffer access must be a constant.",
    why="The driver chooses how wide a load or store to emit from it.",
    fix="Pass the alignment that always holds, such as the size of one component.",
    since=(1, 9),
)
WIDE_RAW_ACCESS = rule(
    "Sm.64bitRawBufferLoadStore",
    summary="A raw buffer access of 64-bit values needs shader model 6.3.",
    why="Drivers for 6.2 know only the 16-bit and 32-bit overloads.",
    fix="Compile for 6.3, or move the value as two 32-bit halves.",
    since=(1, 3),
)
TYPED_MASK = rule(
    "Instr.WriteMaskForTypedUAVStore",
    summary="A store to a typed UAV must write all four components.",
    why="The whole element is converted to the view's format and written as one.",
    fix="Load the element, change the components that you want, and store all of it.",
)
MASK_GAP = rule(
    "Instr.WriteMaskGapForUAV",
    summary="A store's mask must be x, xy, xyz or xyzw.",
    why="A store writes one unbroken run of memory from its address.",
    fix="Split it into one store for each run of components.",
    since=(1, 7),
)
UNDEFINED_VALUE = rule(
    "Instr.UndefinedValueForUAVStore",
    summary="Every component that a store writes must have a value.",
    why="An `undef` would put whatever the driver likes into memory that others read.",
    fix="Initialize the whole value, such as each member of a struct, before storing it.",
    since=(1, 5),
)
MASK_MATCHES_VALUES = rule(
    "Instr.WriteMaskMatchValueForUAVStore",
    summary="Components outside a store's mask must be `undef`.",
    why="A value that the mask leaves out is dropped, which is rarely what was meant.",
    fix="Widen the mask, or pass `undef` for the rest.",
)
UAV_OFFSET = rule(
    "Instr.OffsetOnUAVLoad",
    summary="A load from a UAV takes no texel offset.",
    why="Offsets belong to the sampling path, which UAVs do not use.",
    fix="Add the offset to the coordinate.",
)
UAV_MIP = rule(
    "Instr.MipOnUAVLoad",
    summary="A load from a UAV takes no mip level.",
    why="A UAV is a view of a single mip level.",
    fix="Pass `undef`, and bind a view of the level that you want.",
)
SAMPLE_INDEX = rule(
    "Instr.SampleIndexForLoad2DMS",
    summary="A load from a multisampled texture must say which sample it wants.",
    why="Each texel holds several, and a load does not resolve them.",
    fix="Pass a sample index.",
)

_RAW_LOADS, _RAW_STORES = ("RawBufferLoad", "RawBufferVectorLoad"), ("RawBufferStore", "RawBufferVectorStore")
_BYTE_KINDS = (Kind.RawBuffer, Kind.StructuredBuffer)
_TYPED_BUFFER_KINDS = (Kind.TypedBuffer, Kind.TBuffer)
_ADDRESSED_TEXTURES = frozenset(kind for kind in SHAPES if not kind.is_cube)
_BUFFER_RULES = (KIND_FOR_BUFFER, ONE_COORDINATE, TWO_COORDINATES, UNDEFINED_ADDRESS)
_MASK_RULES = (OP_CONST, MASK_GAP, UNDEFINED_VALUE, MASK_MATCHES_VALUES)


@check(LOADED_CLASS, over=calls_of("BufferLoad", "TextureLoad", *_RAW_LOADS))
def load_has_a_view(ctx: Context, call: Call) -> None:
    found = properties_at(ctx, call)
    if found and found.resource_class > ResourceClass.UAV:
        ctx.report(LOADED_CLASS, f"{name_of(call)} needs an SRV or a UAV, and has {resource_at(ctx, call)}", at=call)


@check(STORED_CLASS, over=calls_of("BufferStore", "TextureStore", *_RAW_STORES))
def store_has_a_uav(ctx: Context, call: Call) -> None:
    found = properties_at(ctx, call)
    if found and found.resource_class != ResourceClass.UAV:
        ctx.report(STORED_CLASS, f"{name_of(call)} writes to {resource_at(ctx, call)}, which is read-only", at=call)


@check(*_BUFFER_RULES, over=calls_of("BufferLoad", "BufferStore"))
def buffer_address(ctx: Context, call: Call) -> None:
    _check_buffer_address(ctx, call, (*_BYTE_KINDS, *_TYPED_BUFFER_KINDS))


@check(*_BUFFER_RULES, CONSTANT_ALIGNMENT, over=calls_of(*_RAW_LOADS, *_RAW_STORES))
def raw_buffer_address(ctx: Context, call: Call) -> None:
    _check_buffer_address(ctx, call, _BYTE_KINDS)
    if not isinstance(call.operands[-1], ConstantInt):
        ctx.report(CONSTANT_ALIGNMENT, f"the alignment of {name_of(call)} is {shown(ctx, call, -1)}", at=call)


def _check_buffer_address(ctx: Context, call: Call, kinds: tuple[Kind, ...]) -> None:
    buffer = properties_at(ctx, call)
    if buffer is None:
        return
    has_offset = not isinstance(call.operands[3], Undef)
    if buffer.kind not in kinds:
        ctx.report(KIND_FOR_BUFFER, f"{name_of(call)} does not work on {resource_at(ctx, call)}", at=call)
    elif has_offset == (buffer.kind == Kind.StructuredBuffer):
        addressing.advise_on_address(ctx, call, range(2, 3))
    elif has_offset:
        message = f"{access(ctx, call)} has {shown(ctx, call, 3)} for {operand_label(call, 3)}, which must be `undef`"
        ctx.report(ONE_COORDINATE, message, at=call)
    else:
        ctx.report(TWO_COORDINATES, f"{access(ctx, call)} has `undef` for {operand_label(call, 3)}", at=call)


@check(WIDE_RAW_ACCESS, over=calls_of("RawBufferLoad", "RawBufferStore"))
def raw_width_suits_the_model(ctx: Context, call: Call) -> None:
    if ctx.program.model_at_least(6, 3):
        return
    element = call.type.children[0] if call.type.children else operand(call, "value0").type
    if element in (types.DOUBLE, types.I64):
        ctx.report(WIDE_RAW_ACCESS, f"{name_of(call)} moves {element} values in {ctx.program.profile}", at=call)


@check(*_MASK_RULES, TYPED_MASK, over=calls_of("BufferStore"))
def buffer_store_mask(ctx: Context, call: Call) -> None:
    buffer = properties_at(ctx, call)
    _check_mask(ctx, call, 8, is_typed=buffer is not None and buffer.kind in _TYPED_BUFFER_KINDS)


@check(*_MASK_RULES, over=calls_of("RawBufferStore"))
def raw_store_mask(ctx: Context, call: Call) -> None:
    _check_mask(ctx, call, 8, is_typed=False)


def _check_mask(ctx: Context, call: Call, position: int, is_typed: bool) -> None:
    """The four values come just before the mask."""
    mask = constant_operand(ctx, call, position)
    if mask is None:
        return
    values = call.operands[position - 4 : position]
    given = sum([1 << bit for bit, value in enumerate(values) if not isinstance(value, Undef)])
    if is_typed and mask != 0xF:
        ctx.report(TYPED_MASK, f"{access(ctx, call)} writes {_components(mask)}, not xyzw", at=call)
    if mask not in (0x1, 0x3, 0x7, 0xF):
        ctx.report(MASK_GAP, f"{access(ctx, call)} has the mask {mask}, which is {_components(mask)}", at=call)
    if mask & ~given:
        ctx.report(UNDEFINED_VALUE, f"{access(ctx, call)} writes `undef` to {_components(mask & ~given)}", at=call)
    elif mask != given:
        message = f"{access(ctx, call)} has values for {_components(given)}, but writes {_components(mask)}"
        ctx.report(MASK_MATCHES_VALUES, message, at=call)


def _components(mask: int) -> str:
    named = "".join(name for bit, name in enumerate("xyzw") if mask >> bit & 1)
    return listed([*filter(None, [named, "components past w" * (mask > 0xF)])]) or "nothing"


@check(UNDEFINED_VALUE, over=calls_of("RawBufferVectorStore"))
def stored_vector_is_defined(ctx: Context, call: Call) -> None:
    if isinstance(operand(call, "value0"), Undef):
        ctx.report(UNDEFINED_VALUE, f"{access(ctx, call)} writes a vector that is all `undef`", at=call)


@check(KIND_FOR_TEXTURE_STORE, TYPED_MASK, *_MASK_RULES, UNDEFINED_ADDRESS, over=calls_of("TextureStore"))
def texture_store(ctx: Context, call: Call) -> None:
    _check_mask(ctx, call, 9, is_typed=True)
    texture = properties_at(ctx, call)
    if texture and texture.kind in _ADDRESSED_TEXTURES:
        addressing.advise_on_address(ctx, call, range(2, 2 + SHAPES[texture.kind][0]))
    elif texture:
        ctx.report(KIND_FOR_TEXTURE_STORE, f"TextureStore does not work on {resource_at(ctx, call)}", at=call)


@check(KIND_FOR_TEXTURE_LOAD, UAV_OFFSET, UAV_MIP, SAMPLE_INDEX, *OFFSET_RULES, over=calls_of("TextureLoad"))
def texture_load(ctx: Context, call: Call) -> None:
    texture = properties_at(ctx, call)
    if texture is None:
        return
    _check_level(ctx, call, texture)
    if texture.resource_class == ResourceClass.UAV and (given := defined_operands(call, range(6, 9))):
        ctx.report(UAV_OFFSET, f"{access(ctx, call)} has {listed(given)}", at=call)
    if texture.kind not in _ADDRESSED_TEXTURES:
        ctx.report(KIND_FOR_TEXTURE_LOAD, f"TextureLoad does not work on {resource_at(ctx, call)}", at=call)
        return
    coordinates, _, offsets = SHAPES[texture.kind]
    addressing.advise_on_address(ctx, call, range(3, 3 + coordinates))
    addressing.check_offsets(ctx, call, range(6, 9), offsets)


def _check_level(ctx: Context, call: Call, texture: ResourceProperties) -> None:
    has_level = not isinstance(call.operands[2], Undef)
    if texture.kind.is_multisampled:
        if not has_level:
            ctx.report(SAMPLE_INDEX, f"{access(ctx, call)} has `undef` for its sample index", at=call)
    elif has_level and texture.resource_class == ResourceClass.UAV:
        ctx.report(UAV_MIP, f"{access(ctx, call)} asks for mip level {shown(ctx, call, 2)}", at=call)
