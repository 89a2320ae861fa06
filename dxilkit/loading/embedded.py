"""Containers inside another binary, such as a pipeline cache or an executable, and what lies unread around them."""

import re
import struct
import zlib
from collections.abc import Iterator

from dxilkit.common.phrases import counted
from dxilkit.container.file import MAGIC, MAX_PARTS, Container, Unread, read_container
from dxilkit.errors import DxilError

# The magic, a digest, and container version 1.0.
_HEADER = re.compile(rb"DXBC(?=.{16}\x01\0\0\0(.{12}))", re.DOTALL)
_HEADER_SIZE = 32
_MOST_BROKEN = 20
# Each starts with a literal, which `re` finds many times faster than one of several.
_COMPRESSED = {
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "LZ4": rb"\x04\x22\x4d\x18",
    "gzip": rb"\x1f\x8b\x08[\0-\x1f].{4}[\x00\x02\x04][\0-\x13\xff]",
    "ZIP": rb"PK\x03\x04.{4}[^\0]\0",
    "xz": rb"\xfd7zXZ\0",
    "7-Zip": rb"7z\xbc\xaf\x27\x1c",
    "bzip2": rb"BZh[1-9]1AY&SY",
}
_ZLIB = re.compile(rb"\x78[\x01\x5e\x9c\xda]")
_ZLIB_PEEK_BYTES = 1024


def embedded_containers(data: bytes) -> tuple[dict[int, Container], list[Unread]]:
    """Each whole container by its offset, and what else might be a shader. One inside another does not count."""
    whole: dict[int, Container] = {}
    broken: list[Unread] = []
    end = 0
    # False starts may overlap, so trying them all could take quadratic time.
    allowance = 4 * len(data)
    for header in _HEADER.finditer(data):
        start = header.start()
        size, parts, first_part = struct.unpack("<III", header[1])
        present = min(size, len(data) - start)
        if start < end or not 0 < parts <= MAX_PARTS or present > allowance:
            continue
        allowance -= present
        try:
            whole[start] = read_container(data[start : start + max(size, _HEADER_SIZE)])
            end = start + size
        except DxilError as error:
            # Only a real container has its first part right after the table.
            if first_part == _HEADER_SIZE + 4 * parts and len(broken) < _MOST_BROKEN:
                broken.append(_broken(start, size, present, error))
    stub = data.find(MAGIC, max(end, len(data) - _HEADER_SIZE - 3))
    if whole and stub >= 0:
        broken.append(Unread(stub, f"the container at byte {stub} is cut off inside its header"))
    gaps = zip([0, *(start + len(each.data) for start, each in whole.items())], [*whole, len(data)], strict=True)
    return whole, broken + _compressed_data(data, list(gaps))


def _compressed_data(data: bytes, spans: list[tuple[int, int]]) -> list[Unread]:
    """At most one item, for all the compressed streams that start within the spans."""
    streams = sorted(stream for start, end in spans if start < end for stream in _streams(data, start, end))
    if not streams:
        return []
    kinds = " and ".join(dict.fromkeys(kind for _, kind in streams))
    what = counted(len(streams), f"compressed {kinds} stream")
    return [Unread(streams[0][0], f"{what}, from byte {streams[0][0]} on, could not be looked into", True)]


def _broken(start: int, size: int, present: int, error: DxilError) -> Unread:
    if present < size:
        return Unread(start, f"the container at byte {start} is cut off after {present} of its {size} bytes")
    return Unread(start, f"the container at byte {start} is damaged: {error.message}")


def _streams(data: bytes, start: int, end: int) -> Iterator[tuple[int, str]]:
    for kind, magic in _COMPRESSED.items():
        yield from ((found.start(), kind) for found in re.compile(magic, re.DOTALL).finditer(data, start, end))
    # Two bytes are no evidence, so a zlib stream counts only if a container is seen in it.
    for found in _ZLIB.finditer(data, start, end):
        try:
            peek = zlib.decompressobj().decompress(data[found.start() : found.start() + _ZLIB_PEEK_BYTES], 4096)
        except zlib.error:
            continue
        if MAGIC in peek:
            yield found.start(), "zlib"
