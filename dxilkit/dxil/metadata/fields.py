"""Typed access to a metadata tuple, with errors that say which field is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dxilkit.common.limits import MAX_EXPANDED_NODES
from dxilkit.errors import NOWHERE, DxilError, Fault, Place
from dxilkit.ir.metadata import MDNode, MDString, MDTuple, MDValue, Metadata
from dxilkit.ir.types import ArrayType, IntType
from dxilkit.ir.values import ConstantAggregate, ConstantFloat, ConstantInt, Value, Zero


class MetadataError(DxilError):
    """A tuple does not have the shape that its place calls for."""

    def __init__(self, message: str, node: Metadata | None = None, *, hint: str = "") -> None:
        self.place = place_in_text(node)
        super().__init__(message, hint=hint)


def place_in_text(node: Metadata | None) -> Place:
    if isinstance(node, MDNode) and node.origin:
        return Place(line=node.origin[0], column=node.origin[1])
    return NOWHERE


class _Surviving:
    def __init__(self, faults: list[Fault]) -> None:
        self._faults = faults

    def __enter__(self) -> None:
        pass

    def __exit__(self, _class: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, MetadataError):
            return False
        if not self._faults or self._faults[-1].message != error.message:
            self._faults.append(Fault(error.message, error.hint, error.place))
        return True


@dataclass(slots=True)
class Reading:
    """What the readers of one module share."""

    faults: list[Fault] = field(default_factory=list)
    unknown: list[Fault] = field(default_factory=list)
    # Tuples can be shared, so a small file could otherwise ask for any amount of work.
    operands_left: int = MAX_EXPANDED_NODES

    def surviving(self, faults: list[Fault] | None = None) -> _Surviving:
        """Note a malformed tuple, and go on after the block."""
        return _Surviving(self.faults if faults is None else faults)

    def spend(self, operands: int) -> None:
        self.operands_left -= operands
        if self.operands_left < 0:
            raise MetadataError(f"the metadata has more than {MAX_EXPANDED_NODES:,} operands when written out")


def describe(metadata: Metadata | None) -> str:
    if metadata is None:
        return "null"
    if isinstance(metadata, MDString):
        return f'the string "{metadata.text[:60]}"'
    if isinstance(metadata, MDValue):
        value = metadata.value
        return f"{value.type} {value.signed}" if isinstance(value, ConstantInt) else f"a value of type {value.type}"
    return "a tuple" if isinstance(metadata, MDTuple) else "a debug info node"


class Fields:
    """A tuple that `what` names in messages. Each getter takes a position and that field's name."""

    __slots__ = ("node", "operands", "reading", "what")

    def __init__(self, reading: Reading, node: Metadata | None, what: str, count: int | None = None) -> None:
        if not isinstance(node, MDTuple):
            raise MetadataError(f"{what} must be a tuple, but is {describe(node)}", node)
        if count is not None and len(node.operands) != count:
            raise MetadataError(f"{what} must have {count} operands, but has {len(node.operands)}", node)
        reading.spend(len(node.operands))
        self.reading = reading
        self.node = node
        self.operands = node.operands
        self.what = what

    def __len__(self) -> int:
        return len(self.operands)

    def at(self, position: int, name: str) -> Metadata | None:
        if position >= len(self.operands):
            raise MetadataError(f"{self.what} ends after {len(self.operands)} operands, before its {name}", self.node)
        return self.operands[position]

    def wrong(self, position: int, name: str, wanted: str) -> MetadataError:
        found = describe(self.operands[position])
        message = f"the {name} (operand {position}) of {self.what} must be {wanted}, but is {found}"
        return MetadataError(message, self.node)

    def integer(self, position: int, name: str, bits: int = 32) -> int:
        """Any integer type will do; as in DXC, only the low `bits` count."""
        operand = self.operands[position] if position < len(self.operands) else self.at(position, name)
        if type(operand) is MDValue and type(operand.value) is ConstantInt:
            return operand.value.value & ((1 << bits) - 1)
        raise self.wrong(position, name, "an integer constant")

    def signed(self, position: int, name: str, bits: int = 32) -> int:
        number = self.integer(position, name, bits)
        return number - (1 << bits) if number >> (bits - 1) else number

    def flag(self, position: int, name: str) -> bool:
        return self.integer(position, name, 64) != 0

    def real(self, position: int, name: str) -> float:
        operand = self.at(position, name)
        if isinstance(operand, MDValue) and isinstance(operand.value, ConstantFloat):
            return operand.value.value
        raise self.wrong(position, name, "a float constant")

    def text(self, position: int, name: str) -> str:
        operand = self.at(position, name)
        if isinstance(operand, MDString):
            return operand.text
        raise self.wrong(position, name, "a string")

    def value(self, position: int, name: str) -> Value:
        operand = self.at(position, name)
        if isinstance(operand, MDValue):
            return operand.value
        raise self.wrong(position, name, "a value")

    def array(self, position: int, name: str, bits: int) -> tuple[int, ...]:
        """A constant array of integers; `zeroinitializer` reads as empty."""
        value = self.value(position, name)
        if isinstance(value, Zero):
            return ()
        element = value.type.element if isinstance(value.type, ArrayType) else None
        if isinstance(value, ConstantAggregate) and isinstance(element, IntType) and element.bits == bits:
            self.reading.spend(len(value.operands))
            numbers = tuple(each.value for each in value.operands if isinstance(each, ConstantInt))
            if len(numbers) == len(value.operands):
                return numbers
        raise self.wrong(position, name, f"a constant array of i{bits}")

    def child(self, position: int, name: str, count: int | None = None) -> "Fields":
        operand, what = self.at(position, name), f"the {name} of {self.what}"
        if not isinstance(operand, MDNode):
            raise MetadataError(f"{what} must be a tuple, but is {describe(operand)}", self.node)
        return Fields(self.reading, operand, what, count)

    def optional(self, position: int, name: str, count: int | None = None) -> "Fields | None":
        return None if self.at(position, name) is None else self.child(position, name, count)

    def integers(self, position: int, name: str) -> tuple[int, ...]:
        numbers = self.child(position, name)
        return tuple([numbers.integer(each, "element") for each in range(len(numbers.operands))])

    def tagged(self) -> Iterator[tuple[int, int]]:
        """Each tag of a list of tag and value pairs, with its value's position."""
        if len(self.operands) % 2:
            message = f"{self.what} must hold pairs of a tag and a value, but has {len(self)} operands"
            raise MetadataError(message, self.node)
        for position in range(0, len(self.operands), 2):
            yield self.integer(position, "tag"), position + 1

    def note_unknown(self, tag: int) -> None:
        self.note(f"tag {tag} in {self.what} has no meaning")

    def note(self, message: str) -> None:
        """Of something in this tuple that DXC loads past but does not know."""
        self.reading.unknown.append(Fault(message, place=place_in_text(self.node)))
