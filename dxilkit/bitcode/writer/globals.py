"""The records that declare a module's variables, functions and aliases."""

from collections.abc import Iterable, Sequence

from dxilkit.bitcode import codes
from dxilkit.bitcode.codes import ModuleCode
from dxilkit.bitcode.writer.constants import Record
from dxilkit.bitcode.writer.function import Tables
from dxilkit.bitcode.writer.numbers import number_of, numbers_of, stored_alignment
from dxilkit.ir.module import Alias, Function, GlobalValue, GlobalVariable, Module
from dxilkit.ir.names import encode
from dxilkit.ir.values import Value

_LINKAGES = numbers_of(codes.LINKAGES)
_SELECTIONS = numbers_of(codes.COMDAT_SELECTIONS)


def declaration_records(module: Module, tables: Tables) -> list[Record]:
    return _Declarations(module, tables).records()


class _Declarations:
    def __init__(self, module: Module, tables: Tables) -> None:
        self._module = module
        self._tables = tables
        objects = [*module.globals, *module.functions]
        self._comdats = {each.comdat.name: each.comdat for each in objects if each.comdat}
        self._comdat_ids = _ids_from_one(self._comdats)
        self._sections = _ids_from_one(each.section for each in objects)
        self._collectors = _ids_from_one(each.garbage_collector for each in module.functions)

    def records(self) -> list[Record]:
        module = self._module
        records: list[Record] = []
        for name, comdat in self._comdats.items():
            selection = number_of(comdat.selection, _SELECTIONS, "comdat kind")
            records.append((ModuleCode.COMDAT, [selection, len(encode(name)), *encode(name)]))
        texts = [
            (ModuleCode.TRIPLE, module.triple),
            (ModuleCode.DATALAYOUT, module.data_layout),
            (ModuleCode.ASM, module.inline_assembly),
            *((ModuleCode.SECTIONNAME, name) for name in self._sections),
            *((ModuleCode.GCNAME, name) for name in self._collectors),
        ]
        records += [(code, [*encode(text)]) for code, text in texts if text]
        records += [(ModuleCode.GLOBALVAR, self._variable(variable)) for variable in module.globals]
        records += [(ModuleCode.FUNCTION, self._function(function)) for function in module.functions]
        return records + [(ModuleCode.ALIAS, self._alias(alias)) for alias in module.aliases]

    def _optional(self, value: Value | None) -> int:
        return 0 if value is None else self._tables.values[value] + 1

    def _comdat(self, value: GlobalValue) -> int:
        return self._comdat_ids.get(value.comdat.name, 0) if value.comdat else 0

    def _variable(self, variable: GlobalVariable) -> list[int]:
        usual = [
            self._tables.types[variable.value_type],
            variable.type.address_space << 2 | codes.GLOBAL_EXPLICIT_TYPE | variable.is_constant,
            self._optional(variable.initializer),
            _linkage(variable),
            stored_alignment(variable.alignment),
            self._sections.get(variable.section, 0),
        ]
        rare = [
            _qualifier(variable, codes.VISIBILITIES),
            _qualifier(variable, codes.THREAD_LOCAL_MODES),
            "unnamed_addr" in variable.qualifiers,
            variable.is_externally_initialized,
            _qualifier(variable, codes.DLL_STORAGES),
            self._comdat(variable),
        ]
        return usual + rare if any(rare) else usual

    def _function(self, function: Function) -> list[int]:
        return [
            self._tables.types[function.value_type],
            function.calling_convention,
            function.is_declaration,
            _linkage(function),
            self._tables.attributes[function.attributes],
            stored_alignment(function.alignment),
            self._sections.get(function.section, 0),
            _qualifier(function, codes.VISIBILITIES),
            self._collectors.get(function.garbage_collector, 0),
            "unnamed_addr" in function.qualifiers,
            self._optional(function.extra_operands.get("prologue")),
            _qualifier(function, codes.DLL_STORAGES),
            self._comdat(function),
            self._optional(function.extra_operands.get("prefix")),
            self._optional(function.extra_operands.get("personality")),
        ]

    def _alias(self, alias: Alias) -> list[int]:
        return [
            self._tables.types[alias.type],
            self._tables.values[alias.aliasee],
            _linkage(alias),
            *(_qualifier(alias, words) for words in (codes.VISIBILITIES, codes.DLL_STORAGES, codes.THREAD_LOCAL_MODES)),
            "unnamed_addr" in alias.qualifiers,
        ]


def _ids_from_one(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(filter(None, names)), 1)}


def _linkage(value: GlobalValue) -> int:
    return number_of(value.linkage, _LINKAGES, "linkage")


def _qualifier(value: GlobalValue, words: Sequence[str]) -> int:
    return next((number for number, word in enumerate(words) if word in value.qualifiers), 0)
