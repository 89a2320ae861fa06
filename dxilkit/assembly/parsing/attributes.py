"""Attributes, attribute groups and calling conventions."""

import re

from dxilkit.assembly.keywords import CALLING_CONVENTIONS
from dxilkit.assembly.parsing.state import State
from dxilkit.assembly.parsing.tokens import END, shorten
from dxilkit.assembly.parsing.types import TypeReader
from dxilkit.errors import LimitError
from dxilkit.ir.attributes import (
    NO_ATTRIBUTES,
    NUMBERED_KEYWORDS,
    PLAIN_KEYWORDS,
    Attribute,
    AttributeList,
    AttributeSet,
    in_listing_order,
)

_MODERN_KEYWORDS = frozenset((
    "allocalign", "allockind", "allocptr", "allocsize", "byref", "captures", "coro_elide_safe", "dead_on_return",
    "dead_on_unwind", "denormal_fpenv", "disable_sanitizer_instrumentation", "elementtype", "flatten",
    "fn_ret_thunk_extern", "hot", "immarg", "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "initializes",
    "memory", "mustprogress", "nocallback", "nocf_check", "nocreateundeforpoison", "nodivergencesource", "noext",
    "nofpclass", "nofree", "nomerge", "nooutline", "noprofile", "norecurse", "nosanitize_bounds",
    "nosanitize_coverage", "nosync", "noundef", "null_pointer_is_valid", "optdebug", "optforfuzzing",
    "preallocated", "presplitcoroutine", "range", "sanitize_hwaddress", "sanitize_memtag", "shadowcallstack",
    "skipprofile", "speculatable", "speculative_load_hardening", "strictfp", "swiftasync", "swifterror",
    "swiftself", "vscale_range", "willreturn", "writable", "writeonly",
))  # fmt: skip
KEYWORDS = frozenset((*PLAIN_KEYWORDS, *NUMBERED_KEYWORDS, *_MODERN_KEYWORDS))
_TAKE_A_TYPE = ("byref", "byval", "elementtype", "inalloca", "preallocated", "sret")
_CONVENTION_NUMBERS = {word: number for number, word in CALLING_CONVENTIONS.items()} | {"ccc": 0}
_NUMBERED_CONVENTION = re.compile(r"cc([0-9]{1,4})")
_GROUP = re.compile(r"#[0-9]+")
# Every call may name a group, so its size multiplies.
_MAX_IN_GROUP = 500


class AttributeReader:
    def __init__(self, state: State, types: TypeReader) -> None:
        self._state = state
        self._cursor = state.cursor
        self._types = types
        self._groups: dict[str, list[Attribute]] = {}
        self._function_sets: dict[tuple[Attribute | str, ...], AttributeSet] = {}
        self._lists: dict[tuple[object, ...], AttributeList] = {}

    def group_definition(self) -> None:
        cursor = self._cursor
        cursor.expect("attributes")
        if not _GROUP.fullmatch(cursor.peek()):
            raise cursor.unexpected("a group number such as #0")
        group = cursor.take()
        cursor.expect("=")
        cursor.expect("{")
        found = self._groups.setdefault(group, [])
        while not cursor.accept("}"):
            # Newer LLVM gains attributes with every release; here no other word can be meant.
            is_newer = self._state.looks_modern and cursor.peek().isidentifier() and cursor.peek() != "attributes"
            if not (self._at_attribute() or is_newer):
                raise cursor.unexpected("an attribute or '}'", KEYWORDS)
            found.append(self._attribute())
            if len(found) > _MAX_IN_GROUP:
                raise cursor.error(f"a group has more than {_MAX_IN_GROUP} attributes", kind=LimitError)

    def of_value(self) -> AttributeSet:
        """Those of a parameter or a result."""
        found = []
        while self._at_attribute():
            found.append(self._attribute())
        return in_listing_order(tuple(found)) if found else ()

    def of_function(self) -> AttributeSet:
        """As in LLVM, a group that is never defined is empty."""
        cursor = self._cursor
        written: list[Attribute | str] = []
        while True:
            if cursor.peek()[:1] == "#" and _GROUP.fullmatch(cursor.peek()):
                written.append(cursor.take())
            elif self._at_attribute():
                written.append(self._attribute())
            else:
                return self._expand(tuple(written)) if written else ()

    def as_list(
        self, function: AttributeSet, result: AttributeSet, parameters: dict[int, AttributeSet]
    ) -> AttributeList:
        if not (function or result or parameters):
            return NO_ATTRIBUTES
        key = (function, result, *parameters.items())
        if key not in self._lists:
            self._lists[key] = AttributeList(function, result, parameters)
        return self._lists[key]

    def calling_convention(self) -> int:
        cursor = self._cursor
        token = cursor.peek()
        if token in _CONVENTION_NUMBERS:
            return _CONVENTION_NUMBERS[cursor.take()]
        if token[:2] != "cc":
            return 0
        if cursor.accept("cc"):
            return cursor.unsigned("a calling convention's number", 10)
        return int(cursor.take()[2:]) if _NUMBERED_CONVENTION.fullmatch(token) else 0

    def alignment(self) -> int:
        """The number after `align`."""
        bytes_ = self._cursor.unsigned("an alignment")
        if bytes_.bit_count() != 1 or bytes_ > 1 << (32 if self._state.looks_modern else 29):
            self._state.fault(f"an alignment must be a power of two up to 2^29, but is {bytes_}")
        return bytes_

    def _expand(self, written: tuple[Attribute | str, ...]) -> AttributeSet:
        if written not in self._function_sets:
            sets = (self._groups.get(each, ()) if isinstance(each, str) else (each,) for each in dict.fromkeys(written))
            self._function_sets[written] = in_listing_order(tuple(each for set_ in sets for each in set_))
        return self._function_sets[written]

    def _at_attribute(self) -> bool:
        return self._cursor.peek() in KEYWORDS or self._cursor.at_string()

    def _attribute(self) -> Attribute:
        cursor = self._cursor
        if cursor.at_string():
            name = cursor.string()
            return Attribute(name, (cursor.string() if cursor.accept("=") else "") or None, is_string=True)
        at, name = cursor.position, cursor.take()
        if name in NUMBERED_KEYWORDS:
            read = self.alignment if name.startswith("align") else lambda: cursor.unsigned("a number of bytes")
            is_bare = cursor.accept("=") or cursor.peek() != "("
            return Attribute(name, read() if is_bare else cursor.parenthesized(read))
        if cursor.peek() != "(":
            if name not in PLAIN_KEYWORDS:
                self._state.modern(f"the attribute {shorten(name)}", at)
            return Attribute(name)
        self._state.modern(f"the attribute {shorten(name)}(...)", at)
        return Attribute(name, cursor.parenthesized(self._type_text) if name in _TAKE_A_TYPE else self._argument())

    def _type_text(self) -> str:
        """A numbered struct has no name to be spelt by."""
        first, type_ = self._cursor.peek(), self._types.read()
        return first if first[1:].isdigit() and first == self._cursor.peek(-1) else str(type_)

    def _argument(self) -> str:
        """What stands between the parentheses, which only newer LLVM gives a meaning."""
        cursor = self._cursor
        cursor.expect("(")
        text: list[str] = []
        depth = 1
        while True:
            if cursor.peek() in (END, "{", "}", "="):
                raise cursor.unexpected("')' to close the attribute")
            token = cursor.take()
            depth += (token == "(") - (token == ")")
            if not depth:
                return "".join(text).lstrip()
            is_joined = token in (",", ")") or cursor.peek(-2) == "("
            text.append(token if is_joined else f" {token}")
