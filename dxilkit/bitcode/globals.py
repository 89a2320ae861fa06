"""The records of the MODULE block: its settings, global variables, functions and aliases."""

from collections.abc import Sequence
from typing import TypeVar

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import BlockId, ModuleCode
from dxilkit.bitcode.context import BadRecord, Context, ForwardReference, require, text
from dxilkit.bitcode.record_names import NEWER_HINT
from dxilkit.errors import LimitError
from dxilkit.ir import names, types
from dxilkit.ir.intrinsics import reset_intrinsic_attributes
from dxilkit.ir.module import Alias, Comdat, Function, GlobalValue, GlobalVariable
from dxilkit.ir.types import FunctionType, PointerType
from dxilkit.ir.values import InvalidValue, Value
from dxilkit.ir.wording import brief, symbol

_T = TypeVar("_T")
_OLD_LINKAGES = {1: "weak", 4: "linkonce", 10: "weak_odr", 11: "linkonce_odr", 13: "private", 14: "private"}
_LINKAGES = codes.LINKAGES | _OLD_LINKAGES
_LINKAGES_WITH_COMDAT = (1, 4, 10, 11)
_DLL_LINKAGES = {5: 1, 6: 2}
# Many short records can share one function type with many parameters.
_MAX_PARAMETERS = 1_000_000


