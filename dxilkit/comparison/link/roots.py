"""Direct3D 12's rules for root signatures. It has more of them than DXC's validator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.reads import cbuffer_reads
from dxilkit.cbuffer.root_constants import overrun, root_buffers
from dxilkit.comparison.link.problem import Problem, advice, error
from dxilkit.container.root_signature import (
    VISIBILITY_OF_STAGE,
    DescriptorTable,
    RootConstants,
    RootFlag,
    RootParameter,
    RootSignature,
    Visibility,
)
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import operand
from dxilkit.ir.module import Function
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import SemanticKind
from dxilkit.validation.root_signature_checks import (
    denial_of,
    describe_supplier,
    own_problems,
    supplier_for,
    supply_problems,
)
from dxilkit.validation.rules.cbuffer_advice import ROOT_CONSTANTS

_MOST_DWORDS = 64
# A shader record of 4,096 bytes, less its identifier.
_MOST_LOCAL_BYTES = 4064
_MOST_STATIC_SAMPLERS = 2032
_HEAPS = (
    ("ResourceDescriptorHeap", RootFlag.CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED),
    ("SamplerDescriptorHeap", RootFlag.SAMPLER_HEAP_DIRECTLY_INDEXED),
)


class Part(NamedTuple):
    """An entry point, the functions that it reaches in one module, and the resources that those use."""

    entry: Entry
    code: Code
    functions: Sequence[Function]
    resources: Sequence[Resource]


def root_problems(root: RootSignature, name: str, *, is_local: bool = False) -> Iterator[Problem]:
    """What is wrong with it whatever the shaders are. `name` is a subobject's, or ""."""
    for rule, message, hint in _root_problems(root, is_local):
        yield error(rule, "", name or "root signature", f"in {name}, {message}" if name else message, hint)


def _root_problems(root: RootSignature, is_local: bool) -> Iterator[tuple[str, str, str]]:
    yield from (("Link.RootInvalid", *problem) for problem in own_problems(root))
    if is_local:
        yield from _local_problems(root)
    else:
        yield from _global_problems(root)
    if (samplers := len(root.static_samplers)) > _MOST_STATIC_SAMPLERS:
        message = f"there are {samplers:,} static samplers, and the limit is {_MOST_STATIC_SAMPLERS:,}"
        yield "Link.RootSize", message, "Use a descriptor table of samplers."


def _global_problems(root: RootSignature) -> Iterator[tuple[str, str, str]]:
    if (cost := sum(map(_dwords, root.parameters))) > _MOST_DWORDS:
        message = f"the root signature takes {cost:,} DWORDs, and the limit is {_MOST_DWORDS}"
        hint = "A table costs 1, a root descriptor 2 and each root constant 1. Move constants into a CBV."
        yield "Link.RootSize", message, hint
    if RootFlag.LOCAL_ROOT_SIGNATURE in root.flags:
        message = "the root signature has LOCAL_ROOT_SIGNATURE, but stands in for the pipeline's own"
        yield "Link.RootFlags", message, "A local root signature serves only a library's shaders."
    for index, parameter in enumerate(root.parameters):
        visibility = parameter.visibility
        if visibility in VISIBILITY_OF_STAGE.values() and denial_of(visibility) in root.flags:
            message = (
                f"root parameter {index} is visible only to {visibility.label}, against {denial_of(visibility).label}"
            )
            yield "Link.RootFlags", message, "Remove the flag or the parameter."


