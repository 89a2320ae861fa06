"""Reads a header in a child process, since no call into libclang can be interrupted or survives its crash."""

import pickle
import subprocess
import sys
from importlib.util import find_spec

from dxilkit.cbuffer.host.headers.request import HostStruct, Request
from dxilkit.common.processes import run_within
from dxilkit.errors import DxilError, LimitError

TIME_LIMIT = 30
# The child finds its modules where this process does.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def read_header(request: Request) -> HostStruct:
    """The struct that the request asks for. Raises `DxilError` unless its whole layout is known."""
    if find_spec("clang") is None:
        raise DxilError("reading C++ needs libclang", hint="Run: pip install libclang")
    try:
        command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
        status, output = run_within(TIME_LIMIT, command, given=pickle.dumps(request))
    except subprocess.TimeoutExpired:
        raise LimitError(f"the header took more than {TIME_LIMIT} seconds to read") from None
    if status:
        raise DxilError(f"libclang could not read the header: its process ended with exit code {status}")
    answer: HostStruct | DxilError = pickle.loads(output)
    if isinstance(answer, DxilError):
        raise answer
    return answer


def serve() -> None:
    """The child's side."""
    answer: HostStruct | DxilError
    try:
        from dxilkit.cbuffer.host.headers.reader import read_struct

        answer = read_struct(pickle.load(sys.stdin.buffer))
    except DxilError as error:
        answer = error
    except Exception as error:
        # The parent cannot see a traceback, as of a library that does not load.
        answer = DxilError(f"libclang could not read the header: {type(error).__name__}: {error}")
    # Pickling recurses several times for each level of nesting.
    sys.setrecursionlimit(5_000)
    sys.stdout.buffer.write(pickle.dumps(answer))
