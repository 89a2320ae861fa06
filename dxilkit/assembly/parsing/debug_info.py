"""The fields of debug info nodes. Those that LLVM 3.7 lacks are kept as they were written."""

import re
from collections.abc import Callable

from dxilkit.assembly.parsing.state import State
from dxilkit.assembly.parsing.tokens import shorten
from dxilkit.ir import dwarf
from dxilkit.ir.debug_fields import DEFAULT_TAGS, ENUMERATIONS, FIELDS
from dxilkit.ir.metadata import DebugField, DINode, Keyword, Metadata

_INTEGER = re.compile(r"-?[0-9]{1,60}")
_WORD = re.compile(r"DW_\w+|[A-Z]\w*|[0-9]{1,20}")
_NUMBERS = {
    form: {word: number for number, word in words.items()}
    for form, words in {**ENUMERATIONS, "flags": dwarf.FLAGS}.items()
}
_OPERATIONS = {word: number for number, (word, _) in dwarf.OPERATIONS.items()}
# Numbers in LLVM 3.7 that newer LLVM lets be a word or a node.
_WIDENED = frozenset(("count", "lowerBound", "size", "offset", "emissionKind"))
_BITS = {"line": 32, "scopeLine": 32, "column": 16, "arg": 16, "virtualIndex": 32, "discriminator": 32}
_REQUIRED = {
    "DILocation": "scope", "GenericDINode": "tag", "DISubrange": "count", "DIEnumerator": "name value",
    "DIDerivedType": "tag baseType", "DICompositeType": "tag", "DISubroutineType": "types",
    "DIFile": "filename directory", "DICompileUnit": "language file", "DILexicalBlock": "scope",
    "DILexicalBlockFile": "scope discriminator", "DINamespace": "scope", "DIModule": "scope name",
    "DITemplateTypeParameter": "type", "DITemplateValueParameter": "value", "DIGlobalVariable": "name",
    "DILocalVariable": "scope", "DIImportedEntity": "tag scope",
}  # fmt: skip
_NEVER_NULL = {
    **dict.fromkeys(("DILocation", "DILexicalBlock", "DILexicalBlockFile", "DILocalVariable"), "scope"),
    "DICompileUnit": "file",
}


class DebugInfoReader:
    def __init__(self, state: State, read_operand: Callable[[], Metadata | None]) -> None:
        self._state = state
        self._cursor = state.cursor
        self._operand = read_operand

    def fill(self, node: DINode) -> None:
        """Reads from just after the node's kind."""
        cursor, at = self._cursor, self._cursor.position - 1
        if node.kind not in FIELDS:
            self._state.modern(f"newer debug info ({shorten(node.kind)})")
        cursor.expect("(")
        if node.kind == "DIExpression":
            node.fields["elements"] = self._expression()
        elif node.kind == "DIArgList":
            node.fields["elements"] = tuple(cursor.items(self._operand, ")"))
        else:
            cursor.items(lambda: self._field(node), ")")
            self._complete(node, at)

    def _complete(self, node: DINode, at: int) -> None:
        kind, fields = node.kind, node.fields
        if kind == "DILocalVariable" and "tag" not in fields:
            self._state.modern("newer debug info (DILocalVariable without a tag)", at)
        if self._state.looks_modern:
            return
        for name in _REQUIRED.get(kind, "").split():
            if name not in fields or (fields[name] is None and _NEVER_NULL.get(kind) == name):
                self._state.fault(f"{kind} needs a value for '{name}'", at=at)
        if kind in DEFAULT_TAGS:
            fields.setdefault("tag", DEFAULT_TAGS[kind])
        if "isDefinition" in FIELDS[kind]:
            fields.setdefault("isDefinition", 1)

    def _field(self, node: DINode) -> None:
        cursor = self._cursor
        name = cursor.peek()[:-1]
        if cursor.peek()[-1:] != ":" or not name.isidentifier():
            raise cursor.unexpected("a field's name and a colon, such as 'line:'")
        if name in node.fields:
            raise cursor.error(f"{shorten(node.kind)} has the field '{shorten(name)}' twice")
        cursor.take()
        field = FIELDS.get(node.kind, {}).get(name)
        if field is None or (name in _WIDENED and not _INTEGER.fullmatch(cursor.peek())):
            if node.kind in FIELDS:
                self._state.modern(f"newer debug info ({node.kind}'s {shorten(name)})")
            node.fields[name] = self._as_written(name)
        else:
            node.fields[name] = self._value(name, field.form)

    def _value(self, name: str, form: str) -> DebugField:
        cursor = self._cursor
        match form:
            case "node":
                return self._operand()
            case "int":
                return cursor.unsigned(f"a number for '{name}'", _BITS.get(name, 64))
            case "string":
                return cursor.string()
            case "bool":
                return int(cursor.one_of(("true", "false"), "true or false") == "true")
            case "signed":
                return self._signed(name)
            case "nodes":
                cursor.expect("{")
                return tuple(cursor.items(self._operand, "}"))
        return self._enumerated(form)

    def _signed(self, name: str) -> int:
        if not _INTEGER.fullmatch(self._cursor.peek()):
            raise self._cursor.unexpected(f"a number for '{name}'")
        number = int(self._cursor.take())
        if not -(1 << 63) <= number < 1 << 63:
            self._state.modern("newer debug info (numbers of more than 64 bits)")
        return number

    def _enumerated(self, form: str) -> DebugField:
        known, at = _NUMBERS[form], self._cursor.position
        words = self._words(known)
        value = 0
        for word in words:
            if word not in known and not word.isdigit():
                self._state.modern(f"newer debug info ({shorten(word)})", at)
                return Keyword(" | ".join(words))
            value |= known[word] if word in known else int(word)
        if value >> 32:
            raise self._cursor.error(f"{value} is too large for this field", at=at)
        return value

    def _words(self, known: object = ()) -> list[str]:
        cursor = self._cursor
        words: list[str] = []
        while not words or cursor.accept("|"):
            if not _WORD.fullmatch(cursor.peek()):
                raise cursor.unexpected("a number or a DWARF keyword", known)
            words.append(cursor.take())
        return words

    def _as_written(self, name: str) -> DebugField:
        cursor = self._cursor
        token = cursor.peek()
        if cursor.at_string() or name in ("name", "linkageName"):
            return cursor.string()
        if name in _BITS:
            return self._value(name, "int")
        if _INTEGER.fullmatch(token) and cursor.peek(1) != "|":
            return int(cursor.take())
        if token in ("true", "false"):
            return Keyword(cursor.take())
        if _WORD.fullmatch(token):
            return Keyword(" | ".join(self._words()))
        return self._value(name, "nodes" if token == "{" else "node")

    def _expression(self) -> tuple[Keyword | int, ...]:
        at = self._cursor.position
        words = self._cursor.items(lambda: " | ".join(self._words(_OPERATIONS)), ")")
        for word in words:
            if not word.isdigit() and word not in _OPERATIONS:
                self._state.modern(f"newer debug info ({shorten(word)})", at)
        if self._state.looks_modern:
            return tuple(int(word) if word.isdigit() else Keyword(word) for word in words)
        return tuple(_OPERATIONS.get(word) or int(word) % (1 << 64) for word in words)
