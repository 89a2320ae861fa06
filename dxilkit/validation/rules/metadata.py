"""The module's named metadata, target and versions."""

import contextlib

from dxilkit.container.program import read_program_part
from dxilkit.dxil.derive.modules import DEBUG_METADATA
from dxilkit.dxil.model import Program
from dxilkit.dxil.program import profile_fault
from dxilkit.errors import DxilError
from dxilkit.ir.metadata import MDNode, MDTuple, MDValue
from dxilkit.ir.values import int_value
from dxilkit.spec.shader_models import LATEST_VALIDATOR, Version, dxil_version_of, profile_name, version_text
from dxilkit.validation.context import Context
from dxilkit.validation.declared import provenance
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.subjects import the_program

WELL_FORMED = rule(
    "Meta.WellFormed",
    summary="Each metadata tuple has the operands, types and tags that its place calls for.",
    why="Drivers read metadata by position, so a missing or mistyped operand makes them misread all that follows.",
    fix="Compare the tuple with the same one in a listing fresh from the compiler, and restore its shape.",
)
USED = rule(
    "Meta.Used",
    summary="Functions and instructions carry only the metadata attachments that DXIL defines.",
    why="A driver would ignore any other attachment, and whatever it was meant to say would be lost.",
    fix="Remove the attachment.",
)
VALUE_RANGE = rule(
    "Meta.ValueRange",
    summary="A metadata attachment holds one of the values defined for it.",
    why="Drivers test these values for equality, and would not agree on the meaning of any other.",
    fix="Use the value 1 for !dx.precise and !dx.nonuniform, or remove the attachment.",
)
PROFILE_NAME = rule(
    "Sm.Name",
    summary="The stage and shader model form a profile that exists.",
    why="The profile decides which operations, signatures and limits apply, so nothing can be checked without one.",
    fix="Name a real profile, such as ps 6.0, in !dx.shaderModel.",
)
NO_ENTRY_PROPERTIES = rule(
    "Meta.NoEntryPropsForEntry",
    summary="The entry function has a record in !dx.entryPoints.",
    why="That record holds the signatures and the stage's settings, without which no pipeline can be built.",
    fix="Add the function's record to !dx.entryPoints.",
    unreachable="The entry function is found through its record, so it always has one.",
)
KNOWN = rule(
    "Meta.Known",
    summary="The module has only the named metadata that finished DXIL uses.",
    why="Drivers know a fixed set of names. Anything else is compiler state that should have been removed.",
    fix="Delete the named metadata line.",
)
TARGET = rule(
    "Meta.Target",
    summary="The target triple is dxil-ms-dx.",
    why="The triple is how a driver's LLVM reader knows that the module is DXIL.",
    fix='Write: target triple = "dxil-ms-dx"',
)
VERSION_SUPPORTED = rule(
    "Meta.VersionSupported",
    summary="The DXIL and validator versions are ones that the validator knows.",
    why="Each version changes what is legal and how the container's parts are laid out.",
    fix="Compile with an older -validator-version, or check the shader with the validator that it was made for.",
)
DXIL_VERSION = rule(
    "Sm.DxilVersion",
    summary="The DXIL version is the one that belongs to the shader model: 1.n for 6.n.",
    why="A driver decides by the DXIL version whether it can read the module, and by the model whether it can run it.",
    fix="Make the minor numbers of !dx.version and !dx.shaderModel equal.",
)
NEWER_VALIDATOR = rule(
    "Advice.NewerValidator",
    summary="The shader was made for validator 1.10, and is checked here by the rules of 1.9.",
    why="DXC 1.9 refuses such a shader for its version alone, though the compiler that made it accepts it.",
    fix="For a final verdict, use the validator that came with that compiler.",
)
MEANINGLESS_VALUE = rule(
    "Advice.MeaninglessValue",
    summary="A setting holds a value that DXC lets through but that means nothing.",
    why="DXC refuses only some of the undefined values. What a driver does with the rest is anyone's guess.",
    fix="Use one of the defined values.",
)

_KNOWN_NAMES = frozenset(
    [
        "dx.version",
        "dx.shaderModel",
        "dx.entryPoints",
        "dx.resources",
        "dx.typeAnnotations",
        "dx.valver",
        "dx.viewIdState",
        "dx.dxrPayloadAnnotations",
        "dx.targetTypes",
        "llvm.ident",
        "llvm.module.flags",
    ]
)
_PREVIEW_VALIDATOR = (1, 10)


def _stated_profile(ctx: Context) -> list[tuple[str | None, Version]]:
    """The module's. A newer module may be unreadable here, and then only the part's header tells."""
    if ctx.has_code and ctx.program.shader_model:
        return [(ctx.program.stage, ctx.program.shader_model)]
    part = ctx.container.part("DXIL") if ctx.container else None
    with contextlib.suppress(DxilError):
        header = read_program_part(part.data) if part else None
        return [(header.stage, header.shader_model)] if header and _is_newer(header.shader_model) else []
    return []


def _is_newer(model: Version | None) -> bool:
    return model is not None and model[0] == 6 and dxil_version_of(model) > LATEST_VALIDATOR


@check(PROFILE_NAME, over=_stated_profile, needs=Needs.NOTHING)
def shader_model_is_not_newer(ctx: Context, profile: tuple[str | None, Version]) -> None:
    stage, model = profile
    if _is_newer(model):
        message = (
            f"{profile_name(stage or 'unknown', model)} is newer than these rules, which are those of DXC "
            f"{version_text(LATEST_VALIDATOR)}; shader model {version_text(model)} cannot be judged here"
        )
        hint = "The shader may well be sound: check it with the validator of the compiler that made it."
        ctx.report(PROFILE_NAME, message, hint=hint)


