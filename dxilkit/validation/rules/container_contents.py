"""SFI0, the signatures, PSV0 and RDAT against what the module gives."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from dxilkit.common.phrases import counted
from dxilkit.container.differences import Difference, describe, differences
from dxilkit.container.file import Part
from dxilkit.container.psv import read_psv, write_psv
from dxilkit.container.psv_model import ELEMENT_SIZE, INFO_SIZES, PipelineState, binding_size
from dxilkit.container.signature import read_signature
from dxilkit.container.small_parts import read_feature_info, write_feature_info
from dxilkit.dxil.derive.psv import FIRST_VALIDATORS, derive_psv, missing_view_id_words, psv_version
from dxilkit.dxil.derive.signatures import derive_signature
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.errors import DxilError
from dxilkit.spec.enums import SemanticKind
from dxilkit.spec.flags import features_of
from dxilkit.spec.shader_models import LATEST_VALIDATOR, version_text
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, Rule, check, rule
from dxilkit.validation.rules.container_structure import CONTENT_INVALID, REBUILD, report_damage, the_shader_container
from dxilkit.validation.rules.metadata import MEANINGLESS_VALUE

if TYPE_CHECKING:
    from dxilkit.container.rdat import RuntimeData

PART_MATCHES = rule(
    "Container.PartMatches",
    summary="SFI0, the signatures, PSV0 and RDAT must be exactly what follows from the module.",
    why="The runtime trusts these parts while the driver compiles the module, so both must describe one shader.",
    fix=REBUILD,
)
CONTENT_MATCHES = rule(
    "Container.ContentMatches",
    summary="Each field of PSV0 must agree with the module, and have the size that its validator version defines.",
    why="The runtime checks bindings, stage links and thread groups with PSV0 alone.",
    fix=REBUILD,
)
UNUSED_ITEM = rule(
    "Container.UnusedItemInTable",
    summary="PSV0's tables of strings and semantic indices may hold only what its records refer to.",
    why="The digest vouches for every byte, so nothing unchecked may travel in the part.",
    fix=REBUILD,
)

_MOST_FINDINGS_PER_PART = 10
_FATAL_MISSING_WORDS = 1 << 16
_PSV_UNREADABLE = "PSV0 could not be read"
_PSV_DIFFERS = "PSV0 as a whole is not what follows from the module"
# DXC sorts rows unstably once there are more than this, so the order of ties depends on how it was built.
_ROWS_SORTED_STABLY = 16


def _parts(*fourccs: str, in_library: bool | None) -> Callable[[Context], list[Part]]:
    """A part in the wrong kind of container is Container.PartInvalid's."""

    def select(ctx: Context) -> list[Part]:
        if in_library not in (None, ctx.program.is_library):
            return []
        found = (container.part(fourcc) for container in the_shader_container(ctx) for fourcc in fourccs)
        return [part for part in found if part]

    return select


def _report_mismatch(ctx: Context, broken: Rule, message: str) -> None:
    ctx.report(broken, message, hint=_history(ctx, broken) + REBUILD)


def _history(ctx: Context, broken: Rule) -> str:
    """Compilers have not always derived these parts alike, even for one validator version."""
    state = ctx.container.digest_state if ctx.container else None
    made_for = f"This file was made for validator {version_text(ctx.program.validator_version)}"
    is_older = (1, 0) <= ctx.program.validator_version < LATEST_VALIDATOR
    since = "This check applies since DXC 1.8.2502. " if is_older and broken is not PART_MATCHES else ""
    if state == "valid":
        return (
            f"{made_for} and its signature is intact, so Direct3D 12 trusts it: the validator that signed it "
            f"expected this part in another form than DXC 1.9 does, or did not check. {since}"
        )
    if state == "stale":
        return "The file was changed after it was signed. "
    if is_older:
        return f"{made_for} and is not signed; its compiler may have written this part in an older form. {since}"
    return ""


def _report_differences(ctx: Context, broken: Rule, fourcc: str, found: Iterable[Difference]) -> bool:
    shown = list(islice(found, _MOST_FINDINGS_PER_PART))
    for field, stored, expected in shown:
        _report_mismatch(ctx, broken, f"{fourcc}: {field} is {stored}, but the module gives {expected}")
    return bool(shown)


def _byte_difference(what: str, stored: bytes, expected: bytes) -> Iterator[Difference]:
    if len(stored) != len(expected):
        yield Difference(f"the size of {what}", f"{len(stored)} bytes", str(len(expected)))
    elif stored != expected:
        at = next(index for index, byte in enumerate(stored) if byte != expected[index])
        yield Difference(f"byte {at} of {what}", hex(stored[at]), hex(expected[at]))


def _layout_difference(stored: bytes, expected: bytes) -> Iterator[Difference]:
    for found in _byte_difference("the part", stored, expected):
        yield found._replace(field=f"the fields agree and only padding or layout differs: {found.field}")


