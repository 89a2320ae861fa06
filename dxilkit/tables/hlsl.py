"""The tables of decompiled HLSL."""

import pandas as pd

from dxilkit.decompiler.program import Decompiled
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows

_LINES = {"line": INTEGER, "text": TEXT, "function": TEXT, "instructions": "object"}
_GAPS = {"function": TEXT, "instruction": OPTIONAL_INTEGER, "reason": TEXT}


def lines_table(result: Decompiled) -> pd.DataFrame:
    rows = (
        (
            number,
            line.text,
            line.instructions[0].block.function.name if line.instructions else None,
            tuple(instruction.index for instruction in line.instructions),
        )
        for number, line in enumerate(result.lines, 1)
    )
    return from_rows(_LINES, rows)


def gaps_table(result: Decompiled) -> pd.DataFrame:
    rows = (
        (gap.function.name if gap.function else None, gap.instruction.index if gap.instruction else None, gap.reason)
        for gap in result.gaps
    )
    return from_rows(_GAPS, rows)
