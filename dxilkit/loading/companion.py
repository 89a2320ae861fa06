"""Checking that a separate PDB or reflection file belongs to a stripped shader."""

from dxilkit.bitcode.reader import read_module
from dxilkit.container.file import Container
from dxilkit.container.program import is_program_part, read_program_part
from dxilkit.container.small_parts import read_shader_hash
from dxilkit.dxil.model import Program
from dxilkit.dxil.program import read_program
from dxilkit.errors import DxilError
from dxilkit.loading.forms import Found

_HINT = "Use the file that the same compile wrote (-Fd for a PDB, -Fre for reflection)."


def check_companion(shader: Found, program: Program, companion: Found) -> None:
    """Compare hashes where both have one. A reflection file has none, so its interface must match."""
    own, other = _hash(shader), _hash(companion)
    if own and other:
        if own != other:
            message = f"the debug file belongs to another shader: its hash is {other}, and this shader's is {own}"
            raise DxilError(message, hint=_HINT)
        return
    theirs = read_program(read_module(_bitcode(companion)))
    for (what, ours), (_, its) in zip(_interface(program), _interface(theirs), strict=True):
        if ours != its:
            message = f"the debug file belongs to another shader: its {what} {its}, and this shader's {what} {ours}"
            raise DxilError(message, hint=_HINT)


def _hash(found: Found) -> str | None:
    part = found.payload.part("HASH") if isinstance(found.payload, Container) else None
    if part:
        return read_shader_hash(part.data, part.data_offset).digest
    return found.pdb_hash.hex() if found.pdb_hash and any(found.pdb_hash) else None


def _bitcode(found: Found) -> bytes:
    if isinstance(found.payload, bytes):
        return found.payload
    if isinstance(found.payload, Container):
        for part in filter(None, map(found.payload.part, ("STAT", "ILDB"))):
            if is_program_part(part.data):
                return read_program_part(part.data, part.data_offset).bitcode
    raise DxilError("the debug file has neither reflection nor debug information", hint=_HINT)


def _interface(program: Program) -> list[tuple[str, object]]:
    return [
        ("profile is", program.profile),
        ("entry points are", sorted(entry.name for entry in program.entries)),
        ("bindings are", [(each.binding, each.count, each.kind.label, each.size) for each in program.resources]),
        (
            "signatures are",
            [each.label for entry in program.entries for part in entry.signatures for each in part.elements],
        ),
    ]
