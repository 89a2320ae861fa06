"""Compiling HLSL with `dxc` or `clang-dxc`."""

import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from dxilkit.compiler.search import find_compiler
from dxilkit.dxil.debug import HlslFile
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.loading.content import Content
from dxilkit.loading.forms import find_shaders
from dxilkit.shader import Shader

SOURCE_NAME = "shader.hlsl"
_OUTPUT_NAME = "shader.dxil"
_PROFILE = re.compile(r"[a-z]+_\d_\w+")
_ERROR = re.compile(rf"^(?:\./)?{re.escape(SOURCE_NAME)}:(\d+):(\d+): (?:fatal )?error: (.*)", re.MULTILINE)
_VALIDATION_FAILED = re.compile(r"^(?:error: )?validation (?:failed|errors)", re.MULTILINE | re.IGNORECASE)
_PATH_OPTION = re.compile(r"([-/](?:I|F(?:re|rs|sh|[cdeh])|setrootsignature|setprivate))(.*)")


class CompileError(DxilError):
    """The compiler refused the HLSL. `output` is all that it said, and `source` is the HLSL."""

    output = ""
    source = ""

    def __str__(self) -> str:
        return self.output or super().__str__()

    def _repr_html_(self) -> str:
        from dxilkit.views.compile_errors import compile_errors_html

        return compile_errors_html(self.source, SOURCE_NAME, str(self))


def compile(
    hlsl_text: str,
    profile: str | None = None,
    entry: str | None = None,
    args: Sequence[str] = (),
    *,
    compiler: str | os.PathLike[str] | None = None,
    timeout: float = 120,
) -> Shader:
    """Compile HLSL for a profile such as "ps_6_0". `args` are further compiler arguments, and may hold `-T` and `-E`.

    The entry point is `main` by default. Includes and other paths are relative to the current folder. If only
    the compiler's own validation fails, you get a `DxilWarning` and the unsigned shader, whose `validate()` says why.
    """
    command = [find_compiler(compiler), *_arguments(profile, entry, args)]
    with tempfile.TemporaryDirectory(prefix="dxilkit-", ignore_cleanup_errors=True) as folder:
        Path(folder, SOURCE_NAME).write_bytes(hlsl_text.encode("utf-8", "replace"))
        status, output = _run(command, folder, timeout)
        if status and _VALIDATION_FAILED.search(output):
            status, _ = _run([*command, "-Vd"], folder, timeout)
            output = f"The compiler's own validation failed, so this was compiled with -Vd; see validate().\n{output}"
        written = Path(folder, _OUTPUT_NAME)
        if status or not written.is_file():
            raise _failure(hlsl_text, output, status)
        content = Content(SOURCE_NAME, find_shaders(written.read_bytes())[0])
    if output:
        warnings.warn(output, DxilWarning, stacklevel=2)
    content.outside_sources = [HlslFile(SOURCE_NAME, hlsl_text)]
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
    chosen = [*(["-T", profile] if profile else []), *(["-E", entry] if entry else [])]
    return [*chosen, *_with_absolute_paths(args), "-I", os.getcwd()]


def _with_absolute_paths(args: Sequence[str]) -> list[str]:
    """The compiler runs in a temporary folder, so that messages and debug info name the source without a path."""
    result: list[str] = []
    remaining = iter(args)
    for argument in remaining:
        option = _PATH_OPTION.fullmatch(argument)
        path = (option[2] or next(remaining, "")) if option else ""
        # A closing separator tells -Fd that this is a folder.
        ending = os.sep if path.endswith(("/", os.sep)) else ""
        result += [option[1], os.path.abspath(path) + ending] if option and path else [argument]
    return result


def _run(command: list[str], folder: str, timeout: float) -> tuple[int, str]:
    try:
        done = subprocess.run(
            [*command, "-Fo", _OUTPUT_NAME, SOURCE_NAME],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise DxilError(f"{command[0]} was stopped after {timeout:g} s", hint="Pass a larger timeout.") from None
    except OSError as error:
        raise DxilError(f"{command[0]} could not be run: {error.strerror}") from error
    return done.returncode, done.stdout.strip()


def _failure(source: str, output: str, status: int) -> CompileError:
    if first := _ERROR.search(output):
        error = CompileError(first[3], line=int(first[1]), column=int(first[2]))
    else:
        error = CompileError(
            output.partition("\n")[0] or f"the compiler wrote no shader, and ended with status {status}"
        )
    error.source, error.output = source, output
    return error
