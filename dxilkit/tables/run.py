"""Tables of what a run found, of how it used blocks, and of one thread's steps."""

from collections.abc import Callable, Iterator, Sequence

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

_PLACE = {
    "source_line": OPTIONAL_INTEGER,
    "source": TEXT,
    "source_file": TEXT,
    "function": TEXT,
    "block": INTEGER,
    "instruction": INTEGER,
}
FINDINGS = {"kind": TEXT, "message": TEXT, "count": INTEGER, "thread": INTEGER, "text": TEXT, **_PLACE}
BLOCKS = {"function": TEXT, "block": INTEGER, "label": TEXT, "threads": INTEGER, "waves": INTEGER, "wave_share": NUMBER}
DIFFERENCES = {"output": TEXT, "count": INTEGER, "element": TEXT, "thread": OPTIONAL_INTEGER, "a": TEXT, "b": TEXT}
TRACE = {"text": TEXT, "operands": TEXT, "result": TEXT, "variable": TEXT, **_PLACE, "is_helper": FLAG}

Speller = Callable[[Instruction], str]


def findings_table(content: Content, findings: Sequence[Finding], text_of: Speller) -> pd.DataFrame:
    rows = [
        (f.kind, f.message, f.count, f.thread, text_of(f.instruction), *_place(content, f.instruction))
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


def differences_table(differences: Sequence[Difference]) -> pd.DataFrame:
    return from_rows(DIFFERENCES, [difference[: len(DIFFERENCES)] for difference in differences])


def trace_table(content: Content, steps: Sequence[TraceStep], text_of: Speller) -> pd.DataFrame:
    return from_rows(TRACE, _trace_rows(content, steps, text_of)).rename_axis("step")


def _trace_rows(content: Content, steps: Sequence[TraceStep], text_of: Speller) -> Iterator[tuple[object, ...]]:
    code = content.shown_code
    names = code.shared(variable_names)
    described = {each: (text_of(each), _place(content, each)) for each in {step.instruction for step in steps}}
    for instruction, texts, result, is_helper in steps:
        pairs = dict(zip(instruction.operands, texts, strict=False))
        operands = [f"{code.printer.value(v)} = {text}" for v, text in pairs.items() if not isinstance(v, Constant)]
        text, place = described[instruction]
        yield text, ", ".join(operands), result, ", ".join(names.get(instruction, ())), *place, is_helper


def _place(content: Content, instruction: Instruction) -> tuple[object, ...]:
    in_code = instruction.block.function.name, instruction.block.index, instruction.index
    location = content.source_location(instruction)
    if location is None:
        return None, None, None, *in_code
    line = content.source_line(location)
    return location.line, line and line.strip(), location.file, *in_code
