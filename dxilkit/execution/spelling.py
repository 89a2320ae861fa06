"""What one thread holds, in words."""

import numpy as np

from dxilkit.common.phrases import first_few
from dxilkit.dxil.overloads import is_handle_type
from dxilkit.execution.layout import NOWHERE
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import RANGE_SHIFT, REGISTER_MASK
from dxilkit.execution.values import Array, Data, signed, unwrap
from dxilkit.ir.instructions import Call
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import Undef, Value

_MOST_NUMBERS = 16


def as_listed(numbers: Array) -> Array:
    """Integers have no sign of their own, and a listing shows them as signed."""
    return signed(numbers) if numbers.dtype.kind == "u" else numbers


def spell_number(number: object) -> str:
    """The shortest text that gives the same bits back."""
    if isinstance(number, bool | np.bool_):
        return str(number).lower()
    return str(number).replace("nan", "NaN")


def spell(plan: Plan, value: Value, data: Data) -> str:
    """`data` is what `values.at` gives. A load shows only the components that the code takes."""
    if data is None or isinstance(value, Undef):
        return "" if data is None else "undef"
    if is_handle_type(value.type):
        number, register = int(data) >> RANGE_SHIFT, int(data) & REGISTER_MASK
        if 0 <= number < len(plan.ranges.all):
            return plan.ranges.all[number].label(register)
        return "undef" if data == NOWHERE else f"heap[{register}]"
    if isinstance(value.type, PointerType):
        if data[0] == NOWHERE:
            return "null"
        step = plan.code.sizes.size(unwrap(value.type.pointee)[0]) if value.type.pointee else 1
        return f"&{plan.constants.variables[data[0]].name}[{data[1] // max(step, 1)}]"
    if isinstance(value, Call) and isinstance(data, tuple):
        used = plan.used_members(value)
        shown = [_numbers(data[member]) if member in used else "_" for member in range(max(used, default=-1) + 1)]
        return f"({', '.join(shown)})"
    return _numbers(data)


def _numbers(data: Data) -> str:
    if isinstance(data, tuple):
        return f"({first_few([_numbers(member) for member in data], _MOST_NUMBERS)})"
    numbers = as_listed(np.asarray(data))
    if not numbers.ndim:
        return spell_number(numbers[()])
    return f"({first_few([spell_number(number) for number in numbers.flat], _MOST_NUMBERS)})"
