"""The names that debug information has for values and variables."""

from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node, Variable
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.state import Lifting
from dxilkit.decompiler.names import debug_name
from dxilkit.dxil.variables import variable_names
from dxilkit.ir.module import Function


def name_from_debug_info(state: Lifting, function: Function) -> None:
    """A value that several variables hold gets the name of the first."""
    paths = state.declarations.code.shared(variable_names)
    named: set[Node | Variable] = set()
    for instruction in function.instructions if paths else ():
        lifted = state.values.get(instruction) if paths.get(instruction) else None
        parts = [lifted.base] if isinstance(lifted, Address) else [lifted] if isinstance(lifted, Node) else lifted
        for part in parts or ():
            if isinstance(part, Node):
                whole = part.args[0] if part.form is forms.LANE else part
                subject = whole.data if whole.form is forms.VARIABLE else whole
                if subject not in named:
                    named.add(subject)
                    subject.hint = debug_name(paths[instruction][0])
