"""What a check can look at, and how it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from dxilkit.analysis.calls import CallGraph
from dxilkit.analysis.inventory import Inventory
from dxilkit.analysis.sizes import DataLayout
from dxilkit.assembly.printer import Printer
from dxilkit.container.file import Container
from dxilkit.dxil.code import Code
from dxilkit.dxil.flags import Requirements
from dxilkit.dxil.handles import Handles
from dxilkit.dxil.model import Program
from dxilkit.dxil.operations import OperationIndex
from dxilkit.errors import DxilError, Fault
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.validation.rule import Rule

_Fact = TypeVar("_Fact")
Place: TypeAlias = Instruction | BasicBlock | GlobalValue | Fault | DxilError | None


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    message: str
    hint: str = ""
    function: str | None = None
    block: int | None = None
    instruction: int | None = None
    bit: int | None = None
    line: int | None = None
    column: int | None = None
    record: str | None = None
    since: tuple[int, int] | None = None


def locate(rule: Rule, message: str, hint: str, at: Place, since: tuple[int, int] | None = None) -> Finding:
    if isinstance(at, Fault):
        return Finding(
            rule, message, hint, at.function, at.block, at.instruction, at.bit, at.line, at.column, at.record
        )
    if isinstance(at, DxilError):
        return Finding(rule, message, hint, bit=at.bit, line=at.line, column=at.column)
    block = at.block if isinstance(at, Instruction) else at if isinstance(at, BasicBlock) else None
    function = block.function if block else at if isinstance(at, Function) else None
    origin = getattr(at.instructions[0] if isinstance(at, BasicBlock) and at.instructions else at, "origin", None)
    line, column = origin if isinstance(origin, tuple) else (None, None)
    return Finding(
        rule,
        message,
        hint,
        function.name if function else None,
        block.index if block else None,
        at.index if isinstance(at, Instruction) else None,
        origin if isinstance(origin, int) else None,
        line,
        column,
        since=since,
    )


class Context:
    """One validation run. The facts about the module are those of `code`, each worked out once."""

    def __init__(
        self, container: Container | None, code: Code | None, debug: Code | None, printer: Printer | None
    ) -> None:
        self.container = container
        # The debug module, if the caller has one that it could read.
        self.debug = debug
        self._printer = printer
        self.has_code = code is not None
        self.findings: list[Finding] = []
        # Rules that could not be judged everywhere, and why.
        self.unchecked: dict[Rule, str] = {}
        self.allowed_rules: tuple[Rule, ...] = ()
        self._shared: dict[Callable[[Context], Any], Any] = {}
        if code is not None:
            self.code = code
            self.module = code.module
            self.control_flow = code.control_flow

    @cached_property
    def program(self) -> Program:
        return self.code.program

    @cached_property
    def index(self) -> OperationIndex:
        return self.code.index

    @cached_property
    def handles(self) -> Handles:
        return self.code.handles

    @cached_property
    def inventories(self) -> dict[Function, Inventory]:
        """Of each definition, in order."""
        return {function: self.code.inventories[function] for function in self.module.definitions}

    @property
    def requirements(self) -> Requirements:
        return self.code.requirements

    @property
    def call_graph(self) -> CallGraph:
        return self.code.call_graph

    @property
    def sizes(self) -> DataLayout:
        return self.code.sizes

    @property
    def printer(self) -> Printer:
        return self._printer or self.code.printer

    def shared(self, work_out: Callable[["Context"], _Fact]) -> _Fact:
        """`work_out(self)`, run once however many checks ask for it."""
        if work_out not in self._shared:
            self._shared[work_out] = work_out(self)
        fact: _Fact = self._shared[work_out]
        return fact

    def leave_unchecked(self, reason: str) -> None:
        """The running check passes over a subject, so that one cause makes no cascade: its rules cannot pass."""
        for rule in self.allowed_rules:
            self.unchecked.setdefault(rule, reason)

    def report(
        self, rule: Rule, message: str, *, hint: str = "", at: Place = None, since: tuple[int, int] | None = None
    ) -> None:
        """Add a finding. The rule's `fix` and `since` are the defaults for `hint` and `since`."""
        if rule not in self.allowed_rules:
            raise ValueError(f"the running check does not declare {rule.id}")
        self.findings.append(locate(rule, message, hint or rule.fix, at, since or rule.since))
