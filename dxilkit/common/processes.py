"""Running another program within a time limit."""

import subprocess
import tempfile
from collections.abc import Sequence


def run_within(
    seconds: float, command: Sequence[str], *, given: bytes = b"", folder: str | None = None, with_errors: bool = False
) -> tuple[int, bytes]:
    """Its exit status and what it printed, or else `subprocess.TimeoutExpired`.

    Files stand in for pipes. On Windows `subprocess.run` waits past its timeout for a child that does not read its
    input, and for any grandchild that holds the output open.
    """
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(given)
        source.seek(0)
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=source,
            stdout=output,
            stderr=output if with_errors else subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        try:
            status = process.wait(seconds)
        finally:
            process.kill()
        output.seek(0)
        return status, output.read()
