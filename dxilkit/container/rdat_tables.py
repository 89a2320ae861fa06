"""RDAT's storage: tables of fixed-size records that refer to shared strings, arrays, bytes and each other.

A record is a dataclass whose fields say, through `stored`, where they lie and how they are coded, so one
description serves for reading and for writing. Fields are written in the order of their declaration, which
decides the order of the shared strings and arrays.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from dxilkit.container.cursor import Cursor, Strings, align, encode_text, pack_words
from dxilkit.errors import DxilError

STRINGS, ARRAYS, RAW_BYTES = 1, 2, 5
_NULL = 0xFFFFFFFF
_VERSION = 0x10


@dataclass(frozen=True)
class Record:
    """`SIZE` is that of the record's first version; fields past a table's stride read as None."""

    TABLE: ClassVar[int]
    SIZE: ClassVar[int]


_Record = TypeVar("_Record", bound=Record)


class Codec(NamedTuple):
    read: Callable[["TableReader", int], Any]
    write: Callable[["TableWriter", Any], int]


class _Place(NamedTuple):
    first_bit: int
    bits: int
    codec: Codec | Mapping[Any, Codec]
    otherwise: Codec

    def codec_for(self, kind: object) -> Codec:
        return self.codec if isinstance(self.codec, Codec) else self.codec.get(kind, self.otherwise)


def number(convert: Callable[[int], Any] = int) -> Codec:
    return Codec(lambda _, raw: convert(raw), lambda _, value: int(value))


def array(item: Codec, *, null_when_empty: bool = False) -> Codec:
    def write(writer: TableWriter, values: Sequence[Any]) -> int:
        if null_when_empty and not values:
            return _NULL
        return writer.array([item.write(writer, value) for value in values])

    return Codec(lambda reader, raw: tuple(item.read(reader, each) for each in reader.array(raw)), write)


def reference(kind: type[Record], *, is_optional: bool = False) -> Codec:
    """An optional reference means nothing unless the part has a table of that kind."""

    def read(reader: TableReader, raw: int) -> Record | None:
        return None if raw == _NULL or (is_optional and not reader.shape(kind)[0]) else reader.record(kind, raw)

    return Codec(read, lambda writer, value: _NULL if value is None else writer.record(value))


def inline(kind: type[Record]) -> Codec:
    return Codec(lambda reader, raw: reader.decode(kind, raw, kind.SIZE), lambda writer, value: writer.encode(value))


NUMBER = number()
STRING = Codec(lambda reader, raw: reader.string(raw), lambda writer, value: writer.string(value))
BYTES = Codec(lambda reader, raw: reader.raw_bytes(raw & _NULL, raw >> 32), lambda writer, value: writer.raw(value))
NOTHING = Codec(lambda _, raw: None, lambda _, value: _NULL)


def stored(
    byte: int, codec: Codec | Mapping[Any, Codec] = NUMBER, *, bits: int = 32, shift: int = 0, otherwise: Codec = NUMBER
) -> Any:
    """A record's field. A mapping of codecs is a union, chosen by the record's `kind`."""
    return field(metadata={"place": _Place(8 * byte + shift, bits, codec, otherwise)})


@cache
def _places(kind: Any) -> list[tuple[str, _Place]]:
    return [(each.name, each.metadata["place"]) for each in fields(kind)]


class TableReader:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._sections = _read_sections(cursor)
        self._strings = Strings(self._section(STRINGS))
        self._records: dict[tuple[int, int], tuple[Any, int]] = {}
        # What is shared counts each time that it is used, so a small part cannot stand for a huge one.
        self._spent = 0
        self._budget = 64 * len(cursor.data) + 4096

    def shape(self, kind: type[Record]) -> tuple[int, int]:
        """How many records of this kind there are, and their stride."""
        if kind.TABLE not in self._sections:
            return 0, 0
        table = self._section(kind.TABLE)
        count, stride = table.words(2, f"the header of the {kind.__name__} table")
        if count and (stride < kind.SIZE or count * stride > table.remaining):
            message = f"{count} records of {stride} bytes (one needs {kind.SIZE}) in {table.remaining} bytes"
            raise table.error(f"the {kind.__name__} table claims {message}")
        return count, stride

    def records(self, kind: type[_Record]) -> tuple[_Record, ...]:
        return tuple(self.record(kind, index) for index in range(self.shape(kind)[0]))

    def record(self, kind: type[_Record], index: int) -> _Record:
        key = kind.TABLE, index
        if key in self._records:
            self._spend(self._records[key][1])
        else:
            count, stride = self.shape(kind)
            if index >= count:
                raise self.error(f"there is a reference to {kind.__name__} {index}, but its table has {count}")
            # No version of a record is longer than this; the rest of a stride belongs to a newer format.
            data = self._section(kind.TABLE).seek(8 + index * stride).take(min(stride, 64), "a record")
            before = self._spent
            record = self.decode(kind, int.from_bytes(data, "little"), stride)
            self._records[key] = record, self._spent - before
        found: _Record = self._records[key][0]
        return found

    def decode(self, kind: type[_Record], raw: int, size: int) -> _Record:
        values: dict[str, Any] = {}
        for name, place in _places(cast(Hashable, kind)):
            is_present = place.first_bit + place.bits <= 8 * size
            part = raw >> place.first_bit & (1 << place.bits) - 1
            values[name] = place.codec_for(values.get("kind")).read(self, part) if is_present else None
        return kind(**values)

    def string(self, offset: int) -> str:
        text = "" if offset == _NULL else self._strings.at(offset, "a string")
        self._spend(len(text) // 64)
        return text

    def array(self, start: int) -> tuple[int, ...]:
        if start == _NULL:
            return ()
        table = self._section(ARRAYS).seek(4 * start)
        words = table.words(table.word("the length of an array"), "an array")
        self._spend(len(words))
        return words

    def raw_bytes(self, offset: int, size: int) -> bytes:
        data = self._section(RAW_BYTES).seek(offset).take(size, "a run of bytes")
        self._spend(size)
        return data

    def error(self, message: str) -> DxilError:
        return self._cursor.seek(0).error(message)

    def _section(self, kind: int) -> Cursor:
        return self._sections.get(kind, Cursor(b"", self._cursor.name, self._cursor.base)).seek(0)

    def _spend(self, amount: int) -> None:
        self._spent += amount
        if self._spent > self._budget:
            raise self.error(f"its records share their contents far more than {len(self._cursor.data)} bytes warrant")


def _read_sections(cursor: Cursor) -> dict[int, Cursor]:
    version, count = cursor.words(2, "the header")
    if version < _VERSION:
        raise cursor.seek(0).error(f"the version is {version:#x}, from before the first release ({_VERSION:#x})")
    sections = {}
    for index, offset in enumerate(cursor.words(count, "the list of tables")):
        if offset < cursor.position:
            raise cursor.error(f"table {index} starts at {offset}, inside what comes before it")
        kind, size = cursor.seek(offset).words(2, f"the header of table {index}")
        sections[kind] = cursor.section(size, f"table {index}")
    return sections


class TableWriter:
    """Equal strings, arrays, bytes and records are stored once. `strides` overrides the size of a kind of record."""

    def __init__(self, strides: Mapping[type[Record], int]) -> None:
        self._strides = strides
        self._pools: dict[int, tuple[bytearray, dict[bytes, int]]] = {}
        self._table_strides: dict[int, int] = {}
        self.string("")

    def string(self, text: str) -> int:
        return self._add(STRINGS, encode_text(text))

    def array(self, words: Sequence[int]) -> int:
        return self._add(ARRAYS, pack_words(len(words), *words)) // 4

    def raw(self, data: bytes) -> int:
        return self._add(RAW_BYTES, data) | len(data) << 32 if data else 0

    def record(self, record: Record, *, may_share: bool = True) -> int:
        stride = self._table_strides[record.TABLE] = self._strides.get(type(record), record.SIZE)
        return self._add(record.TABLE, self.encode(record).to_bytes(stride, "little"), may_share) // stride

    def encode(self, record: Record) -> int:
        raw, bits = 0, 8 * self._strides.get(type(record), record.SIZE)
        kind = getattr(record, "kind", None)
        for name, place in _places(cast(Hashable, type(record))):
            if place.first_bit + place.bits <= bits:
                value = place.codec_for(kind).write(self, getattr(record, name))
                raw |= (value & (1 << place.bits) - 1) << place.first_bit
        return raw

    def finish(self, order: Sequence[int]) -> bytes:
        """The whole part, with the tables that have content in this order."""
        chunks = []
        for table in filter(self._pools.__contains__, order):
            data = bytes(self._pools[table][0])
            if stride := self._table_strides.get(table):
                data = pack_words(len(data) // stride, stride) + data
            chunks.append(pack_words(table, len(align(data))) + align(data))
        *offsets, _ = accumulate(map(len, chunks), initial=8 + 4 * len(chunks))
        return pack_words(_VERSION, len(chunks), *offsets) + b"".join(chunks)

    def _add(self, table: int, data: bytes, may_share: bool = True) -> int:
        pool, offsets = self._pools.setdefault(table, (bytearray(), {}))
        if not (may_share and data in offsets):
            offsets[data] = len(pool)
            pool += data
        return offsets[data]
