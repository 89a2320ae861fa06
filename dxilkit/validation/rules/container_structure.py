"""Which parts a container has, how they are laid out, and its digest."""

from collections import Counter

from dxilkit.bitcode.reader import read_module
from dxilkit.container.decode import decode_part, describe_part
from dxilkit.container.file import Container, Part
from dxilkit.container.program import read_program_part
from dxilkit.container.small_parts import read_compiler_version
from dxilkit.errors import DxilError
from dxilkit.ir.module import Module
from dxilkit.spec.shader_models import profile_name, version_text
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.subjects import the_container

REBUILD = (
    "Compile the shader again. After editing a listing, assemble the text, which derives every part anew: "
    "`dxilkit.parse(text).save(path)`."
)

CONTENT_INVALID = rule(
    "Container.ContentInvalid",
    summary="The container and each part that the runtime reads must be well formed.",
    why="The runtime follows the sizes and offsets in them without reading the bitcode.",
    fix="The file is damaged or was written by a faulty tool. Copy it again in binary mode, or compile it again.",
)
PART_INVALID = rule(
    "Container.PartInvalid",
    summary="A container may hold only the parts that are defined for its kind of shader, in their defined form.",
    why="The digest vouches for the whole container, so the validator refuses what it cannot check.",
    fix="Remove the part. Data of your own belongs in a PRIV part (`dxc -setprivate`).",
)
PART_MISSING = rule(
    "Container.PartMissing",
    summary="A shader needs DXIL, SFI0, PSV0 and its signatures; a library needs DXIL and RDAT.",
    why="The runtime learns a shader's features, bindings and signatures from these parts, not from its bitcode.",
    fix=REBUILD,
)
PART_REPEATED = rule(
    "Container.PartRepeated",
    summary="Each kind of part may appear only once.",
    why="Readers take the first part of a name, so a second one would never be checked or used.",
    fix="Make the tool that added the part replace the old one.",
)
PROGRAM_VERSION = rule(
    "Sm.ProgramVersion",
    summary="The header of the DXIL part, and of ILDB, must give the module's shader model.",
    why="The runtime decides from that header whether the device can run the shader.",
    fix=REBUILD,
    since=(1, 9),
)
DIGEST = rule(
    "Advice.Digest",
    summary="A container should carry the digest that a validator gives it.",
    why="Direct3D 12 checks the digest when it creates a pipeline, and refuses a shader whose digest is wrong.",
    fix="Have a validator sign it: `dxv shader.dxil -o signed.dxil`, or compile again without `-Vd`.",
)
DAMAGED_PART = rule(
    "Advice.DamagedPart",
    summary="The parts that only tools read should be sound too.",
    why="The validator does not look into them, but reflection and debuggers fail on them.",
    fix="Compile the shader again.",
)

COMPRESSED_DATA = rule(
    "Advice.CompressedData",
    summary="A file should hold no compressed data beside the shaders that were read from it.",
    why="dxilkit does not unpack it, so any shaders in it have not been checked.",
    fix="Unpack the file with the tool that made it, and check what comes out.",
)

_ANYWHERE = frozenset(("DXIL", "ILDB", "ILDN", "HASH", "SFI0", "STAT", "RDEF", "PRIV"))
_SHADER_ONLY = frozenset(("ISG1", "OSG1", "PSG1", "PSV0", "RTS0"))
_LIBRARY_ONLY = frozenset(("RDAT", "VERS"))
_HASH_SIZE = 20
_DIGEST_PROBLEMS = {
    "unsigned": (
        "the container is unsigned: its digest, bytes 4 to 19, is all zeros (a HASH part is something else)",
        "Direct3D 12 refuses it unless experimental shader models are on. Older DXC signs only when dxil.dll "
        f"is beside it. {DIGEST.fix}",
    ),
    "stale": (
        "the digest does not match the container's contents, so they were changed after it was signed",
        f"Direct3D 12 refuses it. If the change was meant: {DIGEST.fix}",
    ),
    "bypass": (
        "the digest is the BYPASS value (sixteen bytes of 1), so no validator has vouched for the container",
        f"Only a recent Direct3D 12 runtime accepts that value. {DIGEST.fix}",
    ),
    "preview": (
        "the digest is the PREVIEW_BYPASS value (sixteen bytes of 2), which marks a preview shader model",
        "It runs only in developer mode with experimental shader models on. To ship it, use a released shader model.",
    ),
}


