"""Building and editing containers and their parts, byte by byte."""

import struct

from dxilkit.container.file import read_container, write_container
from tests.support import corpus

UNBOUNDED = APPEND = 0xFFFFFFFF
SRV, UAV, CBV, SAMPLER = range(4)
_SAMPLER_DEFAULTS = {
    "filter": 0x15,
    "u": 1,
    "v": 1,
    "w": 1,
    "bias": 0.0,
    "anisotropy": 16,
    "comparison": 4,
    "border": 0,
    "min_lod": 0.0,
    "max_lod": 1e9,
    "register": 0,
    "space": 0,
    "visibility": 0,
}


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def parts_of(name):
    return {part.fourcc: part.data for part in read_container(corpus.container(name)).parts}


def rebuilt(name, **changes):
    """An unsigned copy of a corpus container. A change is new bytes, a function of the old, or None to remove."""
    parts = parts_of(name)
    for fourcc, change in changes.items():
        parts[fourcc] = change(parts[fourcc]) if callable(change) else change
    return write_container((fourcc, data) for fourcc, data in parts.items() if data is not None)


def descriptors(kind, register=0, count=1, space=0, flags=0, offset=APPEND):
    return kind, count, register, space, flags, offset


def table(*ranges, visibility=0):
    return 0, visibility, ranges


def constants(register=0, count=4, space=0, visibility=0):
    return 1, visibility, (register, space, count)


def descriptor(kind, register=0, space=0, flags=0, visibility=0):
    return {CBV: 2, SRV: 3, UAV: 4}[kind], visibility, (register, space, flags)


def sampler(**settings):
    return struct.pack("<4If3I2f3I", *(_SAMPLER_DEFAULTS | settings).values())


def root_signature(*parameters, samplers=(), flags=0, minor=1):
    start = 24 + 12 * len(parameters)
    headers = body = b""
    for kind, visibility, content in parameters:
        headers += words(kind, visibility, start + len(body))
        if kind == 0:
            body += words(len(content), start + len(body) + 8)
            body += b"".join(words(*(each if minor else each[:4] + each[5:])) for each in content)
        else:
            body += words(*(content if minor or kind == 1 else content[:2]))
    header = words(minor + 1, len(parameters), 24, len(samplers), start + len(body), flags)
    return header + headers + body + b"".join(each + words(2) if minor == 2 else each for each in samplers)
