"""Instructions and basic blocks.

A plain `Instruction` is any whose operands say it all: binary operators, casts, `select`, the vector
instructions, `va_arg`, `fneg`, `freeze`, and `"invalid"` for a record that could not be decoded.
Operands are in the order of the listing.

The commonest subclasses set the fields of `Instruction` themselves, which saves a call for each.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dxilkit.ir.attributes import NO_ATTRIBUTES, AttributeList
from dxilkit.ir.metadata import DINode, MDNode
from dxilkit.ir.types import LABEL, VOID, FunctionType, Type
from dxilkit.ir.values import Constant, ConstantExpr, Value

if TYPE_CHECKING:
    from dxilkit.ir.module import Function


class BasicBlock(Value):
    __slots__ = ("function", "index", "instructions", "name")

    def __init__(self, function: "Function", index: int, name: str = "") -> None:
        self.type = LABEL
        self.function = function
        self.index = index
        self.name = name
        self.instructions: list[Instruction] = []

    @property
    def successors(self) -> list["BasicBlock"]:
        last = self.instructions[-1] if self.instructions else None
        if not isinstance(last, Terminator):
            return []
        return [target for target in last.targets if isinstance(target, BasicBlock)]


class BlockAddress(Constant):
    __slots__ = ("block", "function")

    def __init__(self, type_: Type, function: Value, block: Value) -> None:
        self.type = type_
        self.function = function
        self.block = block


class Instruction(Value):
    """`flags` are keywords in the listing's order: `nsw`, `fast`, `inbounds`, `volatile`, `tail`.

    The reader that places it sets `block`, `index` (within the function) and `origin`: the bit offset
    of its record, or its (line, column) in text. `location` is its `!dbg`; `metadata` has the other
    attachments by kind name, without the `!`.
    """

    __slots__ = ("block", "flags", "index", "location", "metadata", "name", "opcode", "operands", "origin")
    block: BasicBlock
    index: int
    origin: int | tuple[int, int]

    def __init__(self, opcode: str, type_: Type, operands: list[Value], flags: tuple[str, ...] = ()) -> None:
        self.opcode = opcode
        self.type = type_
        self.operands = operands
        self.flags = flags
        self.name = ""
        self.location: DINode | None = None
        self.metadata: dict[str, MDNode] | None = None

    @property
    def bit(self) -> int | None:
        return self.origin if isinstance(self.origin, int) else None


class Call(Instruction):
    """`operands` are the arguments alone. `bundles` are newer LLVM's `[ "convergencectrl"(token %0) ]`."""

    __slots__ = ("attributes", "bundles", "callee", "calling_convention", "function_type")

    def __init__(
        self,
        function_type: FunctionType,
        callee: Value,
        arguments: list[Value],
        attributes: AttributeList = NO_ATTRIBUTES,
        flags: tuple[str, ...] = (),
        calling_convention: int = 0,
    ) -> None:
        self.opcode, self.type = "call", function_type.returns
        self.operands, self.flags = arguments, flags
        self.name, self.location, self.metadata = "", None, None
        self.function_type = function_type
        self.callee = callee
        self.attributes = attributes
        self.calling_convention = calling_convention
        self.bundles: tuple[tuple[str, list[Value]], ...] = ()


# Gives a call's argument its name, for a reader's messages.
OperandNamer = Callable[[Call, int], str | None]


class Compare(Instruction):
    """`icmp` and `fcmp`."""

    __slots__ = ("predicate",)

    def __init__(
        self, opcode: str, type_: Type, predicate: str, operands: list[Value], flags: tuple[str, ...] = ()
    ) -> None:
        Instruction.__init__(self, opcode, type_, operands, flags)
        self.predicate = predicate


class Phi(Instruction):
    """`operands[i]` comes from `sources[i]`, which is a BasicBlock or an InvalidValue."""

    __slots__ = ("sources",)

    def __init__(self, type_: Type, operands: list[Value], sources: list[Value]) -> None:
        self.opcode, self.type, self.operands, self.flags = "phi", type_, operands, ()
        self.name, self.location, self.metadata = "", None, None
        self.sources = sources


