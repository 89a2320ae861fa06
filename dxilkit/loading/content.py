"""What one loaded shader holds, read on first use. `Shader` is its public face."""

import contextlib
import posixpath
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.assembly.printer import Listing
from dxilkit.bitcode.borrowing import StoredTypes
from dxilkit.bitcode.reader import ModuleReader
from dxilkit.cbuffer.comments import listing_comments
from dxilkit.common.collector import collector_paused
from dxilkit.common.text import visible
from dxilkit.container.file import Container, read_container
from dxilkit.container.pdb import is_pdb, read_pdb
from dxilkit.container.program import ProgramPart, is_program_part, read_program_part
from dxilkit.dxil.code import Code
from dxilkit.dxil.debug import HlslFile, SourceLocation, embedded_sources, source_location
from dxilkit.dxil.operations import operand_name
from dxilkit.dxil.twins import TwinPrinter, Twins
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Module
from dxilkit.loading.foreign import FXC_HINT
from dxilkit.loading.forms import Found

if TYPE_CHECKING:
    from dxilkit.validation.context import Finding
    from dxilkit.validation.engine import Outcome

_MODULE_PARTS = ("DXIL", "ILDB", "STAT")
ROLE_WORDS = {
    "PDB": "a shader's PDB",
    "debug part": "a shader's debug part",
    "reflection": "a shader's reflection data",
    "root signature": "a root signature",
}
_SIDE_ROLES = ("PDB", "debug part", "reflection")


