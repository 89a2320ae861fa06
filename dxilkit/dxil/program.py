"""From a module's named metadata to a `Program`."""

from collections.abc import Callable
from functools import partial

from dxilkit.dxil.metadata.annotations import read_payload_annotations, read_type_annotations
from dxilkit.dxil.metadata.entries import read_entry, read_root_signature
from dxilkit.dxil.metadata.fields import Fields, MetadataError, Reading, place_in_text
from dxilkit.dxil.metadata.resources import read_resources
from dxilkit.dxil.metadata.subobjects import read_subobject
from dxilkit.dxil.model import Program
from dxilkit.errors import Fault
from dxilkit.ir.module import Module
from dxilkit.spec.enums import ShaderKind
from dxilkit.spec.shader_models import PROFILE_STAGES, Version, is_dxil_profile


def read_program(module: Module, reflection: Callable[[], Module | None] | None = None) -> Program:
    """Never raises for bad metadata, and reads no function body. `reflection` gives the STAT module on demand."""
    program = Program(module)
    if reflection is not None:
        program.load_reflection = lambda: _program_of(reflection())
    reading = Reading(program.faults, program.unknown_metadata)
    missing = [name for name in ("dx.version", "dx.shaderModel", "dx.entryPoints") if name not in module.named_metadata]
    with reading.surviving():
        if missing:
            raise MetadataError(
                f"the module has no {' or '.join(f'!{name}' for name in missing)} metadata",
                hint="Every DXIL module ends with this metadata. If the text was pasted, copy the listing to its end.",
            )
    for read in _READERS:
        with reading.surviving():
            read(reading, program)
    return program


def _program_of(module: Module | None) -> Program | None:
    """Of reflection, only what a listing needs is read: the resources, and the annotations of structs."""
    if module is None:
        return None
    program = Program(module)
    reading = Reading(program.faults, program.unknown_metadata)
    for read in (_read_shader_model, _read_first_resources, partial(read_type_annotations, of_structs_only=True)):
        with reading.surviving():
            read(reading, program)
    return program


def _only_tuple(reading: Reading, program: Program, name: str, count: int | None) -> Fields | None:
    nodes = program.module.named_metadata.get(name)
    if nodes is None:
        return None
    if len(nodes) != 1:
        raise MetadataError(f"!{name} must list one tuple, but lists {len(nodes)}")
    return Fields(reading, nodes[0], f"!{name}", count)


def _version(fields: Fields, first: int = 0) -> Version:
    return fields.integer(first, "major version"), fields.integer(first + 1, "minor version")


def _read_validator_version(reading: Reading, program: Program) -> None:
    if (fields := _only_tuple(reading, program, "dx.valver", 2)) is not None:
        program.validator_version = _version(fields)


def _read_dxil_version(reading: Reading, program: Program) -> None:
    if (fields := _only_tuple(reading, program, "dx.version", 2)) is not None:
        program.dxil_version = _version(fields)


def _read_shader_model(reading: Reading, program: Program) -> None:
    if (fields := _only_tuple(reading, program, "dx.shaderModel", 3)) is None:
        return
    program.stage, program.shader_model = fields.text(0, "stage"), _version(fields, 1)
    if fault := profile_fault(program):
        reading.faults.append(fault)


def profile_fault(program: Program) -> Fault | None:
    """The one of `program.faults` that is about an unknown stage or shader model."""
    if program.stage is None or program.shader_model is None or is_dxil_profile(program.stage, program.shader_model):
        return None
    return Fault(
        f"!dx.shaderModel names {program.profile}, which is not a profile that DXC 1.9 accepts",
        f"The stages are {', '.join(PROFILE_STAGES)}, and the models 6.0 to 6.9; "
        "lib starts at 6.1, and ms and as at 6.5.",
        place_in_text(program.module.named_metadata["dx.shaderModel"][0]),
    )


def _read_entries(reading: Reading, program: Program) -> None:
    nodes = program.module.named_metadata.get("dx.entryPoints")
    if nodes is None:
        return
    for index, node in enumerate(nodes):
        with reading.surviving():
            record = Fields(reading, node, f"entry point record {index}", 5)
            entry = read_entry(record, program)
            # A library's first record is no entry point: it holds what they all share.
            if index or not program.is_library:
                program.entries.append(entry)
            else:
                program.library_record = entry
            if index and program.is_library and record.operands[4] is None:
                entry.kind = ShaderKind.Invalid
            if index == 0:
                program.flags = entry.flags
                _read_resources(record.optional(3, "resource list", 4), program)
    if not nodes or (len(nodes) > 1 and program.stage not in ("lib", None)):
        raise MetadataError(
            f"!dx.entryPoints lists {len(nodes)} records",
            hint="A shader has exactly one. A library has one for itself, then one for each entry point.",
        )


def _read_first_resources(reading: Reading, program: Program) -> None:
    for node in program.module.named_metadata.get("dx.entryPoints", [])[:1]:
        _read_resources(Fields(reading, node, "entry point record 0", 5).optional(3, "resource list", 4), program)


def _read_resources(lists: Fields | None, program: Program) -> None:
    if lists is not None:
        program.resources.extend(read_resources(lists, unwrap_casts=program.model_at_least(6, 6)))


def _read_subobjects(reading: Reading, program: Program) -> None:
    nodes = program.module.named_metadata.get("dx.subobjects", []) if program.is_library else []
    for index, node in enumerate(nodes):
        with reading.surviving():
            program.subobjects.append(read_subobject(Fields(reading, node, f"subobject {index}")))


def _read_root_signature(reading: Reading, program: Program) -> None:
    if (fields := _only_tuple(reading, program, "dx.rootSignature", 1)) is not None:
        program.root_signature = read_root_signature(fields)


def _read_view_id_state(reading: Reading, program: Program) -> None:
    if (fields := _only_tuple(reading, program, "dx.viewIdState", 1)) is not None:
        program.view_id_state = fields.array(0, "state", 32)


def _read_intermediate_options(reading: Reading, program: Program) -> None:
    # Only the compiler's own passes use these, yet DXC refuses to load a malformed list.
    for node in program.module.named_metadata.get("dx.intermediateOptions", []):
        option = Fields(reading, node, "an option in !dx.intermediateOptions", 2)
        if option.integer(0, "tag") != 0:
            raise option.wrong(0, "tag", "0")
        option.integer(1, "flags")


def _read_counters(reading: Reading, program: Program) -> None:
    # These are statistics: damage to them does not stop DXC from loading the module.
    with reading.surviving([]):
        if (fields := _only_tuple(reading, program, "dx.counters", None)) is not None:
            for at in range(0, len(fields), 2):
                program.counters[fields.text(at, "name")] = fields.integer(at + 1, "count")


_READERS = (
    _read_validator_version,
    _read_dxil_version,
    _read_shader_model,
    _read_intermediate_options,
    _read_entries,
    _read_subobjects,
    read_type_annotations,
    read_payload_annotations,
    _read_root_signature,
    _read_view_id_state,
    _read_counters,
)
