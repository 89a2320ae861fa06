"""One parse of a header by libclang, and the errors that it read past."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from clang import cindex

from dxilkit.cbuffer.hlsl.files import find_include, read_source
from dxilkit.cbuffer.host.headers import stand_ins
from dxilkit.cbuffer.host.headers.request import Request
from dxilkit.errors import DxilError

# libclang's bindings have no annotations.
Cursor: TypeAlias = Any
CppType: TypeAlias = Any

_FLAGS = (
    *("-xc++", "-std=c++20", "--target=x86_64-pc-windows-msvc", "-fms-compatibility-version=19.38", "-U__clang__"),
    *("-nostdinc", "-ferror-limit=0", "-Wno-everything", "-Wcomment", "-fno-access-control"),
    # Otherwise an unknown type is quietly replaced by one of a similar name.
    "-fno-spell-checking",
)
_KEEP_GOING = 0x200
_MISSING_INCLUDE = re.compile(r"'(.*)' file not found")
_WIDE_INCLUDE = re.compile(r"byte order mark detected in '(.*)', but")

# The bindings lack some of their own library's kinds, and raise on meeting one.
for _kinds in (cindex.CursorKind, cindex.TypeKind):
    for _number in range(1_000):
        try:
            _kinds.from_id(_number)
        except ValueError:
            _kinds(_number)


class Extent(NamedTuple):
    """A stretch of one file, in bytes."""

    file: str
    start: int
    end: int

    @classmethod
    def of(cls, cursor: Cursor) -> "Extent":
        extent = cursor.extent
        return cls(file_of(extent.start), extent.start.offset, extent.end.offset)

    def holds(self, complaint: "Complaint") -> bool:
        return complaint.file == self.file and self.start <= complaint.offset < self.end


@dataclass(frozen=True)
class Complaint:
    """One of clang's diagnostics."""

    message: str
    file: str
    offset: int
    line: int
    column: int

    @property
    def missing_include(self) -> str | None:
        found = _MISSING_INCLUDE.match(self.message)
        return found[1] if found else None


def file_of(location: Any) -> str:
    """In one spelling: clang gives a name as it last met it."""
    return os.path.abspath(location.file.name) if location.file else ""


def plain_spelling(text: str) -> str:
    """A name or a message without the namespace that the header was read in."""
    return text.replace("(anonymous namespace)::", "")


