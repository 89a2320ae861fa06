"""Where an instruction came from, and the sources that a debug build carries."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import DINode, MDString, MDTuple
from dxilkit.ir.module import Module


class SourceLocation(NamedTuple):
    """`file` is "" if the debug info names none, and `column` is 0 if unknown."""

    file: str
    line: int
    column: int


class HlslFile(NamedTuple):
    name: str
    text: str


def source_location(instruction: Instruction) -> SourceLocation | None:
    """The innermost place: for inlined code, the line in the function that was inlined."""
    return None if instruction.location is None else _place(instruction.location)


def inlined_at(instruction: Instruction) -> list[SourceLocation]:
    """The calls through which an instruction was inlined, innermost first."""
    calls = []
    node = instruction.location
    for _ in range(MAX_NESTING_DEPTH):
        node = _linked(node, "inlinedAt") if node is not None else None
        if node is None:
            break
        if place := _place(node):
            calls.append(place)
    return calls


def embedded_sources(module: Module) -> list[HlslFile]:
    return [HlslFile(texts[0], texts[1]) for texts in _string_tuples(module, "contents") if len(texts) >= 2]


def _string_tuples(module: Module, name: str) -> Iterator[list[str]]:
    # Compilers before 2018 kept these under llvm.dbg.
    nodes = module.named_metadata.get(f"dx.source.{name}") or module.named_metadata.get(f"llvm.dbg.{name}", [])
    for node in dict.fromkeys(nodes):
        if isinstance(node, MDTuple):
            yield [operand.text for operand in node.operands if isinstance(operand, MDString)]


def _place(location: DINode) -> SourceLocation | None:
    line, column = location.fields.get("line"), location.fields.get("column")
    # Line 0 marks code that the compiler made up.
    if not isinstance(line, int) or line == 0:
        return None
    return SourceLocation(_file_name(location), line, column if isinstance(column, int) else 0)


def _file_name(location: DINode) -> str:
    scope = _linked(location, "scope")
    for _ in range(MAX_NESTING_DEPTH):
        if scope is None:
            break
        if scope.kind == "DIFile":
            name = scope.fields.get("filename")
            return name if isinstance(name, str) else ""
        scope = _linked(scope, "file") or _linked(scope, "scope")
    return ""


def _linked(node: DINode, field: str) -> DINode | None:
    found = node.fields.get(field)
    return found if isinstance(found, DINode) else None
