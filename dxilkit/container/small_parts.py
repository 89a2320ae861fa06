"""The parts that hold a field or two: SFI0, HASH, ILDN and VERS."""

import struct
from dataclasses import dataclass

from dxilkit.container.cursor import Cursor, align, decode_text, encode_text, pack_words
from dxilkit.spec.enums import OpenFlag
from dxilkit.spec.flags import Feature


@dataclass(frozen=True)
class FeatureInfo:
    features: Feature


@dataclass(frozen=True)
class ShaderHash:
    """The MD5, in hex, that names the shader for debuggers: of its code, or with `-Zss` of its source too."""

    digest: str
    includes_source: bool


@dataclass(frozen=True)
class DebugName:
    """The file in which a debugger looks for the shader's PDB."""

    name: str


class CompilerFlag(OpenFlag):
    Debug = 1
    Internal = 2


@dataclass(frozen=True)
class CompilerVersion:
    version: tuple[int, int]
    flags: CompilerFlag
    commit_count: int
    commit: str
    custom_version: str


def read_feature_info(data: bytes, offset: int | None = 0) -> FeatureInfo:
    (bits,) = Cursor(data, "SFI0", offset).unpack("<Q", "the feature mask")
    return FeatureInfo(Feature(bits))


def write_feature_info(features: Feature) -> bytes:
    return struct.pack("<Q", features)


def read_shader_hash(data: bytes, offset: int | None = 0) -> ShaderHash:
    flags, digest = Cursor(data, "HASH", offset).unpack("<I16s", "the hash")
    return ShaderHash(digest.hex(), bool(flags & 1))


def write_shader_hash(shader_hash: ShaderHash) -> bytes:
    return pack_words(shader_hash.includes_source) + bytes.fromhex(shader_hash.digest)


def read_debug_name(data: bytes, offset: int | None = 0) -> DebugName:
    cursor = Cursor(data, "ILDN", offset)
    _, length = cursor.unpack("<HH", "the header")
    return DebugName(decode_text(cursor.take(length, "the name")))


def write_debug_name(name: str) -> bytes:
    text = encode_text(name)
    return align(struct.pack("<HH", 0, len(text) - 1) + text)


def read_compiler_version(data: bytes, offset: int | None = 0) -> CompilerVersion:
    cursor = Cursor(data, "VERS", offset)
    major, minor, flags, commit_count, size = cursor.unpack("<HHIII", "the header")
    strings = cursor.section(size, "the list of strings")
    commit = strings.text("the commit") if strings.remaining else ""
    custom_version = strings.text("the custom version") if strings.remaining else ""
    if strings.remaining:
        raise strings.error(f"{strings.remaining} bytes follow the two strings that the list may hold")
    return CompilerVersion((major, minor), CompilerFlag(flags), commit_count, commit, custom_version)
