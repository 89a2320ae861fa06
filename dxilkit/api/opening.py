"""The functions that open shaders."""

import os
import warnings
from typing import TypeAlias

from dxilkit.common.text import visible
from dxilkit.container.file import Container
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.loading.companion import DebugFolder, check_companion, debug_name
from dxilkit.loading.content import Content
from dxilkit.loading.foreign import describe_foreign
from dxilkit.loading.forms import Found, find_shaders, in_text
from dxilkit.loading.inputs import ShaderInput, read_input
from dxilkit.loading.text import normalise
from dxilkit.report import Report
from dxilkit.shader import Shader, content_of

DebugSource: TypeAlias = ShaderInput | DebugFolder | None
_MOST_NAMED = 8


def load(source: ShaderInput, *, debug: ShaderInput | None = None) -> Shader:
    """Open a shader from a path, bytes or a binary file. Its form is recognised by content.

    `debug` is the separate PDB or reflection file of a stripped shader, or a folder to look for it in.
    Damaged code still opens, with a `DxilWarning`.
    """
    name, data = read_input(source)
    return _opened(joined(Content(name, _only(find_shaders(data))), debug, name, is_needed=True))


def load_all(source: ShaderInput) -> list[Shader]:
    """Open every shader in a file: the arrays of a header, or the containers inside any binary."""
    name, data = read_input(source)
    return [_opened(Content(name_within(name, found), found)) for found in find_shaders(data)]


def parse(text: str) -> Shader:
    """Read a str of LLVM IR, in DXC's dialect or today's."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes a str, not {type(text).__name__}; load takes paths and bytes")
    text = normalise(text)
    found = in_text(text)
    if not found:
        raise describe_foreign(text.encode("utf-8", "replace"), text)
    return _opened(Content("", _only(found)))


def validate(source: ShaderInput | Shader, *, debug: ShaderInput | None = None) -> Report:
    """As `load(source).validate()`, but any fault in the content is a finding and not an exception.

    A folder given as `debug` need not hold a file for this shader; that is only a `DxilWarning`.
    """
    name = source.name if isinstance(source, Shader) else ""
    try:
        if isinstance(source, Shader):
            return Report(joined(content_of(source), debug, name))
        name, data = read_input(source)
        return Report(joined(Content(name, _only(find_shaders(data))), debug, name))
    except DxilError as error:
        return Report(error, name)


def as_shader(source: ShaderInput | Shader) -> Shader:
    return source if isinstance(source, Shader) else load(source)


def name_within(file_name: str, found: Found) -> str:
    return f"{file_name} ({found.place})" if file_name and found.place else file_name or found.place


def as_debug_source(debug: DebugSource) -> DebugSource:
    """A path that is a folder becomes a `DebugFolder`, which is searched once however many shaders ask."""
    if isinstance(debug, str | os.PathLike) and os.path.isdir(os.path.expanduser(debug)):
        return DebugFolder(os.path.expanduser(debug))
    return debug


def joined(content: Content, debug: DebugSource, file_name: str, *, is_needed: bool = False) -> Content:
    """The content with its separate debug file, which may have to be found in a folder."""
    debug = as_debug_source(debug)
    if debug is None:
        return content
    if not isinstance(debug, DebugFolder):
        companion = _only(find_shaders(read_input(debug)[1]))
        check_companion(content.found, companion)
        return content.with_companions([companion])
    if companions := debug.companions(file_name, content.found):
        return content.with_companions(companions)
    message = f"{debug.path} has no PDB or reflection file of {content.name or 'this shader'}"
    if is_needed:
        wanted = debug_name(content.found)
        hint = f"The compiler called its PDB {wanted}." if wanted else "It names no PDB, so give the file itself."
        raise DxilError(message, hint=hint)
    if content.role == "shader":
        warnings.warn(visible(message), DxilWarning, stacklevel=3)
    return content


def _only(found: list[Found]) -> Found:
    """An engine's file may hold root signatures beside its one shader."""
    if len(found) == 1:
        return found[0]
    shaders = [each for each in found if not (isinstance(each.payload, Container) and each.payload.is_root_signature)]
    if len(shaders) == 1:
        return shaders[0].with_unread(unread for each in found for unread in each.unread)
    named = [f"{each.place} ({_describe(each)})" for each in found[:_MOST_NAMED]]
    rest = f"; and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
    what = "shaders" if shaders else "root signatures and no shader"
    message = f"this file holds {len(found):,} {what}: {'; '.join(named)}{rest}"
    raise DxilError(message, hint="dxilkit.load_all(source) opens each of them.")


def _describe(found: Found) -> str:
    if not isinstance(found.payload, Container):
        return found.form
    try:
        header = Content("", found).header
    except DxilError:
        return "damaged"
    if header is None:
        return "FXC bytecode" if found.payload.is_fxc else "no code"
    return "{}_{}_{}".format(header.stage, *header.shader_model)


def _opened(content: Content) -> Shader:
    for unread in content.found.unread:
        said = f"{content.name or 'the input'}: {unread.message}. {unread.hint}"
        warnings.warn(visible(said), DxilWarning, stacklevel=3)
    # The validator signs only what it could read, so a signed shader's code can wait until it is wanted.
    if content.has_code and (content.container is None or content.container.digest_state != "valid"):
        faults = content.runtime_code.module.damage()
        if faults:
            more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            line = "" if faults[0].place.line is None else f", line {faults[0].place.line}"
            said = f"{content.name or 'the shader'}{line}: {faults[0].message}{more}. validate() has the details."
            warnings.warn(visible(said), DxilWarning, stacklevel=3)
    return Shader(content)
