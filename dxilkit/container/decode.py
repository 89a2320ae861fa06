"""What each part is for, and its contents as plain dataclasses."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dxilkit.container import small_parts
from dxilkit.container.file import Container, Part
from dxilkit.container.program import is_program_part, read_program_part
from dxilkit.container.psv import read_psv
from dxilkit.container.signature import SIGNATURE_PARTS, read_signature
from dxilkit.spec.enums import ShaderKind

# `rdat`, `root_signature` and `sources` are imported where they are used: few shaders have their parts, and their
# many classes would be an eighth of a command's time.
if TYPE_CHECKING:
    from dxilkit.container.root_signature import RootSignature
    from dxilkit.container.sources import SourceInfo

_DESCRIPTIONS = {
    "DXIL": "the program, as LLVM bitcode",
    "STAT": "reflection: names, types and cbuffer layouts",
    "ILDB": "the program with debug information",
    "ILDN": "name of the shader's PDB file",
    "HASH": "shader hash, by which debuggers find the PDB",
    "SFI0": "optional hardware features that the shader needs",
    "ISG1": "input signature",
    "OSG1": "output signature",
    "PSG1": "patch constant or primitive signature",
    "PSV0": "pipeline state validation: stage properties, bindings and signatures",
    "RDAT": "runtime data of a library: resources, functions and subobjects",
    "RTS0": "root signature",
    "VERS": "compiler version",
    "SRCI": "HLSL sources and command line",
    "PDBI": "HLSL sources, command line and linked libraries",
    "PRIV": "private data of the application",
    "ISGN": "input signature (FXC)",
    "OSGN": "output signature (FXC)",
    "OSG5": "output signature with streams (FXC)",
    "PCSG": "patch constant signature (FXC)",
    "SHDR": "shader model 4 bytecode (FXC)",
    "SHEX": "shader model 5 bytecode (FXC)",
    "RDEF": "resource definitions (FXC)",
    "IFCE": "interfaces and classes (FXC)",
    "Aon9": "Direct3D 9 bytecode for feature level 9 (FXC)",
    "SDBG": "debug information (FXC)",
    "SPDB": "embedded PDB (FXC)",
}
_READERS: dict[str, Callable[[bytes, int], object]] = {
    "DXIL": read_program_part,
    "ILDB": read_program_part,
    "ILDN": small_parts.read_debug_name,
    "HASH": small_parts.read_shader_hash,
    "SFI0": small_parts.read_feature_info,
    "VERS": small_parts.read_compiler_version,
}


@dataclass(frozen=True)
class RawPart:
    """A part with no structure that dxilkit knows: PRIV, FXC's bytecode, or an unknown one."""

    size: int
    data: bytes = field(repr=False)


def describe_part(part: Part) -> str:
    if part.fourcc == "STAT" and not is_program_part(part.data):
        return "instruction statistics (FXC)"
    return _DESCRIPTIONS.get(part.fourcc, "unknown part")


def decode_part(part: Part, container: Container) -> object:
    """The part's contents as a dataclass. A damaged part raises `DxilError`."""
    if part.fourcc in _READERS:
        return _READERS[part.fourcc](part.data, part.data_offset)
    if part.fourcc in SIGNATURE_PARTS:
        return read_signature(part.fourcc, part.data, part.data_offset)
    if part.fourcc == "PSV0":
        return read_psv(part.data, part.data_offset, _program_kind(container))
    if part.fourcc == "STAT" and is_program_part(part.data):
        return read_program_part(part.data, part.data_offset)
    if part.fourcc in ("PDBI", "SRCI"):
        return _read_sources(part)
    if part.fourcc == "RTS0":
        return decode_root_signature(part.data, part.data_offset)
    if part.fourcc == "RDAT":
        from dxilkit.container.rdat import read_runtime_data

        return read_runtime_data(part.data, part.data_offset)
    return RawPart(part.size, part.data)


def source_info(container: Container) -> "SourceInfo | None":
    """The sources and command line that a PDB holds outside its module."""
    part = container.part("PDBI") or container.part("SRCI")
    return _read_sources(part) if part else None


def _read_sources(part: Part) -> "SourceInfo":
    from dxilkit.container.sources import read_pdb_info, read_source_info

    return (read_pdb_info if part.fourcc == "PDBI" else read_source_info)(part.data, part.data_offset)


def decode_root_signature(data: bytes, offset: int | None = 0) -> "RootSignature":
    from dxilkit.container.root_signature import read_root_signature

    return read_root_signature(data, offset)


def root_signature(container: Container) -> "RootSignature | None":
    part = container.part("RTS0")
    return decode_root_signature(part.data, part.data_offset) if part else None


def subobject_root_signatures(container: Container) -> dict[str, "RootSignature"]:
    """The global and local root signatures that a library declares, by name."""
    from dxilkit.container.rdat import RootSignatureData, read_runtime_data

    part = container.part("RDAT")
    subobjects = read_runtime_data(part.data, part.data_offset).subobjects if part else ()
    return {
        each.name: decode_root_signature(each.content.data, None)
        for each in subobjects
        if isinstance(each.content, RootSignatureData)
    }


def _program_kind(container: Container) -> ShaderKind:
    part = container.part("DXIL")
    if part is None or not is_program_part(part.data):
        return ShaderKind.Invalid
    return ShaderKind(int.from_bytes(part.data[2:4], "little"))
