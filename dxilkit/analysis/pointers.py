"""Which variable a pointer points into."""

from collections.abc import Sequence

from dxilkit.analysis.solver import Analysis
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.values import ConstantExpr, Value


class PointerRoots(Analysis[Value, Value]):
    """What each pointer was derived from by `getelementptr` and `bitcast`."""

    def __init__(self, *, through_constant_casts: bool = True) -> None:
        super().__init__()
        self._through_constant_casts = through_constant_casts

    def inputs(self, node: Value) -> Sequence[Value]:
        if not isinstance(node, (Instruction, ConstantExpr)):
            return ()
        is_cast = node.opcode == "bitcast" and (self._through_constant_casts or isinstance(node, Instruction))
        return node.operands[:1] if is_cast or node.opcode == "getelementptr" else ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Value:
        # Unreachable code may derive a pointer from itself.
        return self.known.get(inputs[0], node) if inputs else node
