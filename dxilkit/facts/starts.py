"""The instructions at which the slice of a named output, value, field or resource starts."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.reads import Read, Reads, cbuffer_reads, element_reads
from dxilkit.cbuffer.stored import buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.common.phrases import first_few
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.lookup import find_function
from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.dxil.operations import OUTPUT_STORES, PATCH_STORES
from dxilkit.errors import DxilError
from dxilkit.facts.memory import Memory
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.types import VOID
from dxilkit.ir.values import int_value

_MOST_NAMES = 8


class Starts(NamedTuple):
    """What a subject affects follows from its `reads`, and what feeds it from its `writes`."""

    reads: list[Instruction]
    writes: list[Instruction]


def of_value(code: Code, value: str | int, function: str | None) -> Starts:
    """`value` is a name in the listing, or an instruction's number."""
    instructions = find_function(code, function).instructions
    if isinstance(value, str):
        named = {code.printer.value(each): each for each in instructions if each.type is not VOID}
        found = named.get(value) or named.get(f"%{value}")
        if found is None:
            raise _missing("value", value, named)
    elif 0 <= value < len(instructions):
        found = instructions[value]
    else:
        raise DxilError(f"there is no instruction {value}", hint=f"The function has {len(instructions):,}.")
    return Starts([found], [found])


def of_output(code: Code, output: str) -> Starts:
    """`SV_Target0.xy`, in any letter case. Without components it means all, and without an index the first element."""
    semantic, _, letters = output.lower().partition(".")
    columns = {"xyzwrgba".find(letter) % 4 if letter in "xyzwrgba" else -1 for letter in letters}
    signatures = [each for entry in code.program.entries for each in (entry.outputs, entry.patch_constants)]
    elements = [element for signature in signatures for element in signature.elements]
    rows = {element: found for element in elements if (found := _rows_named(element, semantic))}
    if not rows:
        raise _missing("output", output, (element.label for element in elements))
    width = max(element.columns for element in rows)
    if not all(0 <= column < width for column in columns):
        raise DxilError(f"there is no output '{visible(output)}'", hint=f"Its components are {'xyzw'[:width]}.")
    stores: list[Instruction] = [
        store
        for store, element in _output_stores(code)
        if element in rows
        and int_value(store.operands[2]) in (None, *rows[element])
        and (not columns or int_value(store.operands[3]) in (None, *columns))
    ]
    return Starts(stores, stores)


def _rows_named(element: SignatureElement, semantic: str) -> list[int]:
    name, indices = element.name.lower(), element.semantic_indices or (0,)
    if semantic == name and indices[0] == 0:
        return list(range(len(indices)))
    return [row for row, index in enumerate(indices) if semantic == f"{name}{index}"]


def _output_stores(code: Code) -> Iterator[tuple[Call, SignatureElement]]:
    for names in (OUTPUT_STORES, PATCH_STORES):
        for store in code.index.calls(*names):
            function, number = store.block.function, int_value(store.operands[1])
            for entry in filter(None, (code.program.entry_of(function), *code.program.hull_entries_of(function))):
                elements = (entry.outputs if names is OUTPUT_STORES else entry.patch_constants).elements
                if number is not None and number < len(elements):
                    yield store, elements[number]


def of_resource(code: Code, name: str) -> Starts:
    """`name` may be a slot, as "t3" or "t3,space1", or `ResourceDescriptorHeap`."""
    program, slot = code.program, name.replace(" ", "").removesuffix(",space0")
    wanted = {each for each in program.resources if name == program.label_of(each)}
    wanted = wanted or {each for each in program.resources if slot == each.binding.replace(" ", "")}
    makers: list[Instruction] = []
    for call in code.index.by_opcode.get("call", ()):
        handle = code.handles.resolve(call)
        if handle and (wanted.intersection(handle.resources) or (handle.heap and name in handle.name.split())):
            makers.append(call)
    if not wanted and not makers:
        raise _missing("resource", name, map(program.label_of, program.resources))
    users = {user for maker in makers for user in code.uses.of(maker)}
    writes = code.shared(Memory).uav_writes
    own = [write for resource in wanted for write in writes.get(resource, ())]
    return Starts(makers, own or [write for write in writes.get(None, ()) if write in users])


def of_field(code: Code, path: str) -> Starts:
    """A member of a cbuffer, structured buffer or payload, or a part of one, after the buffer's name or without."""
    starts, paths, is_known = Starts([], []), [], False
    for found, reads in ((buffers(code), cbuffer_reads(code)), (element_buffers(code), element_reads(code))):
        for buffer in found:
            for usage in field_usage(code, buffer.layout):
                paths.append(usage.field.path)
                for wanted in {path, path.removeprefix(f"{buffer.layout.name}.")}:
                    if _overlap(wanted, usage.field.path):
                        is_known = True
                        starts.reads.extend(_touching(usage, wanted, reads))
                        starts.writes.extend(_touching(usage.stores, wanted, reads) if usage.stores else ())
    if not is_known:
        raise _missing("field", path, paths)
    return starts


def _touching(usage: FieldUsage, wanted: str, reads: Reads) -> list[Instruction]:
    def is_meant(read: Read) -> bool:
        text = reads.field_text(read)
        return text is None or " or " in text or _overlap(wanted, text)

    return [read.instruction for read in usage.reads if is_meant(read)]


def _overlap(wanted: str, path: str) -> bool:
    """Whether one lies within the other. An index that is left out or is not a number matches any."""
    for (name, indices), (other, others) in zip(_steps(wanted), _steps(path), strict=False):
        is_swizzle = len(other) == 1 and re.fullmatch("[xyzw]{2,4}", name) and other in name
        pairs = zip(indices, others, strict=False)
        if (name != other and not is_swizzle) or any(a != b and a.isdigit() and b.isdigit() for a, b in pairs):
            return False
    return True


def _steps(path: str) -> list[tuple[str, list[str]]]:
    steps = re.findall(r"([^.\[\]]+)((?:\[[^\]]*\])*)", path) or [(path, "")]
    return [(name, re.findall(r"\[([^\]]*)\]", indices)) for name, indices in steps]


def _missing(kind: str, name: str, known: Iterable[str]) -> DxilError:
    names = list(dict.fromkeys(known))
    offered = first_few(difflib.get_close_matches(name, names) or names, _MOST_NAMES)
    hint = f"Try {visible(offered)}." if names else f"The shader has no {kind}s."
    return DxilError(f"there is no {kind} '{visible(name)}'", hint=hint)
