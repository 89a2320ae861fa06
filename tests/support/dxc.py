"""The real DXC 1.6 library as a reference. It compiles up to shader model 6.7, and does not sign.

`DXILKIT_TEST_DXC_LIBRARY` names the library; `scripts/run.py` sets it. Without it, `needs_dxc` tests are skipped.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

LIBRARY = os.environ.get("DXILKIT_TEST_DXC_LIBRARY")
COMMAND = [sys.executable, "-S", str(Path(__file__).with_name("dxc_library.py"))]

needs_dxc = pytest.mark.skipif(not LIBRARY, reason="DXILKIT_TEST_DXC_LIBRARY is not set")


class RefusedError(Exception):
    """DXC said no; the text is its message."""


class CrashedError(Exception):
    """DXC died or hung, so there is no verdict."""


def _run(arguments, given, wanted=()):
    """Run in a fresh folder with the files `given`. Gives the standard output, then the files `wanted`."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in given.items():
            Path(folder, name).write_bytes(data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data)
        try:
            done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, timeout=60)
        except subprocess.TimeoutExpired as error:
            raise CrashedError("no answer") from error
        if done.returncode:
            raise (RefusedError if done.returncode == 1 else CrashedError)(done.stderr.decode("utf-8", "replace"))
        return [done.stdout, *(Path(folder, name).read_bytes() for name in wanted)]


def compile_hlsl(hlsl, *arguments):
    """`compile_hlsl(text, "-T", "ps_6_0")` gives the container."""
    return _run([*arguments, "-Fo", "out", "shader.hlsl"], {"shader.hlsl": hlsl}, ["out"])[1]


def compile_with_companions(hlsl, *arguments):
    """The container, its PDB and its reflection file. The arguments need `-Zi` or `-Zs`."""
    outputs = ["-Fo", "out", "-Fd", "pdb", "-Fre", "reflection"]
    return _run([*arguments, *outputs, "shader.hlsl"], {"shader.hlsl": hlsl}, ["out", "pdb", "reflection"])[1:]


def assemble(text):
    return _run(["--assemble", "in", "out"], {"in": text}, ["out"])[1]


def disassemble(container):
    return _run(["--disassemble", "in"], {"in": container})[0].decode("utf-8", "replace")


def validate(container):
    """DXC's messages, or "" if it accepts the container."""
    try:
        _run(["--validate", "in"], {"in": container})
    except RefusedError as error:
        return str(error) or "refused"
    return ""


def launcher(folder):
    """Write an executable `dxc` into a folder, and give its path."""
    path = Path(folder, "dxc")
    path.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n', encoding="utf-8")
    path.chmod(0o755)
    return path
