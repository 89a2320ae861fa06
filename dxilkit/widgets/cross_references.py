"""What refers to what in one shader. Each index is built when it is first needed."""

import bisect
import contextlib
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, TypeAlias

from dxilkit.cbuffer.reads import cbuffer_reads
from dxilkit.common.text import printable
from dxilkit.dxil.debug import HlslFile
from dxilkit.dxil.model_resources import Resource
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import BasicBlock, Call, Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Argument, Value
from dxilkit.loading.content import Content, file_key

Named: TypeAlias = Value | MDNode
Listed: TypeAlias = Function | BasicBlock | Instruction | MDNode


class SourceLine(NamedTuple):
    """`file` is a position in `sources`."""

    file: int
    line: int


class CrossReferences:
    def __init__(self, content: Content) -> None:
        self.content = content
        self._locals: dict[Function, dict[str, Value]] = {}

    @cached_property
    def has_code(self) -> bool:
        try:
            return self.content.shown_code is not None
        except DxilError:
            return False

    @cached_property
    def sources(self) -> list[HlslFile]:
        with contextlib.suppress(DxilError):
            return self.content.sources
        return []

    @cached_property
    def function_numbers(self) -> dict[Function, int]:
        return {function: number for number, function in enumerate(self.content.shown_code.module.functions)}

    def line_of(self, thing: Named) -> int | None:
        """Where the listing defines it, from 0."""
        listing = self.content.listing
        if isinstance(thing, Instruction):
            return listing.instruction_lines[thing]
        if isinstance(thing, BasicBlock):
            return listing.block_lines[thing]
        if isinstance(thing, Function):
            return listing.function_lines[thing]
        if isinstance(thing, MDNode):
            return listing.metadata_lines.get(thing)
        return self._global_lines.get(self.content.shown_code.printer.value(thing))

    def last_line_of(self, instruction: Instruction) -> int:
        text = self.content.shown_code.printer.instruction_texts(instruction.block.function)[instruction.index]
        return self.content.listing.instruction_lines[instruction] + text.count("\n")

    def at_line(self, line: int) -> Listed | None:
        """What a line of the listing is part of. The blank lines in a function are its own."""
        starts, things = self._starts
        at = bisect.bisect_right(starts, line) - 1
        if at < 0:
            return None
        thing = things[at]
        if isinstance(thing, Instruction) and line > (last := self.last_line_of(thing)):
            function = thing.block.function
            return function if line == last + 1 or thing is not function.instructions[-1] else None
        return thing if isinstance(thing, Instruction) or starts[at] == line else None

    def named(self, spelling: str, function: Function | None) -> Named | None:
        """What the listing spells as `%3`, `@main` or `!7`."""
        if not spelling.startswith("%"):
            return self._module_names.get(spelling)
        if function is None:
            return None
        if function not in self._locals:
            results = [instruction for instruction in function.instructions if instruction.type is not VOID]
            values = [*function.arguments, *function.blocks, *results]
            self._locals[function] = {self.content.shown_code.printer.value(value): value for value in values}
        return self._locals[function].get(spelling)

    def users(self, thing: Named, function: Function | None) -> list[Instruction]:
        if function is not None and isinstance(thing, Instruction | Argument | BasicBlock):
            return list(dict.fromkeys(self.content.shown_code.uses.within(function, thing)))
        if isinstance(thing, MDNode):
            return self._attachments.get(thing, [])
        code = self.content.shown_code
        calls = code.index.by_callee.get(thing, ()) if isinstance(thing, Function) else ()
        return self.in_listing_order([*calls, *code.uses.instructions_reaching(thing)])

    def in_listing_order(self, instructions: Iterable[Instruction]) -> list[Instruction]:
        return sorted(set(instructions), key=self.content.listing.instruction_lines.__getitem__)

    def resources_at(self, instruction: Instruction) -> list[int]:
        """The rows in `resources` of the handles that a call makes or takes."""
        if not isinstance(instruction, Call):
            return []
        handles = filter(None, map(self.content.shown_code.handles.resolve, (instruction, *instruction.operands)))
        rows = (self._resource_rows.get(_key(resource)) for handle in handles for resource in handle.resources)
        return list(dict.fromkeys(row for row in rows if row is not None))

    @cached_property
    def by_resource(self) -> dict[int, list[Instruction]]:
        found: dict[int, list[Instruction]] = {}
        for call in self.content.shown_code.index.by_opcode.get("call", ()):
            for row in self.resources_at(call):
                found.setdefault(row, []).append(call)
        return found

    @cached_property
    def fields_by_instruction(self) -> dict[Instruction, list[tuple[str, str]]]:
        """The cbuffer and path of each field that a load, or an instruction that takes from one, reads."""
        found: dict[Instruction, list[tuple[str, str]]] = {}
        with contextlib.suppress(DxilError):
            for read in cbuffer_reads(self.content.shown_code).all:
                if read.buffer is not None:
                    fields = read.buffer.field_map.fields
                    paths = [(read.buffer.layout.name, fields[place.field].path) for place in read.places]
                    for instruction in {read.instruction, read.load.call}:
                        found.setdefault(instruction, []).extend(paths)
        return found

    def source_line(self, instruction: Instruction) -> SourceLine | None:
        location = self.content.source_location(instruction) if self.sources else None
        file = self.source_number(location.file) if location else None
        return None if location is None or file is None else SourceLine(file, location.line)

    def source_number(self, name: str) -> int | None:
        return self._source_numbers.get(file_key(printable(name)))

    @cached_property
    def by_source_line(self) -> dict[SourceLine, list[Instruction]]:
        found: dict[SourceLine, list[Instruction]] = {}
        for instruction in self.content.listing.instruction_lines if self.has_code else ():
            if place := self.source_line(instruction):
                found.setdefault(place, []).append(instruction)
        return found

    @cached_property
    def by_bit(self) -> dict[int | None, Instruction]:
        return {instruction.bit: instruction for instruction in self.content.listing.instruction_lines}

    @cached_property
    def _source_numbers(self) -> dict[str, int]:
        return {file_key(printable(source.name)): number for number, source in enumerate(self.sources)}

    @cached_property
    def _resource_rows(self) -> dict[tuple[int, int], int]:
        """The debug module has its own copy of each resource."""
        return {_key(resource): row for row, resource in enumerate(self.content.runtime_code.program.resources)}

    @cached_property
    def _starts(self) -> tuple[list[int], list[Listed]]:
        listing = self.content.listing
        things: dict[int, Listed] = {}
        # A function comes after blocks, to take the line that it shares with its entry block.
        for lines in (listing.block_lines, listing.function_lines, listing.instruction_lines, listing.metadata_lines):
            things.update(zip(lines.values(), lines, strict=True))
        starts = sorted(things)
        return starts, [things[start] for start in starts]

    @cached_property
    def _global_lines(self) -> dict[str, int]:
        lines = enumerate(self.content.listing.lines)
        return {text.partition(" = ")[0]: line for line, text in lines if text.startswith("@")}

    @cached_property
    def _module_names(self) -> dict[str, Named]:
        module, printer = self.content.shown_code.module, self.content.shown_code.printer
        return {
            **{printer.value(value): value for value in (*module.globals, *module.aliases, *module.functions)},
            **{printer.metadata(node): node for node in self.content.listing.metadata_lines},
        }

    @cached_property
    def _attachments(self) -> dict[MDNode, list[Instruction]]:
        found: dict[MDNode, list[Instruction]] = {}
        for instruction in self.content.listing.instruction_lines:
            for node in filter(None, {instruction.location, *(instruction.metadata or {}).values()}):
                found.setdefault(node, []).append(instruction)
        return found


def _key(resource: Resource) -> tuple[int, int]:
    return resource.resource_class, resource.index
