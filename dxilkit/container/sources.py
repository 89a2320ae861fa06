"""The parts of a PDB that hold the HLSL and the command line: SRCI, and its successor PDBI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dxilkit.container.cursor import Cursor, decode_text
from dxilkit.container.rdat_tables import BYTES, STRING, Record, TableReader, array, reference, stored

_CONTENTS, _NAMES, _ARGUMENTS = range(3)
_UNCOMPRESSED, _ZLIB = range(2)
_SECTION_HEADER_SIZE = 8


@dataclass(frozen=True)
class SourceFile(Record):
    TABLE, SIZE = 0x10002, 8
    name: str = stored(0, STRING)
    text: str = stored(4, STRING)


@dataclass(frozen=True)
class LinkedLibrary(Record):
    """`data` is the library's own PDB."""

    TABLE, SIZE = 0x10003, 12
    name: str = stored(0, STRING)
    data: bytes = stored(4, BYTES, bits=64)


@dataclass(frozen=True)
class _PdbRecord(Record):
    TABLE, SIZE = 0x10001, 44
    files: tuple[SourceFile | None, ...] = stored(0, array(reference(SourceFile)))
    libraries: tuple[LinkedLibrary | None, ...] = stored(4, array(reference(LinkedLibrary)))
    argument_pairs: tuple[str, ...] = stored(8, array(STRING))
    shader_hash: bytes = stored(12, BYTES, bits=64)
    pdb_name: str = stored(20, STRING)
    toolchain_id: int = stored(24)
    toolchain_data: bytes = stored(28, BYTES, bits=64)
    whole_container: bytes = stored(36, BYTES, bits=64)


@dataclass(frozen=True)
class SourceInfo:
    """`arguments` is the command line as `dxc` takes it. The first file is the main one."""

    files: tuple[SourceFile, ...]
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class PdbInfo(SourceInfo):
    libraries: tuple[LinkedLibrary, ...] = ()
    shader_hash: str = ""
    pdb_name: str = ""
    toolchain_id: int = 0
    toolchain_data: bytes = field(default=b"", repr=False)
    whole_container: bytes = field(default=b"", repr=False)


def read_source_info(data: bytes, offset: int | None = 0) -> SourceInfo:
    cursor = Cursor(data, "SRCI", offset)
    _, _, count = cursor.unpack("<IHH", "the header")
    sections = {}
    for index in range(count):
        size, _, kind = cursor.unpack("<IHH", f"the header of section {index}")
        sections[kind] = cursor.section(size - _SECTION_HEADER_SIZE, f"section {index}")
    names = _read_names(sections[_NAMES]) if _NAMES in sections else []
    texts = _read_contents(sections[_CONTENTS], len(names)) if _CONTENTS in sections else [""] * len(names)
    arguments = _read_arguments(sections[_ARGUMENTS]) if _ARGUMENTS in sections else ()
    return SourceInfo(tuple(map(SourceFile, names, texts)), arguments)


def read_pdb_info(data: bytes, offset: int | None = 0) -> PdbInfo:
    cursor = Cursor(data, "PDBI", offset)
    version, compression, size, full_size = cursor.unpack("<HHII", "the header")
    if version != 0:
        raise cursor.seek(0).error(f"the version is {version}, and only version 0 is known")
    record = TableReader(_payload(cursor, compression, size, full_size)).record(_PdbRecord, 0)
    return PdbInfo(
        files=tuple(filter(None, record.files)),
        arguments=_command_line(record.argument_pairs),
        libraries=tuple(filter(None, record.libraries)),
        shader_hash=record.shader_hash[-16:].hex(),
        pdb_name=record.pdb_name,
        toolchain_id=record.toolchain_id,
        toolchain_data=record.toolchain_data,
        whole_container=record.whole_container,
    )


def _payload(cursor: Cursor, compression: int, size: int, full_size: int) -> Cursor:
    if compression == _ZLIB:
        return cursor.inflate(size, full_size, "the source text")
    if compression != _UNCOMPRESSED:
        raise cursor.error(f"the compression is {compression}, but only 0 (none) and 1 (zlib) are known")
    return cursor.section(size, "the source text")


def _read_names(section: Cursor) -> list[str]:
    # The header's own size of the entries has only 16 bits, and wraps with many files.
    _, count, _ = section.unpack("<IIH", "the header of the file names")
    return list(_entries(section, count, 4, "file name"))


def _read_contents(section: Cursor, name_count: int) -> list[str]:
    _, _, compression, size, full_size, count = section.unpack("<IHHIII", "the header of the source text")
    if count != name_count:
        raise section.error(f"it has {name_count} file names, but the text of {count} files")
    return list(_entries(_payload(section, compression, size, full_size), count, 3, "source file"))


def _entries(cursor: Cursor, count: int, header_words: int, what: str) -> Iterator[str]:
    for index in range(count):
        size, _, length, *_ = cursor.words(header_words, f"the header of {what} {index}")
        entry = cursor.section(size - 4 * header_words, f"{what} {index}")
        yield decode_text(entry.take(length, f"{what} {index}").removesuffix(b"\0"))


def _read_arguments(section: Cursor) -> tuple[str, ...]:
    _, size, _ = section.words(3, "the header of the arguments")
    return _command_line(decode_text(section.take(size, "the list of arguments")).split("\0"))


def _command_line(pairs: Sequence[str]) -> tuple[str, ...]:
    """Names and values alternate; either may be empty."""
    return tuple(word if index % 2 else f"-{word}" for index, word in enumerate(pairs) if word)
