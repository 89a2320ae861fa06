"""RDAT from a library's metadata and code."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dxilkit.container import rdat
from dxilkit.container.rdat import EntryFlag, FunctionRecord, ResourceFlag, RuntimeData, SubobjectRecord
from dxilkit.container.rdat_tables import Record
from dxilkit.dxil.code import Code
from dxilkit.dxil.derive.facts import group_shared_sizes, resources_in_runtime_order, wave_lanes
from dxilkit.dxil.derive.rdat_shaders import experimental_flags, experimental_record, is_node, node_record
from dxilkit.dxil.derive.usage import functions_using
from dxilkit.dxil.flags import Requirements
from dxilkit.dxil.model_annotations import Subobject
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.spec.enums import RaytracingPipelineFlags, ShaderKind, StateObjectFlags, SubobjectKind
from dxilkit.spec.flags import ShaderFlag, features_of
from dxilkit.spec.shader_models import validator_at_least

_MANGLING_PREFIX = "\x01?"
_HIT_STAGES = (ShaderKind.AnyHit, ShaderKind.ClosestHit)
_PAYLOAD_STAGES = (*_HIT_STAGES, ShaderKind.Miss, ShaderKind.Callable)


def derive_runtime_data(code: Code, stored_subobjects: Sequence[SubobjectRecord] = ()) -> tuple[RuntimeData, bytes]:
    """The part's contents and its bytes.

    Assembling moves subobjects out of the module, so those of a container come in `stored_subobjects`.
    """
    validator = code.program.validator_version
    subobjects = tuple(map(_subobject_record, code.program.subobjects)) or tuple(stored_subobjects)
    library = _Library(code, _requirements(code, subobjects))
    contents = RuntimeData(
        function_record_size=rdat.LONG_FUNCTION_SIZE if library.has_long_records else FunctionRecord.SIZE,
        resources=tuple(map(library.resource_record, library.resources)),
        functions=tuple(map(library.function_record, code.module.definitions)),
        subobjects=subobjects if validator_at_least(validator, (1, 4)) else (),
    )
    shares_records = validator_at_least(validator, (1, 7))
    return contents, rdat.write_runtime_data(contents, library.imports, shares_records=shares_records)


def _requirements(code: Code, subobjects: Sequence[SubobjectRecord]) -> Requirements:
    """Before validator 1.8, the kinds and flags of the subobjects count towards every function's needs."""
    if not subobjects or code.program.subobjects or validator_at_least(code.program.validator_version, (1, 8)):
        return code.requirements
    outlines = [Subobject(each.name, each.kind, getattr(each.content, "flags", 0)) for each in subobjects]
    return Requirements(replace(code.program, subobjects=outlines), code.index, code.handles, code.inventories)


