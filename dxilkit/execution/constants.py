"""The values of constants, and the variables that they point to."""

from collections.abc import Iterator
from math import prod
from typing import Literal

import numpy as np

from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.variables import variable_names
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution.layout import Variable, laid_out, zero_of
from dxilkit.execution.operations.instructions import computation_of
from dxilkit.execution.storage import Storage
from dxilkit.execution.values import ALL, DTYPES, Data, dtype_of, uniform, unwrap
from dxilkit.ir.instructions import Alloca
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import PointerType, StructType, Type, array
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, ConstantFloat, ConstantInt, Undef, Value, Zero, int_value
from dxilkit.spec.enums import AddressSpace

MAX_VARIABLE_BYTES = 16 << 20
# Of one value: its numbers, and the members of its structs.
MAX_VALUE_PARTS = 1 << 16


class Constants:
    """Works out each constant once, and numbers the variables that it meets."""

    def __init__(self, code: Code) -> None:
        self.data: dict[Value, Data] = {}
        self.variables: list[Variable] = []
        self._code = code
        self._checked_types: set[Type] = set()

    def of(self, value: Value, depth: int = 0) -> Data:
        if depth > MAX_NESTING_DEPTH:
            raise LimitError(f"a constant is nested more than {MAX_NESTING_DEPTH} deep")
        if value not in self.data:
            self.check_type(value.type)
            self.data[value] = self._evaluate(value, depth + 1)
        return self.data[value]

    def allocate(self, alloca: Alloca) -> Data:
        count = int_value(alloca.operands[0])
        if count is None:
            raise DxilError("the size of a local array must be a constant")
        names = self._code.shared(variable_names).get(alloca) or [self._code.printer.value(alloca)]
        return self._declare(names[0], array(alloca.allocated_type, count), "thread")

    def check_type(self, type_: Type) -> None:
        """Refuse a type whose values could not be held."""
        if type_ not in self._checked_types:
            if sum(count for _, count in _numbers_in(type_)) > MAX_VALUE_PARTS:
                raise LimitError(f"a value of type {type_} holds more than {MAX_VALUE_PARTS:,} numbers")
            self._checked_types.add(type_)

    def _evaluate(self, value: Value, depth: int) -> Data:
        match value:
            case ConstantInt():
                return uniform(value.value, dtype_of(value.type))
            case ConstantFloat():
                dtype = dtype_of(value.type)
                return uniform(value.bits % (1 << 8 * dtype.itemsize), f"u{dtype.itemsize}").view(dtype)
            case Undef() | Zero():
                return zero_of(value.type)
            case ConstantAggregate():
                members = [self.of(operand, depth) for operand in value.operands]
                return np.stack(members) if unwrap(value.type)[0] in DTYPES else tuple(members)
            case ConstantExpr():
                operands = [self.of(operand, depth) for operand in value.operands]
                return computation_of(value, self._code.sizes)(*operands)
            case GlobalVariable():
                return self._global(value, depth)
        raise DxilError(f"{self._code.printer.value(value)} cannot be an operand")

    def _global(self, value: GlobalVariable, depth: int) -> Data:
        name = demangle(value.name) or self._code.printer.value(value)
        if value.type.address_space == AddressSpace.GroupShared:
            return self._declare(name, value.value_type, "group")
        if value.initializer is None:
            raise DxilError(f"the variable {name} is defined outside this module")
        if value.initializer.type is not value.value_type:
            raise DxilError(f"the variable {name} holds {value.value_type}, but starts as {value.initializer.type}")
        pointer = self._declare(name, value.value_type, "run" if value.is_constant else "thread")
        variable = self.variables[-1]
        if not isinstance(value.initializer, Undef):
            storage = Storage(variable.size)
            if not isinstance(value.initializer, Zero):
                content = self.of(value.initializer, depth)
                for offsets, numbers in laid_out(value.value_type, content, self._code.sizes):
                    storage.write(offsets, numbers, ALL)
            variable.initial = storage.bytes
        return pointer

    def _declare(self, name: str, type_: Type, scope: Literal["thread", "group", "run"]) -> Data:
        grain = min((self._code.sizes.size(number) for number, _ in _numbers_in(type_)), default=1)
        size = self._code.sizes.size(type_)
        if size > MAX_VARIABLE_BYTES:
            raise LimitError(f"{name} takes {size:,} bytes, and a run allows a variable {MAX_VARIABLE_BYTES:,}")
        self.variables.append(Variable(len(self.variables), name, size, min(grain, 4), scope))
        return uniform(len(self.variables) - 1, np.int64), uniform(0, np.int64)


def _numbers_in(type_: Type) -> Iterator[tuple[Type, int]]:
    """The numbers and pointers that a type is made of, each with how often it repeats."""
    pending = [(type_, 1, 0)]
    for _ in range(MAX_VALUE_PARTS):
        if not pending:
            return
        outer, times, depth = pending.pop()
        element, shape = unwrap(outer)
        times *= prod(max(length, 1) for length in shape)
        if depth + len(shape) > MAX_NESTING_DEPTH // 4:
            break
        if isinstance(element, StructType) and element.members:
            pending += [(member, times, depth + len(shape) + 1) for member in element.members]
        elif element in DTYPES or isinstance(element, PointerType | StructType):
            yield element, times
        else:
            raise DxilError(f"{element} is not one of DXIL's number types")
    raise LimitError(f"the type {type_} has too many parts, or contains itself")
