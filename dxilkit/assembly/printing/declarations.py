"""The lines that declare a module's target, types, globals and functions."""

from dxilkit.assembly.keywords import ADDRESS_QUALIFIERS
from dxilkit.assembly.printing.operands import Operands
from dxilkit.assembly.printing.words import attribute_words, calling_convention, raw_string, spaced
from dxilkit.ir.module import Alias, Function, GlobalValue, GlobalVariable
from dxilkit.ir.names import quote_name, quote_string
from dxilkit.ir.values import Argument, ConstantExpr


class DeclarationSpeller:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._attachments = operands.attachments
        self._types = operands.types
        self._names = operands.names

    def sections(self) -> list[list[str]]:
        """What comes before the functions, as paragraphs; some may be empty."""
        module = self._operands.module
        settings = (
            ("source_filename", module.source_filename),
            ("target datalayout", module.data_layout),
            ("target triple", module.triple),
        )
        assembly = module.inline_assembly.removesuffix("\n").split("\n") if module.inline_assembly else []
        comdats = dict.fromkeys(value.comdat for value in (*module.functions, *module.globals))
        return [
            [f"{name} = {raw_string(value)}" for name, value in settings if value],
            [f"module asm {quote_string(line)}" for line in assembly],
            [
                f"{self._types[struct]} = type {struct.spell_body(self._types.__getitem__)}"
                for struct in self._operands.structs
            ],
            *([f"${quote_name(comdat.name)} = comdat {comdat.selection}"] for comdat in comdats if comdat),
            [self._variable(variable) for variable in module.globals],
            [self._alias(alias) for alias in module.aliases],
        ]

    def _variable(self, variable: GlobalVariable) -> str:
        initializer, space = variable.initializer, variable.type.address_space
        head = spaced(
            f"{self._names[variable]} =",
            variable.linkage if initializer is None else _linkage(variable),
            *variable.qualifiers,
            f"addrspace({space})" if space else "",
            "externally_initialized" if variable.is_externally_initialized else "",
            "constant" if variable.is_constant else "global",
            self._types[variable.value_type],
            "" if initializer is None else self._names[initializer],
        )
        return ", ".join([head, *_placement(variable), *self._attachments(variable.metadata)])

    def _alias(self, alias: Alias) -> str:
        aliasee = (self._names if isinstance(alias.aliasee, ConstantExpr) else self._operands.typed)[alias.aliasee]
        value_type = f"{self._types[alias.value_type]}," if alias.type.pointee is None else ""
        return spaced(f"{self._names[alias]} =", _linkage(alias), *alias.qualifiers, "alias", value_type, aliasee)

    def function(self, function: Function) -> str:
        """Without the opening brace."""
        if function.is_declaration and not function.attributes.parameters:
            parameters = list(map(self._types.__getitem__, function.value_type.parameters))
        else:
            parameters = [self._parameter(function, argument) for argument in function.arguments]
        if function.value_type.is_variadic:
            parameters.append("...")
        words = ["declare" if function.is_declaration else "define", _linkage(function)]
        address_words: list[str] = []
        for word in function.qualifiers:
            (address_words if word in ADDRESS_QUALIFIERS else words).append(word)
        group = self._operands.numbering.group_of[function.attributes]
        words += (
            calling_convention(function.calling_convention),
            attribute_words(function.attributes.result),
            self._types[function.value_type.returns],
            f"{self._names[function]}({', '.join(parameters)})",
            *address_words,
            f"addrspace({function.type.address_space})" if function.type.address_space else "",
            "" if group is None else f"#{group}",
            *_placement(function),
            f"gc {raw_string(function.garbage_collector)}" if function.garbage_collector else "",
        )
        for keyword in ("prefix", "prologue", "personality"):
            if keyword in function.extra_operands:
                words += keyword, self._operands.typed[function.extra_operands[keyword]]
        if function.metadata:
            place = 1 if function.is_declaration and self._operands.is_modern else len(words)
            words[place:place] = self._attachments(function.metadata)
        return spaced(*words)

    def _parameter(self, function: Function, argument: Argument) -> str:
        attributes = function.attributes.parameters.get(argument.index, ())
        shows_name = not function.is_declaration and (argument.name or self._operands.is_modern)
        if not (attributes or shows_name):
            return self._types[argument.type]
        name = self._names[argument] if shows_name else ""
        return spaced(self._types[argument.type], attribute_words(attributes), name)


def _linkage(value: GlobalValue) -> str:
    return "" if value.linkage == "external" else value.linkage


def _placement(value: GlobalValue) -> list[str]:
    words = [f"section {quote_string(value.section)}"] if value.section else []
    if value.comdat:
        words.append("comdat" if value.comdat.name == value.name else f"comdat(${quote_name(value.comdat.name)})")
    if value.alignment:
        words.append(f"align {value.alignment}")
    return words
