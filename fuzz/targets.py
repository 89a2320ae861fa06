"""Each target's seeds, and what it does with an input."""

import contextlib
import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import dxilkit
from dxilkit.container.file import read_container, write_container
from tests.support import bitcode, corpus
from tests.support.damage import CAPABILITIES, survive, survive_use

_LARGEST_SEED = 9000
# pandas is slow, so only some inputs, chosen by their content, go through the tables and views.
_TABLES_ONE_IN = 16

ByteMutator = Callable[[bytes], bytes]


def _open(data: bytes) -> None:
    survive(data, with_tables=zlib.crc32(data) % _TABLES_ONE_IN == 0)


def _mutate_bytes(data: bytes, _chance: random.Random, mutate: ByteMutator) -> bytes:
    return mutate(data)


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], list[bytes]]
    mutate: Callable[[bytes, random.Random, ByteMutator], bytes] = _mutate_bytes
    run: Callable[[bytes], None] = _open


def _small(inputs: list[bytes]) -> list[bytes]:
    return [data for data in inputs if len(data) <= _LARGEST_SEED]


def _files(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(corpus.CORPUS.glob(pattern))]


def _containers() -> list[bytes]:
    return _small(_files("valid/*.dxil") + _files("rules/Container*.dxil"))


def _mutate_container(data: bytes, chance: random.Random, mutate: ByteMutator) -> bytes:
    """Mostly one part at a time, so that the header's sizes stay right and the part's own parser is reached."""
    with contextlib.suppress(dxilkit.DxilError):
        parts = [(part.fourcc, part.data) for part in read_container(data).parts]
        if parts and chance.random() < 0.8 and all(fourcc.isascii() and len(fourcc) == 4 for fourcc, _ in parts):
            position = chance.randrange(len(parts))
            parts[position] = parts[position][0], mutate(parts[position][1])
            return write_container(parts)
    return mutate(data)


def _modules() -> list[bytes]:
    containers = _files("valid/*.dxil") + _files("broken/*.dxil") + _files("rules/*.dxil")[::4]
    parts = [(data, name) for data in containers for name in ("DXIL", "ILDB") if read_container(data).part(name)]
    return _small([bitcode.bitcode_of(data, name) for data, name in parts])


def _mutate_module(data: bytes, chance: random.Random, mutate: ByteMutator) -> bytes:
    """Half of the time a whole record, since a changed bit mostly ends the reading there."""
    if chance.random() < 0.5:
        with contextlib.suppress(dxilkit.DxilError):
            module = bitcode.decode(data)
            bitcode.mutate(module, chance)
            return bitcode.encode(module)
    return mutate(data)


def _listings() -> list[bytes]:
    listings = _files("valid/*.ll") + _files("broken/*.ll") + _files("rules/*.ll")[::4]
    code = [b"\n".join(line for line in text.split(b"\n") if not line.startswith(b";")) for text in listings]
    return _small(code)


def _mutate_text(data: bytes, chance: random.Random, mutate: ByteMutator) -> bytes:
    """Half of the time a word takes the place of another, which tends to parse."""
    words = data.split(b" ")
    if chance.random() < 0.5:
        return mutate(data)
    words[chance.randrange(len(words))] = chance.choice(words)
    return b" ".join(words)


def _code() -> list[bytes]:
    """Modules that compute something, as bitcode and as text."""
    containers = _small(_files("run/*.dxil") + _files("hazards/*.dxil") + _files("valid/demo_*.dxil"))
    listings = [re.sub(r"(?m)\s+; .*", "", dxilkit.load(data).disassemble()).encode() for data in containers[::2]]
    return [*map(bitcode.bitcode_of, containers), *listings]


def _mutate_code(data: bytes, chance: random.Random, mutate: ByteMutator) -> bytes:
    """In text, mostly a value or a number takes the place of another, which leaves code that can be run."""
    if data.startswith(b"BC"):
        return _mutate_module(data, chance, mutate)
    words = list(re.finditer(chance.choice((rb"%\d+", rb"(?<= )-?\d+\b")), data))
    if not words or chance.random() < 0.2:
        return _mutate_text(data, chance, mutate)
    old, new = chance.choices(words, k=2)
    return data[: old.start()] + new[0] + data[old.end() :]


def _headers() -> list[bytes]:
    data = min(_containers(), key=len)
    hexadecimal, decimal = ", ".join(f"0x{byte:02x}" for byte in data), ",".join(map(str, data))
    words = ", ".join(f"0x{int.from_bytes(data[at : at + 4], 'little'):08X}u" for at in range(0, len(data), 4))
    escaped = "".join(f"\\x{byte:02x}" for byte in data)
    texts = [
        f"#if 0\n; a listing\n#endif\n\nconst unsigned char g_main[] = {{\n{hexadecimal}\n}};\n",
        f"/* two */ const BYTE g_PS[] =\n{{{decimal}}};\nunsigned char other[3] = {{1, 2, 3}};\nunsigned int n = 3;",
        f"// generated\r\nstatic const uint32_t code[] = {{ {words}, }};\r\n",
        f'static const char text[] = "{escaped}";',
        hexadecimal,
    ]
    return [text.encode() for text in texts] + [texts[1].encode("utf-16")]


def _lay_out(data: bytes) -> None:
    with contextlib.suppress(dxilkit.DxilError):
        layout = dxilkit.layout(data.decode("utf-8", "replace"))
        if zlib.crc32(data) % _TABLES_ONE_IN == 0:
            layout._repr_html_()
            len(layout.cbuffer_fields)


TARGETS = {
    "container": Target(_containers, _mutate_container),
    "bitcode": Target(_modules, _mutate_module),
    "text": Target(_listings, _mutate_text),
    "header": Target(_headers),
    "hlsl": Target(lambda: _small(_files("valid/cb_*.hlsl")), _mutate_text, _lay_out),
    **{name: Target(_code, _mutate_code, partial(survive_use, name)) for name in CAPABILITIES},
}
