"""What refers to what in one shader. Each index is built when it is first needed."""

import bisect
import contextlib
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.reads import cbuffer_reads, element_reads
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.common.text import printable
from dxilkit.dxil.debug import HlslFile
from dxilkit.dxil.heap import HeapResource, heap_resource, heap_resources
from dxilkit.dxil.model_resources import Resource
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import BasicBlock, Call, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Argument, Value
from dxilkit.loading.content import Content, file_key

if TYPE_CHECKING:
    from dxilkit.decompiler.program import Decompiled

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

    @property
    def hlsl(self) -> "Decompiled":
        # Importing the decompiler would add a third to the time that an explorer takes to open.
        from dxilkit.decompiler.program import decompiled

        return decompiled(self.content.shown_code)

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

    @cached_property
    def heap_numbers(self) -> dict[HeapResource, int]:
        """A bound resource's number is its row in `resources`, and these count on from there."""
        first = len(self.content.runtime_code.program.resources)
        return {resource: number for number, resource in enumerate(heap_resources(self.content.shown_code), first)}

    @cached_property
    def resource_labels(self) -> list[str]:
        program = self.content.runtime_code.program
        return [*map(program.label_of, program.resources), *(resource.label for resource in self.heap_numbers)]

    def resources_at(self, instruction: Instruction) -> list[int]:
        """The numbers of the resources whose handles a call makes or takes."""
        if not isinstance(instruction, Call):
            return []
        found: list[int | None] = []
        for handle in filter(None, map(self.content.shown_code.handles.resolve, (instruction, *instruction.operands))):
            from_heap = heap_resource(handle)
            found += [self.heap_numbers.get(from_heap)] if from_heap else map(self._row_of, handle.resources)
        return list(dict.fromkeys(number for number in found if number is not None))

    def buffer_in(self, resource: int) -> Buffer | None:
        """The cbuffer or structured buffer that a resource is."""
        with contextlib.suppress(DxilError):
            for buffer in (*buffers(self.content.shown_code), *element_buffers(self.content.shown_code)):
                if isinstance(buffer.source, Resource) and self._row_of(buffer.source) == resource:
                    return buffer
        touched = (self.fields_by_instruction.get(each, ()) for each in self.by_resource.get(resource, ()))
        return next((buffer for fields in touched for buffer, _ in fields), None)

    @cached_property
    def by_resource(self) -> dict[int, list[Instruction]]:
        found: dict[int, list[Instruction]] = {}
        for call in self.content.shown_code.index.by_opcode.get("call", ()):
            for row in self.resources_at(call):
                found.setdefault(row, []).append(call)
        return found

    @cached_property
    def fields_by_instruction(self) -> dict[Instruction, list[tuple[Buffer, str]]]:
        """The buffer and path of each field that an access, or an instruction that takes from one, touches."""
        found: dict[Instruction, list[tuple[Buffer, str]]] = {}
        with contextlib.suppress(DxilError):
            for reads_of in (cbuffer_reads, element_reads):
                for read in reads_of(self.content.shown_code).all:
                    if read.buffer is not None:
                        fields = read.buffer.field_map.fields
                        paths = [(read.buffer, fields[place.field].path) for place in read.places]
                        for instruction in {read.instruction, read.load.call}:
                            found.setdefault(instruction, []).extend(paths)
        return found

    def source_line(self, instruction: Instruction) -> SourceLine | None:
        """None too for a call that only says where a variable is: it is no code, and has its declaration's line."""
        has_place = self.sources and not is_debug_call(instruction)
        location = self.content.source_location(instruction) if has_place else None
        file = self.source_number(location.file) if location else None
        if location is None or file is None or location.line > self.source_lengths[file]:
            return None
        return SourceLine(file, location.line)

    @cached_property
    def source_lengths(self) -> list[int]:
        return [source.text.count("\n") + 1 for source in self.sources]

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

    def _row_of(self, resource: Resource) -> int | None:
        return self._resource_rows.get(_key(resource))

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
