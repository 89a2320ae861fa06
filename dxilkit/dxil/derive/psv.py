"""PSV0 from a shader's metadata."""

from collections.abc import Collection, Iterator
from itertools import islice

from dxilkit.container import psv_model as psv
from dxilkit.container.cursor import pack_words
from dxilkit.container.psv import STAGES_WITH_THIRD_SIGNATURE, dependency_shapes
from dxilkit.container.psv_model import BindingType, PipelineState
from dxilkit.dxil.derive.facts import (
    group_shared_sizes,
    resources_in_runtime_order,
    runs_per_sample,
    wave_lanes,
    writes_depth,
    writes_position,
)
from dxilkit.dxil.derive.signatures import register_type
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.spec.enums import PrimitiveTopology, ResourceClass, ResourceKind, SemanticKind, ShaderKind
from dxilkit.spec.flags import ShaderFlag
from dxilkit.spec.shader_models import Version, validator_at_least

# The validator that brought in each version of the part.
FIRST_VALIDATORS: tuple[Version, ...] = ((1, 0), (1, 1), (1, 6), (1, 8), (1, 10))
_THREAD_GROUP_STAGES = ("cs", "ms", "as")


def psv_version(validator: Version) -> int:
    return sum(validator_at_least(validator, first) for first in FIRST_VALIDATORS[1:])


def derive_psv(program: Program, entry: Entry, atomic64_resources: Collection[Resource]) -> PipelineState:
    version = psv_version(program.validator_version)
    state = PipelineState(version, program.kind, _stage_info(program, entry))
    if program.stage == "cs" and entry.wave_size.minimum:
        state.min_wave_lanes, state.max_wave_lanes = wave_lanes(entry)
    state.bindings = tuple(_binding(each, version, atomic64_resources) for each in resources_in_runtime_order(program))
    has_group = program.stage in _THREAD_GROUP_STAGES
    if version >= 1:
        _add_signatures(state, program, entry)
    if version >= 2:
        state.thread_group = entry.thread_group if has_group else (0, 0, 0)
    if version >= 3:
        state.entry_name = entry.name
    if version >= 4:
        state.group_shared_bytes = sum(group_shared_sizes(program.module).values()) if has_group else 0
    return state


def binding_type(resource: Resource) -> BindingType:
    is_uav = resource.resource_class == ResourceClass.UAV
    match resource.kind:
        case ResourceKind.Sampler:
            return BindingType.Sampler
        case ResourceKind.CBuffer:
            return BindingType.CBV
        case ResourceKind.StructuredBuffer if is_uav:
            return BindingType.UAVStructuredWithCounter if resource.has_counter else BindingType.UAVStructured
        case ResourceKind.StructuredBuffer:
            return BindingType.SRVStructured
        case ResourceKind.RawBuffer if is_uav:
            return BindingType.UAVRaw
        case ResourceKind.RawBuffer | ResourceKind.RTAccelerationStructure:
            return BindingType.SRVRaw
    return BindingType.UAVTyped if is_uav else BindingType.SRVTyped


def _binding(resource: Resource, version: int, atomic64_resources: Collection[Resource]) -> psv.Binding:
    place = (binding_type(resource), resource.space, resource.lower_bound, resource.upper_bound)
    if version < 2:
        return psv.Binding(*place)
    has_atomics = resource.has_atomic64 or resource in atomic64_resources
    flags = psv.BindingFlag(int(has_atomics and resource.resource_class == ResourceClass.UAV))
    return psv.Binding(*place, resource.kind, flags)


def _stage_info(program: Program, entry: Entry) -> psv.StageInfo | None:
    hull, domain, geometry, mesh = entry.hull, entry.domain, entry.geometry, entry.mesh
    match program.kind:
        case ShaderKind.Vertex:
            return psv.VertexInfo(writes_position(entry))
        case ShaderKind.Hull:
            points = hull.input_control_points, hull.output_control_points
            return psv.HullInfo(*points, hull.domain, hull.output_primitive)
        case ShaderKind.Domain:
            return psv.DomainInfo(domain.input_control_points, writes_position(entry), domain.domain)
        case ShaderKind.Geometry:
            streams = geometry.stream_mask & 0xF if geometry.topology else 0
            topology = geometry.topology if streams else PrimitiveTopology.Undefined
            return psv.GeometryInfo(geometry.input_primitive, topology, streams or 1, writes_position(entry))
        case ShaderKind.Pixel:
            return psv.PixelInfo(writes_depth(entry), runs_per_sample(entry))
        case ShaderKind.Mesh:
            shared = sum(group_shared_sizes(program.module).values())
            return psv.MeshInfo(shared, 0, entry.payload_size, mesh.max_vertex_count, mesh.max_primitive_count)
        case ShaderKind.Amplification:
            return psv.AmplificationInfo(entry.payload_size)
    return None


