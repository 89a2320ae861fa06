"""The declared shader flags against those that the code needs."""

from dxilkit.dxil.model import Program
from dxilkit.spec.flags import CHECKED_FLAGS, ShaderFlag
from dxilkit.spec.shader_models import version_text
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context
from dxilkit.validation.declared import provenance
from dxilkit.validation.rule import check, rule
from dxilkit.validation.subjects import the_program

FLAGS_USAGE = rule(
    "Meta.FlagsUsage",
    summary="The declared shader flags are exactly those that the code and its resources need.",
    why="The runtime compares these flags with the device's features, and never looks at the code itself.",
    fix="Set the flags, which follow tag 0 in the entry point's properties, to what the code needs.",
)

_FREED_STAGES = ("lib", "ms", "as")
_UAV_FLAG_HISTORY = "Compilers set this flag for a UAV in this stage until the release of 1.8, its previews included. "


@check(FLAGS_USAGE, over=the_program)
def flags_match_the_code(ctx: Context, program: Program) -> None:
    needed = int(ctx.requirements.flags)
    if (1, 5) <= program.validator_version < (1, 8):
        # Those validators also set this flag for subobjects, which have left the module by now.
        needed |= program.flags & ShaderFlag.RaytracingTier1_1.value
    wrong = (program.flags ^ needed) & CHECKED_FLAGS.value
    hint = (
        f"For validator {version_text(program.validator_version)} the flags must be {program.flags ^ wrong}, "
        f"not {program.flags}. They follow tag 0 in the properties of the first record of !dx.entryPoints."
    )
    record = program.library_record or program.entry
    stated = record.property_nodes.get(EntryTag.FLAGS, record.record) if record else None
    for flag in ShaderFlag(wrong):
        name = f"{flag.name} (bit {flag.bit_length() - 1})"
        if cause := ctx.requirements.causes.get(flag):
            message = f"the flag {name} is not declared, but {cause.text} needs it"
            ctx.report(FLAGS_USAGE, message, hint=hint, at=cause.instruction or stated)
        else:
            is_outdated = flag is ShaderFlag.UAVsAtEveryStage and program.stage in _FREED_STAGES
            history = f"{provenance(ctx)} {_UAV_FLAG_HISTORY}" if is_outdated else ""
            message = f"the flag {name} is declared, but nothing in the shader needs it"
            ctx.report(FLAGS_USAGE, message, hint=history + hint, at=stated)
