"""A module's metadata tuples, explained operand by operand."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.ir.metadata import MDTuple, MDValue, Metadata
from dxilkit.ir.types import StructType
from dxilkit.ir.values import int_value
from dxilkit.spec.meanings_metadata import ATTACHED, NAMED, STRUCT, STRUCT_EXTRAS, Shape, Slot


class Operand(NamedTuple):
    """`tag` is the number before it in a list of tags and values."""

    slot: Slot
    metadata: Metadata | None
    tag: int | None = None

    @property
    def meaning(self) -> str:
        number = _number(self.metadata)
        return self.slot.decode(number) if self.slot.decode and number is not None else ""


class Role(NamedTuple):
    title: str
    operands: list[Operand]
    is_list: bool


def metadata_roles(code: Code) -> dict[MDTuple, list[Role]]:
    """Equal tuples are stored once, so one tuple may have several roles."""
    roles: dict[MDTuple, list[Role]] = {}
    pending = list(_roots(code))
    seen = set()
    for node, shape, members in pending:
        if shape is None or not isinstance(node, MDTuple) or (node, shape) in seen:
            continue
        seen.add((node, shape))
        role = _role(node, shape, members)
        roles.setdefault(node, []).append(role)
        for before, operand in zip([None, *role.operands], role.operands, strict=False):
            if operand.slot.shape:
                is_layout = before is not None and operand.slot.shape is STRUCT
                pending.append((operand.metadata, operand.slot.shape, _members(before) if is_layout else None))
    return roles


def _roots(code: Code) -> Iterator[tuple[Metadata | None, Shape | None, int | None]]:
    for name, nodes in code.module.named_metadata.items():
        yield from ((node, NAMED.get(name), None) for node in nodes)
    for function in code.module.definitions:
        for attachments in filter(None, (instruction.metadata for instruction in function.instructions)):
            yield from ((node, ATTACHED.get(kind), None) for kind, node in attachments.items())


def _role(node: MDTuple, shape: Shape, members: int | None) -> Role:
    """`members` is how many a struct layout's struct has; any operand after theirs holds properties."""
    if shape.variants and len(node.operands) >= len(shape.fixed):
        choice = _number(node.operands[len(shape.fixed) - 1])
        shape = shape if choice is None else shape.variants.get(choice, shape)
    operands = [Operand(slot, each) for slot, each in zip(shape.fixed, node.operands, strict=False)]
    rest = node.operands[len(operands) :]
    if shape.tags and len(rest) % 2 == 0 and None not in (tags := [_number(each) for each in rest[::2]]):
        for tag, each in zip(tags, rest[1::2], strict=True):
            operands.append(Operand(shape.tags.get(tag or 0, Slot(f"unknown tag {tag}")), each, tag))
    else:
        repeated = shape.repeated or (Slot("unexpected"),)
        operands += [
            Operand(STRUCT_EXTRAS if position == members else repeated[position % len(repeated)], each)
            for position, each in enumerate(rest)
        ]
    return Role(shape.title, operands, is_list=not shape.fixed and len(shape.repeated) == 1)


def _members(struct: Operand | None) -> int | None:
    metadata = struct.metadata if struct else None
    type_ = metadata.value.type if isinstance(metadata, MDValue) else None
    return len(type_.members) if isinstance(type_, StructType) else None


def _number(metadata: Metadata | None) -> int | None:
    return int_value(metadata.value) if isinstance(metadata, MDValue) else None
