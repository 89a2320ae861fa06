"""LLVM's own instructions as spans: DXC's layout, with short constants and without what only repeats a type."""

from dxilkit.common.spans import Span, joined
from dxilkit.dxil.demangle import demangle
from dxilkit.ir.instructions import (
    AggregateAccess,
    Call,
    Compare,
    GetElementPtr,
    Instruction,
    MemoryAccess,
    Phi,
    Terminator,
)
from dxilkit.ir.module import Function
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.vocabulary import FLOAT_OPERATORS, INTEGER_OPERATORS
from dxilkit.views.listings.words import SPACE, Words, noted

_PAIRED = frozenset((*INTEGER_OPERATORS, *FLOAT_OPERATORS, "icmp", "fcmp"))
_COMMA = Span(", ")


def llvm_spans(words: Words, instruction: Instruction) -> list[Span] | None:
    """What follows `%3 = `. None for a rare instruction, which reads as DXC lists it."""
    operands = _operands(words, instruction)
    if operands is None:
        return None
    qualifiers = [*instruction.flags, instruction.predicate] if isinstance(instruction, Compare) else instruction.flags
    return [Span(instruction.opcode, "keyword", instruction.opcode), Span(" ".join(["", *qualifiers, ""])), *operands]


def _operands(words: Words, instruction: Instruction) -> list[Span] | None:
    opcode, operands = instruction.opcode, instruction.operands
    match instruction:
        case Instruction() if opcode in _PAIRED and len(operands) == 2 and operands[0].type is operands[1].type:
            return [*words.typed(operands[0]), _COMMA, *words.value(operands[1])]
        case AggregateAccess(opcode="extractvalue", indices=indices) if operands:
            return joined([words.value(operands[0]), *([Span(str(index), "number")] for index in indices)])
        case Call(bundles=()):
            return _call(words, instruction)
        case Phi(sources=sources):
            ways = (joined(map(words.value, way)) for way in zip(operands, sources, strict=False))
            return [words.type(instruction.type), SPACE, *joined([Span("[ "), *way, Span(" ]")] for way in ways)]
        case GetElementPtr(source_type=source_type):
            return [words.type(source_type), _COMMA, *words.typed(*operands)]
        case MemoryAccess(opcode="load" | "store", orderings=(), alignment=alignment):
            loaded = [words.type(instruction.type), _COMMA] if opcode == "load" else []
            aligned = [Span(", align "), Span(str(alignment), "number")] if alignment else []
            return [*loaded, *words.typed(*operands), *aligned]
        case Terminator(opcode="br" | "ret", targets=targets):
            return words.typed(*operands, *targets) or [words.type(instruction.type)]
        case Terminator(opcode="switch", targets=targets) if operands and targets:
            default, *cases = (words.typed(*way) for way in zip(operands, targets, strict=False))
            return [*default, Span(" [ "), *joined(cases, "; "), Span(" ]")]
    if opcode in CAST_OPCODES:
        return [*words.typed(*operands), Span(" to "), words.type(instruction.type)]
    if opcode in _PAIRED or opcode in ("select", "extractelement", "insertelement", "shufflevector"):
        return words.typed(*operands)
    return None


def _call(words: Words, call: Call) -> list[Span]:
    symbol = call.callee.name if isinstance(call.callee, Function) else ""
    readable_name = noted(demangle(symbol)) if demangle(symbol) != symbol else ()
    arguments = [Span("("), *words.typed(*call.operands), Span(")")]
    return [words.type(call.type), SPACE, *words.value(call.callee), *arguments, *readable_name]
