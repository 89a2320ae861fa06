"""What a check can look at, and how it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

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
from dxilkit.errors import NOWHERE, DxilError, Fault, Place
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.validation.rule import Rule

_Fact = TypeVar("_Fact")


class Declaration(NamedTuple):
    """The metadata node that says something about a function."""

    function: Function | None
    node: MDNode | None


Subject: TypeAlias = Instruction | BasicBlock | GlobalValue | MDNode | Declaration | Fault | DxilError | None


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    message: str
    hint: str = ""
    place: Place = NOWHERE
    since: tuple[int, int] | None = None


def locate(rule: Rule, message: str, hint: str, at: Subject, since: tuple[int, int] | None = None) -> Finding:
    # What a reader could not read, no version of the validator can.
    return Finding(rule, message, hint, place_of(at), None if isinstance(at, Fault | DxilError) else since)


def place_of(subject: Subject) -> Place:
    if isinstance(subject, Fault):
        return subject.place
    if isinstance(subject, DxilError):
        return Place(bit=subject.bit, line=subject.line, column=subject.column)
    if isinstance(subject, Declaration):
        function, node = subject
        located = node if node is not None and node.origin else function
        return Place(function.name if function else None, None, None, *_origin_of(located))
    if isinstance(subject, Instruction):
        return Place(subject.block.function.name, subject.block.index, subject.index, *_origin_of(subject))
    if isinstance(subject, BasicBlock):
        first = subject.instructions[0] if subject.instructions else None
        return Place(subject.function.name, subject.index, None, *_origin_of(first))
    return Place(subject.name if isinstance(subject, Function) else None, None, None, *_origin_of(subject))


def _origin_of(subject: Instruction | GlobalValue | MDNode | None) -> tuple[int | None, int | None, int | None]:
    """Its bit, line and column."""
    origin: int | tuple[int, int] | None = getattr(subject, "origin", None)
    return (None, *origin) if isinstance(origin, tuple) else (origin, None, None)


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
        # False for text, bare bitcode and debug data, which are judged as DXC's assembler would store them.
        self.is_assembled = container is not None and container.part("DXIL") is not None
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
        self, rule: Rule, message: str, *, hint: str = "", at: Subject = None, since: tuple[int, int] | None = None
    ) -> None:
        """Add a finding. The rule's `fix` and `since` are the defaults for `hint` and `since`."""
        if rule not in self.allowed_rules:
            raise ValueError(f"the running check does not declare {rule.id}")
        self.findings.append(locate(rule, message, hint or rule.fix, at, since or rule.since))
