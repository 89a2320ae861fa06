"""A host struct from whatever the user has: a header, C++ text, a ctypes structure or a NumPy dtype."""

import os
import re
from dataclasses import replace
from pathlib import Path

from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.hlsl.files import read_source
from dxilkit.cbuffer.hlsl.options import Arguments
from dxilkit.cbuffer.host.c_types import is_ctypes_struct, read_ctypes_struct
from dxilkit.cbuffer.host.headers.process import read_header
from dxilkit.cbuffer.host.headers.request import HostStruct, Request
from dxilkit.cbuffer.host.names import plain_name
from dxilkit.cbuffer.host.pairing import named_steps
from dxilkit.cbuffer.model import Array, Layout, Member, Struct, strip_arrays
from dxilkit.errors import DxilError

_HEADER_NAME = re.compile(r"(?!//)[^\n;{}#*]*\.(h|hh|hpp|hxx|inl|c|cc|cpp|hlsli?)", re.IGNORECASE)


def read_host(
    layout: Layout, host: object, struct: str | None = None, args: Arguments = (), guess: bool = True
) -> HostStruct:
    """The struct to compare the buffer with."""
    if isinstance(host, str | os.PathLike):
        found = read_header(replace(header_request(layout, host, struct, args), may_guess=guess))
    elif struct is not None or args:
        raise TypeError("struct= and args= are for a C++ header or its text")
    else:
        found = HostStruct(_python_struct(host))
    return _as_array(layout, found)


def header_request(
    layout: Layout, host: str | os.PathLike[str], struct: str | None = None, args: Arguments = ()
) -> Request:
    """What to ask of a header, to find this buffer's struct in it."""
    if isinstance(host, str) and _HEADER_NAME.fullmatch(host):
        raise DxilError(f"{host!r} is a file name, not C++", hint="Pass it as a pathlib.Path.")
    request = Request(host, None) if isinstance(host, str) else Request(read_source(Path(host)), Path(host))
    sole = _sole_struct(layout)
    names = (layout.type_name, layout.name, sole and sole[1].name)
    request.struct = struct
    request.likely_names = tuple(dict.fromkeys(_unqualified(name) for name in names if name))
    request.member_names = frozenset(plain_name(name) for field in flatten(layout) for name, _ in named_steps(field))
    request.add_arguments(args)
    return request


def _python_struct(host: object) -> Struct:
    if is_ctypes_struct(host):
        return read_ctypes_struct(host)
    from dxilkit.cbuffer.host.dtypes import read_dtype_struct

    struct = read_dtype_struct(host)
    if struct is None:
        raise TypeError(f"expected a Path, C++ text, a ctypes structure or a NumPy dtype, not {type(host).__name__}")
    return struct


def _sole_struct(layout: Layout) -> tuple[Member, Struct] | None:
    """For `cbuffer Weather { Fog fog; }`, the member and its struct."""
    members = [member for member in layout.members if member.size]
    element = strip_arrays(members[0].type)[0] if len(members) == 1 and not members[0].is_base else None
    return (members[0], element) if isinstance(element, Struct) else None


def _as_array(layout: Layout, found: HostStruct) -> HostStruct:
    """For `cbuffer Lights { Light lights[4]; }`, the host's `Light` stands for four of them."""
    sole, host = _sole_struct(layout), found.struct
    if sole is None or _unqualified(sole[1].name) != _unqualified(host.name) or isinstance(sole[0].type, Struct):
        return found
    array: Struct | Array = host
    for dimension in reversed(strip_arrays(sole[0].type)[1]):
        array = Array.without_rows(array, dimension.count)
    name = host.name + "".join(f"[{dimension.count}]" for dimension in strip_arrays(sole[0].type)[1])
    return replace(found, struct=Struct(name, (Member(sole[0].name, array, 0),), array.size))


def _unqualified(name: str) -> str:
    return name.rpartition("::")[2]
