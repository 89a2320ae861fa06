"""Fast decoders for the usual, well-typed forms of the commonest instructions.

Each returns None for anything else, which then goes through `instructions` and `type_checks`.
An IndexError means the same: it is how a forward reference or a short record shows.
"""

from collections.abc import Callable

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import FunctionCode
from dxilkit.bitcode.context import UINT32, Context, ForwardReference, flag_words
from dxilkit.ir import type_rules, types, vocabulary
from dxilkit.ir.attributes import NO_ATTRIBUTES
from dxilkit.ir.instructions import (
    AggregateAccess,
    BasicBlock,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.metadata import MetadataOperand
from dxilkit.ir.module import Function
from dxilkit.ir.types import ArrayType, FloatType, FunctionType, IntType, PointerType, StructType, Type, VectorType
from dxilkit.ir.values import ConstantInt, Value

FastDecoder = Callable[[list[int]], Instruction | None]
_METADATA = types.METADATA
_PLAIN_CALL = codes.CALL_EXPLICIT_TYPE
_ALIGNMENTS = [1 << stored >> 1 for stored in range(codes.MAX_STORED_ALIGNMENT + 1)]
_FAST_MATH = [flag_words(vocabulary.FAST_MATH_FLAGS, bits) for bits in range(32)]
# Shared, since each tuple would be one more object for the collector to visit.
_INDICES = [(index,) for index in range(16)]
# By operation: the opcode, and the flags for each value of the flags operand.
_INTEGER_OPERATORS = [
    (opcode, [flag_words(vocabulary.OPERATOR_FLAGS.get(opcode, ()), bits) for bits in range(4)])
    for opcode in vocabulary.INTEGER_OPERATORS
]


def fast_decoders(context: Context, blocks: list[BasicBlock], awaiting: list[Phi]) -> dict[int, FastDecoder]:
    """By record code. A phi that holds a ForwardReference is added to `awaiting`.

    An operand n is `values[-n]`; 0 would be the instruction itself. These are closures because they are
    called once for each instruction, and a closure reaches its tables sooner than a method does.
    """
    values, type_table = context.values, context.types
    attribute_lists, wrapped = context.attribute_lists, context.metadata_operands
    legal_casts: set[tuple[int, Type, int]] = set()
    i1, i32, float_operators, metadata = types.I1, types.I32, codes.FLOAT_OPERATORS, context.metadata

    def call(operands: list[int]) -> Instruction | None:
        callee, position = values[-operands[3]], 4
        if operands[1] != _PLAIN_CALL or type(callee) is not Function or not operands[3]:
            return None
        signature = callee.value_type
        if type_table[operands[2]] is not signature or len(operands) != position + len(signature.parameters):
            return None
        arguments: list[Value] = []
        for parameter in signature.parameters:
            number = operands[position]
            position += 1
            if parameter is _METADATA:
                item = metadata[(len(values) - number) & UINT32]
                arguments.append(wrapped.get(item) or wrapped.setdefault(item, MetadataOperand(item)))
            elif number and (argument := values[-number]).type is parameter:
                arguments.append(argument)
            else:
                return None
        return Call(signature, callee, arguments, attribute_lists[operands[0] - 1] if operands[0] else NO_ATTRIBUTES)

    def binary(operands: list[int]) -> Instruction | None:
        first, second, operator, bits = operands if len(operands) == 4 else (operands[0], operands[1], operands[2], 0)
        left, right = values[-first], values[-second]
        type_ = left.type
        if type_ is not right.type or not first or not second or len(operands) > 4:
            return None
        if type(type_) is FloatType and operator in float_operators:
            return Instruction(float_operators[operator], type_, [left, right], _FAST_MATH[bits])
        if type(type_) is IntType:
            opcode, flags = _INTEGER_OPERATORS[operator]
            return Instruction(opcode, type_, [left, right], flags[bits])
        return None

    def extract_value(operands: list[int]) -> Instruction | None:
        if len(operands) != 2:
            return None
        number, index = operands
        aggregate = values[-number]
        if type(struct := aggregate.type) is not StructType or not number:
            return None
        return AggregateAccess("extractvalue", struct.children[index], [aggregate], _INDICES[index])

    def cast(operands: list[int]) -> Instruction | None:
        source, result, opcode = values[-operands[0]], type_table[operands[1]], type_rules.CAST_OPCODES[operands[2]]
        if len(operands) != 3 or not operands[0]:
            return None
        if (key := (operands[2], source.type, operands[1])) not in legal_casts:
            if not type_rules.is_legal_cast(opcode, source.type, result):
                return None
            legal_casts.add(key)
        return Instruction(opcode, result, [source])

    def compare(operands: list[int]) -> Instruction | None:
        left, right, number = values[-operands[0]], values[-operands[1]], operands[2]
        if left.type is not right.type or not operands[0] or not operands[1]:
            return None
        if type(left.type) is IntType and number in codes.INTEGER_PREDICATES and len(operands) == 3:
            return Compare("icmp", i1, codes.INTEGER_PREDICATES[number], [left, right])
        if type(left.type) is FloatType and number in codes.FLOAT_PREDICATES and len(operands) <= 4:
            flags = _FAST_MATH[operands[3]] if len(operands) == 4 else ()
            return Compare("fcmp", i1, codes.FLOAT_PREDICATES[number], [left, right], flags)
        return None

    def select(operands: list[int]) -> Instruction | None:
        chosen, other, condition = values[-operands[0]], values[-operands[1]], values[-operands[2]]
        if chosen.type is not other.type or condition.type is not i1 or 0 in operands:
            return None
        return Instruction("select", chosen.type, [condition, chosen, other])

    def branch(operands: list[int]) -> Instruction | None:
        if len(operands) == 1:
            return Terminator("br", [], [blocks[operands[0]]])
        condition = values[-operands[2]]
        if len(operands) != 3 or condition.type is not i1 or not operands[2]:
            return None
        return Terminator("br", [condition], [blocks[operands[0]], blocks[operands[1]]])

    def phi(operands: list[int]) -> Instruction | None:
        type_ = type_table[operands[0]]
        if len(operands) % 2 == 0 or type(type_) not in (FloatType, IntType):
            return None
        built, is_complete = Phi(type_, [], []), True
        for position in range(1, len(operands), 2):
            number = operands[position]
            built.sources.append(blocks[operands[position + 1]])
            if number & 1 or not number:
                built.operands.append(ForwardReference(type_, len(values) + (number >> 1)))
                is_complete = False
            elif (value := values[-(number >> 1)]).type is type_:
                built.operands.append(value)
            else:
                return None
        if not is_complete:
            awaiting.append(built)
        return built

    def load(operands: list[int]) -> Instruction | None:
        pointer, type_ = values[-operands[0]], type_table[operands[1]]
        if len(operands) != 4 or operands[3] or not operands[0] or not _points_to(pointer, type_):
            return None
        return MemoryAccess("load", type_, [pointer], (), _ALIGNMENTS[operands[2]])

    def store(operands: list[int]) -> Instruction | None:
        pointer, value = values[-operands[0]], values[-operands[1]]
        if len(operands) != 4 or operands[3] or 0 in operands[:2] or not _points_to(pointer, value.type):
            return None
        return MemoryAccess("store", types.VOID, [value, pointer], (), _ALIGNMENTS[operands[2]])

    def element_pointer(operands: list[int]) -> Instruction | None:
        """Into an array, or with a constant index into a struct."""
        source = type_table[operands[1]]
        if len(operands) != 5 or 0 in operands[2:]:
            return None
        base, first, second = parts = [values[-number] for number in operands[2:]]
        pointer = base.type
        if type(pointer) is not PointerType or pointer.pointee is not source or not first.type is second.type is i32:
            return None
        if type(source) is ArrayType:
            element = source.element
        elif type(source) is StructType and type(second) is ConstantInt:
            element = source.children[second.value]
        else:
            return None
        flags = ("inbounds",) if operands[0] else ()
        return GetElementPtr(types.pointer(element, pointer.address_space), source, parts, flags)

    def extract_lane(operands: list[int]) -> Instruction | None:
        vector, lane = values[-operands[0]], values[-operands[1]]
        if type(vector.type) is not VectorType or type(lane.type) is not IntType or 0 in operands:
            return None
        return Instruction("extractelement", vector.type.element, [vector, lane])

    def insert_lane(operands: list[int]) -> Instruction | None:
        vector, element, lane = values[-operands[0]], values[-operands[1]], values[-operands[2]]
        if type(vector.type) is not VectorType or type(lane.type) is not IntType or 0 in operands:
            return None
        is_sound = element.type is vector.type.element
        return Instruction("insertelement", vector.type, [vector, element, lane]) if is_sound else None

    by_code: dict[int, FastDecoder] = {
        FunctionCode.EXTRACTELT: extract_lane,
        FunctionCode.INSERTELT: insert_lane,
        FunctionCode.CALL: call,
        FunctionCode.BINOP: binary,
        FunctionCode.EXTRACTVAL: extract_value,
        FunctionCode.CAST: cast,
        FunctionCode.CMP2: compare,
        FunctionCode.VSELECT: select,
        FunctionCode.BR: branch,
        FunctionCode.PHI: phi,
        FunctionCode.LOAD: load,
        FunctionCode.STORE: store,
        FunctionCode.GEP: element_pointer,
    }
    # Version 0 has absolute operands.
    return by_code if context.version else {}


def _points_to(pointer: Value, pointee: Type) -> bool:
    return type(pointer.type) is PointerType and pointer.type.pointee is pointee and type(pointee) is not FunctionType
