"""A module's handles apart from how they were made, which differs in libraries and from shader model 6.6."""

from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import operand
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.values import ConstantExpr, Value, int_value
from dxilkit.spec.enums import ResourceKind

HANDLE_OPERATIONS = ("CreateHandle", "CreateHandleFromBinding", "CreateHandleForLib", "AnnotateHandle")
_ALIGNMENT_BITS = 0xF00
_COUNTER_BIT = 0x8000
_SAMPLE_COUNT_BITS = 0xFF0000


class Made(NamedTuple):
    """A handle of a bound resource: of its `element` if that is constant, or else at `dynamic_index`."""

    resource: Resource
    element: int | None
    dynamic_index: Value | None
    is_non_uniform: bool


class HandleMaking:
    """`implied` has the instructions that say nothing beyond the bindings and the handles' users.

    They are a handle of a constant element, the load of a library's symbol, and an annotation that repeats the
    declaration, which `sources` sees through. An annotation may also differ from it in details, which count only
    if the `other` module has annotations to compare it with.
    """

    def __init__(self, code: Code, other: Code) -> None:
        self.code = code
        self.made: dict[Value, Made] = {}
        self.sources: dict[Value, Value] = {}
        self.implied: set[Value] = set()
        for call in code.index.calls("CreateHandle", "CreateHandleFromBinding"):
            if (mark := int_value(operand(call, "nonUniformIndex"))) is not None:
                self._add(call, bool(mark))
        self._add_library_handles()
        is_alone = "AnnotateHandle" not in other.index.by_operation
        for call in code.index.calls("AnnotateHandle"):
            made, stated = self.made.get(call.operands[1]), code.handles.annotation_of(call)
            if made is None or stated is None or not code.uses.of(call):
                continue
            declared = code.handles.properties_of(made.resource)
            if stated == declared or (is_alone and _essentials(stated) == _essentials(declared)):
                self.sources[call] = call.operands[1]
                self.implied.add(call)

    def _add(self, call: Call, is_non_uniform: bool) -> None:
        handle = self.code.handles.resolve(call)
        if handle and handle.resource:
            index = handle.index if handle.element is None else None
            self.made[call] = Made(handle.resource, handle.element, index, is_non_uniform)
            if index is None and not is_non_uniform and self.code.uses.of(call):
                self.implied.add(call)

    def _add_library_handles(self) -> None:
        loads: dict[Instruction, None] = {}
        for call in self.code.index.calls("CreateHandleForLib"):
            load = call.operands[1]
            if isinstance(load, Instruction) and load.opcode == "load" and _is_symbol_or_element(load.operands[0]):
                pointer = load.operands[0]
                self._add(call, isinstance(pointer, Instruction) and "dx.nonuniform" in (pointer.metadata or ()))
                loads[load] = None
        feeding = {load for load in loads if all(user in self.made for user in self.code.uses.of(load))}
        pointers = {load.operands[0] for load in feeding}
        self.implied |= feeding
        self.implied |= {
            pointer
            for pointer in pointers
            if isinstance(pointer, Instruction) and feeding.issuperset(self.code.uses.of(pointer))
        }


def _essentials(properties: ResourceProperties) -> tuple[int, int]:
    """Without what only one of an annotation and a declaration may state, depending on the compiler."""
    basic = properties.basic & ~_ALIGNMENT_BITS & ~(_COUNTER_BIT if properties.is_uav else 0)
    if properties.kind == ResourceKind.TBuffer:
        return basic, 0
    return basic, properties.detail & ~(_SAMPLE_COUNT_BITS if properties.kind.is_multisampled else 0)


def _is_symbol_or_element(pointer: Value) -> bool:
    if isinstance(pointer, Instruction | ConstantExpr) and pointer.opcode == "getelementptr":
        operands = pointer.operands
        return len(operands) == 3 and isinstance(operands[0], GlobalVariable) and int_value(operands[1]) == 0
    return isinstance(pointer, GlobalVariable)
