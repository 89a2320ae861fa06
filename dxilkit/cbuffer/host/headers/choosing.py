"""Which of a header's structs is meant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clang.cindex import CursorKind

from dxilkit.cbuffer.host.headers.request import NoSuchStructError, Request
from dxilkit.cbuffer.host.headers.soundness import ALIASES, RECORDS
from dxilkit.cbuffer.host.headers.unit import CppType, Cursor, Unit, file_of
from dxilkit.cbuffer.host.names import plain_name
from dxilkit.common.phrases import first_few
from dxilkit.errors import DxilError

GUESS = "a guess"
_SCOPES = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL, *RECORDS)
_HOLD_MEMBERS = (CursorKind.FIELD_DECL, CursorKind.CXX_BASE_SPECIFIER)
_NAME_ONE = "Name one with struct=."


class Candidate(NamedTuple):
    """A struct, or an alias of one, with its qualified name."""

    name: str
    cursor: Cursor

    @property
    def type(self) -> CppType:
        return self.cursor.type.get_canonical()


def choose(unit: Unit, request: Request) -> tuple[Candidate, str]:
    """The struct, and why it was taken if the user did not name it."""
    candidates = list(_candidates(unit))
    for name in [request.struct] if request.struct else request.likely_names:
        if named := _named(unit, candidates, name.removeprefix("::")):
            return named, "" if request.struct else "named as in the shader"
        _refuse_unreadable(unit, re.escape(name.rpartition("::")[2]))
    own = [each for each in candidates if file_of(each.cursor.location) == unit.header_file] or candidates
    names = list(dict.fromkeys(each.name for each in own))
    if request.struct or not request.may_guess:
        wanted = [request.struct] if request.struct else request.likely_names
        raise NoSuchStructError(
            f"the header defines no struct named {' or '.join(map(repr, wanted))}",
            hint=f"It has {first_few(names, 12)}." if names else "",
        )
    _refuse_unreadable(unit, r"\w+")
    if not own:
        raise NoSuchStructError("the header defines no struct", hint="Pass it whole: struct Name { ... };")
    if len({each.type.spelling for each in own}) == 1:
        return own[-1], "the only struct"
    shared = [len(_member_names(each.type) & request.member_names) for each in own]
    best = max(range(len(own)), key=lambda index: (shared[index], index))
    why = "it has the most of the shader's member names" if shared[best] > min(shared) else "it is the last"
    return own[best], f"{GUESS} among {len(names):,} structs: {why}"


def _candidates(unit: Unit) -> Iterator[Candidate]:
    """In the order in which their definitions end, so that a struct comes after those nested in it."""
    pending = [("", cursor) for cursor in unit.declarations()]
    found = []
    while pending:
        prefix, cursor = pending.pop()
        has_name = cursor.spelling.isidentifier()
        if has_name and (cursor.kind in ALIASES or (cursor.kind in RECORDS and cursor.is_definition())):
            declaration = cursor.type.get_canonical().get_declaration()
            if declaration.kind in RECORDS and not unit.is_ours(declaration):
                found.append(Candidate(prefix + cursor.spelling, cursor))
        if cursor.kind in _SCOPES:
            inner = f"{prefix}{cursor.spelling}::" if has_name else prefix
            pending += ((inner, child) for child in cursor.get_children())
    return reversed(found)


def _named(unit: Unit, candidates: list[Candidate], name: str) -> Candidate | None:
    exact = [each for each in candidates if each.name == name]
    named = exact or [each for each in candidates if each.name.endswith(f"::{name}")]
    if len({each.type.spelling for each in named}) > 1:
        raise DxilError(f"{name!r} may be {first_few([each.name for each in named], 6)}", hint=_NAME_ONE)
    for error in unit.errors if named else ():
        if re.match(rf"(typedef )?redefinition .*'{re.escape(name.rpartition('::')[2])}'", error.message):
            raise unit.error(error, f"cannot tell which {name} is meant")
    return named[-1] if named else None


def _refuse_unreadable(unit: Unit, name: str) -> None:
    """With an undefined macro, as in `struct API Fog {`, there is no struct, and no other may take its place."""
    head = re.compile(rf"\b(?:struct|class)\s+\w+(?:\s*\(.*\)\s*|\s+)({name})\s*(?:[:{{]|final|//|$)")
    for error in unit.errors:
        if error.file and error.file != unit.prelude_file and (error.file == unit.header_file or name != r"\w+"):
            refusal = unit.error(error, "a struct's head cannot be read", "Define its macro in args, as in -DAPI=.")
            found = head.search(refusal.source_line or "")
            if found and "alignas" not in found[0] and "__declspec" not in found[0] and found[1] != "final":
                raise refusal


def _member_names(type_: CppType) -> set[str]:
    names: set[str] = set()
    seen, pending = set(), [type_]
    while pending:
        inner = pending.pop().get_canonical()
        if inner.get_array_size() >= 0:
            pending.append(inner.get_array_element_type())
        elif inner.get_declaration().kind in RECORDS and inner.spelling not in seen:
            seen.add(inner.spelling)
            children = inner.get_declaration().get_children()
            fields = list(inner.get_fields())
            names.update(plain_name(field.spelling) for field in fields)
            pending += (each.type for each in (*fields, *children) if each.kind in _HOLD_MEMBERS)
    return names
