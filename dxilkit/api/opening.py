"""The functions that open shaders."""

import warnings

from dxilkit.common.text import printable
from dxilkit.container.file import Container
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.loading.companion import check_companion
from dxilkit.loading.content import Content
from dxilkit.loading.foreign import describe_foreign
from dxilkit.loading.forms import Found, find_shaders, in_text
from dxilkit.loading.inputs import ShaderInput, read_input
from dxilkit.loading.text import normalise
from dxilkit.report import Report
from dxilkit.shader import Shader

_MOST_NAMED = 8


def load(source: ShaderInput, *, debug: ShaderInput | None = None) -> Shader:
    """Open a shader from a path, bytes or a binary file. Its form is recognised by content.

    `debug` is the separate PDB or reflection file of a stripped shader. Damaged code still opens,
    with a `DxilWarning`.
    """
    return _opened(_content(*read_input(source), debug))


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
    """As `load(source).validate()`, but any fault in the content is a finding and not an exception."""
    if isinstance(source, Shader):
        return source.validate()
    name = ""
    try:
        name, data = read_input(source)
        return Report._of(_content(name, data, debug))
    except DxilError as error:
        return Report._refusing(name, error)


def as_shader(source: ShaderInput | Shader) -> Shader:
    return source if isinstance(source, Shader) else load(source)


def name_within(file_name: str, found: Found) -> str:
    return f"{file_name} ({found.place})" if file_name and found.place else file_name or found.place


def _content(name: str, data: bytes, debug: ShaderInput | None) -> Content:
    found = _only(find_shaders(data))
    if debug is None:
        return Content(name, found)
    companion = _only(find_shaders(read_input(debug)[1]))
    check_companion(found, Content(name, found).runtime_code.program, companion)
    return Content(name, found, companion)


def _only(found: list[Found]) -> Found:
    if len(found) == 1 and not found[0].is_embedded:
        return found[0]
    named = [f"{each.place} ({_describe(each)})" for each in found[:_MOST_NAMED]]
    rest = f"; and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
    what = f"holds {len(found):,} shaders" if len(found) > 1 else "is no shader itself, but has one inside"
    raise DxilError(f"this file {what}: {'; '.join(named)}{rest}", hint="dxilkit.load_all(source) opens each of them.")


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
    # The validator signs only what it could read, so a signed shader's code can wait until it is wanted.
    if content.has_code and (content.container is None or content.container.digest_state != "valid"):
        faults = content.runtime_code.module.damage()
        if faults:
            more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            line = "" if faults[0].place.line is None else f", line {faults[0].place.line}"
            said = f"{content.name or 'the shader'}{line}: {faults[0].message}{more}. validate() has the details."
            warnings.warn(printable(said), DxilWarning, stacklevel=3)
    return Shader(content)
