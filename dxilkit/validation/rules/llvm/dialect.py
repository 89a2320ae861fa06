"""Bitcode.Valid for text in today's LLVM dialect: one finding, which lists what DXIL forbids."""

import re

from dxilkit.common.phrases import first_few
from dxilkit.errors import Fault, Place
from dxilkit.ir.module import Module
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.validity import VALID

# Real output has dozens of each of these, which would bury the rest.
_FAMILY = re.compile(r"the (attribute|flag) (.*)|newer (debug info) \((.*)\)")
_FAMILY_NAMES = {"attribute": "newer attributes", "flag": "newer flags", "debug info": "newer debug info"}
_MAX_IN_FAMILY = 6
# By the start of a construct's name.
_REPLACEMENTS = {
    "opaque pointers": "Give each pointer its type, as in float*.",
    "target types": "A resource is a %dx.types.Handle.",
    "llvm.dx.": "Call the @dx.op.* operation that does the same.",
    "poison": "Write undef for poison.",
    "fneg": "Write fneg as 'fsub float -0.0, %x'.",
    "freeze": "Delete the freeze and use its operand.",
    "splat": "List every element of the vector.",
    "numbered labels": "Give the block a name, or delete the label: a numbered block needs none.",
    "numbered parameters": "Give the parameter a name, or none.",
    "debug records": "Call @llvm.dbg.value or @llvm.dbg.declare.",
    "the attribute memory": "Write readnone or readonly for memory(...).",
    "the attribute": "Delete the attribute.",
    "the flag": "Delete the flag.",
    "fast-math flags": "Only floating-point arithmetic and fcmp take fast-math flags.",
    "newer debug info": "Delete what is newer from the debug info, or correct its spelling.",
    "source_filename": "Delete the source_filename line.",
}


@check(VALID, over=lambda ctx: [ctx.module] if ctx.module.modern_constructs else [], needs=Needs.MODULE)
def text_is_in_dxils_dialect(ctx: Context, module: Module) -> None:
    constructs = module.modern_constructs
    names = _listed(constructs)
    if _is_dxil_with_strays(module):
        message = f"this is DXIL, which is LLVM 3.7's IR, but it uses what only newer LLVM has: {names}"
        hint = " ".join(dict.fromkeys(map(_replacement, list(constructs)[:_MAX_IN_FAMILY])))
    else:
        message = f"this is today's LLVM IR, not yet lowered to DXIL. It uses constructs that DXIL forbids: {names}"
        hint = (
            "Its functions, instructions and control flow can be inspected as they are. To validate it, compile it to "
            "a container (clang-dxc -Fo, or llc -filetype=obj) and load that."
        )
    line, column = next(iter(constructs.values()))
    ctx.report(VALID, message, hint=hint, at=Fault(message, place=Place(line=line, column=column)))


def _listed(constructs: dict[str, tuple[int, int]]) -> str:
    entries = []
    families: dict[str, tuple[int, list[str]]] = {}
    for construct, (line, _) in constructs.items():
        if match := _FAMILY.fullmatch(construct):
            families.setdefault(match[1] or match[3], (line, []))[1].append(match[2] or match[4])
        else:
            entries.append(f"{construct} at line {line}")
    for family, (line, members) in families.items():
        entries.append(f"{_FAMILY_NAMES[family]} ({first_few(members, _MAX_IN_FAMILY)}) from line {line}")
    return "; ".join(entries)


def _is_dxil_with_strays(module: Module) -> bool:
    is_lowered = "dx.entryPoints" in module.named_metadata or any(
        function.name.startswith("dx.op.") for function in module.functions
    )
    has_only_opaque_pointers = any(function.type.pointee is None for function in module.functions)
    return is_lowered and "shadermodel" not in module.triple and not has_only_opaque_pointers


def _replacement(construct: str) -> str:
    known = (advice for start, advice in _REPLACEMENTS.items() if construct.startswith(start))
    return next(known, f"Remove {construct}.")
