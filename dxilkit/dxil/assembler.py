"""From a module to a container, with the parts that DXC's assembler derives."""

import hashlib
from collections.abc import Iterator

from dxilkit.bitcode.writer.module import refuse_unless_whole, write_module
from dxilkit.container.file import write_container
from dxilkit.container.program import write_program_part
from dxilkit.container.psv import write_psv
from dxilkit.container.small_parts import ShaderHash, write_debug_name, write_feature_info, write_shader_hash
from dxilkit.dxil.code import Code
from dxilkit.dxil.derive import modules
from dxilkit.dxil.derive.psv import derive_psv
from dxilkit.dxil.derive.rdat import derive_runtime_data
from dxilkit.dxil.derive.signatures import derive_signature, signatures_by_part
from dxilkit.dxil.model import Program
from dxilkit.spec.flags import features_of
from dxilkit.spec.shader_models import dxil_version_of, validator_at_least

_Parts = Iterator[tuple[str, bytes]]


def assemble(program: Program) -> bytes:
    """An unsigned container. The module need not be valid, but it must be whole and have its DXIL metadata."""
    refuse_unless_whole(program.module, program.faults)
    code = Code(modules.with_validator_version(program.module))
    return write_container([*_derived_parts(code), *_module_parts(code.program, named_by=program)])


def _derived_parts(code: Code) -> _Parts:
    program = code.program
    yield "SFI0", write_feature_info(features_of(program.flags))
    if (entry := program.entry) is None:
        yield "RDAT", derive_runtime_data(code)[1]
        return
    for fourcc, signature in signatures_by_part(entry).items():
        if fourcc != "PSG1" or signature.elements:
            yield fourcc, derive_signature(program, entry, fourcc)
    yield "PSV0", write_psv(derive_psv(program, entry, code.requirements.atomic64_resources))
    if program.root_signature:
        yield "RTS0", program.root_signature


def _module_parts(program: Program, named_by: Program) -> _Parts:
    complete = write_module(modules.without_moved_metadata(program))
    has_debug_info = modules.has_debug_info(program.module)
    stripped = modules.strip_debug_info(complete) if has_debug_info else complete
    shader_hash = ShaderHash(hashlib.md5(complete, usedforsecurity=False).hexdigest(), includes_source=has_debug_info)
    if has_debug_info:
        yield "ILDB", _program_part(program, complete)
    yield "STAT", _program_part(program, modules.reflection_bitcode(stripped, named_by))
    if has_debug_info and validator_at_least(program.validator_version, (1, 1)):
        yield "ILDN", write_debug_name(f"{shader_hash.digest}.pdb")
    if validator_at_least(program.validator_version, (1, 5)):
        yield "HASH", write_shader_hash(shader_hash)
    yield "DXIL", _program_part(program, stripped)


def _program_part(program: Program, bitcode: bytes) -> bytes:
    assert program.stage is not None and program.shader_model is not None, "a program without them has a fault"
    return write_program_part(program.stage, program.shader_model, dxil_version_of(program.shader_model), bitcode)
