"""Who reads and writes each local, static and groupshared variable, and each UAV."""

from dataclasses import dataclass, field
from functools import cached_property

from dxilkit.dxil.code import Code
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import Alloca, Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import Argument, Value
from dxilkit.spec.enums import AddressSpace, ResourceClass
from dxilkit.spec.operations import operations_by_name

ATOMICS = ("atomicrmw", "cmpxchg")
READS = ("load", *ATOMICS)


@dataclass(eq=False)
class Variable:
    """What lies behind an `alloca`, a global, or a pointer that a function was given. An atomic reads and writes.

    `escapes` are the instructions that take its address for anything else, and so may do either.
    """

    root: Value
    reads: list[Instruction] = field(default_factory=list)
    writes: list[Instruction] = field(default_factory=list)
    escapes: list[Instruction] = field(default_factory=list)


def address_space(pointer: Value) -> int:
    return pointer.type.address_space if isinstance(pointer.type, PointerType) else AddressSpace.Default


class Memory:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._scope = code.shared(Scope)
        self._variables: dict[Value, Variable] = {}

    def variable_of(self, pointer: Value) -> Variable:
        root = self._code.pointer_roots.of(pointer)
        if root not in self._variables:
            self._variables[root] = self._trace(root)
        return self._variables[root]

    def reads_uav(self, instruction: Instruction) -> bool:
        """Whether this may read what the code can change; a handle of which nothing is known may be a UAV's."""
        operation = complete_operation_of(instruction)
        if operation is None or operation.name not in self._reading_operations:
            return False
        handle = self._code.handles.used_by(instruction)
        return not (handle and handle.properties) or handle.properties.resource_class == ResourceClass.UAV

    def resources_of(self, call: Instruction) -> tuple[Resource | None, ...]:
        """None stands for all that come from a heap, or from nobody knows where."""
        handle = self._code.handles.used_by(call)
        if handle is None or not handle.resources:
            return (None,)
        return (*handle.resources, None) if handle.heap else handle.resources

    @cached_property
    def uav_writes(self) -> dict[Resource | None, list[Instruction]]:
        found: dict[Resource | None, list[Instruction]] = {}
        for name, calls in self._code.index.by_operation.items():
            operation = operations_by_name()[name]
            if "atomic" in operation.flags or ("effect" in operation.flags and operation.kind == "resource"):
                for call in calls:
                    for resource in self.resources_of(call) if call.block.function in self._scope.intact else ():
                        found.setdefault(resource, []).append(call)
        return found

    @cached_property
    def _reading_operations(self) -> set[str]:
        used = (operations_by_name()[name] for name in self._code.index.by_operation)
        loads = ("TextureLoad", "BufferLoad", "RawBufferLoad", "RawBufferVectorLoad")
        return {operation.name for operation in used if operation.name in loads or "atomic" in operation.flags}

    def _users(self, pointer: Value) -> list[Instruction]:
        uses = self._code.uses
        if isinstance(pointer, Instruction):
            return list(uses.of(pointer))
        if isinstance(pointer, Argument):
            return list(uses.within(self._scope.function_of(pointer), pointer))
        return uses.instructions_reaching(pointer) if isinstance(pointer, GlobalVariable) else []

    def _trace(self, root: Value) -> Variable:
        variable, root_of = Variable(root), self._code.pointer_roots.of
        pointers, seen = [root], {root}
        for pointer in pointers:
            for user in self._users(pointer):
                if user in seen or user.block.function not in self._scope.intact or _is_marker(user):
                    continue
                seen.add(user)
                if root_of(user) is root:
                    pointers.append(user)
                elif isinstance(user, MemoryAccess) and root_of(user.pointer) is root:
                    variable.reads += [user] if user.opcode in READS else []
                    variable.writes += [user] if user.opcode != "load" else []
                else:
                    variable.escapes.append(user)
        return variable


def is_declared_here(variable: Variable) -> bool:
    """Whether its first contents, and all that changes them, are in sight."""
    root = variable.root
    is_own = isinstance(root, Alloca) or (isinstance(root, GlobalVariable) and root.initializer is not None)
    return is_own and not variable.escapes


def _is_marker(user: Instruction) -> bool:
    return isinstance(user, Call) and isinstance(user.callee, Function) and user.callee.name.startswith("llvm.lifetime")
