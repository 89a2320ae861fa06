"""Whether any of clang's errors bears on a struct's layout.

Clang reads past an error by dropping a member or by making a type `int`, and then gives a layout all the same.
So an error stops the check if it is in the struct, or in anything that its members are declared with, unless it
is plainly in a part that takes no space.
"""

import re

from clang.cindex import CursorKind, conf

from dxilkit.cbuffer.host.headers import stand_ins
from dxilkit.cbuffer.host.headers.unit import Complaint, Cursor, Extent, Unit, plain_spelling
from dxilkit.errors import DxilError

RECORDS = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL, CursorKind.UNION_DECL)
ALIASES = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
_TEMPLATES = (CursorKind.CLASS_TEMPLATE, CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION)
_REFERENCES = (CursorKind.TYPE_REF, CursorKind.TEMPLATE_REF, CursorKind.DECL_REF_EXPR)
_TAKES_SPACE = (CursorKind.FIELD_DECL, CursorKind.CXX_BASE_SPECIFIER)
_NOT_MEMBERS = (CursorKind.STATIC_ASSERT, CursorKind.FRIEND_DECL)
# After these clang skips text, or has taken an undefined macro for a function. Either may hide a member.
_LOSES_TEXT = re.compile(
    r"expected ';'|missing '}'|expected '}'|a type specifier is required|expected member name|'.*' file not"
)
_BLANK = re.compile(rb"//[^\n]*|/\*.*?\*/|\[[^\]]*\]", re.DOTALL)
_IN_INITIALISER = re.compile(rb"\s*[={][^;]*")
_NO_MEMBER = rb"(?:using|typedef|static_assert|friend|static|template)\b"
_IN_OTHER_STATEMENT = re.compile(rb"(?:^|[;{}:])\s*" + _NO_MEMBER + rb"[^;]*$")
_FURTHER_STATEMENT = re.compile(rb"[;}]\s*(?!" + _NO_MEMBER + rb")\w[^;]*;")
_ALIAS_HEAD = re.compile(rb"\busing\s+(\w+)\s*=[^;]*$")
_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(?:el)?if(?![^\n]*__cplusplus)", re.MULTILINE)
_DEFINE_IT = "Pass the folder of its header with -I, or a macro with -D, in args."


