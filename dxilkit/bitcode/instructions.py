"""Decodes any instruction record as it was written. `type_checks` judges the result."""

from collections.abc import Callable

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import FunctionCode
from dxilkit.bitcode.constants import wide_integer
from dxilkit.bitcode.context import BadRecord, flag_words
from dxilkit.bitcode.operands import Operands
from dxilkit.bitcode.record_names import NEWER_HINT
from dxilkit.ir import type_rules, types, vocabulary
from dxilkit.ir.instructions import (
    AggregateAccess,
    Alloca,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.types import FloatType, FunctionType, IntType, PointerType, Type, VectorType
from dxilkit.ir.values import ConstantInt, Value
from dxilkit.ir.wording import brief, describe

Decoder = Callable[[Operands], Instruction]
DECODERS: dict[int, Decoder] = {}
NEWER_FNEG, NEWER_FREEZE, NEWER_ATOMICRMW = 56, 58, 59
_NEWER_CALL_FLAGS = 1 << 17
_RANGED_SWITCH = 0x4B5
_MAX_CASE_RANGE = 256


def _decodes(*record_codes: int) -> Callable[[Decoder], Decoder]:
    def register(decoder: Decoder) -> Decoder:
        DECODERS.update(dict.fromkeys(map(int, record_codes), decoder))
        return decoder

    return register


def _pointee(pointer: Value) -> Type:
    type_ = types.scalar_of(pointer.type)
    return (type_.pointee if isinstance(type_, PointerType) else None) or types.INVALID


def _choice(words: tuple[str, ...], number: int, what: str) -> str:
    if number >= len(words):
        raise BadRecord(f"{what} is number {number}, but LLVM 3.7 has only 0 to {len(words) - 1}")
    return words[number]


@_decodes(FunctionCode.BINOP)
def _binary(record: Operands) -> Instruction:
    left = record.typed_value("the first operand")
    record.result = left.type
    right, number = record.value(left.type, "the second operand"), record.number("the operation")
    opcode = _choice(vocabulary.INTEGER_OPERATORS, number, "the binary operation")
    if isinstance(types.scalar_of(left.type), FloatType):
        opcode = codes.FLOAT_OPERATORS.get(number, opcode)
    flags = flag_words(vocabulary.OPERATOR_FLAGS.get(opcode, ()), record.optional())
    return Instruction(opcode, left.type, [left, right], flags)


@_decodes(NEWER_FNEG, NEWER_FREEZE)
def _newer_unary(record: Operands) -> Instruction:
    operand = record.typed_value("the operand")
    return Instruction("fneg" if record.code == NEWER_FNEG else "freeze", operand.type, [operand])


@_decodes(FunctionCode.CAST)
def _cast(record: Operands) -> Instruction:
    source = record.typed_value("the source")
    result = record.result = record.type("the cast's destination")
    opcode = _choice(type_rules.CAST_OPCODES, record.number("the operation"), "the cast operation")
    record.finish(opcode)
    return Instruction(opcode, result, [source])


@_decodes(FunctionCode.GEP, FunctionCode.GEP_OLD, FunctionCode.INBOUNDS_GEP_OLD)
def _element_pointer(record: Operands) -> Instruction:
    is_in_bounds, stated = record.code == FunctionCode.INBOUNDS_GEP_OLD, None
    if record.code == FunctionCode.GEP:
        is_in_bounds, stated = bool(record.number("the inbounds flag")), record.restated_type("the source type")
    operands = [record.typed_value("the pointer")]
    while record.remaining:
        operands.append(record.typed_value("an index"))
    source = stated or _pointee(operands[0])
    # With a wrong source type, what later instructions expect of the result is not known.
    is_consistent = source is not types.INVALID and _pointee(operands[0]) in (source, types.INVALID)
    result = type_rules.element_pointer(source, operands) if is_consistent else None
    return GetElementPtr(result or types.INVALID, source, operands, ("inbounds",) if is_in_bounds else ())


@_decodes(FunctionCode.SELECT, FunctionCode.VSELECT)
def _select(record: Operands) -> Instruction:
    chosen = record.typed_value("the true value")
    record.result = chosen.type
    other = record.value(chosen.type, "the false value")
    is_old = record.code == FunctionCode.SELECT
    condition = record.value(types.I1, "the condition") if is_old else record.typed_value("the condition")
    return Instruction("select", chosen.type, [condition, chosen, other])


def _lane(vector: Value) -> Type:
    return vector.type.element if isinstance(vector.type, VectorType) else types.INVALID


@_decodes(FunctionCode.EXTRACTELT)
def _extract_element(record: Operands) -> Instruction:
    operands = [record.typed_value("the vector"), record.typed_value("the lane")]
    return Instruction("extractelement", type_rules.selection_result("extractelement", operands), operands)


@_decodes(FunctionCode.INSERTELT)
def _insert_element(record: Operands) -> Instruction:
    vector = record.typed_value("the vector")
    element = record.value(_lane(vector), "the element")
    return Instruction("insertelement", vector.type, [vector, element, record.typed_value("the lane")])


@_decodes(FunctionCode.SHUFFLEVEC)
def _shuffle(record: Operands) -> Instruction:
    first = record.typed_value("the first vector")
    operands = [first, record.value(first.type, "the second vector"), record.typed_value("the mask")]
    return Instruction("shufflevector", type_rules.selection_result("shufflevector", operands), operands)


@_decodes(FunctionCode.CMP, FunctionCode.CMP2)
def _compare(record: Operands) -> Instruction:
    left = record.typed_value("the first operand")
    result = record.result = type_rules.compare_result(left.type)
    right, number = record.value(left.type, "the second operand"), record.number("the predicate")
    opcode, predicate, flags = "icmp", codes.INTEGER_PREDICATES.get(number), tuple[str, ...]()
    if number in codes.FLOAT_PREDICATES:
        opcode, predicate = "fcmp", codes.FLOAT_PREDICATES[number]
        flags = flag_words(vocabulary.FAST_MATH_FLAGS, record.optional())
    if predicate is None:
        raise BadRecord(f"the comparison has predicate {number}; fcmp's are 0 to 15 and icmp's 32 to 41")
    record.finish(opcode)
    return Compare(opcode, result, predicate, [left, right], flags)


@_decodes(FunctionCode.EXTRACTVAL)
def _extract_value(record: Operands) -> Instruction:
    aggregate = record.typed_value("the aggregate")
    indices = (record.number("the index"), *record.rest())
    result = type_rules.aggregate_member(aggregate.type, indices) or types.INVALID
    return AggregateAccess("extractvalue", result, [aggregate], indices)


@_decodes(FunctionCode.INSERTVAL)
def _insert_value(record: Operands) -> Instruction:
    operands = [record.typed_value("the aggregate"), record.typed_value("the inserted value")]
    return AggregateAccess("insertvalue", operands[0].type, operands, (record.number("the index"), *record.rest()))


@_decodes(FunctionCode.PHI)
def _phi(record: Operands) -> Instruction:
    type_ = record.result = record.type("the phi")
    phi = Phi(type_, [], [])
    while record.remaining:
        phi.operands.append(record.signed_value(type_, "an incoming value"))
        phi.sources.append(record.block(f"the source of incoming value {len(phi.sources)}"))
    return phi


@_decodes(FunctionCode.VAARG)
def _variable_argument(record: Operands) -> Instruction:
    arguments = record.value(record.type("the argument list's type"), "the argument list")
    return Instruction("va_arg", record.type("the result"), [arguments])


@_decodes(FunctionCode.RET, FunctionCode.RESUME)
def _leave(record: Operands) -> Instruction:
    if record.code == FunctionCode.RESUME:
        return Terminator("resume", [record.typed_value("the exception")], [])
    operands = [record.typed_value("the result")] if record.remaining else []
    record.finish("ret")
    return Terminator("ret", operands, [])


@_decodes(FunctionCode.UNREACHABLE)
def _unreachable(_record: Operands) -> Instruction:
    return Terminator("unreachable", [], [])


@_decodes(FunctionCode.BR)
def _branch(record: Operands) -> Instruction:
    if len(record.numbers) < 2:
        return Terminator("br", [], [record.block("the branch's target")])
    targets = [record.block("the branch's true target"), record.block("the branch's false target")]
    condition = record.value(types.I1, "the condition")
    record.finish("br")
    return Terminator("br", [condition], targets)


@_decodes(FunctionCode.SWITCH, FunctionCode.INDIRECTBR)
def _switch(record: Operands) -> Instruction:
    is_switch = record.code == FunctionCode.SWITCH
    has_ranges = is_switch and bool(record.numbers) and record.numbers[0] >> 16 == _RANGED_SWITCH
    record.position += has_ranges
    type_ = record.type("the condition's type")
    switch = Terminator("switch" if is_switch else "indirectbr", [record.value(type_, "the condition")], [])
    if is_switch:
        switch.targets.append(record.block("the default target"))
    if has_ranges:
        _case_ranges(record, switch, type_)
    while record.remaining and not has_ranges:
        if is_switch:
            switch.operands.append(record.value_by_id(record.number("a case's value"), type_))
        switch.targets.append(record.block(f"target {len(switch.targets)}"))
    return switch


def _case_ranges(record: Operands, switch: Terminator, type_: Type) -> None:
    """LLVM 3.2 and 3.3 wrote ranges of numbers in place of constants."""
    if not isinstance(type_, IntType):
        raise BadRecord(f"the switch is on {brief(type_)}, which is not an integer")

    def bound() -> int:
        count = record.number("a case's size") if type_.bits > 64 else 1
        return wide_integer(type_, [record.number("a case's value") for _ in range(count)]).value

    for _ in range(record.number("the number of cases")):
        cases: list[Value] = []
        for _ in range(record.number("a case's number of ranges")):
            is_single, low = record.number("a range's form"), bound()
            high = low if is_single else bound()
            if high - low > _MAX_CASE_RANGE:
                raise BadRecord(f"a case covers {low} to {high}; at most {_MAX_CASE_RANGE} values can be read")
            cases += [ConstantInt(type_, number) for number in range(low, high + 1)]
        switch.operands += cases
        switch.targets += [record.block("a case's target")] * len(cases)


@_decodes(FunctionCode.CALL)
def _call(record: Operands) -> Instruction:
    attributes, info = record.number("the attributes"), record.number("the calling convention")
    if info & _NEWER_CALL_FLAGS:
        record.context.note("the call has fast-math flags, which a call cannot have in LLVM 3.7", NEWER_HINT)
        record.number("the flags")
    call = _callee_and_arguments(record, bool(info & codes.CALL_EXPLICIT_TYPE))
    call.attributes, call.calling_convention = record.context.attributes(attributes), info >> 1 & 0x1FFF
    call.flags = ("musttail",) if info & codes.CALL_MUST_TAIL else ("tail",) if info & codes.CALL_TAIL else ()
    return call


@_decodes(FunctionCode.INVOKE)
def _invoke(record: Operands) -> Instruction:
    attributes, info = record.number("the attributes"), record.number("the calling convention")
    targets = [record.block("the normal target"), record.block("the unwind target")]
    call = _callee_and_arguments(record, bool(info & codes.INVOKE_EXPLICIT_TYPE))
    call.attributes, call.calling_convention = record.context.attributes(attributes), info & 0x1FFF
    return Invoke(call, targets)


def _callee_and_arguments(record: Operands, has_type: bool) -> Call:
    stated = record.type("the call") if has_type else None
    if isinstance(stated, FunctionType):
        record.result = stated.returns
    callee = record.typed_value("the callee")
    signature = stated if isinstance(stated, FunctionType) else _pointee(callee)
    if not isinstance(signature, FunctionType):
        raise BadRecord(f"the callee is {describe(callee)}, which is not a pointer to a function")
    if stated not in (None, signature, types.INVALID):
        record.context.note(f"the call states the type {brief(str(stated))}, which is not a function type")
    record.result = signature.returns
    arguments = [
        record.block("a label argument") if parameter is types.LABEL else record.value(parameter, "an argument")
        for parameter in signature.parameters[: record.remaining]
    ]
    while record.remaining:
        is_typed = signature.is_variadic
        arguments.append(record.typed_value("an argument") if is_typed else record.value(types.INVALID, "an argument"))
    return Call(signature, callee, arguments)


@_decodes(FunctionCode.LANDINGPAD, FunctionCode.LANDINGPAD_OLD)
def _landing_pad(record: Operands) -> Instruction:
    type_ = record.result = record.type("the landingpad")
    if record.code == FunctionCode.LANDINGPAD_OLD:
        personality = record.typed_value("the personality")
        if record.function.extra_operands.setdefault("personality", personality) is not personality:
            record.context.note(f"the landingpad's personality, {describe(personality)}, is not the function's")
    pad = LandingPad(type_, [], [], ("cleanup",) if record.number("the cleanup flag") else ())
    for _ in range(record.number("the number of clauses")):
        pad.clauses.append("filter" if record.number("a clause's kind") else "catch")
        pad.operands.append(record.typed_value("a clause"))
    return pad


@_decodes(FunctionCode.ALLOCA)
def _alloca(record: Operands) -> Instruction:
    stated, count_type = record.type("the alloca"), record.type("the count's type")
    count, packed = record.value_by_id(record.number("the count"), count_type), record.number("the alignment")
    record.finish("alloca")
    allocated = stated
    if not packed & codes.ALLOCA_EXPLICIT_TYPE and stated is not types.INVALID:
        if not isinstance(stated, PointerType) or stated.pointee is None:
            raise BadRecord(f"an alloca without the explicit-type flag has the type {brief(stated)}, not a pointer")
        allocated = stated.pointee
    if count.type is not count_type and types.INVALID not in (count.type, count_type):
        record.context.note(f"the alloca states that its count is {brief(count_type)}, but it is {describe(count)}")
    alignment = record.context.alignment(packed & ~(codes.ALLOCA_EXPLICIT_TYPE | codes.ALLOCA_IN_ALLOCA))
    result = types.INVALID if allocated is types.INVALID else types.pointer(allocated)
    return Alloca(result, allocated, count, alignment, ("inalloca",) if packed & codes.ALLOCA_IN_ALLOCA else ())


def _volatile(record: Operands) -> tuple[str, ...]:
    return ("volatile",) if record.number("the volatile flag") else ()


def _ordering(record: Operands) -> str:
    """LLVM reads an unknown ordering as the strongest."""
    return vocabulary.ORDERINGS[min(record.number("the ordering"), len(vocabulary.ORDERINGS) - 1)] or "notatomic"


def _make_atomic(record: Operands, access: MemoryAccess) -> MemoryAccess:
    access.orderings = (_ordering(record),)
    access.scope = codes.SCOPES[min(record.number("the scope"), 1)]
    return access


def _plain_access(record: Operands, opcode: str, result: Type, operands: list[Value], is_atomic: bool) -> Instruction:
    alignment = record.context.alignment(record.number("the alignment"))
    access = MemoryAccess(opcode, result, operands, _volatile(record), alignment)
    if is_atomic:
        _make_atomic(record, access)
    record.finish(opcode)
    return access


@_decodes(FunctionCode.LOAD, FunctionCode.LOADATOMIC)
def _load(record: Operands) -> Instruction:
    pointer, is_atomic = record.typed_value("the pointer"), record.code == FunctionCode.LOADATOMIC
    stated = record.restated_type("the loaded type") if record.remaining > 2 + 2 * is_atomic else None
    record.result = stated or _pointee(pointer)
    return _plain_access(record, "load", record.result, [pointer], is_atomic)


@_decodes(FunctionCode.STORE, FunctionCode.STORE_OLD, FunctionCode.STOREATOMIC, FunctionCode.STOREATOMIC_OLD)
def _store(record: Operands) -> Instruction:
    pointer = record.typed_value("the pointer")
    is_typed = record.code in (FunctionCode.STORE, FunctionCode.STOREATOMIC)
    value = record.typed_value("the value") if is_typed else record.value(_pointee(pointer), "the value")
    is_atomic = record.code in (FunctionCode.STOREATOMIC, FunctionCode.STOREATOMIC_OLD)
    return _plain_access(record, "store", types.VOID, [value, pointer], is_atomic)


@_decodes(FunctionCode.ATOMICRMW, NEWER_ATOMICRMW)
def _atomic_update(record: Operands) -> Instruction:
    pointer, is_newer = record.typed_value("the pointer"), record.code == NEWER_ATOMICRMW
    value = record.typed_value("the value") if is_newer else record.value(_pointee(pointer), "the value")
    record.result = value.type if _pointee(pointer) is types.INVALID else _pointee(pointer)
    operation = _choice(vocabulary.ATOMIC_OPERATIONS, record.number("the operation"), "the atomic operation")
    access = MemoryAccess("atomicrmw", record.result, [pointer, value], _volatile(record), operation=operation)
    _make_atomic(record, access)
    if not is_newer:
        record.finish("atomicrmw")
    return access


@_decodes(FunctionCode.CMPXCHG, FunctionCode.CMPXCHG_OLD)
def _compare_exchange(record: Operands) -> Instruction:
    pointer, role = record.typed_value("the pointer"), "the expected value"
    expected = (
        record.typed_value(role) if record.code == FunctionCode.CMPXCHG else record.value(_pointee(pointer), role)
    )
    operands = [pointer, expected, record.value(expected.type, "the new value")]
    pair = types.literal_struct((expected.type, types.I1))
    access = _make_atomic(record, MemoryAccess("cmpxchg", pair, operands, _volatile(record)))
    weakened = {"release": "monotonic", "acq_rel": "acquire"}.get(access.orderings[0], access.orderings[0])
    access.orderings += (_ordering(record) if record.remaining else weakened,)
    if record.optional():
        access.flags = ("weak", *access.flags)
    record.finish("cmpxchg")
    if len(record.numbers) >= 8:
        return access
    # Before LLVM 3.5 its result was the old value alone.
    record.implied = access
    return AggregateAccess("extractvalue", expected.type, [access], (0,))


@_decodes(FunctionCode.FENCE)
def _fence(record: Operands) -> Instruction:
    fence = _make_atomic(record, MemoryAccess("fence", types.VOID, []))
    record.finish("fence")
    return fence
