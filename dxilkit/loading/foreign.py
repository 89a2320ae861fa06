"""Saying what a file is when it is no DXIL."""

import re
from collections.abc import Sequence

from dxilkit.container.file import Unread
from dxilkit.errors import NotAShaderError
from dxilkit.loading.text import looks_like_quoted_ir

_FORMS_HINT = "dxilkit reads DXIL containers (dxc -Fo), shader PDBs, bitcode, IR text (-Fc) and C arrays (-Fh)."
_SPIRV_HINT = "Compile without -spirv to get DXIL, or read this one with spirv-dis."
_UNPACK_HINT = "Unpack it first."
# The start of a text tells its kind, and the patterns are slow.
_TELLING_CHARACTERS = 200_000
FXC_HINT = "To get DXIL, compile the HLSL with dxc and a shader model 6 profile: dxc -T ps_6_0 -E main -Fo out.dxil"

_BINARY_KINDS = (
    (rb"\x89PNG\r\n", "a PNG image", _FORMS_HINT),
    (rb"\xff\xd8\xff", "a JPEG image", _FORMS_HINT),
    (rb"GIF8[79]a", "a GIF image", _FORMS_HINT),
    (rb"DDS \|", "a DDS texture", _FORMS_HINT),
    (rb"%PDF-", "a PDF document", _FORMS_HINT),
    (rb"\x03\x02\x23\x07|\x07\x23\x02\x03", "a SPIR-V module, which is Vulkan's shader format", _SPIRV_HINT),
    (rb"MTLB", "a Metal library", _FORMS_HINT),
    (rb"[\x00-\x04\xff][\x01-\x03][\xfe\xff]\xff", "Direct3D 9 shader bytecode", FXC_HINT),
    (rb"PK\x03\x04", "a compressed ZIP archive", _UNPACK_HINT),
    (rb"\x1f\x8b\x08", "a compressed gzip file", _UNPACK_HINT),
    (rb"\x28\xb5\x2f\xfd", "a compressed Zstandard file", _UNPACK_HINT),
    (rb"7z\xbc\xaf", "a compressed 7-Zip archive", _UNPACK_HINT),
    (rb"MZ.{0,62}\0", "a Windows executable with no shader container in it", _FORMS_HINT),
    (rb"\x7fELF", "an ELF binary with no shader container in it", _FORMS_HINT),
)
_TEXT_KINDS = (
    (r"\Aversion https://git-lfs", "a Git LFS pointer, not the file that it stands for", "Run `git lfs pull`."),
    (r"\A\s*+<(?i:!doctype html|html)", "an HTML page", "Download the raw file, not the page that shows it."),
    (r"^[ \t]*+OpCapability\b", "SPIR-V assembly", _SPIRV_HINT),
    (r"^[ \t]*+[vphdgc]s_[45]_[01][ \t]*+$", "a listing of FXC bytecode (shader model 4 or 5)", FXC_HINT),
    (r"^#version \d", "GLSL source", _FORMS_HINT),
    (
        r"\b(?:[ct]buffer\s++\w|(?:float|half|uint|int)[2-4](?:x[1-4])?\s++\w|numthreads\b|void\s++main\s*+\("
        r"|(?:RW)?(?:Texture[123]D|TextureCube|StructuredBuffer|ByteAddressBuffer)|ConstantBuffer\s*+<)"
        r"|:\s*+(?:SV_|register\s*+\()",
        "HLSL source, not a compiled shader",
        "dxilkit.compile(text, profile=...) compiles it, and dxilkit.layout(text) lays out its cbuffers "
        "with no compiler.",
    ),
)


class CompressedError(NotAShaderError):
    """No shader could be read, but there may be some in the file's compressed data."""


def describe_foreign(data: bytes, text: str | None, compressed: Sequence[Unread] = ()) -> NotAShaderError:
    """`text` is the decoded data, if it is text."""
    if not data or (text is not None and not text.strip()):
        what = f"holds only blanks ({len(data):,} bytes)" if data else "is empty"
        return NotAShaderError(f"the input {what}", hint="A compile that fails can leave such a file behind.")
    for magic, kind, hint in _BINARY_KINDS:
        if re.match(magic, data, re.DOTALL):
            return (CompressedError if hint == _UNPACK_HINT else NotAShaderError)(f"this is {kind}", hint=hint)
    if compressed:
        return CompressedError(f"no shader was found, but {compressed[0].message}", hint=compressed[0].hint)
    if text is None:
        start = data[:8].hex(" ")
        return NotAShaderError(f"this is binary data with no shader in it; it starts with {start}", hint=_FORMS_HINT)
    text = text[:_TELLING_CHARACTERS]
    if looks_like_quoted_ir(text):
        hint = "Remove them, or copy the listing from where it was first written."
        return NotAShaderError("this is LLVM IR with quote marks or line numbers before its lines", hint=hint)
    for pattern, kind, hint in _TEXT_KINDS:
        if re.search(pattern, text, re.MULTILINE):
            return NotAShaderError(f"this is {kind}", hint=hint)
    message = f"this is text, but neither LLVM IR nor an array of a shader's bytes; it starts {text.strip()[:40]!r}"
    return NotAShaderError(message, hint=_FORMS_HINT)
