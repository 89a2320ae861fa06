"""The `Interlocked` functions, on a place or on an offset in a byte-address buffer."""

from collections.abc import Sequence

from dxilkit.decompiler.graph import bits, forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, is_float, numeric, with_sign
from dxilkit.decompiler.lifting.state import Lifting
from dxilkit.ir.instructions import Instruction


def atomic(
    state: Lifting, instruction: Instruction, operation: str, target: Sequence[Node], value: Node
) -> Node | None:
    """`operation` is a name from `AtomicBinOpCode`. `target` is a place, or a buffer and an offset."""
    is_signed = operation[0] == "I" if operation.endswith(("Min", "Max")) else None
    if len(target) == 1:
        kind = target[0].kind
        if with_sign(kind, is_signed) is not kind or (is_float(kind) and operation != "Exchange"):
            raise InexpressibleError(f"the atomic {operation} does not fit its target's type")
    name = operation if is_signed is None else operation[1:]
    is_wanted = operation == "Exchange" or bool(state.declarations.code.uses.of(instruction))
    return _call(state, name, target, [value], is_wanted, is_signed)


def exchange_if(
    state: Lifting, instruction: Instruction, target: Sequence[Node], expected: Node, value: Node
) -> Node | None:
    is_wanted = bool(state.declarations.code.uses.of(instruction))
    name = "CompareExchange" if is_wanted else "CompareStore"
    is_of_floats = len(target) == 1 and is_float(target[0].kind)
    return _call(state, name + "FloatBitwise" * is_of_floats, target, [expected, value], is_wanted, None)


def _call(
    state: Lifting, name: str, target: Sequence[Node], values: list[Node], is_wanted: bool, is_signed: bool | None
) -> Node | None:
    builder, stored = state.builder, values[0].kind
    is_method = len(target) > 1
    kind = with_sign(stored, bool(is_signed)) if is_method else target[0].kind
    args = [*target, *(bits.exactly(builder, value, kind) for value in values)]
    if is_method:
        form = forms.method(f"Interlocked{name}{'64' * (kind.size == 8)}", Motion.EFFECT)
    else:
        form = forms.function(f"Interlocked{name}", Motion.EFFECT)
    if not is_wanted:
        builder.make(form, None, args)
        return None
    original = builder.output_argument(numeric(kind), "original")
    return bits.reinterpret(builder, builder.result_in(original, builder.make(form, None, (*args, original))), stored)
