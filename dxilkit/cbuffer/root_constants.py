"""Cbuffers that a root signature supplies as root constants, and reads that go past those."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from dxilkit.cbuffer.reads import Read, cbuffer_reads
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.container.decode import decode_root_signature, root_signature
from dxilkit.container.file import Container
from dxilkit.dxil.code import Code
from dxilkit.dxil.model import Program
from dxilkit.errors import DxilError

if TYPE_CHECKING:
    from dxilkit.container.root_signature import RootSignature, Supplier


class RootBuffer(NamedTuple):
    buffer: Buffer
    parameter: str
    constants: int


def own_root_signature(container: Container | None, program: Program) -> "RootSignature | None":
    """None too if it is damaged, which validation reports."""
    with contextlib.suppress(DxilError):
        stored = root_signature(container) if container else None
        return stored or (decode_root_signature(program.root_signature) if program.root_signature else None)
    return None


def supplier_of(root: "RootSignature | None", buffer: Buffer, stage: str | None) -> "Supplier | None":
    layout = buffer.layout
    if root is None or layout.register is None or layout.kind not in ("cbuffer", "ConstantBuffer"):
        return None
    return root.supplier_of("CBV", layout.space or 0, layout.register, layout.count, stage)


def root_buffers(code: Code, root: "RootSignature | None") -> Iterator[RootBuffer]:
    if root is None:
        return
    from dxilkit.container.root_signature import RootConstants

    for buffer in buffers(code):
        supplier = supplier_of(root, buffer, code.program.stage)
        if supplier and isinstance(supplier.source, RootConstants):
            yield RootBuffer(buffer, supplier.label, supplier.source.constants)


def overrun(code: Code, supplied: RootBuffer) -> tuple[str, Read] | None:
    """The read that goes furthest past the constants, if any does, and that in words."""
    buffer, reads = supplied.buffer, cbuffer_reads(code)
    ends = [(_furthest(buffer, read) + read.component.size, read) for read in reads.by_buffer.get(buffer, [])]
    end, read = max(ends, key=lambda pair: pair[0], default=(0, None))
    if read is None or end <= 4 * supplied.constants:
        return None
    name = reads.field_text(read) or f"byte {read.offset}"
    needed = f"{'can need' if read.offset is None else 'needs'} {-(-end // 4):,} root constants"
    given = f"{supplied.parameter} supplies {supplied.constants:,}"
    return f"reading '{name}' in {buffer.layout.name} {needed}, but {given}", read


def _furthest(buffer: Buffer, read: Read) -> int:
    """A dynamic index is taken to reach the end of its array, unless the code bounds it or the array is a guess."""
    if read.offset is not None:
        return read.offset
    spreads = read.load.spreads
    if buffer.layout.origin == "inferred":
        return max((spread.base for spread in spreads), default=0) + read.component.offset
    furthest = max(map(buffer.field_map.last_offset, read.places), default=0)
    bounds = [spread.highest for spread in spreads if spread.highest is not None]
    return min(furthest, max(bounds) + read.component.offset) if bounds and len(bounds) == len(spreads) else furthest
