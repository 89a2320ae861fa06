"""Tables of what is known about values, loops and globals, of costs, and of slices."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import index

import pandas as pd

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.errors import DxilError
from dxilkit.facts import starts
from dxilkit.facts.causes import Causes
from dxilkit.facts.costs import Costs, is_sample
from dxilkit.facts.levels import Level
from dxilkit.facts.liveness import Liveness
from dxilkit.facts.loops import Loops
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.scope import Scope
from dxilkit.facts.slices import Slices
from dxilkit.facts.uniformity import Uniformity
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.types import VOID
from dxilkit.loading.content import Content
from dxilkit.spec.enums import AddressSpace
from dxilkit.tables.frame import INTEGER, NUMBER, OPTIONAL_INTEGER, TEXT, from_rows

VALUES = {
    "function": TEXT,
    "instruction": INTEGER,
    "result": TEXT,
    "uniformity": TEXT,
    "cause": OPTIONAL_INTEGER,
    "cause_function": TEXT,
    "reason": TEXT,
    "low": NUMBER,
    "high": NUMBER,
    "live": OPTIONAL_INTEGER,
}
LOOPS = {
    "function": TEXT,
    "header": INTEGER,
    "depth": INTEGER,
    "blocks": INTEGER,
    "instructions": INTEGER,
    "trip_count": OPTIONAL_INTEGER,
    "max_trip_count": OPTIONAL_INTEGER,
    "is_divergent": "boolean",
    "samples": INTEGER,
}
GLOBALS = {"name": TEXT, "address_space": INTEGER, "storage": TEXT, "type": TEXT, "size": INTEGER, "symbol": TEXT}
COSTS = {
    "entry": TEXT,
    "instructions": INTEGER,
    "samples": INTEGER,
    "groupshared_bytes": INTEGER,
    "scratch_bytes": INTEGER,
    "peak_live": OPTIONAL_INTEGER,
    "divergent_branches": OPTIONAL_INTEGER,
}
LINE_COSTS = {
    "source_file": TEXT,
    "source_line": OPTIONAL_INTEGER,
    "instructions": INTEGER,
    "samples": INTEGER,
    "scratch_bytes": INTEGER,
    "peak_live": OPTIONAL_INTEGER,
    "divergent_branches": INTEGER,
    "text": TEXT,
}


def values_table(code: Code) -> pd.DataFrame:
    return from_rows(VALUES, (row for function in code.module.definitions for row in _value_rows(code, function)))


def _value_rows(code: Code, function: Function) -> Iterator[tuple[object, ...]]:
    uniformity, causes, ranges = code.shared(Uniformity), code.shared(Causes), code.shared(Ranges)
    is_intact, live = function in code.shared(Scope).intact, code.shared(Liveness).of(function)
    for value in function.instructions:
        if value.type is VOID:
            continue
        level = uniformity.of(value) if is_intact else None
        source = causes.source(value) if level else None
        low, high = ranges.bounds(value) if is_intact else (None, None)
        yield (
            function.name,
            value.index,
            code.printer.value(value),
            None if level is None else level.label,
            *((source.index, source.block.function.name, causes.summary(source)) if source else (None, None, None)),
            _as_float(low, -math.inf),
            _as_float(high, math.inf),
            live[value.index] if live else None,
        )


def _as_float(end: float | None, outwards: float) -> float | None:
    """A 64-bit integer may lie between two floats."""
    if end is None:
        return None
    return float(end) if float(end) == end else math.nextafter(end, outwards)


def loops_table(code: Code) -> pd.DataFrame:
    return from_rows(LOOPS, (row for function in code.module.definitions for row in _loop_rows(code, function)))


def _loop_rows(code: Code, function: Function) -> Iterator[tuple[object, ...]]:
    loops, is_intact = code.control_flow(function).loops, function in code.shared(Scope).intact
    sizes: dict[Loop, Counter[str]] = {}
    for loop in sorted(loops, key=lambda each: -each.depth):
        own = [each for block in loop.own_blocks for each in function.blocks[block].instructions]
        size = Counter(
            blocks=len(loop.own_blocks),
            instructions=len(own) - sum(map(is_debug_call, own)),
            samples=sum(map(is_sample, own)),
        )
        sizes[loop] = sum((sizes[child] for child in loop.children), size)
    for loop in loops:
        trips, is_divergent, size = None, None, sizes[loop]
        if is_intact:
            trips = code.shared(Loops).trips(function, loop)
            is_divergent = code.shared(Uniformity).of_loop(function, loop) > Level.WAVE
        counts = (trips.most if trips.is_exact else None, trips.most) if trips else (None, None)
        where = function.name, loop.header, loop.depth
        yield *where, size["blocks"], size["instructions"], *counts, is_divergent, size["samples"]


def globals_table(code: Code) -> pd.DataFrame:
    rows = []
    for variable in code.module.globals:
        type_, space = variable.value_type, variable.type.address_space
        sizes = code.printer.type(type_), code.sizes.size(type_)
        rows.append((demangle(variable.name), space, _storage(variable), *sizes, variable.name))
    return from_rows(GLOBALS, rows)


def _storage(variable: GlobalVariable) -> str:
    if variable.type.address_space == AddressSpace.GroupShared:
        return "groupshared"
    if variable.initializer is None:
        return "external"
    return "constant" if variable.is_constant else "static"


def costs_table(code: Code) -> pd.DataFrame:
    costs = code.shared(Costs)
    return from_rows(COSTS, [(demangle(entry.name), *costs.of_entry(entry)) for entry in costs.entries])


@dataclass
class _Line:
    text: str | None
    instructions: int = 0
    samples: int = 0
    scratch_bytes: int = 0
    peak_live: int | None = None
    divergent_branches: int = 0


def line_costs_table(content: Content) -> pd.DataFrame:
    """What has no HLSL line is in a last row without one."""
    code = content.shown_code
    costs = code.shared(Costs)
    lines: dict[tuple[str | None, int | None], _Line] = {}
    for function in code.module.definitions:
        live = code.shared(Liveness).of(function)
        for instruction in function.instructions:
            if is_debug_call(instruction):
                continue
            place = content.source_location(_first_use(code, instruction))
            key = (place.file or None, place.line) if place else (None, None)
            if key not in lines:
                text = content.source_line(place) if place else None
                lines[key] = _Line(text and text.strip())
            line = lines[key]
            line.instructions += 1
            line.samples += is_sample(instruction)
            line.scratch_bytes += costs.local_bytes(instruction)
            line.divergent_branches += costs.is_divergent(instruction)
            line.peak_live = max(line.peak_live or 0, live[instruction.index]) if live else line.peak_live
    ordered = sorted(lines, key=lambda key: (key[1] is None, key[0] or "", key[1] or 0))
    counts = [name for name in LINE_COSTS if not name.startswith("source_")]
    return from_rows(LINE_COSTS, [(*key, *(getattr(lines[key], name) for name in counts)) for key in ordered])


def _first_use(code: Code, instruction: Instruction) -> Instruction:
    """An `alloca` has no line of its own."""
    users = code.uses.of(instruction) if instruction.opcode == "alloca" else ()
    return next((user for user in users if user.location is not None), instruction)


def slice_table(
    code: Code,
    instructions: pd.DataFrame,
    subjects: dict[str, str | int | None],
    function: str | None,
    forward: bool | None,
) -> pd.DataFrame:
    """The rows of `instructions` that are in the slice of the one subject that is given."""
    found = _starts(code, subjects, function)
    slices = code.shared(Slices)
    is_forward = not found.writes if forward is None else forward
    sliced = slices.forward(found.reads) if is_forward else slices.backward(found.writes or found.reads)
    members = set(sliced)
    everything = (each for function in code.module.definitions for each in function.instructions)
    return instructions.iloc[[row for row, each in enumerate(everything) if each in members]].copy()


def _starts(code: Code, subjects: dict[str, str | int | None], function: str | None) -> starts.Starts:
    given = [(kind, subject) for kind, subject in subjects.items() if subject is not None]
    if len(given) != 1:
        raise TypeError("slice() takes exactly one of output, value, field and resource")
    if faults := code.module.damage():
        raise DxilError(f"a slice of damaged code would have gaps: {faults[0].message}", hint="See validate().")
    [(kind, subject)] = given
    if kind == "value":
        return starts.of_value(code, subject if isinstance(subject, str) else index(subject), function)
    if function is not None:
        raise TypeError("function goes only with value")
    if not isinstance(subject, str):
        raise TypeError(f"the {kind} is given by its name, not by {type(subject).__name__}")
    return {"output": starts.of_output, "field": starts.of_field, "resource": starts.of_resource}[kind](code, subject)
