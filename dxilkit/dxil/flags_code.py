"""The flags that instructions need.

A module's flags must match what its own validator version works out, so each version's oversights are kept.
"""

from collections.abc import Iterator, Sequence

from dxilkit.analysis.inventory import Inventory
from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.barriers import BARRIERS, barrier_needs
from dxilkit.dxil.flags_needs import Cause
from dxilkit.dxil.handles import Handles
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import OperationIndex, is_operation_function, operand, operation_name
from dxilkit.dxil.resource_properties import ResourceProperties, binding_of_constant
from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Instruction, choices_of
from dxilkit.ir.module import Function
from dxilkit.ir.types import PointerType, Type
from dxilkit.ir.values import Constant, ConstantFloat, Undef, Value, int_value
from dxilkit.spec.enums import AddressSpace, ResourceClass
from dxilkit.spec.flags import ShaderFlag as Flag
from dxilkit.spec.operations import operations_by_name
from dxilkit.spec.shader_models import validator_at_least

Need = tuple[Flag, Cause]

_TYPE_FLAGS: dict[Type, Flag] = {
    types.DOUBLE: Flag.EnableDoublePrecision,
    types.I64: Flag.Int64Ops,
    types.HALF: Flag.LowPrecisionPresent,
    types.I16: Flag.LowPrecisionPresent,
}
# What an instruction needs on top of its type's flag.
_WIDE_INSTRUCTION_FLAGS: dict[tuple[str, Type], Flag] = {
    **{(name, types.DOUBLE): Flag.EnableDoubleExtensions for name in ("fdiv", "uitofp", "sitofp", "fptoui", "fptosi")},
    **{(name, types.I64): Flag.AtomicInt64OnGroupShared for name in ("atomicrmw", "cmpxchg")},
}
_OPERATIONS_OF_FLAG = {
    Flag.TiledResources: "CheckAccessFullyMapped",
    Flag.EnableMSAD: "Msad",
    Flag.InnerCoverage: "InnerCoverage",
    Flag.ViewID: "ViewID",
    Flag.RaytracingTier1_1: "AllocateRayQuery AllocateRayQuery2 GeometryIndex",
    Flag.Barycentrics: "AttributeAtVertex",
    Flag.UsesDerivatives: (
        "Sample SampleBias SampleCmp SampleCmpBias CalculateLOD DerivFineX DerivFineY DerivCoarseX DerivCoarseY"
    ),
    Flag.AdvancedTextureOps: "TextureStoreSample SampleCmpLevel TextureGatherRaw",
    Flag.WriteableMSAATextures: "TextureStoreSample",
    Flag.ExtendedCommandInfo: "StartVertexLocation StartInstanceLocation",
    Flag.RequiresGroup: "GetGroupWaveIndex GetGroupWaveCount",
}
_FLAGGED_OPERATIONS = [(name, flag) for flag, names in _OPERATIONS_OF_FLAG.items() for name in names.split()]
_CLAMPED_SAMPLES = ("Sample", "SampleBias", "SampleCmp", "SampleCmpBias", "SampleGrad", "SampleCmpGrad")
_OFFSET_OPERATIONS = (*_CLAMPED_SAMPLES, "SampleLevel", "SampleCmpLevelZero", "TextureLoad")


def type_needs(inventory: Inventory) -> Iterator[Need]:
    """Needs that come from the types of results and operands. Vectors are not looked into."""
    wanted = {type_: flag for type_ in inventory.types if (flag := _flag_of_type(type_))}
    seen: set[tuple[str, Type]] = set()
    for instruction in inventory.working_on(wanted):
        for value in (instruction, *instruction.operands):
            type_ = value.type
            if type_ in wanted and (instruction.opcode, type_) not in seen and _counts_for_types(instruction):
                seen.add((instruction.opcode, type_))
                cause = Cause(f"the {type_} in `{instruction.opcode}`", instruction)
                yield wanted[type_], cause
                if extra := _WIDE_INSTRUCTION_FLAGS.get((instruction.opcode, type_)):
                    yield extra, cause


def _flag_of_type(type_: Type) -> Flag | None:
    if isinstance(type_, PointerType) and type_.address_space == AddressSpace.GroupShared:
        return Flag.RequiresGroup
    return _TYPE_FLAGS.get(type_)


def _counts_for_types(instruction: Instruction) -> bool:
    if isinstance(instruction, Call):
        return is_operation_function(instruction.callee)
    return instruction.opcode not in ("extractelement", "insertelement")


def first_in_each_function(calls: list[Call]) -> list[Call]:
    return list({call.block.function: call for call in reversed(calls)}.values())


class _Makers(Analysis[Value, Call | None]):
    """The call behind a handle. Like DXC, this takes the first choice at each phi and select."""

    def inputs(self, node: Value) -> Sequence[Value]:
        return choices_of(node)[:1]

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Call | None:
        if isinstance(node, Call):
            return node
        return self.known.get(inputs[0]) if inputs else None


