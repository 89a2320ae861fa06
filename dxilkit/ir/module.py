"""Modules, and the globals and functions in them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from dxilkit.errors import Fault
from dxilkit.ir.attributes import NO_ATTRIBUTES, AttributeList
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import DebugRecord, MDNode
from dxilkit.ir.types import FunctionType, PointerType, StructType, Type, pointer
from dxilkit.ir.values import Argument, Constant, Value


@dataclass(frozen=True, slots=True)
class Comdat:
    name: str
    selection: str = "any"


class GlobalValue(Constant):
    """`type` is the pointer and `value_type` what it points to.

    `qualifiers` are the keywords after the linkage, in the listing's order: visibility, DLL storage,
    `thread_local`, `unnamed_addr`, and newer LLVM's `dso_local` and `local_unnamed_addr`.
    """

    type: PointerType

    def __init__(self, name: str, type_: PointerType, value_type: Type) -> None:
        self.type = type_
        self.name = name
        self.value_type = value_type
        self.linkage = "external"
        self.qualifiers: tuple[str, ...] = ()
        self.alignment = 0
        self.section = ""
        self.comdat: Comdat | None = None
        self.metadata: dict[str, MDNode] = {}
        self.origin: int | tuple[int, int] | None = None


class GlobalVariable(GlobalValue):
    def __init__(self, name: str, type_: PointerType, value_type: Type, is_constant: bool = False) -> None:
        super().__init__(name, type_, value_type)
        self.is_constant = is_constant
        self.is_externally_initialized = False
        self.initializer: Value | None = None


class Alias(GlobalValue):
    aliasee: Value


class Function(GlobalValue):
    """Its body is read on first use, by `read_body`, which fills the two lists that it is given."""

    value_type: FunctionType

    def __init__(self, name: str, function_type: FunctionType, type_: PointerType | None = None) -> None:
        super().__init__(name, type_ or pointer(function_type), function_type)
        self.is_declaration = True
        self.attributes: AttributeList = NO_ATTRIBUTES
        self.calling_convention = 0
        self.garbage_collector = ""
        # By keyword: "prefix", "prologue", "personality".
        self.extra_operands: dict[str, Value] = {}
        # From newer LLVM's text: the records that stand before an instruction.
        self.debug_records: dict[Instruction, list[DebugRecord]] = {}
        self.read_body: Callable[[list[BasicBlock], list[Instruction]], None] | None = None
        self._blocks: list[BasicBlock] = []
        self._instructions: list[Instruction] = []

    @cached_property
    def arguments(self) -> list[Argument]:
        """Their names, like the function's attachments, come with the body."""
        return [Argument(parameter, index) for index, parameter in enumerate(self.value_type.parameters)]

    def load_body(self) -> None:
        read, self.read_body = self.read_body, None
        if read is not None:
            read(self._blocks, self._instructions)

    @property
    def blocks(self) -> list[BasicBlock]:
        if self.read_body is not None:
            self.load_body()
        return self._blocks

    @property
    def instructions(self) -> list[Instruction]:
        """Every block's instructions in order, so that `instructions[i].index == i`."""
        if self.read_body is not None:
            self.load_body()
        return self._instructions


@dataclass(eq=False)
class Module:
    data_layout: str = ""
    triple: str = ""
    source_filename: str = ""
    inline_assembly: str = ""
    structs: list[StructType] = field(default_factory=list)
    comdats: list[Comdat] = field(default_factory=list)
    globals: list[GlobalVariable] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    named_metadata: dict[str, list[MDNode]] = field(default_factory=dict)
    # Attachment kinds in the order of their ids, which is the order that a listing prints them in.
    metadata_kinds: list[str] = field(default_factory=list)
    # Complete only after `load_bodies`.
    faults: list[Fault] = field(default_factory=list)
    # Reading had to stop or skip; what was read is here.
    is_partial: bool = False
    # From text: the comment lines before the first statement, without their `;`.
    header_comments: list[str] = field(default_factory=list)
    # From text: each construct that only newer LLVM has, with the (line, column) of its first use.
    modern_constructs: dict[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions if not function.is_declaration]

    def load_bodies(self) -> None:
        for function in self.functions:
            if function.read_body is not None:
                function.load_body()

    def damage(self) -> list[Fault]:
        """The faults that DXC would not read past. This reads every function body."""
        self.load_bodies()
        return [fault for fault in self.faults if not fault.is_tolerated]