class GlobalReader:
    """Call `link` when the module ends: initializers and names come after the records that need them."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._module = context.module
        self._sections: list[str] = []
        self._collectors: list[str] = []
        self._parameters = 0
        self._operands: list[tuple[GlobalValue, str, int, tuple[int, int, int] | None]] = []
        self._in_own_comdat: list[GlobalValue] = []
        self._string_table_names: list[tuple[GlobalValue, int, int]] = []
        # In the order of their FUNCTION blocks; None where the function's own record was unusable.
        self.awaiting_bodies: list[Function | None] = []

    def on_record(self, code: int, operands: list[int]) -> None:
        match code:
            case ModuleCode.FUNCTION | ModuleCode.GLOBALVAR | ModuleCode.ALIAS:
                self._add_global(code, operands)
            case ModuleCode.VERSION:
                self._version(operands)
            case ModuleCode.TRIPLE:
                self._module.triple = text(operands)
            case ModuleCode.DATALAYOUT:
                self._module.data_layout = text(operands)
            case ModuleCode.ASM:
                self._module.inline_assembly = text(operands)
            case ModuleCode.SECTIONNAME:
                self._sections.append(text(operands))
            case ModuleCode.GCNAME:
                self._collectors.append(text(operands))
            case ModuleCode.COMDAT:
                require(operands, 2, None, "a comdat's", "its selection, then its name's length and characters")
                selection = codes.COMDAT_SELECTIONS.get(operands[0], "any")
                self._module.comdats.append(Comdat(text(operands[2 : 2 + operands[1]]), selection))
            case ModuleCode.PURGEVALS:
                require(operands, 1, None, "a PURGEVALS", "the number of values to keep")
                if operands[0] > len(self._context.values):
                    raise BadRecord(f"a PURGEVALS record keeps {operands[0]} of {len(self._context.values)} values")
                del self._context.values[operands[0] :]
            case _ if code != ModuleCode.DEPLIB:
                self._context.ignore_record(BlockId.MODULE, code)

    def _version(self, operands: list[int]) -> None:
        require(operands, 1, None, "the module's VERSION", "the version")
        version = operands[0]
        self._context.version = version if version <= 2 else 1
        if version == 2:
            raise BadRecord("the module has format version 2, from LLVM 5 or later; LLVM 3.7 reads 0 and 1", NEWER_HINT)
        if version > 2:
            raise BadRecord(f"the module has format version {version}; LLVM 3.7 reads 0 and 1")

    def _add_global(self, code: int, operands: list[int]) -> None:
        values = self._context.values
        name_span, fields = (operands[:2], operands[2:]) if self._context.version > 1 else ([], operands)
        build = (
            self._function
            if code == ModuleCode.FUNCTION
            else self._alias
            if code == ModuleCode.ALIAS
            else self._variable
        )
        try:
            value = build(fields)
        except BadRecord:
            values.append(InvalidValue(types.INVALID, f"<global {len(values)}>"))
            if code == ModuleCode.FUNCTION and fields[2:3] == [0]:
                self.awaiting_bodies.append(None)
                self._context.mark_partial()
            if fields and fields[0] < len(self._context.types) and self._context.types[fields[0]] is types.INVALID:
                return
            raise
        value.origin = self._context.record[2] if self._context.record else None
        values.append(value)
        if name_span:
            self._string_table_names.append((value, name_span[0], name_span[1]))

    def _stated_type(self, number: int, what: str) -> types.Type:
        if number >= len(self._context.types):
            raise BadRecord(f"{what} has type {number}, but there are only {len(self._context.types)}, numbered from 0")
        return self._context.types[number]

    def _variable(self, fields: list[int]) -> GlobalValue:
        require(fields, 6, None, "a global variable's", "type, flags, initializer, linkage, alignment and section")
        stated, flags = self._stated_type(fields[0], "a global variable"), fields[1]
        pointer = types.pointer(stated, flags >> 2 & 0xFFFFFF) if flags & codes.GLOBAL_EXPLICIT_TYPE else stated
        if not isinstance(pointer, PointerType) or pointer.pointee is None:
            raise BadRecord(f"a global variable without the explicit-type flag has type {brief(stated)}, not a pointer")
        variable = GlobalVariable("", pointer, pointer.pointee, bool(flags & 1))
        _set_linkage(variable, fields[3], _at(fields, 6), _at(fields, 10), _at(fields, 7), _at(fields, 8))
        variable.is_externally_initialized = bool(_at(fields, 9))
        self._place(variable, fields[4], fields[5], fields[3], fields[11:12])
        self._await_operand(variable, "initializer", fields[2])
        self._module.globals.append(variable)
        return variable

    def _function(self, fields: list[int]) -> GlobalValue:
        wanted = "type, calling convention, is declaration, linkage, attributes, alignment, section and visibility"
        require(fields, 8, None, "a function's", wanted)
        stated = self._stated_type(fields[0], "a function")
        signature = stated.pointee if isinstance(stated, PointerType) else stated
        if not isinstance(signature, FunctionType):
            raise BadRecord(f"a function has the type {brief(stated)}, which is not a function type")
        self._parameters += len(signature.parameters)
        if self._parameters > _MAX_PARAMETERS:
            raise LimitError(f"the functions have more than {_MAX_PARAMETERS:,} parameters in all")
        function = Function("", signature)
        function.calling_convention = fields[1] & 0x3FFF
        function.is_declaration = bool(fields[2])
        function.attributes = self._context.attributes(fields[4])
        # Zero is each field's default, and all that the declaration of an operation has.
        if fields[3] or any(fields[5:]):
            self._set_details(function, fields)
        self._module.functions.append(function)
        if not function.is_declaration:
            self.awaiting_bodies.append(function)
        return function

    def _set_details(self, function: Function, fields: list[int]) -> None:
        function.garbage_collector = self._listed(self._collectors, _at(fields, 8), "garbage collector") or ""
        _set_linkage(function, fields[3], fields[7], _at(fields, 11), 0, _at(fields, 9))
        self._place(function, fields[5], fields[6], fields[3], fields[12:13])
        for role, position in (("prefix", 13), ("prologue", 10), ("personality", 14)):
            self._await_operand(function, role, _at(fields, position))

    def _alias(self, fields: list[int]) -> GlobalValue:
        require(fields, 3, None, "an alias's", "type, aliasee and linkage")
        pointer = self._stated_type(fields[0], "an alias")
        if not isinstance(pointer, PointerType):
            raise BadRecord(f"an alias has the type {brief(pointer)}, which is not a pointer")
        alias = Alias("", pointer, pointer.pointee or types.INVALID)
        _set_linkage(alias, fields[2], _at(fields, 3), _at(fields, 4), _at(fields, 5), _at(fields, 6))
        self._await_operand(alias, "aliasee", fields[1] + 1)
        self._module.aliases.append(alias)
        return alias

    def _place(self, value: GlobalValue, alignment: int, section: int, linkage: int, comdat: list[int]) -> None:
        value.alignment = self._context.alignment(alignment)
        value.section = self._listed(self._sections, section, "section") or ""
        if comdat:
            value.comdat = self._listed(self._module.comdats, comdat[0], "comdat")
        elif linkage in _LINKAGES_WITH_COMDAT:
            self._in_own_comdat.append(value)

    def _listed(self, table: Sequence[_T], number: int, what: str) -> _T | None:
        if number > len(table):
            self._context.note_missing(what, number - 1, len(table))
        return table[number - 1] if 0 < number <= len(table) else None

    def _await_operand(self, owner: GlobalValue, role: str, number_plus_one: int) -> None:
        if number_plus_one:
            self._operands.append((owner, role, number_plus_one - 1, self._context.record))

    def link(self, string_table: bytes) -> None:
        for value, offset, size in self._string_table_names:
            value.name = names.decode(string_table[offset : offset + min(size, 4096)])
        for value in self._in_own_comdat:
            value.comdat = Comdat(value.name)
            self._module.comdats.append(value.comdat)
        for function in self._module.functions:
            reset_intrinsic_attributes(function)
        for owner, role, number, record in self._operands:
            self._context.record = record
            if isinstance(owner, Function) and number >= len(self._context.values):
                message = f"the {role} of {symbol(owner)} is value {number}, which does not exist; DXC drops it"
                self._context.note(message, tolerated=True)
                continue
            operand = self._operand(owner, role, number)
            if isinstance(owner, GlobalVariable):
                owner.initializer = operand
            elif isinstance(owner, Alias):
                owner.aliasee = operand
            elif isinstance(owner, Function):
                owner.extra_operands[role] = operand

    def _operand(self, owner: GlobalValue, role: str, number: int) -> Value:
        values = self._context.values
        if number < len(values):
            return values[number]
        self._context.note_missing("value", number, len(values), f"the {role} of {symbol(owner)}")
        return ForwardReference(owner.type if role == "aliasee" else owner.value_type, number)


def _at(fields: list[int], position: int) -> int:
    """Older writers leave out the later fields."""
    return fields[position] if position < len(fields) else 0


def _set_linkage(value: GlobalValue, linkage: int, visibility: int, dll: int, thread: int, is_unnamed: int) -> None:
    """Unknown numbers mean the default, as they do to LLVM."""
    value.linkage = _LINKAGES.get(linkage, "external")
    is_local = value.linkage in ("internal", "private")
    dll = dll or _DLL_LINKAGES.get(linkage, 0)
    words = (
        codes.VISIBILITIES[visibility] if visibility < len(codes.VISIBILITIES) and not is_local else "",
        codes.DLL_STORAGES[dll] if dll < len(codes.DLL_STORAGES) else "",
        codes.THREAD_LOCAL_MODES[thread if thread < len(codes.THREAD_LOCAL_MODES) else 1],
        "unnamed_addr" if is_unnamed else "",
    )
    value.qualifiers = tuple(filter(None, words))
