"""The flags of instructions and constant expressions."""

from dxilkit.assembly.parsing.state import State
from dxilkit.ir.vocabulary import FAST_MATH_FLAGS, FLOAT_OPERATORS, OPERATOR_FLAGS

_MODERN_FAST_MATH = ("fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
# By opcode, in a listing's order.
_FLAGS = {**OPERATOR_FLAGS, "getelementptr": ("inbounds",)}
_MODERN_FLAGS = {
    **_FLAGS,
    **dict.fromkeys((*FLOAT_OPERATORS, "fcmp", "fneg", "call", "select", "phi", "fptrunc", "fpext"), _MODERN_FAST_MATH),
    **dict.fromkeys(("zext", "uitofp"), ("nneg",)),
    "getelementptr": ("inbounds", "nusw", "nuw"),
    "trunc": ("nuw", "nsw"),
    "or": ("disjoint",),
    "icmp": ("samesign",),
}
_ALL_FLAGS = frozenset(flag for flags in _MODERN_FLAGS.values() for flag in flags)


def read_flags(state: State, opcode: str) -> tuple[str, ...]:
    cursor = state.cursor
    if cursor.tokens[cursor.position] not in _ALL_FLAGS:
        return ()
    written = []
    allowed = _MODERN_FLAGS.get(opcode, ())
    while cursor.peek() in _ALL_FLAGS:
        flag = cursor.take()
        written.append(flag)
        if flag not in allowed:
            state.fault(f"{opcode} cannot have the flag {flag}", f"Delete '{flag}'.")
        elif flag not in _FLAGS.get(opcode, ()):
            state.modern(f"the flag {flag}" if flag not in FAST_MATH_FLAGS else f"fast-math flags on {opcode}")
    return ("fast",) if "fast" in written else tuple(flag for flag in allowed if flag in written)
