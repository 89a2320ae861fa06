"""The names that debug information has for values and variables."""

from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.state import Lifting
from dxilkit.ir.instructions import Call
from dxilkit.ir.metadata import DINode, MDValue, MetadataOperand
from dxilkit.ir.module import Function


def name_from_debug_info(state: Lifting, function: Function) -> None:
    """A value that several variables hold gets the name of the first."""
    named: set[object] = set()
    has_debug_info = any(name in state.declarations.code.functions for name in ("llvm.dbg.value", "llvm.dbg.declare"))
    for call in function.instructions if has_debug_info else ():
        if (
            not isinstance(call, Call)
            or not isinstance(call.callee, Function)
            or not call.callee.name.startswith("llvm.dbg.")
        ):
            continue
        held = [each.metadata for each in call.operands if isinstance(each, MetadataOperand)]
        if len(held) < 2 or not isinstance(held[0], MDValue) or not isinstance(held[1], DINode):
            continue
        name, lifted = held[1].fields.get("name"), state.values.get(held[0].value)
        if not isinstance(name, str) or lifted is None:
            continue
        name = name.removeprefix("global.").rpartition(".")[2] if not name.rpartition(".")[2].isdigit() else name
        if isinstance(lifted, Address):
            if lifted.base.form is forms.VARIABLE and lifted.base.data not in named:
                named.add(lifted.base.data)
                lifted.base.data.hint = name
            continue
        for node in [lifted] if isinstance(lifted, Node) else lifted:
            whole = node.args[0] if isinstance(node, Node) and node.form is forms.LANE else node
            if isinstance(whole, Node) and whole not in named:
                named.add(whole)
                (whole.data if whole.form is forms.VARIABLE else whole).hint = name
