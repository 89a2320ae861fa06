"""LLVM's typing rules for one instruction, as messages that say what was expected and what was found.

Both readers, the writer and the verifier share them. Stand-ins for what was unreadable raise no problems.
"""

from collections.abc import Callable, Iterator

from dxilkit.common.phrases import counted
from dxilkit.ir import type_rules, types, vocabulary
from dxilkit.ir.instructions import (
    AggregateAccess,
    Alloca,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    Invoke,
    MemoryAccess,
    OperandNamer,
    Phi,
)
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.types import ArrayType, FloatType, FunctionType, IntType, PointerType, StructType, Type, VectorType
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, ConstantInt, InvalidValue, Undef, Value, Zero
from dxilkit.ir.wording import brief, describe

Problem = tuple[str, str]
Problems = Iterator[Problem]

_CONVERT = "LLVM converts nothing implicitly: the compiler left out a cast, or gave a constant the wrong type."
_CAST_POINTER = (
    "LLVM 3.7's pointers are typed. A compiler that works with opaque pointers must add a bitcast or a getelementptr "
    "wherever the pointee's type changes."
)
_WIDE_LITERAL = (
    "An HLSL literal without a suffix has 64 bits inside DXC, and stays so when it is swizzled, as in (2).xxx. "
    "Give the literal a type: 2u, 2.0f or int(2)."
)
_MALFORMED = "The compiler, or the pass that last changed this instruction, has a bug."
_ROLES = {
    "select": ("the condition", "the true value", "the false value"),
    "br": ("the condition",),
    "ret": ("the result",),
    "load": ("the pointer",),
    "store": ("the value", "the pointer"),
    "atomicrmw": ("the pointer", "the value"),
    "cmpxchg": ("the pointer", "the expected value", "the new value"),
    "alloca": ("the count",),
    "extractvalue": ("the aggregate",),
    "insertvalue": ("the aggregate", "the inserted value"),
    "extractelement": ("the vector", "the lane"),
    "insertelement": ("the vector", "the element", "the lane"),
    "shufflevector": ("the first vector", "the second vector", "the mask"),
    "getelementptr": ("the pointer",),
    "switch": ("the condition",),
    **dict.fromkeys(type_rules.CAST_OPCODES, ("the source",)),
}
_NUMBERED_ROLES = {"phi": ("incoming value", 0), "getelementptr": ("index", 1), "switch": ("case", 1)}
_FORBIDDEN_ORDERINGS = {
    "load": ("notatomic", "release", "acq_rel"),
    "store": ("notatomic", "acquire", "acq_rel"),
    "atomicrmw": ("notatomic", "unordered"),
    "cmpxchg": ("notatomic", "unordered"),
    "fence": ("notatomic", "unordered", "monotonic"),
}


def operand_role(instruction: Instruction, position: int, operand_name: OperandNamer | None = None) -> str:
    """Such as "argument 3 (coord0) of dx.op.textureLoad.f32" or "the condition of br"."""
    call = instruction.call if isinstance(instruction, Invoke) else instruction
    if isinstance(call, Call):
        name = operand_name(call, position) if operand_name else None
        return f"argument {position}{f' ({name})' if name else ''} of {_callee_name(call)}"
    opcode = instruction.opcode
    roles = _ROLES.get(opcode, () if opcode == "phi" else ("the first operand", "the second operand"))
    if position < len(roles):
        return f"{roles[position]} of {opcode}"
    noun, first = _NUMBERED_ROLES.get(opcode, ("operand", 0))
    return f"{noun} {position - first} of {opcode}"


def _callee_name(call: Call) -> str:
    return brief(call.callee.name) if isinstance(call.callee, GlobalValue) and call.callee.name else "the call"


def type_problems(instruction: Instruction, operand_name: OperandNamer | None = None) -> Problems:
    """A message and a hint for each rule that the instruction breaks."""
    call = instruction.call if isinstance(instruction, Invoke) else instruction
    if isinstance(call, Call):
        return _call(call, operand_name)
    check = _CHECKS.get(instruction.opcode)
    if check is None or (instruction.type is types.INVALID and instruction.opcode not in _TYPED_BY_OPERANDS):
        return iter(())
    if any(_is_stand_in(operand) for operand in instruction.operands):
        return iter(())
    return check(instruction)


def expression_problems(constant: ConstantExpr) -> Problems:
    """The same for a constant expression."""
    opcode, type_, operands = constant.opcode, constant.type, constant.operands
    if constant.source_type is not None:
        return type_problems(GetElementPtr(type_, constant.source_type, operands))
    if constant.predicate:
        return type_problems(Compare(opcode, type_, constant.predicate, operands))
    if opcode in ("extractvalue", "insertvalue"):
        return type_problems(AggregateAccess(opcode, type_, operands, constant.indices))
    return type_problems(Instruction(opcode, type_, operands))


