"""The separate PDB or reflection file of a stripped shader: finding it, and checking that it belongs."""

import contextlib
import ntpath
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePath

from dxilkit.bitcode.reader import read_module
from dxilkit.container.file import MAGIC, Container
from dxilkit.container.pdb import is_pdb
from dxilkit.container.program import is_program_part, read_program_part
from dxilkit.container.small_parts import read_debug_name, read_shader_hash
from dxilkit.dxil.model import Program
from dxilkit.dxil.program import read_program
from dxilkit.errors import DxilError
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.loading.content import Content
from dxilkit.loading.discovery import find_files, is_named_as_shader
from dxilkit.loading.embedded import embedded_containers
from dxilkit.loading.forms import Found, find_shaders, part_start
from dxilkit.loading.inputs import read_input

_HINT = "Use the file that the same compile wrote (-Fd for a PDB, -Fre for reflection)."
# Enough for a container's table of parts and the name of its first.
_HEAD_BYTES = 128


class DebugFiles:
    """Those of some files that may be a shader's PDB or reflection, by hash and by name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_hash: dict[str, str] = {}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in filter(os.path.isfile, paths):
            # What is wrong with a file is told when that file itself is opened.
            with contextlib.suppress(DxilError, OSError):
                self._add(path)

    def candidates_for_copies(self, paths: list[str]) -> list[str]:
        """For every container in a file, which goes by each of these paths."""
        if not (self._by_hash or self._by_stem) or not os.path.isfile(paths[0]):
            return []
        try:
            containers = embedded_containers(read_input(paths[0])[1])[0].values()
        except (DxilError, OSError):
            return []
        shaders = [Found("container", each) for each in containers if each.part("DXIL")]
        return list(dict.fromkeys(file for each in shaders for path in paths for file in self.candidates(path, each)))

    def candidates(self, path: str, shader: Found) -> list[str]:
        """The one with the shader's hash, then those named as its ILDN part says, or as the shader's own file."""
        stems = dict.fromkeys(map(_stem, filter(None, (debug_name(shader), path))))
        # Only a hash proves anything, and one name may recur in many folders.
        folder = os.path.dirname(os.path.abspath(path))
        named = [each for stem in stems for each in self._by_stem.get(stem, ())]
        beside = [each for each in named if os.path.dirname(os.path.abspath(each)) == folder]
        return [*filter(None, [self._by_hash.get(_hash(shader) or "")]), *(beside or named)]

    def _add(self, path: str) -> None:
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
        # A shader's first part is SFI0.
        is_shader = b"SFI0" in head
        if is_pdb(head) or part_start(head) is not None or (head.startswith(MAGIC) and not is_shader):
            found = find_shaders(read_input(path)[1])[0]
            if isinstance(found.payload, Container) and not found.payload.is_side_data:
                return
            if digest := _hash(found):
                self._by_hash.setdefault(digest, path)
            self._by_stem[_stem(path)].append(path)


class DebugFolder:
    def __init__(self, path: str) -> None:
        self.path = path

    def companions(self, shader_path: str, shader: Found) -> list[Found]:
        # A folder of symbols can be huge, and the PDB is nearly always where a debugger would look.
        expected = belonging(shader, [os.path.join(self.path, debug_name(shader))])
        return list((expected or belonging(shader, self._files.candidates(shader_path, shader))).values())

    @cached_property
    def _files(self) -> DebugFiles:
        return DebugFiles(find_files(self.path))


def belonging(shader: Found, paths: Iterable[str]) -> dict[str, Found]:
    """Those of the files that are the shader's."""
    found = {}
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(DxilError, OSError):
            companion = find_shaders(read_input(path)[1])[0]
            if Content("", companion).is_side_data:
                check_companion(shader, companion)
                found[path] = companion
    return found


def check_companion(shader: Found, companion: Found) -> None:
    """Compare hashes where both have one. A reflection file has none, so its interface must match."""
    own, other = _hash(shader), _hash(companion)
    if own and other:
        if own != other:
            message = f"the debug file belongs to another shader: its hash is {other}, and this shader's is {own}"
            raise DxilError(message, hint=_HINT)
        return
    program, theirs = Content("", shader).runtime_code.program, read_program(read_module(_bitcode(companion)))
    for (what, ours), (_, its) in zip(_interface(program), _interface(theirs), strict=True):
        if ours != its:
            message = f"the debug file belongs to another shader: its {what} {its}, and this shader's {what} {ours}"
            raise DxilError(message, hint=_HINT)
    # A debug module is shown in the shader's place, so one from an earlier build would show other code.
    if theirs.module.definitions and _opcodes(theirs) != _opcodes(program):
        raise DxilError("the debug file belongs to another build of this shader: their code differs", hint=_HINT)


def _opcodes(program: Program) -> dict[str, list[str]]:
    return {
        function.name: [each.opcode for each in function.instructions if not is_debug_call(each)]
        for function in program.module.definitions
    }


def debug_name(shader: Found) -> str:
    """The name, without its folder, that the compiler gave the PDB; or ""."""
    part = shader.payload.part("ILDN") if isinstance(shader.payload, Container) else None
    with contextlib.suppress(DxilError):
        return ntpath.basename(read_debug_name(part.data).name) if part else ""
    return ""


def _stem(path: str) -> str:
    """One for `a.dxil`, `a.refl` and `a.dxil.refl`; another for `a.vs.refl`."""
    stem = PurePath(path.lower()).stem
    return PurePath(stem).stem if is_named_as_shader(stem) else stem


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
