"""The wave size, or range of wave sizes, that an entry point asks for."""

from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry, WaveSize
from dxilkit.spec.enums import ShaderKind
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context
from dxilkit.validation.declared import all_entries, property_of
from dxilkit.validation.rule import Needs, Rule, check, rule

DUPLICATE = rule(
    "Sm.WaveSizeTagDuplicate",
    summary="An entry point states its wave size once.",
    why="Drivers would not agree on which of two statements wins.",
    fix="Keep tag 23 from shader model 6.8 on, and tag 11 before that; remove the other.",
    since=(1, 8),
)
ONE_PARAMETER = rule(
    "Sm.WaveSizeExpectsOneParam",
    summary="The wave size of shader models 6.6 and 6.7 (tag 11) is one number.",
    why="Drivers for those models read one size and know nothing of ranges.",
    fix="Give one size, or use shader model 6.8 and tag 23 for a range.",
    since=(1, 8),
)
THREE_PARAMETERS = rule(
    "Sm.WaveSizeRangeExpectsThreeParams",
    summary="A wave size range (tag 23) is three numbers.",
    why="Drivers read the minimum, maximum and preferred size by position.",
    fix="Write all three, with 0 for a maximum or preferred size that is not wanted.",
    since=(1, 8),
)
CONSTANT_OPERANDS = rule(
    "Sm.WaveSizeNeedsConstantOperands",
    summary="Wave sizes are integer constants.",
    why="The driver compiles the shader for a wave size before it runs.",
    fix="Write each size as an i32 constant.",
    since=(1, 8),
)
NEEDS_66_OR_67 = rule(
    "Sm.WaveSizeNeedsSM66or67",
    summary="A lone wave size (tag 11) appears only in shader models 6.6 and 6.7.",
    why="Earlier models cannot ask for a wave size, and later ones state it as a range.",
    fix="Compile for 6.6 or later. From 6.8, write tag 23 with the size and two zeros.",
    aliases=("Sm.WaveSizeNeedsDxil16Plus",),
)
RANGE_NEEDS_68 = rule(
    "Sm.WaveSizeRangeNeedsSM68Plus",
    summary="A wave size range (tag 23) appears only from shader model 6.8.",
    why="Drivers for earlier models do not know the tag, and would run the shader at any size.",
    fix="Compile for 6.8 or later, or ask for a single size.",
    since=(1, 8),
)
VALUE = rule(
    "Sm.WaveSizeValue",
    summary="Each wave size is 4, 8, 16, 32, 64 or 128.",
    why="Direct3D allows hardware only these numbers of lanes.",
    fix="Use a power of two from 4 to 128.",
    since=(1, 6),
)
ALL_ZERO = rule(
    "Sm.WaveSizeAllZeroWhenUndefined",
    summary="Without a minimum wave size there is no maximum or preferred one.",
    why="A minimum of 0 means that any size will do, so a driver would not read the other two.",
    fix="Give a minimum, or set all three to 0.",
    since=(1, 8),
)
PREFERRED_NEEDS_RANGE = rule(
    "Sm.WaveSizeMaxAndPreferredZeroWhenNoRange",
    summary="A preferred wave size comes only with a range.",
    why="With a single size there is no choice to have a preference about.",
    fix="Give a maximum too, or set the preferred size to 0.",
    since=(1, 8),
)
MAXIMUM_ABOVE_MINIMUM = rule(
    "Sm.WaveSizeMaxGreaterThanMin",
    summary="The maximum wave size is not below the minimum.",
    why="No device could satisfy an empty range.",
    fix="Write the minimum first: [WaveSize(min, max)].",
    since=(1, 8),
)
PREFERRED_IN_RANGE = rule(
    "Sm.WaveSizePreferredInRange",
    summary="The preferred wave size lies within the range.",
    why="A driver uses the preferred size when it can, and the shader is correct only within its range.",
    fix="Prefer a size within the range, or widen the range.",
    since=(1, 8),
)
COMPUTE_OR_NODE = rule(
    "Sm.WaveSizeOnComputeOrNode",
    summary="Only compute shaders and nodes ask for a wave size.",
    why="In other stages the hardware forms waves as work arrives, at a size of its own choosing.",
    fix="Remove the WaveSize attribute, and use WaveGetLaneCount() to adapt to the size.",
    since=(1, 8),
)

_SIZES = (4, 8, 16, 32, 64, 128)
_Problem = tuple[Rule, str]


def _records(ctx: Context) -> list[Entry]:
    """DXC looks at the form in every record, even one that is no entry point."""
    records = (ctx.program.library_record, *ctx.program.entries)
    return [record for record in records if record and record.wave_size_records]


@check(
    DUPLICATE, ONE_PARAMETER, THREE_PARAMETERS, CONSTANT_OPERANDS, NEEDS_66_OR_67, RANGE_NEEDS_68,
    over=_records, needs=Needs.METADATA,
)  # fmt: skip
def wave_size_form(ctx: Context, entry: Entry) -> None:
    if problem := _form_problem(ctx.program, entry):
        title = "the library's first record" if entry is ctx.program.library_record else entry.title
        ctx.report(
            problem[0], f"{title} {problem[1]}", at=property_of(entry, EntryTag.WAVE_SIZE, EntryTag.WAVE_SIZE_RANGE)
        )
        ctx.leave_unchecked("the wave size is wrong in another way")


@check(
    VALUE, ALL_ZERO, PREFERRED_NEEDS_RANGE, MAXIMUM_ABOVE_MINIMUM, PREFERRED_IN_RANGE, COMPUTE_OR_NODE,
    over=lambda ctx: [entry for entry in ctx.shared(all_entries) if entry.wave_size_records], needs=Needs.METADATA,
)  # fmt: skip
def wave_size_values(ctx: Context, entry: Entry) -> None:
    if _has_non_constant(entry):
        ctx.leave_unchecked("the wave size is not made of integers")
    elif problem := _value_problem(entry.wave_size):
        ctx.report(
            problem[0],
            f"{entry.title} {problem[1]}",
            at=property_of(entry, EntryTag.WAVE_SIZE, EntryTag.WAVE_SIZE_RANGE),
        )
    if entry.wave_size.minimum and entry.kind != ShaderKind.Compute and not entry.is_node:
        message = f"{entry.title} asks for a wave size of {entry.wave_size.minimum}"
        ctx.report(COMPUTE_OR_NODE, message, at=property_of(entry, EntryTag.WAVE_SIZE, EntryTag.WAVE_SIZE_RANGE))


def _has_non_constant(entry: Entry) -> bool:
    """Operands past the last size are never read: they make the list too long, whatever they are."""
    return any(None in record.numbers[: 3 if record.is_range else 1] for record in entry.wave_size_records)


def _form_problem(program: Program, entry: Entry) -> _Problem | None:
    records = entry.wave_size_records
    if _has_non_constant(entry):
        return CONSTANT_OPERANDS, "has a wave size that is not an integer constant"
    if any(record.is_range for record in records) and not program.model_at_least(6, 8):
        return RANGE_NEEDS_68, f"has a wave size range in {program.profile}"
    if program.stage not in ("cs", "lib"):
        return None
    is_range, numbers = records[0]
    if len(numbers) != (3 if is_range else 1):
        return THREE_PARAMETERS if is_range else ONE_PARAMETER, f"has a wave size list of length {len(numbers)}"
    if not is_range and program.shader_model not in ((6, 6), (6, 7)):
        return NEEDS_66_OR_67, f"states its wave size with tag 11 in {program.profile}"
    return (DUPLICATE, f"states its wave size {len(records)} times") if len(records) > 1 else None


def _value_problem(size: WaveSize) -> _Problem | None:
    minimum, maximum, preferred = size
    if not minimum:
        return (
            (ALL_ZERO, f"has no minimum wave size, but maximum {maximum} and preferred {preferred}")
            if any(size)
            else None
        )
    if minimum not in _SIZES:
        return VALUE, f"has a {'minimum ' if maximum else ''}wave size of {minimum}"
    if not maximum:
        return (
            (PREFERRED_NEEDS_RANGE, f"prefers a wave size of {preferred} but allows only {minimum}")
            if preferred
            else None
        )
    if maximum not in _SIZES:
        return VALUE, f"has a maximum wave size of {maximum}"
    if maximum < minimum:
        return MAXIMUM_ABOVE_MINIMUM, f"has a minimum wave size of {minimum} and a maximum of {maximum}"
    # DXC does not look at the preferred size of a range that holds one size.
    if not preferred or maximum == minimum:
        return None
    if preferred not in _SIZES:
        return VALUE, f"has a preferred wave size of {preferred}"
    if not minimum <= preferred <= maximum:
        return PREFERRED_IN_RANGE, f"prefers a wave size of {preferred}, outside its range of {minimum} to {maximum}"
    return None