def _compare(ctx: Context, part: Part, expected: bytes, read: Callable[[bytes], object]) -> None:
    """For the parts that must match byte for byte; decoding only serves to name the field."""
    if part.data == expected:
        return
    try:
        found = list(islice(differences(read(part.data), read(expected)), _MOST_FINDINGS_PER_PART))
    except DxilError as error:
        ctx.report(PART_MATCHES, error.message)
        return
    layout = _layout_difference(part.data, expected)
    _report_differences(ctx, PART_MATCHES, part.fourcc, found or layout)


@check(PART_MATCHES, over=_parts("SFI0", in_library=None), needs=Needs.METADATA)
def features_match_the_flags(ctx: Context, part: Part) -> None:
    _compare(ctx, part, write_feature_info(features_of(ctx.program.flags)), read_feature_info)


@check(PART_MATCHES, over=_parts("ISG1", "OSG1", "PSG1", in_library=False), needs=Needs.METADATA)
def signature_matches(ctx: Context, part: Part) -> None:
    entry = ctx.program.entries[0]
    if part.fourcc == "PSG1" and entry.stage not in ("hs", "ds", "ms"):
        message = f"a {ctx.program.profile} shader has no patch constants or primitives, but there is a PSG1 part"
        ctx.report(PART_MATCHES, message)
        return
    expected = derive_signature(ctx.program, entry, part.fourcc)
    if not _differs_only_in_ties(part.data, expected):
        _compare(ctx, part, expected, lambda data: read_signature(part.fourcc, data))


def _differs_only_in_ties(stored: bytes, expected: bytes) -> bool:
    count = int.from_bytes(expected[:4], "little")
    end = 8 + 32 * count
    if count <= _ROWS_SORTED_STABLY or stored[:8] != expected[:8] or stored[end:] != expected[end:]:
        return False
    rows = [[data[at : at + 32] for at in range(8, end, 32)] for data in (stored, expected)]
    stream_name_and_register = [[row[:8] + row[20:24] for row in each] for each in rows]
    return stream_name_and_register[0] == stream_name_and_register[1] and sorted(rows[0]) == sorted(rows[1])


@check(PART_MATCHES, over=_parts("RDAT", in_library=True))
def runtime_data_matches(ctx: Context, part: Part) -> None:
    # These are slow to import, and only a library needs them.
    from dxilkit.container.rdat import read_runtime_data, read_subobjects
    from dxilkit.dxil.derive.rdat import derive_runtime_data

    subobjects = {}
    # If these cannot be read, the part differs, and reading the whole of it says why.
    with suppress(DxilError):
        # The last of a name wins, so a repeated name or an unknown kind shows as a difference.
        subobjects = {each.name: each for each in read_subobjects(part.data) if each.kind.is_known}
    expected, data = derive_runtime_data(ctx.code, tuple(subobjects.values()))
    if part.data == data:
        return
    try:
        stored = read_runtime_data(part.data, part.data_offset)
    except DxilError as error:
        ctx.report(PART_MATCHES, error.message)
        return
    if not _report_differences(ctx, PART_MATCHES, "RDAT", _rdat_differences(stored, expected)):
        _report_differences(ctx, PART_MATCHES, "RDAT", _layout_difference(part.data, data))


def _rdat_differences(stored: "RuntimeData", expected: "RuntimeData") -> Iterator[Difference]:
    if not stored.functions:
        stored = replace(stored, function_record_size=expected.function_record_size)
    elif stored.function_record_size != expected.function_record_size:
        # Every function would differ for this one reason.
        stored = replace(stored, functions=expected.functions)
    return differences(stored, expected)


@check(
    CONTENT_INVALID,
    CONTENT_MATCHES,
    PART_MATCHES,
    UNUSED_ITEM,
    MEANINGLESS_VALUE,
    over=_parts("PSV0", in_library=False),
)
def pipeline_state_matches(ctx: Context, part: Part) -> None:
    derived = derive_psv(ctx.program, ctx.program.entries[0], ctx.requirements.atomic64_resources)
    _report_short_view_id_state(ctx, missing_view_id_words(derived, ctx.program))
    data = write_psv(derived)
    if part.data == data:
        return
    try:
        stored = read_psv(part.data, part.data_offset, ctx.program.kind)
    except DxilError as error:
        report_damage(ctx, error)
        ctx.leave_unchecked(_PSV_UNREADABLE)
        return
    if stored.storage.trailing_bytes:
        ctx.report(CONTENT_INVALID, f"PSV0 has {stored.storage.trailing_bytes} bytes left over after its last table")
        ctx.leave_unchecked(_PSV_UNREADABLE)
        return
    expected = read_psv(data, stage=ctx.program.kind)
    if _has_the_right_sizes(ctx, stored, expected.version):
        _compare_pipeline_state(ctx, stored, expected)
    else:
        ctx.leave_unchecked("PSV0's records are those of another validator version")


