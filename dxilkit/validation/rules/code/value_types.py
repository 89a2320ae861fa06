"""The types that values and variables may have."""

from collections.abc import Collection, Iterator

from dxilkit.analysis.inventory import Inventory
from dxilkit.dxil.overloads import HANDLE_TYPE, is_matrix_type, is_result_struct
from dxilkit.ir import types
from dxilkit.ir.instructions import Alloca, Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.types import ArrayType, IntType, PointerType, StructType, Type, VectorType, pointee_or_self
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import report_once
from dxilkit.validation.rules.code.instruction_set import Group, by_type, plain_instructions

DEFINED = rule(
    "Types.Defined",
    summary="Outside a library, a type must be built from integers, `half`, `float` and `double`.",
    why="LLVM's other types, such as 128-bit floats and arrays of pointers, have no form on a GPU.",
    fix="Use one of those types.",
    applies=lambda ctx: not ctx.program.is_library,
)
INTEGER_WIDTH = rule(
    "Types.IntWidth",
    summary="An integer must have 1, 8, 16, 32 or 64 bits.",
    why="Drivers map integers straight to registers, and do not emulate other widths.",
    fix="Widen it. If DXC's optimizer narrowed a `switch`, use `if` there, or a newer compiler.",
)
NO_BYTES = rule(
    "Types.I8",
    summary="`i8` may only be a constant argument of an operation, or the pointer of a lifetime marker.",
    why="DXIL has no 8-bit arithmetic or memory.",
    fix="Work in 32 bits, with shifts and masks or the pack and unpack operations.",
)
NO_NESTED_ARRAYS = rule(
    "Types.NoMultiDim",
    summary="An array of arrays must be flattened, unless it is inside a struct.",
    why="Drivers map an array to indexable registers, which take one index.",
    fix="Use one dimension, and compute the index.",
)
NO_NESTED_POINTERS = rule(
    "Types.NoPtrToPtr",
    summary="A pointer must not point to a pointer, or be a member of a struct.",
    why="The driver resolves every pointer to its variable when it compiles the shader, so none can live in memory.",
    fix="Keep an index instead.",
    since=(1, 5),
)
NO_VECTORS = rule(
    "Types.NoVector",
    summary="Outside a library, vectors need shader model 6.9 and at least two elements.",
    why="Earlier DXIL is scalar throughout.",
    fix="Use scalars or an array, or compile for 6.9.",
    applies=lambda ctx: not ctx.program.is_library,
)
RESERVED_NAME = rule(
    "Decl.DxilNsReserved",
    summary="A variable's type must not be a struct whose name starts with `dx.`, except for handles and the like.",
    why="Drivers recognize those names as DXIL's own types.",
    fix="Rename the struct.",
)
RESULT_STRUCT_USER = rule(
    "Instr.DxilStructUser",
    summary="The struct that an operation returns may only be taken apart with `extractvalue`.",
    why="It stands for several registers, and has no layout in memory.",
    fix="Extract the members first, and store or select those.",
)

TYPE_RULES = (
    DEFINED,
    INTEGER_WIDTH,
    NO_NESTED_ARRAYS,
    NO_NESTED_POINTERS,
    NO_VECTORS,
    RESERVED_NAME,
    RESULT_STRUCT_USER,
)
_WIDTHS = (1, 8, 16, 32, 64)
_FLOATS = (types.HALF, types.FLOAT, types.DOUBLE)