class OperationNeeds:
    """Iterates over the needs of a module's operations, and fills `atomic64_resources` as it goes."""

    def __init__(self, program: Program, index: OperationIndex, handles: Handles) -> None:
        self._program = program
        self._index = index
        self._handles = handles
        self._uavs_by_symbol = {each.symbol: each for each in program.resources_of(ResourceClass.UAV)}
        self._may_have_uavs = bool(self._uavs_by_symbol) or "AnnotateHandle" in index.by_operation
        self._makers = _Makers()
        self.atomic64_resources: set[Resource] = set()

    def __iter__(self) -> Iterator[Need]:
        yield from self._by_name()
        yield from self._sampling()
        yield from self._typed_loads()
        yield from self._atomics()
        yield from self._by_operand()
        yield from self._used_uavs()

    def _by_name(self) -> Iterator[Need]:
        present = self._index.by_operation
        pairs, table = [pair for pair in _FLAGGED_OPERATIONS if pair[0] in present], operations_by_name()
        for trait, flag in (("wave", Flag.WaveOps), ("feedback", Flag.SamplerFeedback)):
            pairs += [(name, flag) for name in present if trait in table[name].flags]
        for name, flag in pairs:
            for call in first_in_each_function(present[name]):
                yield flag, Cause(f"the call to {name}", call)

    def _sampling(self) -> Iterator[Need]:
        counts_clamps = validator_at_least(self._program.validator_version, (1, 8))
        last_clamped: dict[Function, tuple[Call, str]] = {}
        for name in filter(self._index.by_operation.__contains__, _OFFSET_OPERATIONS):
            first = operations_by_name()[name].positions["offset0"]
            for call in self._index.by_operation[name]:
                if not all(isinstance(offset, Constant) for offset in call.operands[first : first + 3]):
                    yield Flag.AdvancedTextureOps, Cause(f"the variable offset of {name}", call)
                if name not in _CLAMPED_SAMPLES:
                    continue
                if counts_clamps and _is_clamp(call.operands[-1]):
                    yield Flag.TiledResources, Cause(f"the LOD clamp of {name}", call)
                if call.index >= last_clamped.get(call.block.function, (call,))[0].index:
                    last_clamped[call.block.function] = call, name
        # DXC overwrites this flag at each of these calls, so only a function's last one counts.
        for call, name in last_clamped.values():
            if name in ("SampleCmpBias", "SampleCmpGrad"):
                yield Flag.SampleCmpGradientOrBias, Cause(f"the call to {name}", call)

    def _typed_loads(self) -> Iterator[Need]:
        any_uav_counts = self._program.validator_version == (1, 0)
        for call in self._index.calls("TextureLoad", "BufferLoad") if self._may_have_uavs else ():
            found = self._properties(call.operands[1])
            if found and found.is_uav and (any_uav_counts or found.component_count > 1):
                yield Flag.UAVLoadAdditionalFormats, Cause(f"the load from a {found.description}", call)

    def _atomics(self) -> Iterator[Need]:
        for call in self._index.calls("AtomicBinOp", "AtomicCompareExchange"):
            if call.type is not types.I64:
                continue
            found = self._properties(call.operands[1])
            if found and found.kind.is_typed:
                yield Flag.AtomicInt64OnTypedResource, Cause(f"the 64-bit atomic on a {found.description}", call)
            if resource := self._annotated_uav(call.operands[1]):
                self.atomic64_resources.add(resource)
            else:
                yield Flag.AtomicInt64OnHeapResource, Cause("the 64-bit atomic on a resource with no binding", call)

    def _by_operand(self) -> Iterator[Need]:
        for call in self._index.calls("Fma"):
            if call.type is types.DOUBLE:
                yield Flag.EnableDoubleExtensions, Cause("the call to Fma", call)
        for call in self._index.calls("CreateHandleFromHeap"):
            if int_value(operand(call, "samplerHeap")):
                yield Flag.SamplerDescriptorHeapIndexing, Cause("the use of SamplerDescriptorHeap", call)
            else:
                yield Flag.ResourceDescriptorHeapIndexing, Cause("the use of ResourceDescriptorHeap", call)
        for name in BARRIERS:
            for call in self._index.by_operation.get(name, ()):
                if barrier_needs(name, call).group:
                    yield Flag.RequiresGroup, Cause("the group barrier", call)

    def _used_uavs(self) -> Iterator[Need]:
        counts_multisampled = validator_at_least(self._program.validator_version, (1, 8))
        for name in ("CreateHandle", "CreateHandleForLib", "AnnotateHandle") if self._may_have_uavs else ():
            for call in self._index.by_operation.get(name, ()):
                found = self._stated_by(name, call)
                if found and found.is_uav:
                    cause = Cause(f"the use of a {found.description}", call)
                    yield Flag.ResMayNotAlias, cause
                    if counts_multisampled and found.kind.is_multisampled:
                        yield Flag.WriteableMSAATextures, cause

    def _properties(self, handle: Value) -> ResourceProperties | None:
        call = self._makers.of(handle)
        return self._stated_by(operation_name(call), call) if call else None

    def _stated_by(self, name: str | None, call: Call) -> ResourceProperties | None:
        if name == "AnnotateHandle":
            return self._handles.annotation_of(call)
        if name == "CreateHandle":
            resource = self._handles.resource_in_range(int_value(call.operands[1]), int_value(call.operands[2]))
        else:
            resource = self._library_uav(call) if name == "CreateHandleForLib" else None
        return self._handles.properties_of(resource) if resource else None

    def _library_uav(self, call: Call) -> Resource | None:
        """DXC finds only a UAV that is loaded straight from its global, and so no element of an array."""
        load = call.operands[1]
        if isinstance(load, Instruction) and load.opcode == "load":
            return self._uavs_by_symbol.get(load.operands[0])
        return None

    def _annotated_uav(self, handle: Value) -> Resource | None:
        annotation = self._makers.of(handle)
        if annotation is None or operation_name(annotation) != "AnnotateHandle":
            return None
        maker = annotation.operands[1]
        if not isinstance(maker, Call):
            return None
        if operation_name(maker) == "CreateHandleFromBinding":
            resource = self._handles.resource_at(binding_of_constant(maker.operands[1]))
            return resource if resource and resource.resource_class == ResourceClass.UAV else None
        return self._library_uav(maker) if operation_name(maker) == "CreateHandleForLib" else None


def _is_clamp(value: Value) -> bool:
    return value.value != 0 if isinstance(value, ConstantFloat) else not isinstance(value, Undef)
