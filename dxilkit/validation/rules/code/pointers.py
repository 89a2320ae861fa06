"""Addresses and casts."""

from dxilkit.ir import types
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import FloatType, IntType, PointerType, SequenceType, StructType, Type
from dxilkit.ir.values import ConstantInt
from dxilkit.spec.enums import AddressSpace
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import name_of, shown
from dxilkit.validation.rules.code.instruction_set import plain_instructions
from dxilkit.validation.rules.code.value_types import innermost
from dxilkit.validation.subjects import instructions

IN_BOUNDS = rule(
    "Instr.InBoundsAccess",
    summary="An address with constant indices must lie inside its variable.",
    why="Local arrays live in registers, so a place past the end is some other value.",
    fix="Correct the index, often an unrolled loop that runs too far, or enlarge the array.",
)
GENERIC_CAST = rule(
    "Instr.NoGenericPtrAddrSpaceCast",
    summary="`addrspacecast` must go to or from the generic address space, 4.",
    why="The other spaces are separate memories, and an address in one means nothing in another.",
    fix="Keep the pointer in its own space and copy the value. In HLSL, avoid passing groupshared data by reference.",
)
POINTER_CAST = rule(
    "Instr.PtrBitCast",
    summary="A pointer may be cast only to a type of the same size.",
    why="Drivers keep variables as typed elements, not as bytes that can be regrouped.",
    fix="Load the value as its own type, and convert it.",
)
STRUCT_CAST = rule(
    "Instr.StructBitCast",
    summary="Outside a library, a pointer must not be cast to or from a struct.",
    why="Drivers split structs into their members, and do not promise a layout.",
    fix="Copy member by member.",
    applies=lambda ctx: not ctx.program.is_library,
)
MIN_PRECISION_CAST = rule(
    "Instr.MinPrecisonBitCast",
    summary="A minimum-precision value must not be reinterpreted with `bitcast`.",
    why="The driver may hold it in 16 bits or in 32, so it has no fixed bit pattern.",
    fix="Use `f32tof16` and `f16tof32`, or compile with `-enable-16bit-types`.",
    applies=lambda ctx: ctx.program.uses_min_precision,
)
GROUPSHARED_POINTER = rule(
    "Instr.FailToResloveTGSMPointer",
    summary="A groupshared pointer must come from one variable, through `getelementptr` and `bitcast` only.",
    why="The driver lays out each groupshared variable itself, and must know which one an access means.",
    fix="Choose between indices into one array, or branch around the accesses, instead of choosing between variables.",
)


@check(IN_BOUNDS, over=instructions("getelementptr"))
def constant_address_is_inside(ctx: Context, address: Instruction) -> None:
    pointer, *indices = address.operands
    steps = [index.signed for index in indices if isinstance(index, ConstantInt)]
    if len(steps) < len(indices) or not isinstance(pointer.type, PointerType) or pointer.type.pointee is None:
        return
    whole = reached = pointer.type.pointee
    size = ctx.sizes.size(whole)
    offset = steps[0] * size if steps else 0
    for step in steps[1:]:
        if isinstance(reached, SequenceType):
            reached = reached.element
            offset += step * ctx.sizes.size(reached)
        elif isinstance(reached, StructType) and 0 <= step < len(reached.members):
            offset += ctx.sizes.extent(reached).member_offsets[step]
            reached = reached.members[step]
        else:
            return
    # DXC adds in 32 bits.
    if (offset + ctx.sizes.size(reached)) % 2**32 > size % 2**32:
        where = f"indices {', '.join(map(str, steps))} lead to byte {offset:,}"
        ctx.report(IN_BOUNDS, f"{where} of a {ctx.printer.type(whole)}, which has {size:,}", at=address)


@check(GENERIC_CAST, over=instructions("addrspacecast"))
def cast_involves_the_generic_space(ctx: Context, cast: Instruction) -> None:
    ends = (types.scalar_of(cast.operands[0].type), types.scalar_of(cast.type))
    spaces = [end.address_space for end in ends if isinstance(end, PointerType)]
    if len(spaces) == 2 and AddressSpace.Generic not in spaces:
        old, new = (f"{space} ({AddressSpace(space).label})" for space in spaces)
        ctx.report(GENERIC_CAST, f"{shown(ctx, cast, 0)} is cast from address space {old} to {new}", at=cast)


def _is_lifetime_cast(ctx: Context, cast: Instruction) -> bool:
    return cast.type is types.pointer(types.I8) and ctx.program.model_at_least(6, 6)


@check(POINTER_CAST, STRUCT_CAST, MIN_PRECISION_CAST, over=instructions("bitcast"))
def bits_can_be_reinterpreted(ctx: Context, cast: Instruction) -> None:
    old, new = cast.operands[0].type, cast.type
    if isinstance(old, PointerType) and isinstance(new, PointerType) and old.pointee and new.pointee:
        if _is_lifetime_cast(ctx, cast):
            return
        sizes = ctx.sizes.size(old.pointee), ctx.sizes.size(new.pointee)
        if sizes[0] != sizes[1]:
            ctx.report(POINTER_CAST, f"{_describe(ctx, cast)}, from {sizes[0]:,} bytes to {sizes[1]:,}", at=cast)
            return
        old, new = innermost(old.pointee), innermost(new.pointee)
    if (isinstance(old, StructType) or isinstance(new, StructType)) and not ctx.program.is_library:
        ctx.report(STRUCT_CAST, _describe(ctx, cast), at=cast)
    elif ctx.program.uses_min_precision and (_is_narrow(ctx, old) or _is_narrow(ctx, new)):
        ctx.report(MIN_PRECISION_CAST, f"{_describe(ctx, cast)}, in a module without native 16-bit types", at=cast)


def _describe(ctx: Context, cast: Instruction) -> str:
    return f"{ctx.printer.type(cast.operands[0].type)} is cast to {ctx.printer.type(cast.type)}"


def _is_narrow(ctx: Context, type_: Type) -> bool:
    return type_.bits <= 24 if isinstance(type_, IntType | FloatType) else ctx.sizes.size(type_) < 4


def _groupshared_pointers(ctx: Context) -> list[Instruction]:
    pointers = {
        each for body in ctx.inventories.values() for each in body.result_types if isinstance(each, PointerType)
    }
    shared = {each for each in pointers if each.address_space == AddressSpace.GroupShared}
    return [
        instruction
        for opcode, group in plain_instructions(ctx)
        if shared and opcode in ("getelementptr", "bitcast", "addrspacecast", "phi", "select", "load", "extractvalue")
        for instruction in group
        if instruction.type in shared
    ]


@check(GROUPSHARED_POINTER, over=_groupshared_pointers)
def groupshared_pointer_has_one_source(ctx: Context, pointer: Instruction) -> None:
    root = ctx.code.pointer_roots.of(pointer)
    if root is pointer:
        ctx.report(GROUPSHARED_POINTER, f"a groupshared pointer comes from {name_of(pointer)}", at=pointer)
    # Any other instruction at the root is reported itself.
    elif not isinstance(root, GlobalVariable | Instruction) or (
        isinstance(root, Instruction) and root.opcode == "call"
    ):
        message = f"a groupshared pointer is derived from {ctx.printer.value(root)}, which is not a variable"
        ctx.report(GROUPSHARED_POINTER, message, at=pointer)