class Auditor:
    """Follows a struct's members to all that they depend on."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._seen: set[tuple[Extent, str]] = set()
        self._errors: dict[str, list[Complaint]] = {}
        for error in unit.errors:
            self._errors.setdefault(error.file, []).append(error)
        # Clang forgets an alias that has an error, and its name would then find a stand-in.
        heads = ((_ALIAS_HEAD.search(unit.line_before(error)), error) for error in unit.errors)
        self._lost_aliases = {head[1].decode(): error for head, error in heads if head}
        # The names of stand-ins that may not be the types meant.
        self.guesses: dict[str, None] = {}

    def audit(self, declaration: Cursor, owner: str) -> None:
        """Raise if an error bears on the declaration. `owner` is the member or struct that needs it."""
        pending = [(declaration, owner)]
        while pending:
            cursor, owner = pending.pop()
            cursor = cursor.get_definition() or cursor
            if self._unit.is_ours(cursor):
                if cursor.kind in ALIASES and cursor.spelling in self._lost_aliases:
                    raise self.refusal(self._lost_aliases[cursor.spelling], owner)
                self.guesses.update(dict.fromkeys(filter(stand_ins.is_guess, [cursor.spelling])))
            elif (key := (Extent.of(cursor), cursor.get_usr())) not in self._seen:
                self._seen.add(key)
                is_record = cursor.kind in (*RECORDS, *_TEMPLATES)
                pending += reversed(self._record(cursor, owner) if is_record else self._other(cursor, owner))

    def covers(self, complaint: Complaint) -> bool:
        """Whether it is in one of the declarations audited so far."""
        return any(extent.holds(complaint) for extent, _ in self._seen)

    def has_conditions(self) -> bool:
        """Whether one of the declarations audited so far has an `#if` on anything but the language."""
        return any(_CONDITION.search(self._text(extent, extent.start, extent.end)) for extent, _ in self._seen)

    def refusal(self, error: Complaint, owner: str) -> DxilError:
        """The error to raise, with the includes that may be its cause."""
        missing = self._unit.missing_includes()
        hint = f"{_DEFINE_IT} Not found: {', '.join(missing[:5])}." if missing else _DEFINE_IT
        return self._unit.error(error, f"cannot lay out {owner}", hint)

    def _record(self, record: Cursor, owner: str) -> list[tuple[Cursor, str]]:
        pattern = written_form(record)
        children = list(pattern.get_children())
        for error in self._errors_of(pattern):
            child = next((child for child in reversed(children) if Extent.of(child).holds(error)), None)
            matters = self._bears_on_layout(child, error) if child else self._may_hide_member(pattern, children, error)
            if matters or _LOSES_TEXT.match(error.message) or self._skipped_a_statement(pattern, children, error):
                raise self.refusal(error, _member_name(owner, child or self._field_at(children, error)))
        needed = [(child, _member_name(owner, child)) for child in children if not _takes_no_space(child)]
        return [(used, name) for child, name in needed for used in self._used_by(child)]

    def _other(self, declaration: Cursor, owner: str) -> list[tuple[Cursor, str]]:
        if declaration.kind == CursorKind.ENUM_CONSTANT_DECL:
            # Its value may follow from those before it.
            declaration = declaration.semantic_parent
        elif declaration.kind == CursorKind.ENUM_DECL:
            return self._enum_as_type(declaration, owner)
        # The struct of a `typedef struct {...} Name` is audited in its own right.
        inner = [Extent.of(child) for child in declaration.get_children() if child.kind in RECORDS]
        for error in self._errors_of(declaration):
            if not any(extent.holds(error) for extent in inner):
                raise self.refusal(error, owner)
        return [(used, owner) for used in self._used_by(declaration)]

    def _enum_as_type(self, enum: Cursor, owner: str) -> list[tuple[Cursor, str]]:
        """Its size depends only on what stands before the enumerators."""
        children = list(enum.get_children())
        starts = [child.location.offset for child in children if child.kind == CursorKind.ENUM_CONSTANT_DECL]
        for error in self._errors_of(enum):
            if not starts or error.offset < starts[0]:
                raise self.refusal(error, owner)
        return [(child.referenced, owner) for child in children if child.kind == CursorKind.TYPE_REF]

    def _errors_of(self, declaration: Cursor) -> list[Complaint]:
        """Those inside it, and those in the same statement around it, as an undefined `ALIGN16` is."""
        extent = Extent.of(declaration)
        errors = self._errors.get(extent.file, [])
        before = [error for error in errors if error.offset < extent.start][-1:]
        after = [error for error in errors if error.offset >= extent.end][:1]
        before, after = ([error for error in near if not self._unit.is_in_directive(error)] for near in (before, after))
        return [
            *(error for error in before if not re.search(rb"[;{}#]", self._text(extent, error.offset, extent.start))),
            *filter(extent.holds, errors),
            *(error for error in after if not re.search(rb"[;{}#=]", self._text(extent, extent.end, error.offset))),
        ]

    def _bears_on_layout(self, child: Cursor, error: Complaint) -> bool:
        if child.kind == CursorKind.FIELD_DECL:
            return error.offset < self._initialiser_start(child)
        return not _takes_no_space(child)

    def _may_hide_member(self, record: Cursor, children: list[Cursor], error: Complaint) -> bool:
        """For an error in what clang dropped, which may be just an initialiser or an alias."""
        extent = Extent.of(record)
        earlier = [child for child in children if extent.start < child.extent.end.offset <= error.offset]
        text = self._text(extent, earlier[-1].extent.end.offset if earlier else extent.start, error.offset)
        is_after_variable = bool(earlier) and earlier[-1].kind in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL)
        is_harmless = (is_after_variable and _IN_INITIALISER.fullmatch(text)) or _IN_OTHER_STATEMENT.search(text)
        return not (is_harmless and extent.holds(error))

    def _skipped_a_statement(self, record: Cursor, children: list[Cursor], error: Complaint) -> bool:
        """Whether clang, to get past the error, left out more than the declaration that has it."""
        whole, extents = Extent.of(record), list(map(Extent.of, children))
        start = max([error.offset, *(extent.end - 1 for extent in extents if extent.holds(error))])
        end = min((extent.start for extent in extents if extent.start > start), default=whole.end - 1)
        skipped, count = self._text(whole, start, end), 1
        while count:
            skipped, count = re.subn(rb"\{[^{}]*\}", b"\0", skipped)
        return bool(_FURTHER_STATEMENT.search(skipped.replace(b"\0", b"}")))

    def _field_at(self, children: list[Cursor], error: Complaint) -> Cursor | None:
        """The member whose statement has the error."""
        for child in children:
            extent = Extent.of(child)
            between = self._text(extent, min(extent.end, error.offset), max(extent.start, error.offset))
            if child.kind == CursorKind.FIELD_DECL and not re.search(rb"[;{}]", between):
                return child
        return None

    def _initialiser_start(self, field: Cursor) -> int:
        extent, name = Extent.of(field), field.location.offset
        found = re.search(rb"[={]", self._text(extent, name, extent.end)) if field.spelling.isidentifier() else None
        return name + found.start() if found else extent.end

    def _text(self, extent: Extent, start: int, end: int) -> bytes:
        """Part of the extent's file, with spaces for comments and for what is in square brackets."""
        return _BLANK.sub(lambda found: b" " * len(found[0]), self._unit.content(extent.file)[start:end])

    def _used_by(self, declaration: Cursor) -> list[Cursor]:
        """The types and constants that it names. A pointer's size does not depend on its target."""
        if declaration.type.get_canonical().get_pointee().spelling:
            return []
        is_field = declaration.kind == CursorKind.FIELD_DECL
        end = self._initialiser_start(declaration) if is_field else None
        used, pending = [], [declaration]
        while pending:
            cursor = pending.pop()
            if cursor.kind in _REFERENCES and cursor.referenced is not None:
                used.append(cursor.referenced)
            elif cursor.kind in RECORDS:
                used.append(cursor)
                continue
            pending += (child for child in cursor.get_children() if end is None or child.location.offset < end)
        return used[::-1]


def written_form(record: Cursor) -> Cursor:
    """The declaration whose text has the record's members: for an instance of a template, the template."""
    if any(child.kind.is_declaration() or child.kind in _TAKES_SPACE for child in record.get_children()):
        return record
    template = conf.lib.clang_getSpecializedCursorTemplate(record)
    # An explicit specialisation is written where it is, even if it is empty.
    is_instance = template is not None and template.extent.end.offset == record.extent.end.offset
    return (template.get_definition() or template) if is_instance else record


def _takes_no_space(child: Cursor) -> bool:
    """A function, a static member or a nested type, as opposed to a member, a base or an attribute."""
    return bool(child.kind.is_declaration() or child.kind in _NOT_MEMBERS) and child.kind not in _TAKES_SPACE


def _member_name(owner: str, child: Cursor | None) -> str:
    is_named = child is not None and child.kind == CursorKind.FIELD_DECL and child.spelling.isidentifier()
    return f"{owner}.{plain_spelling(child.spelling)}" if child is not None and is_named else owner