def _report_short_view_id_state(ctx: Context, missing: int) -> None:
    """DXC reads on past its end. A little way, it mostly finds zeros and accepts; a long way, it crashes."""
    if not missing:
        return
    message = f"!dx.viewIdState is {counted(missing, 'word')} short of its own counts"
    if missing < _FATAL_MISSING_WORDS:
        ctx.report(MEANINGLESS_VALUE, f"{message}, so DXC's verdict on it is left to chance", hint=REBUILD)
    else:
        _report_mismatch(ctx, CONTENT_MATCHES, f"{message}, so no PSV0 can match it")
        _report_mismatch(ctx, PART_MATCHES, _PSV_DIFFERS)


def _elements_that_psv_cannot_hold(ctx: Context) -> list[tuple[Signature, SignatureElement]]:
    """No PSV0 can match these, not even the one that the assembler derives for a module without a container."""
    entry = ctx.program.entry
    has_part = ctx.container is None or ctx.container.part("PSV0") or ctx.container.is_side_data
    signatures = entry.signatures if entry and has_part and psv_version(ctx.program.validator_version) else ()
    return [(part, each) for part in signatures for each in part.elements if each.rows != len(each.semantic_indices)]


@check(CONTENT_MATCHES, PART_MATCHES, over=_elements_that_psv_cannot_hold, needs=Needs.METADATA)
def pipeline_state_can_hold_the_indices(ctx: Context, subject: tuple[Signature, SignatureElement]) -> None:
    signature, element = subject
    counts = f"{counted(element.rows, 'row')} and {len(element.semantic_indices)} semantic indices"
    message = f"PSV0 holds one index for each row, but the {signature.title} {element.label} has {counts}"
    hint = _history(ctx, CONTENT_MATCHES) + "Give the element as many semantic indices as rows."
    ctx.report(CONTENT_MATCHES, message, hint=hint)
    _report_mismatch(ctx, PART_MATCHES, _PSV_DIFFERS)


def _has_the_right_sizes(ctx: Context, stored: PipelineState, version: int) -> bool:
    validator = version_text(ctx.program.validator_version)
    storage = stored.storage
    for what, size, wanted in (
        ("its runtime record has", len(storage.info), INFO_SIZES[version]),
        ("a resource record has", storage.binding_size, binding_size(version)),
        ("a signature element has", storage.element_size, ELEMENT_SIZE),
    ):
        if size not in (None, wanted):
            message = f"PSV0: {what} {size} bytes, but the module is for validator {validator}, which has {wanted}"
            if stored.version != version and size in INFO_SIZES:
                first = version_text(FIRST_VALIDATORS[stored.version])
                message += f"; {size} is the size that validator {first} brought in"
            _report_mismatch(ctx, CONTENT_MATCHES, message)
            return False
    return True


def _compare_pipeline_state(ctx: Context, stored: PipelineState, expected: PipelineState) -> None:
    for fault in stored.faults[:_MOST_FINDINGS_PER_PART]:
        ctx.report(CONTENT_INVALID, f"PSV0: {fault}")
    if stored.faults or _report_differences(ctx, CONTENT_MATCHES, "PSV0", _psv_differences(stored, expected)):
        _report_mismatch(ctx, PART_MATCHES, _PSV_DIFFERS)
    if stored.stage != expected.stage:
        return
    if strings := stored.storage.unused_strings:
        listed = ", ".join(map(repr, strings[:_MOST_FINDINGS_PER_PART]))
        _report_mismatch(ctx, UNUSED_ITEM, f"PSV0: nothing refers to {listed} in the string table")
    if indices := stored.storage.unused_indices:
        message = f"PSV0: nothing refers to the entries {describe(tuple(indices))} of the table of semantic indices"
        _report_mismatch(ctx, UNUSED_ITEM, message)


def _psv_differences(stored: PipelineState, expected: PipelineState) -> Iterator[Difference]:
    if stored.stage != expected.stage:
        return iter([Difference("stage", stored.stage.label, expected.stage.label)])
    found = list(islice(differences(_without_system_names(stored), expected), _MOST_FINDINGS_PER_PART))
    return iter(found) if found else _reserved_differences(stored, expected)


def _without_system_names(state: PipelineState) -> PipelineState:
    """A system value is known by its kind, and other compilers store its name too."""
    inputs, outputs, patch_constants = (
        tuple(each if each.system_value == SemanticKind.Arbitrary else replace(each, semantic="") for each in elements)
        for elements in (state.inputs, state.outputs, state.patch_constants)
    )
    return replace(state, inputs=inputs, outputs=outputs, patch_constants=patch_constants)


def _reserved_differences(stored: PipelineState, expected: PipelineState) -> Iterator[Difference]:
    """Bytes that mean nothing for this stage must match too. The offset of the entry's name need not."""
    before_name = slice(INFO_SIZES[2])
    yield from _byte_difference(
        "the runtime record", stored.storage.info[before_name], expected.storage.info[before_name]
    )
    tails = zip(stored.storage.element_tails, expected.storage.element_tails, strict=True)
    for index, (first, second) in enumerate(tails):
        yield from _byte_difference(f"signature element {index}", bytes(8) + first, bytes(8) + second)
