"""Pairing the instructions of a shader's module with those of its debug module."""

from dxilkit.assembly.printer import Printer
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.values import Value


class Twins:
    """A function has twins only if its two versions differ by nothing but debug calls."""

    def __init__(self, compiled: Code, debug: Code) -> None:
        self.runtime_code = compiled
        self.debug = debug
        self._by_function: dict[str, dict[int, Instruction]] = {}

    def find(self, function: str, index: int) -> Instruction | None:
        """The debug module's instruction for one of the compiled module."""
        if function not in self._by_function:
            own, theirs = (_without_debug_calls(code, function) for code in (self.runtime_code, self.debug))
            pairs = zip(own, theirs, strict=True) if len(own) == len(theirs) else ()
            self._by_function[function] = {instruction.index: twin for instruction, twin in pairs}
        return self._by_function[function].get(index)


class TwinPrinter(Printer):
    """Spells the compiled module's values and blocks as the debug module's listing names them."""

    def __init__(self, twins: Twins) -> None:
        super().__init__(twins.runtime_code.module, twins.runtime_code.inventories)
        self._twins = twins

    def value(self, value: Value) -> str:
        twin = self._twin_of(value)
        return super().value(value) if twin is None else self._twins.debug.printer.value(twin)

    def typed_value(self, value: Value) -> str:
        twin = self._twin_of(value)
        return super().typed_value(value) if twin is None else self._twins.debug.printer.typed_value(twin)

    def block_label(self, block: BasicBlock) -> str:
        twin = self._twin_of(block.instructions[-1]) if block.instructions else None
        return super().block_label(block) if twin is None else self._twins.debug.printer.block_label(twin.block)

    def _twin_of(self, value: Value) -> Instruction | None:
        return self._twins.find(value.block.function.name, value.index) if isinstance(value, Instruction) else None


def _without_debug_calls(code: Code, name: str) -> list[Instruction]:
    function = code.functions.get(name)
    return [each for each in function.instructions if not is_debug_call(each)] if function else []