class Content:
    """A container has up to three modules, and each has its use.

    `runtime_code` is the one that a GPU gets: validation and the tables of declarations read it, with names joined
    from reflection. `shown_code` is the one that listings show and that instruction numbers refer to.
    """

    def __init__(self, name: str, found: Found, companions: Sequence[Found] = (), *, warns: bool = True) -> None:
        self.name = name
        self.form = found.form
        self.place = found.place
        self.container = found.payload if isinstance(found.payload, Container) else None
        # HLSL known from outside the file: a sample's, or what `compile` was given.
        self.outside_sources: list[HlslFile] = []
        self.is_sample = False
        # What was wrong with the STAT and ILDB parts that have been asked for so far.
        self.side_damage: list[str] = []
        self._warns = warns
        self.found = found
        self._companions = tuple(companions)
        self._modules: dict[str, Module | None] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """Only the input is pickled; all that was derived from it is read again when it is wanted."""
        state = {"outside_sources": self.outside_sources, "is_sample": self.is_sample, "_warns": self._warns}
        return Content, (self.name, self.found, self._companions), state

    def with_companions(self, companions: Sequence[Found]) -> "Content":
        return Content(self.name, self.found, companions, warns=self._warns)

    @cached_property
    def role(self) -> str:
        """What this is for: "shader", "root signature", "PDB", "debug part" or "reflection"."""
        if self.form in _SIDE_ROLES:
            return self.form
        if self.container is not None and self.container.is_side_data:
            return "reflection" if self.main_part == "STAT" else "debug part"
        if self.container is not None and self.container.is_root_signature:
            return "root signature"
        # Without its name, a part shows which one it was only by what is in it.
        with contextlib.suppress(DxilError):
            code = self.runtime_code if self.form == "DXIL part" else None
            if code and "llvm.dbg.cu" in code.module.named_metadata:
                return "debug part"
            if code and (code.program.entries or code.program.counters) and not code.module.definitions:
                return "reflection"
        return "shader"

    @property
    def is_side_data(self) -> bool:
        return self.role in _SIDE_ROLES

    @cached_property
    def main_part(self) -> str | None:
        """The part that `runtime_code` comes from: DXIL, but a PDB or a reflection file has only another."""
        parts = [self.container.part(name) for name in _MODULE_PARTS] if self.container else []
        return next(
            (part.fourcc for part in parts if part and (part.fourcc == "DXIL" or is_program_part(part.data))), None
        )

    @property
    def has_code(self) -> bool:
        return self.container is None or self.main_part is not None

    def refuse_fxc(self) -> None:
        if self.container is not None and self.container.is_fxc:
            raise DxilError("this container holds FXC bytecode (shader model 4 or 5), not DXIL", hint=FXC_HINT)

    @cached_property
    def header(self) -> ProgramPart | None:
        part = self.container.part(self.main_part) if self.container and self.main_part else None
        return read_program_part(part.data, part.data_offset) if part else None

    @cached_property
    def profile(self) -> tuple[str | None, tuple[int, int] | None]:
        """The stage and shader model: the metadata's, or failing that the part header's."""
        if not self.has_code:
            return None, None
        program = self.runtime_code.program
        if program.stage is None and self.header is not None:
            return self.header.stage, self.header.shader_model
        return program.stage, program.shader_model

    @cached_property
    def runtime_code(self) -> Code:
        payload, own_types = self.found.payload, None
        if isinstance(payload, str):
            from dxilkit.assembly.parser import parse_module

            module = parse_module("\n" * self.found.lines_before + payload, operand_name)
        else:
            reader = ModuleReader(self._runtime_bitcode(), operand_name)
            module = reader.read()
            own_types = reader.stored_types
        return Code(module, lambda: self._side_module("STAT", own_types) or self._side_module("ILDB"))

    @cached_property
    def debug_code(self) -> Code | None:
        module = self._side_module("ILDB")
        return Code(module) if module else None

    @cached_property
    def shown_code(self) -> Code:
        """The debug module, as in DXC's listing, unless that would hide damage or is itself damaged."""
        if self.debug_code is None or self.runtime_code.module.damage():
            return self.runtime_code
        return (
            self.runtime_code if self.debug_code.module.damage() or self.debug_code.program.faults else self.debug_code
        )

    @property
    def bitcode(self) -> bytes | None:
        """The bitcode that `shown_code` was read from; None for text."""
        if isinstance(self.found.payload, str):
            return None
        return self._runtime_bitcode() if self.shown_code is self.runtime_code else self._side_bitcode("ILDB")

    @cached_property
    @collector_paused()
    def listing(self) -> Listing:
        return self.shown_code.printer.listing(listing_comments(self.shown_code))

    @cached_property
    @collector_paused()
    def outcome(self) -> "Outcome":
        """Validation, with each finding placed in `shown_code`."""
        outcome = self._validate()
        return replace(outcome, findings=[self._as_shown(finding) for finding in outcome.findings])

    @cached_property
    def sources(self) -> list[HlslFile]:
        # Importing the readers of all parts would be a third of the first `load`.
        from dxilkit.container.decode import source_info

        for container in self._containers:
            if (info := source_info(container)) and info.files:
                return [HlslFile(file.name, file.text) for file in info.files]
        embedded = embedded_sources((self.debug_code or self.runtime_code).module) if self.has_code else []
        return embedded or self.outside_sources

    def instruction(self, function: str | None, index: int | None) -> Instruction | None:
        """The instruction of `shown_code` that a finding or a table row names."""
        found = None if function is None or index is None else self.shown_code.functions.get(function)
        return found.instructions[index] if found and index is not None and index < len(found.instructions) else None

    def text_line(self, number: int | None) -> str | None:
        """A line, counted from 1, of the IR text that the shader was read from."""
        position = -1 if number is None else number - 1 - self.found.lines_before
        return self._text_lines[position] if 0 <= position < len(self._text_lines) else None

    def source_location(self, instruction: Instruction) -> SourceLocation | None:
        """For an instruction of `shown_code`. A damaged module borrows the lines of its debug module."""
        if instruction.location is None and self._twins and self.shown_code is self.runtime_code:
            instruction = self._twins.find(instruction.block.function.name, instruction.index) or instruction
        return source_location(instruction)

    def source_line(self, location: SourceLocation) -> str | None:
        """The HLSL text at a location, if the file embeds it."""
        lines = self._source_lines.get(file_key(location.file), [])
        return lines[location.line - 1] if 0 < location.line <= len(lines) else None

    @cached_property
    def _source_lines(self) -> dict[str, list[str]]:
        with contextlib.suppress(DxilError):
            return {file_key(source.name): source.text.split("\n") for source in self.sources}
        return {}

    @cached_property
    def _text_lines(self) -> list[str]:
        return self.found.payload.split("\n") if isinstance(self.found.payload, str) else []

    @cached_property
    def _containers(self) -> list[Container]:
        """Its own, those of its separate files, and that of a PDB which `-Qpdb_in_private` left in it."""
        payloads = [self.container, *(companion.payload for companion in self._companions)]
        private = self.container.part("PRIV") if self.container else None
        if private and is_pdb(private.data):
            try:
                payloads.append(read_container(read_pdb(private.data)))
            except DxilError as error:
                self._note_side_damage("PRIV", error.message)
        return [each for each in payloads if isinstance(each, Container)]

    def _runtime_bitcode(self) -> bytes:
        if isinstance(self.found.payload, bytes):
            return self.found.payload
        if self.header is not None:
            return self.header.bitcode
        self.refuse_fxc()
        names = ", ".join(part.fourcc for part in self.container.parts[:12]) if self.container else ""
        if names == "RTS0":
            raise DxilError("this container holds only a root signature", hint="See its `root_signature` table.")
        hint = "A slim PDB (-Zs) has only sources: see its `sources` table." if self.form == "PDB" else ""
        raise DxilError(f"this container has no DXIL part; its parts are: {names or 'none'}", hint=hint)

    def _side_bitcode(self, fourcc: str) -> bytes | None:
        for container in self._containers:
            part = container.part(fourcc)
            if part and is_program_part(part.data) and (container is not self.container or fourcc != self.main_part):
                return read_program_part(part.data, part.data_offset).bitcode
        for companion in self._companions:
            if isinstance(companion.payload, bytes):
                is_debug_part = Content("", companion).role == "debug part"
                if fourcc == ("ILDB" if is_debug_part else "STAT"):
                    return companion.payload
        return None

    def _side_module(self, fourcc: str, original: StoredTypes | None = None) -> Module | None:
        """None too if it is damaged: the shader is still of use without its names or lines."""
        if fourcc not in self._modules:
            try:
                bitcode = self._side_bitcode(fourcc)
                module = None if bitcode is None else ModuleReader(bitcode, operand_name, original).read()
                problem = next((f.message for f in module.faults if not f.is_tolerated), None) if module else None
            except DxilError as error:
                module, problem = None, error.message
            self._modules[fourcc] = None if problem else module
            if problem:
                self._note_side_damage(fourcc, problem)
        return self._modules[fourcc]

    def _note_side_damage(self, fourcc: str, problem: str) -> None:
        self.side_damage.append(f"The {fourcc} part is damaged and is left out: {problem}")
        if self._warns:
            warnings.warn(visible(self.side_damage[-1]), DxilWarning, stacklevel=3)

    @cached_property
    def _twins(self) -> Twins | None:
        return Twins(self.runtime_code, self.debug_code) if self.debug_code else None

    def _validate(self) -> "Outcome":
        from dxilkit.dxil.derive.modules import as_assembled
        from dxilkit.validation.engine import validate

        container = self.container
        if self.role != "shader" and not self.has_code:
            return validate(container, None)
        if self.role == "shader" and container and self.main_part != "DXIL":
            return validate(container, DxilError("there is no DXIL part"))
        try:
            compiled = self.runtime_code
        except DxilError as error:
            return validate(container, error)
        if self.role == "reflection" or self.main_part == "STAT":
            return validate(container, compiled, is_reflection=True)
        debug = self.debug_code if container and container.part("ILDB") else None
        printer = TwinPrinter(self._twins) if self._twins and self.shown_code is not compiled else None
        return validate(container, compiled if container else as_assembled(compiled), debug, printer)

    def _as_shown(self, finding: "Finding") -> "Finding":
        place = finding.place
        if place.function is None or place.instruction is None or self.shown_code is self.runtime_code:
            return finding
        twin = self._twins.find(place.function, place.instruction) if self._twins else None
        if twin is None:
            return replace(finding, place=place._replace(instruction=None))
        return replace(finding, place=place._replace(block=twin.block.index, instruction=twin.index, bit=twin.bit))


def file_key(path: str) -> str:
    """Debug info and the list of sources may spell one path differently."""
    return posixpath.normpath(path.replace("\\", "/"))
