"""Aligning two versions of a function, whatever their values are numbered or named."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import Levenshtein

from dxilkit.comparison.handle_making import HandleMaking
from dxilkit.comparison.resources import ResourcePairs
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.attributes import AttributeList
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.metadata import MDNode, MDTuple, Metadata
from dxilkit.ir.module import Function
from dxilkit.ir.values import Argument, Value

Line: TypeAlias = Instruction | BasicBlock
_DETAILS = ("predicate", "indices", "alignment", "orderings", "operation", "scope")
_TYPE_DETAILS = ("source_type", "allocated_type")
_ATTACHMENT_DEPTH = 3


class Row(NamedTuple):
    before: Line | None
    after: Line | None
    is_same: bool
    # They differ, if at all, only in which values they use.
    is_alike: bool


@dataclass(eq=False)
class Alignment:
    """Either function is None if only the other shader has it."""

    before: Function | None
    after: Function | None
    rows: list[Row]

    @property
    def name(self) -> str:
        return next(demangle(function.name) for function in (self.after, self.before) if function)

    @property
    def is_same(self) -> bool:
        return all(row.is_same for row in self.rows)

    @property
    def changed_lines(self) -> int:
        return sum(not row.is_same for row in self.rows)


class Shapes:
    """Numbers each instruction by all that it says but which local values it uses. Both shaders share `numbers`."""

    def __init__(
        self, code: Code, handles: HandleMaking, numbers: dict[Hashable, int], resources: ResourcePairs
    ) -> None:
        self._printer = code.printer
        self._handles = handles
        self._resources = resources
        self._numbers = numbers
        self._attachments: dict[tuple[Metadata | None, int], int] = {}
        self._attributes: dict[AttributeList, int] = {}
        self._details: dict[type, tuple[list[str], list[str]]] = {}

    def number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def of(self, line: Line) -> int:
        if isinstance(line, BasicBlock):
            return self.number("label")
        if line in self._handles.made:
            return self.number(self._handle(line))
        printer = self._printer
        if type(line) not in self._details:
            plain, typed = ([name for name in names if hasattr(line, name)] for names in (_DETAILS, _TYPE_DETAILS))
            self._details[type(line)] = plain, typed
        plain, typed = self._details[type(line)]
        key: list[Hashable] = [line.opcode, line.flags, printer.type(line.type), *map(self._operand, line.operands)]
        key += [getattr(line, name) for name in plain] + [printer.type(getattr(line, name)) for name in typed]
        if isinstance(line, Call):
            key += [self._operand(line.callee), self.attributes(line.attributes)]
        elif isinstance(line, Terminator):
            key.append(len(line.targets))
        if line.metadata:
            key += sorted((kind, self._attachment(node, _ATTACHMENT_DEPTH)) for kind, node in line.metadata.items())
        return self.number(tuple(key))

    def attributes(self, listed: AttributeList) -> int:
        if listed not in self._attributes:
            groups = {-2: listed.function, -1: listed.result, **listed.parameters}
            key = frozenset((position, frozenset(group)) for position, group in groups.items() if group)
            self._attributes[listed] = self.number(key)
        return self._attributes[listed]

    def lines(self, blocks: Sequence[BasicBlock]) -> Iterator[Line]:
        for block in blocks:
            yield block
            yield from (
                each for each in block.instructions if not is_debug_call(each) and each not in self._handles.implied
            )

    def references(self, line: Line) -> list[Value]:
        """The lines that it uses."""
        if isinstance(line, BasicBlock):
            return []
        handles = self._handles
        operands = (
            [handles.made[line].dynamic_index]
            if line in handles.made
            else [handles.sources.get(each, each) for each in line.operands]
        )
        blocks = line.targets if isinstance(line, Terminator) else line.sources if isinstance(line, Phi) else []
        used = (value for value in (*operands, *blocks) if isinstance(value, Instruction | BasicBlock))
        return [value for value in used if value not in handles.implied]

    def _handle(self, value: Value) -> Hashable:
        made = self._handles.made[value]
        index = None if made.dynamic_index is None else self._operand(made.dynamic_index)
        return "handle", self._resources.numbers[made.resource], made.element, index, made.is_non_uniform

    def _operand(self, value: Value) -> Hashable:
        if isinstance(value, Instruction):
            source = self._handles.sources.get(value, value)
            is_implied_handle = source in self._handles.implied and source in self._handles.made
            return self._handle(source) if is_implied_handle else None
        return value.index if isinstance(value, Argument) else self._printer.typed_value(value)

    def _attachment(self, node: Metadata | None, depth: int) -> int:
        """By content and to a fixed depth, since loop metadata refers to itself. Debug nodes do not count."""
        if (node, depth) not in self._attachments:
            key: Hashable = "node" if isinstance(node, MDNode) else self._printer.metadata(node)
            if isinstance(node, MDTuple) and depth:
                key = ("tuple", *(self._attachment(operand, depth - 1) for operand in node.operands))
            self._attachments[node, depth] = self.number(key)
        return self._attachments[node, depth]


def align(
    before: Function | None, after: Function | None, shapes: tuple[Shapes, Shapes], order: Sequence[BasicBlock] = ()
) -> Alignment:
    """`order` has the blocks of `after`, if they are to be taken in another order than their own."""
    old = _Side(before.blocks if before else (), shapes[0])
    new = _Side(order or (after.blocks if after else ()), shapes[1])
    pairs = [
        (None if left is None else old.lines[left], None if right is None else new.lines[right])
        for left, right in _paired_positions(old, new, range(len(old.lines)), range(len(new.lines)))
    ]
    partners: dict[Value | None, Value | None] = {left: right for left, right in pairs if right is not None}

    def row(left: Line | None, right: Line | None) -> Row:
        if left is None or right is None or old.shapes[left] != new.shapes[right]:
            return Row(left, right, is_same=False, is_alike=False)
        is_same = [partners.get(value) for value in old.references[left]] == new.references[right]
        return Row(left, right, is_same, is_alike=True)

    return Alignment(before, after, [row(left, right) for left, right in pairs])


class _Side:
    def __init__(self, blocks: Sequence[BasicBlock], shapes: Shapes) -> None:
        self.lines = list(shapes.lines(blocks))
        self.shapes: dict[Value, int] = {line: shapes.of(line) for line in self.lines}
        self.references = {line: shapes.references(line) for line in self.lines}
        # Many lines share a shape, so the shapes of what they use anchor the alignment first. What is left between
        # anchors is paired by shape, then by operation, and then in order.
        self.keys = [
            [shapes.number((self.shapes[line], *map(self.shapes.get, self.references[line]))) for line in self.lines],
            list(self.shapes.values()),
            [shapes.number(name_of(line)) for line in self.lines],
        ]


def name_of(line: Line) -> str:
    """Its DXIL operation or LLVM opcode."""
    if isinstance(line, BasicBlock):
        return "label"
    operation = operation_of(line)
    return operation.name if operation else line.opcode


def _paired_positions(
    old: _Side, new: _Side, olds: range, news: range, level: int = 0
) -> Iterator[tuple[int | None, int | None]]:
    if level == len(old.keys) or not olds or not news:
        yield from zip_longest(olds, news)
        return
    keys = old.keys[level][olds.start : olds.stop], new.keys[level][news.start : news.stop]
    left = right = 0
    for anchor in Levenshtein.opcodes(*keys, score_hint=64).as_matching_blocks():
        yield from _paired_positions(old, new, olds[left : anchor.a], news[right : anchor.b], level + 1)
        left, right = anchor.a + anchor.size, anchor.b + anchor.size
        yield from zip(olds[anchor.a : left], news[anchor.b : right], strict=True)