class _Library:
    def __init__(self, code: Code, requirements: Requirements) -> None:
        self._program = code.program
        self._requirements = requirements
        self.has_long_records = validator_at_least(code.program.validator_version, (1, 8))
        self.resources = resources_in_runtime_order(code.program)
        self.imports: list[str] = []
        self._uses: dict[Function, list[rdat.ResourceUse]] = defaultdict(list)
        self._dependencies: dict[Function, list[str]] = defaultdict(list)
        self._group_shared: Counter[Function] = Counter()
        for index, resource in enumerate(self.resources):
            for function in functions_using(code, resource.symbol) if isinstance(resource.symbol, GlobalValue) else ():
                self._uses[function].append(rdat.ResourceUse(resource.name, index))
        for declared in filter(_is_import, code.module.functions):
            callers = functions_using(code, declared)
            self.imports += [declared.name] if callers else []
            for function in callers:
                self._dependencies[function].append(declared.name)
        for variable, size in group_shared_sizes(code.module).items():
            self._group_shared.update(dict.fromkeys(functions_using(code, variable, with_callers=True), size))

    def resource_record(self, resource: Resource) -> rdat.ResourceRecord:
        flags = {
            ResourceFlag.GloballyCoherent: resource.is_globally_coherent,
            ResourceFlag.Counter: resource.has_counter,
            ResourceFlag.RasterizerOrdered: resource.is_rasterizer_ordered,
            ResourceFlag.Atomics64: resource.has_atomic64 or resource in self._requirements.atomic64_resources,
            ResourceFlag.ReorderCoherent: resource.is_reorder_coherent,
        }
        return rdat.ResourceRecord(
            name=resource.name,
            resource_class=resource.resource_class,
            kind=resource.kind,
            id=resource.id,
            space=resource.space,
            first_register=resource.lower_bound,
            last_register=resource.upper_bound,
            flags=ResourceFlag(sum(flag for flag, is_set in flags.items() if is_set)),
        )

    def function_record(self, function: Function) -> FunctionRecord:
        entry, needs = self._program.entry_of(function), self._requirements.functions[function]
        kind = entry.kind if entry else ShaderKind.Library
        least, greatest = wave_lanes(entry) if entry else (0, 0)
        flags, shader = self._entry_details(function, entry) if entry else (EntryFlag(0), None)
        return FunctionRecord(
            name=function.name,
            unmangled_name=_unmangled(function.name),
            kind=kind,
            resources=tuple(self._uses[function]),
            dependencies=tuple(self._dependencies[function]),
            payload_size=entry.payload_size if entry and kind in _PAYLOAD_STAGES else 0,
            attribute_size=entry.attribute_size if entry and kind in _HIT_STAGES else 0,
            features=features_of(needs.flags),
            stages=rdat.StageFlag(needs.stage_mask),
            min_shader_model=needs.min_model,
            target_kind=kind,
            min_wave_lanes=least if self.has_long_records else None,
            max_wave_lanes=greatest if self.has_long_records else None,
            flags=flags if self.has_long_records else None,
            shader=shader if self.has_long_records else None,
        )

    def _entry_details(self, function: Function, entry: Entry) -> tuple[EntryFlag, Record | None]:
        if is_node(entry):
            flags = EntryFlag(EntryFlag.NodeProgramEntry * entry.node.is_program_entry)
            return flags, node_record(entry, self._group_shared[function])
        if self._program.validator_version[0] != 0:
            return EntryFlag(0), None
        uses_view_id = ShaderFlag.ViewID in self._requirements.functions[function].causes
        flags = experimental_flags(entry) | EntryFlag.UsesViewID * uses_view_id
        return flags, experimental_record(entry, self._group_shared[function])


def _is_import(function: Function) -> bool:
    is_built_in = function.name.startswith(("llvm.", "dx.op."))
    return function.is_declaration and function.linkage == "external" and not is_built_in


def _unmangled(name: str) -> str:
    """Only the innermost name, without its namespaces: the runtime finds exports by this."""
    return name.removeprefix(_MANGLING_PREFIX).partition("@")[0] if name.startswith(_MANGLING_PREFIX) else name


def _subobject_record(subobject: Subobject) -> SubobjectRecord:
    return SubobjectRecord(subobject.name, subobject.kind, _subobject_content(subobject))


def _subobject_content(each: Subobject) -> Record | int:
    match each.kind:
        case SubobjectKind.StateObjectConfig:
            return rdat.StateObjectConfig(StateObjectFlags(each.flags))
        case SubobjectKind.GlobalRootSignature | SubobjectKind.LocalRootSignature:
            return rdat.RootSignatureData(each.root_signature)
        case SubobjectKind.SubobjectToExportsAssociation:
            return rdat.Association(each.associated_subobject, each.exports)
        case SubobjectKind.RaytracingShaderConfig:
            return rdat.ShaderConfig(each.max_payload_size, each.max_attribute_size)
        case SubobjectKind.RaytracingPipelineConfig:
            return rdat.PipelineConfig(each.max_recursion_depth)
        case SubobjectKind.RaytracingPipelineConfig1:
            return rdat.PipelineConfig1(each.max_recursion_depth, RaytracingPipelineFlags(each.flags))
        case SubobjectKind.HitGroup:
            return rdat.HitGroup(each.hit_group_type, each.any_hit, each.closest_hit, each.intersection)
    return 0