def source_type_problem(stated: Type, pointee: Type) -> Problem:
    hint = "Addressing by byte offsets is newer LLVM's form. " if stated is types.I8 else ""
    message = f"getelementptr states the source type {brief(stated)}, but its pointer points to {brief(pointee)}"
    return message, hint + _CAST_POINTER


def _is_stand_in(value: Value) -> bool:
    type_ = value.type
    is_unknown = type_ is types.INVALID or (isinstance(type_, PointerType) and type_.pointee is types.INVALID)
    return is_unknown or isinstance(value, InvalidValue)


def _hint(found: Value, wanted: Type) -> str:
    if isinstance(found.type, PointerType) and isinstance(wanted, PointerType):
        return _CAST_POINTER
    is_wide = found.type is types.I64 or found.type is types.DOUBLE
    if is_wide and not isinstance(found, Instruction) and type(found.type) is type(wanted):
        return f"{_WIDE_LITERAL} {_CONVERT}"
    return _CONVERT


def _differ(found: Type, wanted: Type) -> bool:
    """Newer LLVM's `ptr` is reported where it is declared, and then passes for any pointer."""
    if found is wanted:
        return False
    if isinstance(found, PointerType) and isinstance(wanted, PointerType):
        return found.pointee is not None and wanted.pointee is not None
    return wanted is not types.INVALID and found is not types.INVALID


def _expect(instruction: Instruction, position: int, wanted: Type, why: str) -> Problems:
    found = instruction.operands[position]
    if _differ(found.type, wanted):
        message = f"{operand_role(instruction, position)} is {describe(found)}, but {why} {brief(wanted)}"
        yield message, _hint(found, wanted)


def _must_be(instruction: Instruction, position: int, what: str, hint: str = _MALFORMED) -> Problem:
    found = describe(instruction.operands[position])
    return f"{operand_role(instruction, position)} is {found}, but it must be {what}", hint


def _call(call: Call, operand_name: OperandNamer | None) -> Problems:
    signature, callee, name = call.function_type, call.callee, _callee_name(call)
    if not _is_stand_in(callee) and _differ(callee.type, types.pointer(signature, _address_space(callee.type))):
        actual = callee.type.pointee if isinstance(callee.type, PointerType) else callee.type
        called = name if isinstance(callee, GlobalValue) else "the callee"
        hint = "The function was declared with one signature and called with another."
        yield (
            f"the call states the type {brief(signature)}, but {called} is {brief(str(actual))}",
            hint,
        )
        return
    given, wanted = len(call.operands), len(signature.parameters)
    if given < wanted or (given > wanted and not signature.is_variadic):
        yield f"{name} is given {counted(given, 'argument')}, but the callee takes {wanted}", _MALFORMED
        return
    for position, (argument, parameter) in enumerate(zip(call.operands, signature.parameters, strict=False)):
        if _differ(argument.type, parameter) and not _is_stand_in(argument):
            role = operand_role(call, position, operand_name)
            yield f"{role} is {describe(argument)}, but the callee takes {brief(parameter)}", _hint(argument, parameter)


def _address_space(type_: Type) -> int:
    return type_.address_space if isinstance(type_, PointerType) else 0


def _binary(instruction: Instruction) -> Problems:
    first = instruction.operands[0].type
    is_float = instruction.opcode in vocabulary.FLOAT_OPERATORS
    if not isinstance(types.scalar_of(first), FloatType if is_float else IntType):
        yield _must_be(instruction, 0, "floating-point" if is_float else "an integer", _CONVERT)
    else:
        yield from _expect(instruction, 1, first, "the first operand is")


def _compare(instruction: Instruction) -> Problems:
    assert isinstance(instruction, Compare)
    first, is_float = instruction.operands[0].type, instruction.opcode == "fcmp"
    if not isinstance(types.scalar_of(first), FloatType if is_float else IntType | PointerType):
        hint = f"The predicate {instruction.predicate} belongs to {instruction.opcode}."
        yield _must_be(instruction, 0, "floating-point" if is_float else "an integer or a pointer", hint)
    else:
        yield from _expect(instruction, 1, first, "the first operand is")


def _cast(instruction: Instruction) -> Problems:
    opcode, source, result = instruction.opcode, instruction.operands[0], instruction.type
    if type_rules.is_legal_cast(opcode, source.type, result):
        return
    legal = [other for other in type_rules.CAST_OPCODES if type_rules.is_legal_cast(other, source.type, result)]
    hint = f"Between these types, use {' or '.join(legal)}." if legal else "No one cast converts between these types."
    sizes = [type_rules.primitive_bits(type_) for type_ in (source.type, result)]
    reason = f": it keeps the size, and these have {sizes[0]} and {sizes[1]} bits" if all(sizes) else ""
    yield f"{opcode} cannot turn {describe(source)} into {brief(result)}{reason if opcode == 'bitcast' else ''}", hint


