"""IR text as a module: DXC's dialect, today's LLVM's, and either after editing by hand.

Text that cannot be read raises a DxilError. Text that reads but is wrong gets a Fault, and reading goes on.
"""

from collections.abc import Callable
from typing import TypeVar

from dxilkit.assembly.parsing.body import skip_use_list_order
from dxilkit.assembly.parsing.globals import GlobalReader, ReadRest
from dxilkit.assembly.parsing.outline import find_statements
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.tokens import is_name
from dxilkit.common.collector import collector_paused
from dxilkit.errors import DxilError, Fault, LimitError, Place
from dxilkit.ir.instructions import OperandNamer
from dxilkit.ir.intrinsics import reset_intrinsic_attributes
from dxilkit.ir.module import Module
from dxilkit.ir.type_checks import type_problems

_T = TypeVar("_T")
_STATEMENT_WORDS = ("define", "declare", "attributes", "target", "source_filename")


def parse_module(text: str, operand_name: OperandNamer | None = None) -> Module:
    """`operand_name` gives a call's argument its DXIL name in a fault."""
    with collector_paused():
        module = _ModuleReader(Readers(text.removeprefix("\ufeff"), operand_name)).read()
        if not module.modern_constructs:
            for function in module.functions:
                reset_intrinsic_attributes(function)
            # Without its declarations, much of a module only looks ill typed.
            if all(fault.place.function is not None for fault in module.faults):
                _note_type_problems(module)
    module.faults.sort(key=lambda fault: (fault.place.line, fault.place.column))
    return module


def _note_type_problems(module: Module) -> None:
    noted = {(fault.place.function, fault.place.instruction) for fault in module.faults}
    for function in module.definitions:
        for instruction in function.instructions:
            if (function.name, instruction.index) in noted:
                continue
            for message, hint in type_problems(instruction):
                assert isinstance(instruction.origin, tuple)
                site, (line, column) = (function.name, instruction.block.index, instruction.index), instruction.origin
                module.faults.append(Fault(message, hint, Place(*site, line=line, column=column)))


class _ModuleReader:
    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._globals = GlobalReader(readers)
        self._has_entry_points = "!dx.entryPoints" in self._cursor.tokens
        self._assembly_lines: list[str] = []
        # By a statement's first token: how far it has been read, and what reads the rest.
        self._read_up_to: dict[int, int] = {}
        self._rests: dict[int, ReadRest | None] = {}

    def read(self) -> Module:
        readers = self._readers
        if not self._cursor.end:
            raise DxilError("the text holds no IR, only comments or white space")
        self._read_definitions()
        self._cursor.position = 0
        while self._cursor.position < self._cursor.end:
            self._statement()
        self._state.module.inline_assembly = "".join(self._assembly_lines)
        self._globals.finish()
        readers.types.finish()
        readers.metadata.finish()
        return self._state.finish()

    def _read_definitions(self) -> None:
        """Each kind uses only names of the kinds before it."""
        readers, outline = self._readers, find_statements(self._cursor)
        self._state.is_fragment = outline.is_fragment
        self._read_all(outline.settings, self._setting)
        self._read_all(outline.types, readers.types.definition)
        self._read_all(outline.comdats, self._globals.comdat_definition)
        self._read_all(outline.attribute_groups, readers.attributes.group_definition)
        self._read_all(outline.variables, self._globals.variable_head)
        self._read_all(outline.functions, self._globals.function_head)
        for at in outline.nodes:
            readers.metadata.announce(at)
        self._read_all(outline.nodes, readers.metadata.definition)
        readers.metadata.merge_definitions()

    def _read_all(self, starts: list[int], read: Callable[[], ReadRest | None]) -> None:
        for start in starts:
            self._cursor.position = start
            self._rests[start] = self._placed(read, start)
            self._read_up_to[start] = self._cursor.position

    def _placed(self, read: Callable[[], _T], start: int) -> _T:
        try:
            return read()
        except DxilError as error:
            if isinstance(error, LimitError) and error.line is None:
                raise self._cursor.error(error.message, kind=LimitError) from None
            raise self._cursor.unfinished(error, start) from None

    def _statement(self) -> None:
        start = self._cursor.position
        self._cursor.position = self._read_up_to.get(start, start)
        if rest := self._rests.get(start, self._other_statement):
            self._placed(rest, start)

    def _other_statement(self) -> None:
        cursor, readers = self._cursor, self._readers
        token = cursor.peek()
        if is_name(token, "!") and token[1] != '"' and not token[1].isdigit():
            readers.metadata.named_definition()
        elif is_name(token, "%") and cursor.peek(2) == "type":
            readers.types.definition()
        elif cursor.accept_pair("module", "asm"):
            self._assembly_lines.append(cursor.string() + "\n")
        elif token in ("uselistorder", "uselistorder_bb"):
            skip_use_list_order(readers)
        else:
            raise cursor.unexpected("a type, global, function or metadata definition", _STATEMENT_WORDS, self._cause())

    def _cause(self) -> str:
        cursor = self._cursor
        if not cursor.starts_line(cursor.position):
            return "The statement before this is already complete: is a comma missing, or is this left over?"
        if cursor.peek()[-1:] == ":" or cursor.peek()[:1] == "%" or cursor.peek() in ("call", "ret", "br", "store"):
            return "Instructions belong inside a function: put 'define void @main() {' before them and '}' after."
        if cursor.peek() == "}":
            return "This brace closes nothing."
        return "A line that is not IR must start with ';'."

    def _setting(self) -> None:
        cursor, module = self._cursor, self._state.module
        if cursor.accept("source_filename"):
            self._state.modern("source_filename")
            cursor.expect("=")
            module.source_filename = cursor.string()
            return
        cursor.expect("target")
        which = cursor.one_of(("triple", "datalayout"), "'triple' or 'datalayout'")
        cursor.expect("=")
        if which == "datalayout":
            module.data_layout = cursor.string()
            return
        module.triple = cursor.string()
        # In text that has DXIL's metadata, it is just the wrong triple, which has its own rule.
        if "shadermodel" in module.triple and not self._has_entry_points:
            self._state.modern("a target triple that names the shader model")
