"""IPython's `%dxil`, `%%dxil`, `%%cbuffer` and `%%hlsl`."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.display import display

from dxilkit import compiler
from dxilkit.api.layouts import layout
from dxilkit.api.opening import load, parse, validate
from dxilkit.cbuffer.hlsl.options import split_command
from dxilkit.common.text import visible
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.report import Report
from dxilkit.shader import Shader
from dxilkit.views.html import Html, note, tag
from dxilkit.views.view import View

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(ipython: "InteractiveShell") -> None:
    """What `%load_ext dxilkit` runs: it adds `%dxil`, `%%dxil`, `%%cbuffer` and `%%hlsl`."""
    magics = _Magics(ipython)
    ipython.register_magic_function(magics.dxil, "line_cell")
    ipython.register_magic_function(magics.cbuffer, "cell")
    ipython.register_magic_function(magics.hlsl, "cell")


class _Magics:
    def __init__(self, shell: "InteractiveShell") -> None:
        self._shell = shell

    def dxil(self, line: str, cell: str | None = None) -> Shader | Report:
        """`%dxil PATH` loads a shader. The whole line is the path, so spaces and backslashes need no quoting.

        `%%dxil [--as NAME]` reads the cell as IR and gives its validation report. NAME is set to the shader.
        """
        if cell is None:
            with self._short_errors(), _warnings_as_remarks():
                return load(_path(line))
        words = _words(line)
        name = _variable(words)
        if words:
            raise UsageError(f"%%dxil takes only --as NAME, not {' '.join(words)}")
        text = _as_numbered(cell)
        try:
            with warnings.catch_warnings():
                # The report says the same, and more.
                warnings.simplefilter("ignore", DxilWarning)
                shader = parse(text)
        except DxilError:
            self._keep(name, None)
            return validate(text.encode("utf-8", "replace"))
        self._keep(name, shader)
        return shader.validate()

    def cbuffer(self, line: str, cell: str) -> Any:
        """`%%cbuffer [--as NAME] [dxc arguments]` lays out the cell's HLSL declarations, with no compiler."""
        words = _words(line)
        name = _variable(words)
        with self._short_errors(), _warnings_as_remarks():
            declarations = layout(_as_numbered(cell), words)
        self._keep(name, declarations)
        return declarations

    def hlsl(self, line: str, cell: str) -> Shader:
        """`%%hlsl -T PROFILE [--as NAME] [--compiler PATH] [dxc arguments]` compiles the cell and gives the shader.

        If only the compiler's own validation fails, the report of what is wrong is shown too.
        """
        words = _words(line)
        name, program = _variable(words), _take(words, "--compiler")
        with self._short_errors(), _warnings_as_remarks() as remarks:
            shader = compiler.compile(_as_numbered(cell), args=words, compiler=program)
        if remarks and not (report := shader.validate()).ok:
            _show(report)
        self._keep(name, shader)
        return shader

    def _keep(self, name: str | None, value: object) -> None:
        if name is not None:
            self._shell.user_ns[name] = value

    @contextlib.contextmanager
    def _short_errors(self) -> Iterator[None]:
        """The fault is in the cell, so a traceback through dxilkit would only bury it."""
        try:
            yield
        except (DxilError, OSError) as error:
            text = str(error)
            if isinstance(error, compiler.CompileError) and hasattr(self._shell, "kernel"):
                _show(error)
                text = visible(error.message)
            lines = [f"{type(error).__name__}: {text}"]
            vars(error)["_render_traceback_"] = lines.copy
            raise


class _Remark(View):
    """A warning about something that could still be read or compiled."""

    def __init__(self, text: str) -> None:
        self._said = text

    def _html(self) -> Html:
        return note(tag("code", self._said), tone="warn")

    def _text(self) -> str:
        return self._said


@contextlib.contextmanager
def _warnings_as_remarks() -> Iterator[list[warnings.WarningMessage]]:
    """Python would print them after the path of this file, which has nothing to do with them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DxilWarning)
        yield caught
    for warning in caught:
        _show(_Remark(str(warning.message)))


def _as_numbered(cell: str) -> str:
    """An empty line stands for the magic's own, so that line numbers are those beside the cell."""
    return f"\n{cell}"


def _show(view: object) -> None:
    display(view)  # type: ignore[no-untyped-call]


def _path(line: str) -> str:
    path = line.strip()
    if len(path) >= 2 and path[0] == path[-1] and path[0] in "\"'":
        path = path[1:-1]
    if not path:
        raise UsageError("give the path of a shader, as in: %dxil build/lighting.dxil")
    return path


def _words(line: str) -> list[str]:
    try:
        return split_command(line)
    except DxilError as error:
        raise UsageError(error.message) from None


def _take(words: list[str], option: str) -> str | None:
    """Remove an option from `words`, and give its value."""
    if option not in words:
        return None
    at = words.index(option)
    if at + 1 == len(words):
        raise UsageError(f"{option} needs a value")
    _, value = words.pop(at), words.pop(at)
    return value


def _variable(words: list[str]) -> str | None:
    name = _take(words, "--as")
    if name is not None and not name.isidentifier():
        raise UsageError(f"--as needs the name of a variable, not {name!r}")
    return name
