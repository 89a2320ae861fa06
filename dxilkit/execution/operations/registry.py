"""The tables of operations, which the modules of this package fill."""

from collections.abc import Callable
from typing import TypeVar

from dxilkit.errors import DxilError
from dxilkit.execution.values import Array, Data

Handler = Callable[..., Data]
_Handler = TypeVar("_Handler", bound=Handler)
_Choice = TypeVar("_Choice")

# A function of the operands alone. DXIL operations go without their opcode.
PURE: dict[str, Handler] = {}
# A function of the lanes, the instruction and then the operands, by DXIL operation or LLVM opcode.
STATEFUL: dict[str, Handler] = {}
# The operations that read other lanes, which must then stay beside one another.
ACROSS_WAVE: set[str] = set()
ACROSS_QUAD: set[str] = set()


def pure(*names: str) -> Callable[[_Handler], _Handler]:
    return _adding_to(PURE, names)


def stateful(*names: str) -> Callable[[_Handler], _Handler]:
    return _adding_to(STATEFUL, names)


def across_wave(name: str) -> Callable[[_Handler], _Handler]:
    ACROSS_WAVE.add(name)
    return stateful(name)


def across_quad(*names: str) -> Callable[[_Handler], _Handler]:
    ACROSS_QUAD.update(names)
    return stateful(*names)


def _adding_to(table: dict[str, Handler], names: tuple[str, ...]) -> Callable[[_Handler], _Handler]:
    def add(handler: _Handler) -> _Handler:
        table.update(dict.fromkeys(names, handler))
        return handler

    return add


def chosen(mode: Array, *choices: _Choice) -> _Choice:
    """What a constant operand selects, given the choices in the order of its enumeration."""
    if mode.size != 1 or int(mode[0]) >= len(choices):
        raise DxilError(f"an operand that selects a mode or a component must be a constant below {len(choices)}")
    return choices[int(mode[0])]