def _select(instruction: Instruction) -> Problems:
    condition, chosen, _ = instruction.operands
    if condition.type not in (types.I1, type_rules.compare_result(chosen.type)):
        yield _must_be(instruction, 0, "i1, or a vector with an i1 for each lane", "Compare it with zero first.")
    yield from _expect(instruction, 2, chosen.type, "the true value is")


def _phi(instruction: Instruction) -> Problems:
    assert isinstance(instruction, Phi)
    if instruction.type is types.VOID or instruction.type is types.METADATA:
        yield f"the phi has the type {instruction.type}, which no value has", _MALFORMED
        return
    for position, operand in enumerate(instruction.operands):
        if operand.type is not instruction.type:
            yield from _expect(instruction, position, instruction.type, "the phi is")


def _branch(instruction: Instruction) -> Problems:
    if instruction.operands and instruction.operands[0].type is not types.I1:
        yield _must_be(instruction, 0, "i1", "Compare it with zero first.")


def _indirect_branch(instruction: Instruction) -> Problems:
    if not isinstance(instruction.operands[0].type, PointerType):
        yield _must_be(instruction, 0, "a pointer")


def _switch(instruction: Instruction) -> Problems:
    type_ = instruction.operands[0].type
    if not isinstance(type_, IntType):
        yield _must_be(instruction, 0, "an integer")
        return
    seen = set()
    for position, case in enumerate(instruction.operands[1:], 1):
        if not isinstance(case, ConstantInt):
            yield _must_be(instruction, position, "an integer constant")
            continue
        yield from _expect(instruction, position, type_, "the condition is")
        if case.value in seen:
            yield f"the switch has two cases for {describe(case)}", "Remove one, or give it another value."
        seen.add(case.value)


def _return(instruction: Instruction) -> Problems:
    wanted = instruction.block.function.value_type.returns
    if instruction.operands:
        yield from _expect(instruction, 0, wanted, "the function returns")
    elif wanted not in (types.VOID, types.INVALID):
        yield f"ret has no value, but the function returns {brief(wanted)}", _MALFORMED


def _aggregate_access(instruction: Instruction) -> Problems:
    assert isinstance(instruction, AggregateAccess)
    reached = instruction.operands[0].type
    for index in instruction.indices:
        member = type_rules.aggregate_member(reached, (index,))
        if member is None:
            count = reached.count if isinstance(reached, ArrayType) else len(reached.children)
            is_aggregate = isinstance(reached, StructType | ArrayType)
            reason = f"has {counted(count, 'member')}, numbered from 0" if is_aggregate else "is no struct or array"
            hint = "A vector's lanes need extractelement and insertelement." if isinstance(reached, VectorType) else ""
            yield f"{instruction.opcode} names member {index} of {brief(reached)}, which {reason}", hint or _MALFORMED
            return
        reached = member
    if instruction.opcode == "insertvalue":
        yield from _expect(instruction, 1, reached, "that member is")


def _lane_access(instruction: Instruction) -> Problems:
    vector = instruction.operands[0].type
    if not isinstance(vector, VectorType):
        yield _must_be(instruction, 0, "a vector")
    elif instruction.opcode == "insertelement":
        yield from _expect(instruction, 1, vector.element, "the vector's lanes are")
    if not isinstance(instruction.operands[-1].type, IntType):
        yield _must_be(instruction, len(instruction.operands) - 1, "an integer")


def _shuffle(instruction: Instruction) -> Problems:
    first, _, mask = instruction.operands
    if not isinstance(first.type, VectorType):
        yield _must_be(instruction, 0, "a vector")
        return
    yield from _expect(instruction, 1, first.type, "the first vector is")
    lanes, limit = mask.operands if isinstance(mask, ConstantAggregate) else [], 2 * first.type.count
    is_constant = isinstance(mask, ConstantAggregate | Zero | Undef)
    is_in_range = all(
        isinstance(lane, Undef) or (isinstance(lane, ConstantInt) and lane.value < limit) for lane in lanes
    )
    if not (is_constant and is_in_range and isinstance(mask.type, VectorType) and mask.type.element is types.I32):
        yield _must_be(instruction, 2, f"a constant vector of i32 lanes below {limit}")


def _element_pointer(instruction: Instruction) -> Problems:
    assert isinstance(instruction, GetElementPtr)
    base, source = types.scalar_of(instruction.operands[0].type), instruction.source_type
    if not isinstance(base, PointerType):
        yield _must_be(instruction, 0, "a pointer")
    elif source is types.INVALID:
        return
    elif base.pointee is not None and _differ(source, base.pointee):
        yield source_type_problem(source, base.pointee)
    else:
        yield from _indices(instruction, source)


