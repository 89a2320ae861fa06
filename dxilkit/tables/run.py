"""Tables of what a run found, of how it used blocks, and of one thread's steps."""

from collections.abc import Iterator, Sequence

import pandas as pd

from dxilkit.dxil.variables import variable_names
from dxilkit.execution.differences import Difference
from dxilkit.execution.findings import Finding
from dxilkit.execution.job import Job
from dxilkit.execution.recording import BlockCounter, TraceStep
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.values import Constant
from dxilkit.loading.content import Content
from dxilkit.tables.frame import FLAG, INTEGER, NUMBER, OPTIONAL_INTEGER, TEXT, from_rows

_PLACE = {"function": TEXT, "block": INTEGER, "instruction": INTEGER, "text": TEXT}
_SOURCE = {"source_file": TEXT, "source_line": OPTIONAL_INTEGER, "source": TEXT}
FINDINGS = {"kind": TEXT, "message": TEXT, "count": INTEGER, "thread": INTEGER, **_PLACE, **_SOURCE}
BLOCKS = {"function": TEXT, "block": INTEGER, "label": TEXT, "threads": INTEGER, "waves": INTEGER, "wave_share": NUMBER}
DIFFERENCES = {"output": TEXT, "count": INTEGER, "element": TEXT, "thread": OPTIONAL_INTEGER, "a": TEXT, "b": TEXT}
TRACE = {**_PLACE, "operands": TEXT, "result": TEXT, "variable": TEXT, **_SOURCE, "is_helper": FLAG}


def findings_table(content: Content, findings: Sequence[Finding]) -> pd.DataFrame:
    rows = [
        (f.kind, f.message, f.count, f.thread, *_place(content, f.instruction), *_source(content, f.instruction))
        for f in findings
    ]
    return from_rows(FINDINGS, rows)


def blocks_table(job: Job, counts: BlockCounter) -> pd.DataFrame:
    code, rows = job.plan.code, []
    for function in filter(job.plan.bodies.__contains__, code.module.definitions):
        for block in function.blocks:
            threads, waves = counts.threads[block], counts.waves[block]
            share = threads / (waves * job.grid.wave_size) if waves else None
            rows.append((function.name, block.index, code.printer.block_label(block), threads, waves, share))
    return from_rows(BLOCKS, rows)


def trace_table(content: Content, steps: Sequence[TraceStep]) -> pd.DataFrame:
    return from_rows(TRACE, _trace_rows(content, steps)).rename_axis("step")


def _trace_rows(content: Content, steps: Sequence[TraceStep]) -> Iterator[tuple[object, ...]]:
    code = content.shown_code
    names = code.shared(variable_names)
    for instruction, texts, result, is_helper in steps:
        pairs = dict(zip(instruction.operands, texts, strict=False))
        operands = [f"{code.printer.value(v)} = {text}" for v, text in pairs.items() if not isinstance(v, Constant)]
        variable = ", ".join(names.get(instruction, ())) or None
        place, source = _place(content, instruction), _source(content, instruction)
        yield *place, ", ".join(operands), result or None, variable, *source, is_helper


def _place(content: Content, instruction: Instruction) -> tuple[str, int, int, str]:
    function = instruction.block.function
    text = content.shown_code.printer.instruction_texts(function)[instruction.index]
    return function.name, instruction.block.index, instruction.index, text


def _source(content: Content, instruction: Instruction) -> tuple[str | None, int | None, str | None]:
    location = content.source_location(instruction)
    if location is None:
        return None, None, None
    line = content.source_line(location)
    return location.file, location.line, line and line.strip()


def differences_table(differences: Sequence[Difference]) -> pd.DataFrame:
    return from_rows(DIFFERENCES, [difference[: len(DIFFERENCES)] for difference in differences])