def choices_of(value: Value) -> list[Value]:
    """The values that a `phi` or `select` picks from; none for anything else."""
    if not isinstance(value, (Instruction, ConstantExpr)):
        return []
    if value.opcode == "select":
        return value.operands[1:]
    return value.operands if value.opcode == "phi" else []


class AggregateAccess(Instruction):
    """`extractvalue` and `insertvalue`."""

    __slots__ = ("indices",)

    def __init__(self, opcode: str, type_: Type, operands: list[Value], indices: tuple[int, ...]) -> None:
        self.opcode, self.type, self.operands, self.flags = opcode, type_, operands, ()
        self.name, self.location, self.metadata = "", None, None
        self.indices = indices


class GetElementPtr(Instruction):
    """`operands` are the pointer, then the indices."""

    __slots__ = ("source_type",)

    def __init__(self, type_: Type, source_type: Type, operands: list[Value], flags: tuple[str, ...] = ()) -> None:
        Instruction.__init__(self, "getelementptr", type_, operands, flags)
        self.source_type = source_type


class Alloca(Instruction):
    """Its one operand is the element count, which the listing omits when it is `i32 1`."""

    __slots__ = ("alignment", "allocated_type")

    def __init__(
        self, type_: Type, allocated_type: Type, count: Value, alignment: int, flags: tuple[str, ...] = ()
    ) -> None:
        Instruction.__init__(self, "alloca", type_, [count], flags)
        self.allocated_type = allocated_type
        self.alignment = alignment


class MemoryAccess(Instruction):
    """`load`, `store` (value, then pointer), `atomicrmw`, `cmpxchg` and `fence`.

    `alignment` is in bytes, 0 if unstated. `orderings` is empty unless the access is atomic; `cmpxchg`
    has two. `operation` is `atomicrmw`'s. `scope` is "", "singlethread" or a newer `syncscope` name.
    """

    __slots__ = ("alignment", "operation", "orderings", "scope")

    def __init__(
        self,
        opcode: str,
        type_: Type,
        operands: list[Value],
        flags: tuple[str, ...] = (),
        alignment: int = 0,
        orderings: tuple[str, ...] = (),
        operation: str = "",
        scope: str = "",
    ) -> None:
        Instruction.__init__(self, opcode, type_, operands, flags)
        self.alignment = alignment
        self.orderings = orderings
        self.operation = operation
        self.scope = scope

    @property
    def pointer(self) -> Value:
        """Not for `fence`."""
        return self.operands[1 if self.opcode == "store" else 0]


class Terminator(Instruction):
    """`ret`, `br`, `switch`, `indirectbr`, `resume` and `unreachable`.

    Each of `targets` is a BasicBlock or an InvalidValue. `br` has the true target first. `switch` has
    the default first, and after the condition `operands[i]` is the case that leads to `targets[i]`.
    """

    __slots__ = ("targets",)

    def __init__(self, opcode: str, operands: list[Value], targets: list[Value]) -> None:
        Instruction.__init__(self, opcode, VOID, operands)
        self.targets = targets


class Invoke(Terminator):
    """`call` shares its operand list; `targets` are the normal and the unwind block."""

    __slots__ = ("call",)

    def __init__(self, call: Call, targets: list[Value]) -> None:
        Terminator.__init__(self, "invoke", call.operands, targets)
        self.type = call.type
        self.call = call


class LandingPad(Instruction):
    """`clauses[i]` is "catch" or "filter" for `operands[i]`; `cleanup` is a flag."""

    __slots__ = ("clauses",)

    def __init__(self, type_: Type, operands: list[Value], clauses: list[str], flags: tuple[str, ...] = ()) -> None:
        Instruction.__init__(self, "landingpad", type_, operands, flags)
        self.clauses = clauses