def _add_signatures(state: PipelineState, program: Program, entry: Entry) -> None:
    state.uses_view_id = bool(program.flags & ShaderFlag.ViewID)
    if state.stage == ShaderKind.Geometry:
        state.max_vertex_count = entry.geometry.max_vertex_count
    if state.stage == ShaderKind.Mesh:
        state.mesh_topology = entry.mesh.topology
    # Counts have one byte each. Only a shader that breaks the signature rules has more.
    state.input_rows = entry.inputs.rows_used() & 0xFF
    state.output_rows = tuple(entry.outputs.rows_used(stream) & 0xFF for stream in range(4))
    if state.stage in STAGES_WITH_THIRD_SIGNATURE:
        state.patch_constant_rows = entry.patch_constants.rows_used() & 0xFF
    state.inputs, state.outputs, state.patch_constants = (
        tuple(_element(program, each) for each in signature.elements[:0xFF]) for signature in entry.signatures
    )
    state.dependencies = _dependencies(state, iter(program.view_id_state))


def _element(program: Program, element: SignatureElement) -> psv.Element:
    rows = element.rows & 0xFF
    return psv.Element(
        semantic=element.name if element.kind == SemanticKind.Arbitrary else "",
        semantic_indices=(*element.semantic_indices[:rows], *[0] * rows)[:rows],
        system_value=element.kind,
        type=register_type(program, element),
        interpolation=element.interpolation,
        start_row=element.start_row if element.is_allocated else None,
        start_column=element.start_column & 3 if element.is_allocated else None,
        columns=element.columns,
        dynamic_mask=element.dynamic_mask,
        stream=element.stream,
    )


def missing_view_id_words(state: PipelineState, program: Program) -> int:
    """How many more words the counts in `!dx.viewIdState` ask for than it has."""
    return _split_view_id_state(state.stage, list(map(_key_of, state.dependencies)), iter(program.view_id_state))[1]


def _key_of(dependency: psv.Dependency) -> tuple[str, str, int]:
    return dependency.source, dependency.target, dependency.stream


def _dependencies(state: PipelineState, view_id_state: Iterator[int]) -> tuple[psv.Dependency, ...]:
    shapes = {_key_of(shape[0]): shape for shape in dependency_shapes(state)}
    stored, _ = _split_view_id_state(state.stage, shapes, view_id_state)
    dependencies = []
    for key, (empty, count, words) in shapes.items():
        data, size = stored.get(key, b""), 4 * words
        masks = [int.from_bytes(data[start : start + size], "little") for start in range(0, size * count, size)]
        dependencies.append(psv.Dependency(empty.source, empty.target, empty.stream, tuple(masks)))
    return tuple(dependencies)


def _split_view_id_state(
    stage: ShaderKind, present: Collection[tuple[str, str, int]], words: Iterator[int]
) -> tuple[dict[tuple[str, str, int], bytes], int]:
    """Cut `!dx.viewIdState` into its tables, and count the words that it lacks.

    It counts components, where PSV0 counts whole rows.
    """
    tables: dict[tuple[str, str, int], bytes] = {}
    missing: list[int] = []

    def take(key: tuple[str, str, int], sources: int, targets: int) -> None:
        if key in present:
            # DXC rounds the count up to whole rows in 32 bits, so one near 2**32 wraps to none.
            mask_words = ((targets + 3) % 2**32 // 4 + 7) // 8
            tables[key] = pack_words(*islice(words, sources * mask_words))
            missing.append(sources * mask_words - len(tables[key]) // 4)

    inputs = next(words, 0)
    for stream in range(4 if stage == ShaderKind.Geometry else 1):
        outputs = next(words, 0)
        take(("view id", "output", stream), 1, outputs)
        take(("input", "output", stream), inputs, outputs)
    third = next(words, 0)
    for target in ("patch constant", "primitive"):
        take(("view id", target, 0), 1, third)
        take(("input", target, 0), inputs, third)
    take(("patch constant", "output", 0), third, outputs)
    return tables, sum(missing)
