"""A `dxc` command on DXC's shared library, for tests. It runs as a process of its own, since the library can crash.

dxc_library.py [dxc arguments] -Fo OUT [-Fd PDB] [-Fre REFLECTION] IN.hlsl
dxc_library.py --assemble IN.ll OUT  |  --disassemble IN  |  --validate IN
"""

import ctypes
import os
import sys
import uuid
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p, c_wchar_p
from pathlib import Path

# In this build IUnknown has two destructor slots after its three methods.
FIRST_METHOD = 5
UTF8 = 65001
OUT_PDB, OUT_REFLECTION = 3, 8
IID_BLOB = "8BA5FB08-5195-40e2-AC58-0D989C3A0102"
IID_RESULT = "58346CDA-DDE7-4497-9461-6F87AF5E0659"
CLASSES = {
    "utils": ("6245D6AF-66E0-48FD-80B4-4D271796748C", "4605C4CB-2019-492A-ADA4-65F20BB7D67F"),
    "compiler": ("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "228B4687-5A6A-4730-900C-9702B2203F54"),
    "assembler": ("d728db68-f903-4f80-94cd-dccf76ec7151", "091f7a26-1c1f-4948-904b-e6e3a8a771d5"),
    "validator": ("8ca3e215-f728-4cf3-8cdd-88af917587a1", "A6E82BD2-1FD7-4826-9811-2857E797F49A"),
}


class Buffer(ctypes.Structure):
    _fields_ = (("pointer", c_char_p), ("size", c_size_t), ("encoding", c_uint32))


def guid(text):
    return c_char_p(uuid.UUID(text).bytes_le)


def call(instance, method, *arguments, returns=c_int32):
    table = ctypes.cast(instance, POINTER(POINTER(c_void_p)))[0]
    types = [type(argument) if isinstance(argument, ctypes._SimpleCData) else c_void_p for argument in arguments]
    return ctypes.CFUNCTYPE(returns, c_void_p, *types)(table[FIRST_METHOD + method])(instance, *arguments)


def obtain(instance, method, *arguments):
    """Call a method whose last parameter receives an object."""
    result = c_void_p()
    status = call(instance, method, *arguments, byref(result))
    if status < 0:
        sys.exit(f"DXC failed with status {status & 0xFFFFFFFF:#x}")
    return result


def create(name):
    instance = c_void_p()
    ctypes.CDLL(os.environ["DXILKIT_TEST_DXC_LIBRARY"]).DxcCreateInstance(*map(guid, CLASSES[name]), byref(instance))
    return instance


def blob_of(data):
    return obtain(create("utils"), 3, c_char_p(data), c_uint32(len(data)), c_uint32(0))


def bytes_of(blob):
    return ctypes.string_at(call(blob, 0, returns=c_void_p), call(blob, 1, returns=c_size_t)) if blob else b""


def finish(result):
    """Pass on the messages, and exit if the operation failed."""
    status = c_int32()
    call(result, 0, byref(status))
    sys.stderr.buffer.write(bytes_of(obtain(result, 2)).rstrip(b"\0"))
    if status.value < 0:
        sys.exit(1)
    return result


def take_option(arguments, flag):
    if flag not in arguments:
        return None
    position = arguments.index(flag)
    del arguments[position]
    return arguments.pop(position)


def compile_file(arguments):
    output, pdb, reflection = (take_option(arguments, flag) for flag in ("-Fo", "-Fd", "-Fre"))
    source = Path(next(each for each in reversed(arguments) if each.endswith(".hlsl"))).read_bytes()
    words = (c_wchar_p * len(arguments))(*arguments)
    includes = obtain(create("utils"), 6)
    buffer = Buffer(source, len(source), UTF8)
    result = obtain(create("compiler"), 0, byref(buffer), words, c_uint32(len(words)), includes, guid(IID_RESULT))
    Path(output).write_bytes(bytes_of(obtain(finish(result), 1)))
    for path, kind in ((pdb, OUT_PDB), (reflection, OUT_REFLECTION)):
        if path:
            blob = c_void_p()
            call(result, 4, c_uint32(kind), guid(IID_BLOB), byref(blob), None)
            Path(path).write_bytes(bytes_of(blob))


def main(arguments):
    if not arguments[0].startswith("--"):
        compile_file(arguments)
        return
    data = Path(arguments[1]).read_bytes()
    if arguments[0] == "--assemble":
        result = finish(obtain(create("assembler"), 0, blob_of(data)))
        Path(arguments[2]).write_bytes(bytes_of(obtain(result, 1)))
    elif arguments[0] == "--validate":
        finish(obtain(create("validator"), 0, blob_of(data), c_uint32(0)))
    else:
        result = finish(obtain(create("compiler"), 1, byref(Buffer(data, len(data), 0)), guid(IID_RESULT)))
        sys.stdout.buffer.write(bytes_of(obtain(result, 1)).rstrip(b"\0"))


if __name__ == "__main__":
    main(sys.argv[1:])