class Unit:
    """The header, between the stand-ins and any declarations that are added to ask clang a question."""

    def __init__(self, request: Request) -> None:
        self._request = request
        # Clang finds a file that is only in memory by its exact name, with the system's own slashes.
        self.header_file = os.path.abspath(request.path or "dxilkit text")
        self.prelude_file = f"{self.header_file}.cpp"
        self._virtual_folder = f"{self.header_file}.includes"
        self._files = {self._virtual(name): text for name, text in stand_ins.VIRTUAL_HEADERS.items()}
        self._files[self.header_file] = request.text
        self._is_glm_aligned = False
        self._questions: list[str] = []
        self._parse()
        while self._supply_what_was_missed():
            self._parse()

    def ask(self, declarations: Sequence[str]) -> None:
        """Parse again with these after the header. They are in `answers`, and older cursors are stale."""
        self._questions += dict.fromkeys(declarations)
        self._parse()

    def declarations(self) -> Iterator[Cursor]:
        """What the header and its includes declare outside all namespaces."""
        for cursor in self._unit.cursor.get_children():
            is_wrapper = cursor.kind == cindex.CursorKind.NAMESPACE and not cursor.spelling
            members = cursor.get_children() if is_wrapper else [cursor]
            yield from (member for member in members if not self.is_ours(member))

    def is_ours(self, cursor: Cursor) -> bool:
        """Whether it is a stand-in or a question."""
        return file_of(cursor.location) == self.prelude_file

    def content(self, file: str) -> bytes:
        """The bytes that clang's offsets count."""
        if file not in self._contents:
            self._contents[file] = _encoded(self._files[file]) if file in self._files else Path(file).read_bytes()
        return self._contents[file]

    def line_before(self, complaint: Complaint) -> bytes:
        """What stands before it on its line."""
        start = complaint.offset - complaint.column + 1
        return self.content(complaint.file)[start : complaint.offset] if complaint.file else b""

    def is_in_directive(self, complaint: Complaint) -> bool:
        return self.line_before(complaint).lstrip().startswith(b"#")

    def place(self, file: str, line: int) -> str:
        """Such as "fog.h, line 3"."""
        return f"line {line}" if self._is_text(file) else f"{Path(file).name}, line {line}"

    def error(self, complaint: Complaint, subject: str, hint: str = "") -> DxilError:
        """An error that quotes the line that clang complained of."""
        message = f"{subject}: {complaint.message}"
        if not complaint.file or complaint.file == self.prelude_file:
            return DxilError(message, hint=hint)
        lines = self.content(complaint.file).splitlines()[complaint.line - 1 : complaint.line]
        return DxilError(
            message if self._is_text(complaint.file) else f"in {complaint.file}: {message}",
            hint=hint,
            line=complaint.line,
            column=complaint.column,
            source_line=b"".join(lines).decode(errors="replace"),
        )

    def missing_includes(self) -> list[str]:
        """Those that were not found, and have no stand-in."""
        names = dict.fromkeys(filter(None, (error.missing_include for error in self.errors)))
        return [name for name in names if not re.fullmatch(stand_ins.REPLACED_HEADERS, name)]

    def _virtual(self, include: str) -> str:
        return os.path.join(self._virtual_folder, include.replace("\\", "/"))

    def _is_text(self, file: str) -> bool:
        return file == self.header_file and self._request.path is None

    def _parse(self) -> None:
        request = self._request
        self._contents: dict[str, bytes] = {}
        source = [
            stand_ins.prelude(self._is_glm_aligned),
            *request.macros,
            *(f'#include "{name}"' for name in (*request.forced_includes, Path(self.header_file).name)),
            "namespace dxilkit_answers {",
            f"#ifdef {stand_ins.GLM_ALIGNED}\nusing glm_is_aligned = void;\n#endif",
            *self._questions,
            "}}\n",
        ]
        self._files[self.prelude_file] = "\n".join(source)
        folders = [f"-I{folder}" for folder in (*request.include_folders, self._virtual_folder)]
        try:
            self._unit = cindex.Index.create().parse(
                self.prelude_file,
                [*_FLAGS, *request.flags, *folders],
                [(name, _encoded(text)) for name, text in self._files.items()],
                cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | _KEEP_GOING,
            )
        except cindex.TranslationUnitLoadError:
            raise DxilError("libclang could not read the header") from None
        diagnostics = list(self._unit.diagnostics)
        self.errors = [_complaint(each) for each in diagnostics if each.severity >= cindex.Diagnostic.Error]
        self.continued_comments = [_complaint(each) for each in diagnostics if each.spelling == "multi-line // comment"]
        self.answers = {cursor.spelling: cursor for cursor in self._answers()}

    def _answers(self) -> Iterator[Cursor]:
        for wrapper in list(self._unit.cursor.get_children())[-1:]:
            for namespace in list(wrapper.get_children())[-1:]:
                if namespace.spelling == "dxilkit_answers":
                    yield from namespace.get_children()

    def _supply_what_was_missed(self) -> bool:
        """Make up for what Windows would have read differently, and say whether there was any."""
        before = (len(self._files), self._is_glm_aligned)
        self._is_glm_aligned = "glm_is_aligned" in self.answers
        for error in self.errors:
            if wide := _WIDE_INCLUDE.search(error.message):
                self._files.setdefault(os.path.abspath(wide[1]), read_source(Path(wide[1])))
            elif name := error.missing_include:
                folders = [Path(error.file).parent, *self._request.include_folders]
                if found := find_include(name, folders):
                    self._files.setdefault(self._virtual(name), f'#include "{found.as_posix()}"\n')
        return (len(self._files), self._is_glm_aligned) != before


def _encoded(text: str) -> bytes:
    return text.rstrip("\x1a\0").encode(errors="replace") + b"\n"


def _complaint(diagnostic: Any) -> Complaint:
    location = diagnostic.location
    message = plain_spelling(diagnostic.spelling)
    return Complaint(message, file_of(location), location.offset, location.line, location.column)