def _local_problems(root: RootSignature) -> Iterator[tuple[str, str, str]]:
    size = 0
    for parameter in root.parameters:
        size = size + 4 * parameter.constants if isinstance(parameter, RootConstants) else round_up(size, 8) + 8
    if size > _MOST_LOCAL_BYTES:
        message = f"the local root signature takes {size:,} bytes, and the limit is {_MOST_LOCAL_BYTES:,}"
        yield "Link.RootSize", message, "Move constants into a CBV."
    if others := int(root.flags) & ~int(RootFlag.LOCAL_ROOT_SIGNATURE):
        message = f"the local root signature has {RootFlag(others).label}"
        yield "Link.RootFlags", message, "Set flags on the global root signature."
    for supplier in root.suppliers:
        if supplier.visibility != Visibility.ALL:
            message = f"{supplier.label} has the visibility {supplier.visibility.label}"
            yield "Link.RootInvalid", message, "A local root signature can only use SHADER_VISIBILITY_ALL."


def _dwords(parameter: RootParameter) -> int:
    if isinstance(parameter, RootConstants):
        return parameter.constants
    return 1 if isinstance(parameter, DescriptorTable) else 2


def overlap_problems(root: RootSignature, local: RootSignature, name: str) -> Iterator[Problem]:
    for supplier in local.suppliers:
        other = root.reaching_furthest(Visibility.ALL, supplier.type, supplier.space, supplier.last_register)
        if other and other.last_register >= supplier.register:
            message = f"in {name}, {describe_supplier(supplier)} overlaps the global {describe_supplier(other)}"
            yield error("Link.RootsOverlap", "", name, message, "Give local bindings a register space of their own.")


def binding_problems(
    part: Part, subject: str, root: RootSignature | None, local: RootSignature | None = None
) -> Iterator[Problem]:
    """Without `root`, only what `local` supplies is checked."""
    entry, program = part.entry, part.code.program
    # A library's unbound resources are a finding of their own.
    bound = [resource for resource in part.resources if resource.register is not None or not program.is_library]
    from_local = [resource for resource in bound if local and supplier_for(local, resource, None)]
    others = [resource for resource in bound if resource not in from_local]
    for supplying, resources in ((local, from_local), (root, others)):
        if supplying is None:
            continue
        for message, hint in supply_problems(supplying, program, resources, entry.kind):
            where = f"in {subject}, " if program.is_library else ""
            yield error("Link.NotSupplied", entry.stage, subject, where + message, hint)
        yield from _constant_problems(part, supplying, resources, is_local=supplying is local)
    for use, flag in _needed_flags(part):
        if root and flag not in root.flags:
            message = f"the {entry.title} {use}, but the root signature lacks {flag.label}"
            yield error("Link.RootFlags", entry.stage, subject, message, f"Add `RootFlags({flag.label})`.")


def _constant_problems(part: Part, root: RootSignature, resources: list[Resource], is_local: bool) -> Iterator[Problem]:
    for supplied in root_buffers(part.code, root):
        name = supplied.buffer.layout.name
        if supplied.buffer.source not in resources:
            continue
        if found := overrun(part.code, supplied):
            yield advice("Link.RootConstants", part.entry.stage, name, found[0], ROOT_CONSTANTS.fix)
        if any(read.offset is None for read in cbuffer_reads(part.code).by_buffer.get(supplied.buffer, ())):
            message = f"{name} is read at a dynamic index, but {supplied.parameter} supplies it as root constants"
            hint = "Direct3D 12 does not allow indexing them. Supply it as a root CBV."
            # Local ones lie in a shader record, and the ray tracing specification does not repeat the ban.
            yield (advice if is_local else error)("Link.RootConstants", part.entry.stage, name, message, hint)


def _needed_flags(part: Part) -> Iterator[tuple[str, RootFlag]]:
    calls = [call for call in part.code.index.calls("CreateHandleFromHeap") if call.block.function in part.functions]
    for is_sampler in sorted({bool(int_value(operand(call, "samplerHeap"))) for call in calls}):
        heap, flag = _HEAPS[is_sampler]
        yield f"indexes {heap}", flag
    fetched = [element for element in part.entry.inputs.elements if element.kind == SemanticKind.Arbitrary]
    if part.entry.stage == "vs" and fetched:
        yield f"takes {fetched[0].label} from an input layout", RootFlag.ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT
