"""Compiling HLSL with `dxc` or `clang-dxc`."""

import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from dxilkit.common.processes import run_within
from dxilkit.common.text import visible
from dxilkit.compiler.search import find_compiler
from dxilkit.compiler.workspace import Workspace
from dxilkit.dxil.debug import HlslFile
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.loading.content import Content
from dxilkit.loading.forms import find_shaders
from dxilkit.loading.inputs import read_input
from dxilkit.loading.text import decode_text
from dxilkit.shader import Shader

_TEXT_NAME = "shader.hlsl"
_OUTPUT_NAME = "shader.dxil"
_PROFILE = re.compile(r"[a-z]+_\d_\w+")
_ERROR = re.compile(
    r"^(?:(?P<file>\S.*?):(?P<line>\d+):(?P<column>\d+): |[\w.-]+: )?(?:fatal )?error: (?P<message>.*)", re.MULTILINE
)
_VALIDATION_FAILED = re.compile(r"^(?:error: )?validation (?:failed|errors)", re.MULTILINE | re.IGNORECASE)


class CompileError(DxilError):
    """The compiler refused the HLSL. `output` is all that it said, and `source` is the HLSL, called `source_name`."""

    output = ""
    source = ""
    source_name = _TEXT_NAME

    def __str__(self) -> str:
        return visible(self.output) or super().__str__()

    def _repr_html_(self) -> str:
        from dxilkit.views.compile_errors import compile_errors_html

        return compile_errors_html(self.source, self.source_name, str(self))


def compile(
    hlsl_text: str | os.PathLike[str],
    profile: str | None = None,
    entry: str | None = None,
    args: Sequence[str] = (),
    *,
    compiler: str | os.PathLike[str] | None = None,
    timeout: float = 120,
) -> Shader:
    """Compile HLSL for a profile such as "ps_6_0". `args` are further compiler arguments, and may hold `-T` and `-E`.

    The source is a str of HLSL, or a `Path`. The entry point is `main` by default. Includes are looked for beside the
    source, which for a str is the current folder, and then in each `-I` folder. If only the compiler's own validation
    fails, you get a `DxilWarning` and the unsigned shader, whose `validate()` says why.
    """
    program, chosen = find_compiler(compiler), _arguments(profile, entry, args)
    path, data, text = _read_source(hlsl_text)
    with tempfile.TemporaryDirectory(prefix="dxilkit-", ignore_cleanup_errors=True) as scratch:
        workspace = Workspace(Path(scratch), path.parent)
        # A name that starts with a dash would be taken for an option.
        name = f"./{path.name}" if path.name.startswith(("-", "@")) else path.name
        command = [program, *chosen, *workspace.prepare(name, data, args), "-Fo", _OUTPUT_NAME, name]
        status, output = _run(command, workspace.folder, timeout)
        if status and _VALIDATION_FAILED.search(output):
            status, _ = _run([*command, "-Vd"], workspace.folder, timeout)
            output = f"The compiler's own validation failed, so this was compiled with -Vd; see validate().\n{output}"
        written = workspace.folder / _OUTPUT_NAME
        if status or not written.is_file():
            raise _failure(HlslFile(path.name, text), output, status)
        content = Content(path.name, find_shaders(written.read_bytes())[0])
        workspace.deliver()
    if output:
        warnings.warn(visible(output), DxilWarning, stacklevel=2)
    content.outside_sources = [HlslFile(path.name, text)]
    return Shader(content)


def _arguments(profile: str | None, entry: str | None, args: Sequence[str]) -> list[str]:
    if isinstance(args, str):
        raise TypeError(f"args is a list of arguments, such as {args.split()!r}")
    if profile is None and not any(argument[:2] in ("-T", "/T") for argument in args):
        raise DxilError("no profile was given", hint='Name one, such as profile="ps_6_0" or -T ps_6_0.')
    if profile is not None and not _PROFILE.fullmatch(profile):
        raise DxilError(f"{profile!r} is not a profile", hint="A profile is a stage and a model: ps_6_0, lib_6_8.")
    if entry is not None and not entry.isidentifier():
        raise DxilError(f"{entry!r} is not the name of a function")
    if any(argument[:3] in ("-Fo", "/Fo") for argument in args):
        raise DxilError("-Fo is not for args", hint="The shader is returned; write it with its save(path).")
    return [*(["-T", profile] if profile else []), *(["-E", entry] if entry else [])]


def _read_source(source: str | os.PathLike[str]) -> tuple[Path, bytes, str]:
    """Where it lies or would lie, the bytes for the compiler, and the text to show."""
    if isinstance(source, str):
        return Path.cwd() / _TEXT_NAME, source.encode("utf-8", "replace"), source
    data = read_input(source)[1]
    return Path(os.path.abspath(os.path.expanduser(source))), data, decode_text(data) or ""


def _run(command: list[str], folder: Path, timeout: float) -> tuple[int, str]:
    try:
        status, output = run_within(timeout, command, folder=str(folder), with_errors=True)
    except subprocess.TimeoutExpired:
        raise DxilError(f"{command[0]} was stopped after {timeout:g} s", hint="Pass a larger timeout.") from None
    except OSError as error:
        raise DxilError(f"{command[0]} could not be run: {error.strerror}") from error
    # On Windows dxc writes in the code page of its console. That is a new one, so it has the OEM page.
    is_oem = sys.platform == "win32" and Path(command[0]).stem.lower() != "clang-dxc"
    return status, output.decode("oem" if is_oem else "utf-8", "replace").replace("\r\n", "\n").strip()


def _failure(source: HlslFile, output: str, status: int) -> CompileError:
    first = _ERROR.search(output)
    if first is None:
        lines = output.splitlines() or [f"the compiler wrote no shader, and ended with status {status}"]
        error = CompileError(lines[0])
    elif first["file"] is None:
        error = CompileError(first["message"])
    elif os.path.normpath(first["file"]) == source.name:
        error = CompileError(first["message"], line=int(first["line"]), column=int(first["column"]))
    else:
        # `line` and `column` are always the source's own.
        error = CompileError("{file}:{line}:{column}: {message}".format_map(first.groupdict()))
    error.source, error.output, error.source_name = source.text, output, source.name
    return error