class TypeProblems:
    """What is wrong with each type that is kept in memory. A struct is judged only the first time that it is met."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._seen: set[tuple[Type, bool]] = set()

    def new_in(self, outermost: Type) -> Iterator[tuple[Rule, str]]:
        pending = [(outermost, False)]
        while pending:
            item = type_, is_member = pending.pop()
            if item in self._seen:
                continue
            self._seen.add(item)
            if isinstance(type_, PointerType) and (is_member or isinstance(type_.pointee, PointerType)):
                yield NO_NESTED_POINTERS, f"{self._spell(type_)} keeps a pointer in memory"
                continue
            type_ = pointee_or_self(type_)
            if isinstance(type_, ArrayType) and isinstance(type_.element, ArrayType) and not is_member:
                yield NO_NESTED_ARRAYS, f"{self._spell(type_)} has more than one dimension"
                continue
            element = innermost(type_)
            if not isinstance(element, StructType):
                yield from self._of_leaf(element)
            elif element.name not in (HANDLE_TYPE, "dx.types.HitObject") and not is_matrix_type(element):
                yield from self._of_struct(element)
                pending += [(member, True) for member in element.members]

    def _of_struct(self, struct: StructType) -> Iterator[tuple[Rule, str]]:
        if is_result_struct(struct, not self._ctx.program.uses_min_precision):
            yield RESULT_STRUCT_USER, f"{struct}, which operations return, is kept in memory"
        if struct.name.startswith("dx."):
            yield RESERVED_NAME, f"{struct} has a reserved name, and is kept in memory"

    def _of_leaf(self, type_: Type) -> Iterator[tuple[Rule, str]]:
        program = self._ctx.program
        if isinstance(type_, IntType):
            if type_.bits not in _WIDTHS:
                yield INTEGER_WIDTH, _odd_width(type_)
        elif type_ in _FLOATS or program.is_library:
            return
        elif not isinstance(type_, VectorType):
            yield DEFINED, f"DXIL has no type {self._spell(type_)}"
        elif type_.count < 2 or not program.model_at_least(6, 9):
            yield NO_VECTORS, f"{program.profile} cannot keep a {type_} in memory"

    def _spell(self, type_: Type) -> str:
        return self._ctx.printer.type(type_)


def innermost(type_: Type) -> Type:
    while isinstance(type_, ArrayType):
        type_ = type_.element
    return type_


def _odd_width(type_: IntType) -> str:
    return f"{type_} is an integer of {type_.bits} bits, not of 1, 8, 16, 32 or 64"


def _types_in_memory(ctx: Context) -> list[tuple[Type, Instruction]]:
    """Each type that is allocated, loaded, stored or addressed, with the first place."""
    found: dict[Type, Instruction] = {}
    by_opcode = ctx.index.by_opcode
    found.update({each.operands[0].type: each for each in reversed(by_opcode.get("store", []))})
    found.update({each.type: each for each in reversed(by_opcode.get("load", []))})
    addresses = {each.type: each for each in reversed(by_opcode.get("getelementptr", []))}
    found.update({pointee_or_self(type_): each for type_, each in addresses.items()})
    allocations = [each for each in reversed(by_opcode.get("alloca", [])) if isinstance(each, Alloca)]
    found.update({each.allocated_type: each for each in allocations})
    return list(reversed(found.items()))


@check(*TYPE_RULES, over=_types_in_memory)
def type_can_be_in_memory(ctx: Context, subject: tuple[Type, Instruction]) -> None:
    type_, place = subject
    for broken, message in ctx.shared(TypeProblems).new_in(type_):
        # Outside a struct, the next check reports an odd integer, with all its places.
        if broken is not INTEGER_WIDTH or not isinstance(innermost(type_), IntType):
            ctx.report(broken, message, at=place)


def _is_odd(type_: Type) -> bool:
    return isinstance(type_, IntType) and (type_ is types.I8 or type_.bits not in _WIDTHS)


def _may_have_odd_integers(inventories: Collection[Inventory]) -> bool:
    """Nearly every function has `i8` constants, but only as arguments."""
    results = {type_ for inventory in inventories for type_ in inventory.result_types}
    if any(_is_odd(innermost(pointee_or_self(type_))) for type_ in results):
        return True
    odd = set(filter(_is_odd, {type_ for inventory in inventories for type_ in inventory.types}))
    return any(
        inventory.plain_users_of([each for each in inventory.inputs if each.type in odd])
        for inventory in inventories
        if not odd.isdisjoint(inventory.types)
    )


@check(NO_BYTES, INTEGER_WIDTH, over=lambda ctx: [groups] if (groups := plain_instructions(ctx)) else [])
def integers_have_usual_widths(ctx: Context, groups: list[Group]) -> None:
    if not _may_have_odd_integers(ctx.inventories.values()):
        return
    group = [instruction for _, alike in groups for instruction in alike]
    results = {type_: innermost(pointee_or_self(type_)) for type_ in {each.type for each in group}}
    operands = {operand.type for each in group for operand in each.operands}
    odd = set(filter(_is_odd, (*results.values(), *operands)))
    pairs = [
        (each, type_)
        for each in group
        for type_ in odd.intersection([results[each.type], *(operand.type for operand in each.operands)])
        if not (type_ is types.I8 and _only_marks_lifetime(ctx, each))
    ]
    for type_, places in by_type([each for each, _ in pairs], [type_ for _, type_ in pairs]).items():
        if type_ is types.I8:
            report_once(ctx, NO_BYTES, "an instruction works on i8", places)
        elif isinstance(type_, IntType):
            report_once(ctx, INTEGER_WIDTH, _odd_width(type_), places)


def is_lifetime_marker(function: object) -> bool:
    return isinstance(function, Function) and function.name.startswith(("llvm.lifetime.start", "llvm.lifetime.end"))


def _only_marks_lifetime(ctx: Context, cast: Instruction) -> bool:
    if cast.opcode != "bitcast" or cast.operands[0].type is types.I8 or not ctx.program.model_at_least(6, 6):
        return False
    users = ctx.code.uses.of(cast)
    return all(isinstance(user, Call) and is_lifetime_marker(user.callee) for user in users)