def report_damage(ctx: Context, error: DxilError) -> None:
    where = "" if error.offset is None else f" (at byte {error.offset} of the file)"
    ctx.report(CONTENT_INVALID, error.message + where)


def _program_parts(ctx: Context) -> list[Part]:
    found = (ctx.container.part(fourcc) for fourcc in ("DXIL", "ILDB")) if ctx.container else ()
    return [part for part in found if part]


def the_shader_container(ctx: Context) -> list[Container]:
    """Not a PDB or reflection data, whose module is no program to run."""
    return [container for container in the_container(ctx) if container.part("DXIL")]


@check(CONTENT_INVALID, over=the_container, needs=Needs.NOTHING)
def parts_follow_each_other(ctx: Context, container: Container) -> None:
    if container.version[0] != 1:
        ctx.report(CONTENT_INVALID, f"the container's version is {version_text(container.version)}; only 1.x exists")
    end = container.table_end
    for part in container.parts:
        if part.offset != end:
            message = f"part {part.fourcc} starts at byte {part.offset}, but what comes before it ends at byte {end}"
            ctx.report(CONTENT_INVALID, message, hint="Parts must come in the table's order, with no gaps.")
            return
        end = part.data_offset + part.size
    if end != len(container.data):
        message = f"the header gives the container {len(container.data)} bytes, but its last part ends at byte {end}"
        ctx.report(CONTENT_INVALID, message, hint="Padding after the last part must not be counted in the size.")


@check(CONTENT_INVALID, over=_program_parts, needs=Needs.NOTHING)
def program_is_readable(ctx: Context, part: Part) -> None:
    try:
        program = read_program_part(part.data, part.data_offset)
        if 4 * program.size_in_words > part.size:
            raise DxilError(f"its header counts {4 * program.size_in_words} bytes, but the part has {part.size}")
        # The other rules see only the DXIL part's module, yet DXC must be able to load this one too.
        # A compiler that wrote bad code wrote it into both, and that is one cause.
        if part.fourcc == "ILDB" and the_shader_container(ctx) and not (ctx.has_code and ctx.module.damage()):
            _check_loads(ctx.debug.module if ctx.debug else read_module(program.bitcode))
    except DxilError as error:
        report_damage(ctx, DxilError(f"{part.fourcc}: {error.message}", offset=error.offset))


def _check_loads(module: Module) -> None:
    if faults := module.damage():
        raise DxilError(f"the debug module is damaged at its bit {faults[0].place.bit}: {faults[0].message}")


@check(CONTENT_INVALID, COMPRESSED_DATA, over=the_container, needs=Needs.NOTHING)
def nothing_lies_unread_beside_it(ctx: Context, container: Container) -> None:
    for unread in container.unread:
        ctx.report(COMPRESSED_DATA if unread.is_compressed else CONTENT_INVALID, unread.message, hint=unread.hint)


@check(PART_REPEATED, over=the_container, needs=Needs.NOTHING)
def parts_are_unique(ctx: Context, container: Container) -> None:
    for fourcc, count in Counter(part.fourcc for part in container.parts).items():
        if count > 1:
            ctx.report(PART_REPEATED, f"the container has {count} {fourcc} parts")


@check(PART_MISSING, over=the_container, needs=Needs.NOTHING)
def has_a_program(ctx: Context, container: Container) -> None:
    if container.part("DXIL") or container.is_root_signature or container.is_side_data:
        return
    if container.is_fxc:
        message = "there is no DXIL part: this is FXC bytecode for shader model 4 or 5"
        ctx.report(PART_MISSING, message, hint="Compile the HLSL with `dxc` and a 6.x profile, such as `-T ps_6_0`.")
    else:
        ctx.report(PART_MISSING, "there is no DXIL part, so the container holds no program")


