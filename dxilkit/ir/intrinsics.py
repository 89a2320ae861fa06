"""The LLVM intrinsics that DXIL uses."""

from dxilkit.ir.attributes import Attribute, AttributeList
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function

_DEBUG = AttributeList((Attribute("nounwind"), Attribute("readnone")))
_LIFETIME = AttributeList((Attribute("nounwind"),), (), {1: (Attribute("nocapture"),)})
_ATTRIBUTES = {
    "llvm.dbg.declare": _DEBUG,
    "llvm.dbg.value": _DEBUG,
    "llvm.lifetime.start": _LIFETIME,
    "llvm.lifetime.end": _LIFETIME,
}


def reset_intrinsic_attributes(function: Function) -> None:
    """LLVM gives an intrinsic its own attributes, whatever the file says."""
    function.attributes = _ATTRIBUTES.get(function.name, function.attributes)


def is_debug_call(instruction: Instruction) -> bool:
    callee = instruction.callee if isinstance(instruction, Call) else None
    return isinstance(callee, Function) and callee.name.startswith("llvm.dbg.")