@check(WELL_FORMED, PROFILE_NAME, over=the_program, needs=Needs.WHOLE_MODULE)
def metadata_can_be_read(ctx: Context, program: Program) -> None:
    of_profile = profile_fault(program)
    for fault in (*program.faults, *program.annotation_faults):
        if fault != of_profile or not _is_newer(program.shader_model):
            ctx.report(PROFILE_NAME if fault == of_profile else WELL_FORMED, fault.message, hint=fault.hint, at=fault)
    for fault in program.unknown_metadata:
        ctx.report(WELL_FORMED, fault.message, hint="Remove it, or compile for a shader model that has it.", at=fault)


@check(WELL_FORMED, over=the_program, needs=Needs.METADATA)
def annotation_lists(ctx: Context, program: Program) -> None:
    if program.annotation_faults or (program.dxil_version or (1, 0)) < (1, 2):
        return
    for node in program.module.named_metadata.get("dx.typeAnnotations", []):
        operands = node.operands if isinstance(node, MDTuple) else []
        if len(operands) < 3:
            ctx.report(WELL_FORMED, "a list in !dx.typeAnnotations annotates nothing", hint="Remove the list.", at=node)
        elif isinstance(operands[0], MDValue) and (tag := int_value(operands[0].value)) not in (0, 1):
            message = f"a list in !dx.typeAnnotations has the tag {tag}"
            ctx.report(WELL_FORMED, message, hint="The tag is 0 for structs and 1 for functions.", at=node)


@check(KNOWN, TARGET, over=the_program, needs=Needs.METADATA)
def names_and_target(ctx: Context, program: Program) -> None:
    if program.module.triple != "dxil-ms-dx":
        triple = program.module.triple
        ctx.report(TARGET, f"the target triple is '{triple}'" if triple else "the module has no target triple")
    for name in program.module.named_metadata:
        if name not in _KNOWN_NAMES and not _leaves_on_assembly(ctx, name):
            ctx.report(
                KNOWN,
                f"!{name} is not metadata that finished DXIL may have",
                hint=_where_it_belongs(name),
                at=_named(program, name),
            )


def _named(program: Program, name: str) -> MDNode | None:
    return next(iter(program.module.named_metadata.get(name, ())), None)


def _leaves_on_assembly(ctx: Context, name: str) -> bool:
    """A module that is not yet a container's DXIL part is judged as DXC's assembler would store it."""
    if ctx.container is not None and ctx.container.part("DXIL") is not None:
        return False
    return name.startswith(DEBUG_METADATA) or name == (
        "dx.subobjects" if ctx.program.is_library else "dx.rootSignature"
    )


def _where_it_belongs(name: str) -> str:
    if name.startswith(DEBUG_METADATA):
        return "Debug info belongs in the ILDB part or a PDB; the DXIL part holds a copy of the module without it."
    part = {"dx.rootSignature": "RTS0", "dx.subobjects": "RDAT", "dx.counters": "STAT"}.get(name)
    return f"A compiler moves it into the container's {part} part. Delete the line." if part else ""


@check(VERSION_SUPPORTED, DXIL_VERSION, NEWER_VALIDATOR, over=the_program, needs=Needs.METADATA)
def versions(ctx: Context, program: Program) -> None:
    newest, validator, dxil = version_text(LATEST_VALIDATOR), program.validator_version, program.dxil_version
    stated_validator, stated_dxil = _named(program, "dx.valver"), _named(program, "dx.version")
    if validator == _PREVIEW_VALIDATOR:
        message = f"the shader was made for validator 1.10, and was checked by the rules of {newest}"
        ctx.report(NEWER_VALIDATOR, message, hint=f"{provenance(ctx)} {NEWER_VALIDATOR.fix}", at=stated_validator)
    elif validator == (0, 0):
        ctx.report(
            VERSION_SUPPORTED,
            "the validator version is 0.0, which marks a module that is not meant to be validated or run",
            hint="Link a lib_6_x library into a real profile first; otherwise drop -validator-version 0.0.",
            at=stated_validator,
        )
    elif not (1, 0) <= validator <= LATEST_VALIDATOR:
        ctx.report(
            VERSION_SUPPORTED,
            f"validator version {version_text(validator)} is not from 1.0 to {newest}",
            at=stated_validator,
        )
    if dxil is None or program.shader_model is None:
        return
    wanted = dxil_version_of(program.shader_model)
    if dxil < (1, 0):
        message = f"DXIL version {version_text(dxil)} is from a compiler older than the first release of DXIL, 1.0"
        hint = f"{provenance(ctx)} No released validator accepts that DXIL version. Compile the shader again."
        ctx.report(VERSION_SUPPORTED, message, hint=hint, at=stated_dxil)
    elif dxil > LATEST_VALIDATOR:
        message = f"DXIL version {version_text(dxil)} is newer than {newest}"
        ctx.report(VERSION_SUPPORTED, message, hint=DXIL_VERSION.fix, at=stated_dxil)
    if dxil != wanted:
        message = f"{program.profile} needs DXIL version {version_text(wanted)}, but it is {version_text(dxil)}"
        ctx.report(DXIL_VERSION, message, at=stated_dxil)