@check(PART_MISSING, over=the_shader_container, needs=Needs.METADATA)
def has_the_parts_of_its_stage(ctx: Context, container: Container) -> None:
    entry = ctx.program.entry
    required = ["SFI0", "ISG1", "OSG1", "PSV0"] if entry else ["RDAT"]
    if entry and entry.stage in ("hs", "ds", "ms") and entry.patch_constants.elements:
        required.append("PSG1")
    for fourcc in required:
        if container.part(fourcc) is None:
            purpose = describe_part(Part(fourcc, 0, b""))
            ctx.report(PART_MISSING, f"a {ctx.program.profile} container needs the part {fourcc} ({purpose})")


@check(PART_INVALID, over=the_shader_container, needs=Needs.METADATA)
def has_no_other_parts(ctx: Context, container: Container) -> None:
    is_library = ctx.program.is_library
    allowed = _ANYWHERE | (_LIBRARY_ONLY if is_library else _SHADER_ONLY)
    for part in container.parts:
        if part.fourcc not in allowed:
            kind = "library" if is_library else f"{ctx.program.profile} shader"
            ctx.report(PART_INVALID, f"a {kind} cannot have the part {part.fourcc} ({describe_part(part)})")
    if (stored := container.part("HASH")) and stored.size != _HASH_SIZE:
        ctx.report(PART_INVALID, f"HASH has {stored.size} bytes, but must have {_HASH_SIZE}", hint=REBUILD)
    if is_library and (stored := container.part("VERS")) and (problem := _version_problem(stored)):
        ctx.report(PART_INVALID, problem, hint=REBUILD)


def _version_problem(part: Part) -> str:
    try:
        read_compiler_version(part.data)
    except DxilError as error:
        return error.message
    end = 16 + int.from_bytes(part.data[12:16], "little")
    if part.data[end:] != bytes(-end % 4):
        return f"VERS has {part.size - end} bytes after its strings, where only {-end % 4} zero bytes belong"
    return ""


@check(PROGRAM_VERSION, over=_program_parts, needs=Needs.METADATA)
def header_gives_the_shader_model(ctx: Context, part: Part) -> None:
    try:
        header = read_program_part(part.data)
    except DxilError:
        ctx.leave_unchecked("the part's header could not be read")
        return
    if header.shader_model != ctx.program.shader_model:
        stated = profile_name(header.stage or "unknown", header.shader_model)
        message = f"the header of {part.fourcc} says {stated}, but the module is {ctx.program.profile}"
        ctx.report(PROGRAM_VERSION, message)


def _signable_container(ctx: Context) -> list[Container]:
    return [each for each in the_container(ctx) if each.part("DXIL") or each.is_root_signature]


@check(DIGEST, over=_signable_container, needs=Needs.NOTHING)
def digest_is_intact(ctx: Context, container: Container) -> None:
    if container.digest_state != "valid":
        message, hint = _DIGEST_PROBLEMS[container.digest_state]
        ctx.report(DIGEST, message, hint=hint)


def _parts_for_tools(ctx: Context) -> list[Part]:
    parts = ctx.container.parts if ctx.container else ()
    return list({part.fourcc: part for part in parts if part.fourcc in ("STAT", "ILDN", "SRCI", "PDBI")}.values())


@check(DAMAGED_PART, over=_parts_for_tools, needs=Needs.NOTHING)
def part_for_tools_is_readable(ctx: Context, part: Part) -> None:
    assert ctx.container is not None
    try:
        if part.fourcc == "STAT" and ctx.container.part("DXIL"):
            read_program_part(part.data)
        else:
            decode_part(part, ctx.container)
    except DxilError as error:
        ctx.report(DAMAGED_PART, f"{part.fourcc} cannot be read: {error.message.removeprefix(part.fourcc + ': ')}")
