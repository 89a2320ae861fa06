"""Containers inside another binary, such as a pipeline cache or an executable."""

import re
import struct
from collections.abc import Iterator

from dxilkit.container.file import MAX_PARTS, Container, read_container
from dxilkit.errors import DxilError

# The magic, a digest, and container version 1.0.
_HEADER = re.compile(rb"DXBC(?=.{16}\x01\0\0\0(.{8}))", re.DOTALL)


def embedded_containers(data: bytes) -> Iterator[tuple[int, Container]]:
    """Each whole container with its offset. One inside another's parts does not count."""
    end = 0
    # False starts may overlap, so trying them all could take quadratic time.
    allowance = 4 * len(data)
    for header in _HEADER.finditer(data):
        start = header.start()
        size, parts = struct.unpack("<II", header[1])
        if start < end or not 0 < parts <= MAX_PARTS or size > min(len(data) - start, allowance):
            continue
        allowance -= size
        try:
            container = read_container(data[start : start + size])
        except DxilError:
            continue
        end = start + size
        yield start, container