def _indices(instruction: Instruction, reached: Type) -> Problems:
    for position, index in enumerate(instruction.operands[1:], 1):
        if not isinstance(types.scalar_of(index.type), IntType):
            yield _must_be(instruction, position, "an integer")
            return
        if position == 1:
            continue
        if isinstance(reached, types.SequenceType):
            reached = reached.element
        elif not isinstance(reached, StructType):
            yield f"index {position - 1} of getelementptr goes into {brief(reached)}, which has no members", _MALFORMED
            return
        elif isinstance(index, ConstantInt) and index.type is types.I32 and index.value < len(reached.members):
            reached = reached.members[index.value]
        else:
            yield _must_be(instruction, position, f"an i32 constant below {len(reached.members)}, for {brief(reached)}")
            return
    if len({type_rules.lane_count(operand.type) for operand in instruction.operands} - {0}) > 1:
        yield "the vector operands of getelementptr differ in length", _MALFORMED


def _alloca(instruction: Instruction) -> Problems:
    assert isinstance(instruction, Alloca)
    if not isinstance(instruction.operands[0].type, IntType):
        yield _must_be(instruction, 0, "an integer")


def _memory_access(access: Instruction) -> Problems:
    assert isinstance(access, MemoryAccess)
    if access.opcode != "fence":
        yield from _accessed_type(access)
    if access.orderings:
        yield from _atomicity(access)


def _accessed_type(access: MemoryAccess) -> Problems:
    opcode, pointer = access.opcode, access.pointer.type
    if not isinstance(pointer, PointerType):
        yield _must_be(access, int(opcode == "store"), "a pointer")
    elif pointer.pointee is None:
        return
    elif isinstance(pointer.pointee, FunctionType):
        yield f"{opcode} goes through a pointer to a function, {brief(pointer.pointee)}", _MALFORMED
    elif opcode == "load" and _differ(access.type, pointer.pointee):
        yield (
            f"load states the type {brief(access.type)}, but its pointer points to {brief(pointer.pointee)}",
            _CAST_POINTER,
        )
    elif opcode != "load":
        for position in (0,) if opcode == "store" else range(1, len(access.operands)):
            yield from _expect(access, position, pointer.pointee, "its pointer points to")


def _atomicity(access: MemoryAccess) -> Problems:
    opcode, orderings = access.opcode, access.orderings
    for ordering in orderings:
        if ordering in _FORBIDDEN_ORDERINGS[opcode]:
            yield f"an atomic {opcode} cannot have the ordering {ordering}", "DXC's own atomics are all seq_cst."
            return
    if opcode == "cmpxchg" and len(orderings) == 2:
        success, failure = map(vocabulary.ORDERINGS.index, orderings)
        if failure > success or orderings[1] in ("release", "acq_rel"):
            yield f"cmpxchg cannot be {orderings[1]} on failure when it is {orderings[0]} on success", _MALFORMED
    if opcode in ("load", "store") and not access.alignment:
        yield f"an atomic {opcode} must state its alignment", _MALFORMED
    if opcode != "fence":
        type_ = access.type if opcode == "load" else access.operands[int(opcode != "store")].type
        is_whole_bytes = isinstance(type_, IntType) and type_.bits >= 8 and type_.bits.bit_count() == 1
        if not is_whole_bytes and not (opcode in ("load", "store") and isinstance(type_, PointerType)):
            hint = "LLVM 3.7's atomics work on i8, i16, i32 and i64: bitcast the pointer and the value."
            yield f"an atomic {opcode} cannot work on {brief(type_)}", hint


# These have no type when their operands are at fault; any other has none because its type's id was.
_TYPED_BY_OPERANDS = frozenset({"extractvalue", "extractelement", "shufflevector", "getelementptr", "load"})
_CHECKS: dict[str, Callable[[Instruction], Problems]] = {
    **dict.fromkeys((*vocabulary.INTEGER_OPERATORS, *vocabulary.FLOAT_OPERATORS), _binary),
    **dict.fromkeys(type_rules.CAST_OPCODES, _cast),
    **dict.fromkeys(_FORBIDDEN_ORDERINGS, _memory_access),
    "icmp": _compare,
    "fcmp": _compare,
    "select": _select,
    "phi": _phi,
    "br": _branch,
    "indirectbr": _indirect_branch,
    "switch": _switch,
    "ret": _return,
    "extractvalue": _aggregate_access,
    "insertvalue": _aggregate_access,
    "extractelement": _lane_access,
    "insertelement": _lane_access,
    "shufflevector": _shuffle,
    "getelementptr": _element_pointer,
    "alloca": _alloca,
}
