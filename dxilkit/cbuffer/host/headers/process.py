"""Reads a header in a child process, since no call into libclang can be interrupted or survives its crash."""

import pickle
import subprocess
import sys
from importlib.util import find_spec

from dxilkit.cbuffer.host.headers.request import HostStruct, Request
from dxilkit.errors import DxilError, LimitError

TIME_LIMIT = 30
# The child finds its modules where this process does.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def read_header(request: Request) -> HostStruct:
    """The struct that the request asks for. Raises `DxilError` unless its whole layout is known."""
    if find_spec("clang") is None:
        raise DxilError("reading C++ needs libclang", hint="Run: pip install libclang")
    try:
        done = subprocess.run(
            [sys.executable, "-c", _CHILD, *map(str, sys.path)],
            input=pickle.dumps(request),
            capture_output=True,
            timeout=TIME_LIMIT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"the header took more than {TIME_LIMIT} seconds to read") from None
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise DxilError(f"libclang could not read the header: {last_words or f'exit code {done.returncode}'}")
    answer: HostStruct | DxilError = pickle.loads(done.stdout)
    if isinstance(answer, DxilError):
        raise answer
    return answer


def serve() -> None:
    """The child's side."""
    from dxilkit.cbuffer.host.headers.reader import read_struct

    answer: HostStruct | DxilError
    try:
        answer = read_struct(pickle.load(sys.stdin.buffer))
    except DxilError as error:
        answer = error
    # Pickling recurses several times for each level of nesting.
    sys.setrecursionlimit(5_000)
    sys.stdout.buffer.write(pickle.dumps(answer))
