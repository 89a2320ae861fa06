"""The LLVM intrinsics that DXIL uses."""

from dxilkit.ir.attributes import Attribute, AttributeList
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.values import Value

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


def is_debug_intrinsic(value: Value) -> bool:
    return isinstance(value, Function) and value.name.startswith("llvm.dbg.")


def is_debug_call(instruction: Instruction) -> bool:
    return isinstance(instruction, Call) and is_debug_intrinsic(instruction.callee)
