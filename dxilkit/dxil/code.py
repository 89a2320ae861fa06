"""One module with the facts derived from it, each worked out on first use and then shared."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from dxilkit.analysis.calls import CallGraph
from dxilkit.analysis.cfg import ControlFlow
from dxilkit.analysis.inventory import Inventories
from dxilkit.analysis.pointers import PointerRoots
from dxilkit.analysis.sizes import DataLayout
from dxilkit.analysis.uses import Uses
from dxilkit.assembly.printer import Printer
from dxilkit.dxil.flags import Requirements
from dxilkit.dxil.handles import Handles
from dxilkit.dxil.model import Program
from dxilkit.dxil.operations import OperationIndex
from dxilkit.dxil.program import read_program
from dxilkit.ir.module import Function, Module

_Fact = TypeVar("_Fact")


class Code:
    def __init__(self, module: Module, reflection: Callable[[], Module | None] | None = None) -> None:
        self.module = module
        self.inventories = Inventories()
        self._reflection = reflection
        self._control_flows: dict[Function, ControlFlow] = {}
        self._shared: dict[Callable[[Code], Any], Any] = {}

    @cached_property
    def program(self) -> Program:
        return read_program(self.module, self._reflection)

    @cached_property
    def printer(self) -> Printer:
        return Printer(self.module, self.inventories)

    @cached_property
    def index(self) -> OperationIndex:
        return OperationIndex(self.module, self.inventories)

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.module, self.inventories)

    @cached_property
    def pointer_roots(self) -> PointerRoots:
        return PointerRoots()

    @cached_property
    def handles(self) -> Handles:
        return Handles(self.program)

    @cached_property
    def requirements(self) -> Requirements:
        return Requirements(self.program, self.index, self.handles, self.inventories)

    @cached_property
    def call_graph(self) -> CallGraph:
        return CallGraph(self.module, self.index.by_callee)

    @cached_property
    def sizes(self) -> DataLayout:
        return DataLayout(self.module.data_layout)

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {function.name: function for function in self.module.functions}

    def control_flow(self, function: Function) -> ControlFlow:
        if function not in self._control_flows:
            self._control_flows[function] = ControlFlow(function)
        return self._control_flows[function]

    def shared(self, work_out: Callable[["Code"], _Fact]) -> _Fact:
        """`work_out(self)`, run once: how a later layer keeps its own facts, such as cbuffer reads."""
        if work_out not in self._shared:
            self._shared[work_out] = work_out(self)
        fact: _Fact = self._shared[work_out]
        return fact
