"""The arguments with which DXC compiles decompiled text to a shader like the original."""

from dxilkit.decompiler.declaring.heads import Head
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.dxil.code import Code
from dxilkit.ir.module import Function
from dxilkit.ir.vocabulary import FLOAT_OPERATORS
from dxilkit.spec.flags import ShaderFlag

# With fewer float instructions than this, that none is `fast` is more likely the work of `precise` than of -Gis.
_MIN_STRICT_INSTRUCTIONS = 12


def is_strict(code: Code) -> bool:
    """Whether all float arithmetic is exact, so that one argument can say so instead of `precise` everywhere."""
    arithmetic = [each for opcode in FLOAT_OPERATORS for each in code.index.by_opcode.get(opcode, ())]
    return len(arithmetic) >= _MIN_STRICT_INSTRUCTIONS and not any("fast" in each.flags for each in arithmetic)


def arguments_for(declarations: Declarations, heads: dict[Function, Head]) -> list[str]:
    program = declarations.program
    entry = program.entry
    args = ["-T", program.profile or "", *(["-E", heads[entry.function].name] if entry and entry.function else [])]
    # The text needs `select`, and `&&` that skips its right side.
    args += ["-HV", "2021"]
    denormals = entry.function.attributes.find("fp32-denorm-mode") if entry and entry.function else None
    for is_needed, added in (
        (not program.uses_min_precision, ["-enable-16bit-types"]),
        (is_strict(declarations.code), ["-Gis"]),
        (program.flags & ShaderFlag.AllResourcesBound, ["-all-resources-bound"]),
        (denormals and denormals.value in ("preserve", "ftz"), ["-denorm", str(denormals and denormals.value)]),
        (declarations.has_payload_qualifiers and not program.model_at_least(6, 7), ["-enable-payload-qualifiers"]),
        (
            program.is_library and program.model_at_least(6, 7) and not declarations.has_payload_qualifiers,
            ["-disable-payload-qualifiers"],
        ),
    ):
        args += added if is_needed else []
    return args
