"""The shader flags, least shader model and stages that a module's code really needs."""

from collections.abc import Iterator

from dxilkit.analysis.inventory import Inventories
from dxilkit.dxil.flags_code import Need, OperationNeeds, type_needs
from dxilkit.dxil.flags_needs import Cause, FunctionNeeds, stages_up_to
from dxilkit.dxil.flags_stages import operation_limits
from dxilkit.dxil.handles import Handles
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.operations import OperationIndex
from dxilkit.ir.module import Function
from dxilkit.spec.enums import ResourceClass, ResourceKind, SemanticKind, ShaderKind, StateObjectFlags, SubobjectKind
from dxilkit.spec.flags import FUNCTION_ONLY_FLAGS
from dxilkit.spec.flags import ShaderFlag as Flag
from dxilkit.spec.shader_models import RAY_STAGES, Version, stage_title, validator_at_least

__all__ = ["Cause", "FunctionNeeds", "Requirements"]

_OPTIONS = (Flag.UseNativeLowPrecision, Flag.DisableOptimizations, Flag.AllResourcesBound)
_FIRST_VALIDATOR_OF_FLAG = {
    Flag.Barycentrics: (1, 6),
    Flag.UsesDerivatives: (1, 8),
    Flag.RequiresGroup: (1, 8),
    Flag.SamplerFeedback: (1, 9),
}
_MODEL_OF_FLAG = {
    Flag.SampleCmpGradientOrBias: (6, 8),
    Flag.ExtendedCommandInfo: (6, 8),
    Flag.AdvancedTextureOps: (6, 7),
    Flag.WriteableMSAATextures: (6, 7),
    Flag.AtomicInt64OnTypedResource: (6, 6),
    Flag.AtomicInt64OnGroupShared: (6, 6),
    Flag.AtomicInt64OnHeapResource: (6, 6),
    Flag.ResourceDescriptorHeapIndexing: (6, 6),
    Flag.SamplerDescriptorHeapIndexing: (6, 6),
    Flag.RaytracingTier1_1: (6, 5),
    Flag.SamplerFeedback: (6, 5),
    Flag.ShadingRate: (6, 4),
    Flag.ViewID: (6, 1),
    Flag.Barycentrics: (6, 1),
}
_MODEL_OF_STAGE = {
    **dict.fromkeys(RAY_STAGES, (6, 3)),
    ShaderKind.Mesh: (6, 5),
    ShaderKind.Amplification: (6, 5),
    ShaderKind.Node: (6, 8),
}
_ARRAY_INDICES = (SemanticKind.ViewPortArrayIndex, SemanticKind.RenderTargetArrayIndex)
_UAVS_WITHOUT_FLAG = 8


class Requirements:
    """As DXC works them out for the module's own validator version.

    `causes` has each flag that the module needs. `functions` has every definition; from validator 1.8 a function's
    needs include those of all that it calls. `atomic64_resources` are the UAVs that get a 64-bit atomic.
    """

    def __init__(self, program: Program, index: OperationIndex, handles: Handles, inventories: Inventories) -> None:
        self._program = program
        self._inventories = inventories
        self.functions = {function: FunctionNeeds() for function in program.module.definitions}
        operation_needs = OperationNeeds(program, index, handles)
        for flag, cause in operation_needs:
            self._needs_at(cause).need_flag(flag, cause)
        self.atomic64_resources = operation_needs.atomic64_resources
        for (model, stages), cause in operation_limits(program, index):
            needs = self._needs_at(cause)
            needs.need_model(model, cause)
            needs.limit_stages(stages, cause)
        shared = dict(self._needs_of_every_function())
        for function, needs in self.functions.items():
            self._complete_flags(function, needs, shared)
        if self._validator_is(1, 8):
            self._pass_to_callers(index)
        for function, needs in self.functions.items():
            self._settle_model_and_stages(program.entry_of(function), needs)
        self.causes = self._module_causes()

    @property
    def flags(self) -> Flag:
        return Flag(sum(self.causes))

    def _validator_is(self, major: int, minor: int) -> bool:
        return validator_at_least(self._program.validator_version, (major, minor))

    def _needs_at(self, cause: Cause) -> FunctionNeeds:
        assert cause.instruction is not None
        return self.functions[cause.instruction.block.function]

    def _needs_of_every_function(self) -> Iterator[Need]:
        program = self._program
        yield from ((flag, Cause("a compiler option")) for flag in _OPTIONS if program.flags & flag)
        if self._validator_is(1, 8):
            return
        for uav in program.resources_of(ResourceClass.UAV):
            cause = Cause(f"the UAV {uav.name or uav.binding}")
            yield Flag.ResMayNotAlias, cause
            if uav.kind.is_multisampled:
                yield Flag.WriteableMSAATextures, cause
        for subobject in program.subobjects if self._validator_is(1, 5) else ():
            allows_additions = subobject.flags & StateObjectFlags.AllowStateObjectAdditions
            if subobject.kind == SubobjectKind.RaytracingPipelineConfig1 or (
                subobject.kind == SubobjectKind.StateObjectConfig and allows_additions
            ):
                yield Flag.RaytracingTier1_1, Cause(f"the subobject {subobject.name}")

    def _complete_flags(self, function: Function, needs: FunctionNeeds, shared: dict[Flag, Cause]) -> None:
        program, entry = self._program, self._program.entry_of(function)
        of_types = type_needs(self._inventories[function])
        for flag, cause in (*of_types, *shared.items(), *(self._signature_needs(entry) if entry else ())):
            needs.need_flag(flag, cause)
        derivative = needs.causes.get(Flag.UsesDerivatives)
        if derivative and entry and entry.stage in ("ms", "as") and not program.is_library:
            needs.need_flag(Flag.DerivativesInMeshAndAmpShaders, derivative)
        for flag, first in _FIRST_VALIDATOR_OF_FLAG.items():
            if flag in needs.causes and not self._validator_is(*first):
                del needs.causes[flag]
        # The flag is a promise that `-res-may-alias` withholds, so it is never needed unless it is declared.
        if (program.dxil_version or (1, 0)) < (1, 7) or not program.flags & Flag.ResMayNotAlias.value:
            needs.causes.pop(Flag.ResMayNotAlias, None)

    def _signature_needs(self, entry: Entry) -> Iterator[Need]:
        input_stages = ("gs", "hs", "ds") if self._validator_is(1, 4) else ("gs",)
        for element in entry.inputs.elements:
            if element.kind in _ARRAY_INDICES and entry.stage in input_stages:
                yield Flag.ViewportAndRTArrayIndex, Cause(f"the input {element.label}")
            elif element.kind in (SemanticKind.ShadingRate, SemanticKind.Barycentrics):
                yield Flag[element.kind.name], Cause(f"the input {element.label}")
        for element in entry.outputs.elements:
            is_pixel_value = element.kind in (SemanticKind.StencilRef, SemanticKind.InnerCoverage)
            if element.kind in _ARRAY_INDICES and entry.stage in ("vs", "hs", "ds"):
                yield Flag.ViewportAndRTArrayIndex, Cause(f"the output {element.label}")
            elif element.kind == SemanticKind.ShadingRate or (is_pixel_value and entry.stage == "ps"):
                yield Flag[element.kind.name], Cause(f"the output {element.label}")

    def _pass_to_callers(self, index: OperationIndex) -> None:
        callers = {
            function: dict.fromkeys(call.block.function for call in index.by_callee[function])
            for function in self.functions
            if function in index.by_callee
        }
        # Needs only grow, and there are few of them, so each function comes round a bounded number of times.
        pending = dict.fromkeys(callers)
        while pending:
            callee, _ = pending.popitem()
            for caller in callers[callee]:
                if self.functions[caller].absorb(self.functions[callee]) and caller in callers:
                    pending[caller] = None

    def _settle_model_and_stages(self, entry: Entry | None, needs: FunctionNeeds) -> None:
        if entry and entry.kind != ShaderKind.Library:
            needs.limit_stages(frozenset([entry.stage]), Cause(f"being a {stage_title(entry.kind)}"))
        elif not self._validator_is(1, 8):
            last = ShaderKind.Amplification if self._validator_is(1, 5) else ShaderKind.Callable
            needs.limit_stages(stages_up_to(last), Cause("a validator version from before that stage"))
        is_current = self._validator_is(1, 8)
        if entry and is_current:
            for model, cause in _entry_models(entry, needs):
                needs.need_model(model, cause)
            if entry.stage in ("ms", "as") and Flag.UsesDerivatives in needs.causes:
                needs.need_flag(Flag.DerivativesInMeshAndAmpShaders, needs.causes[Flag.UsesDerivatives])
        for flag, cause in needs.causes.items():
            if flag in _MODEL_OF_FLAG and (is_current or flag in (Flag.ViewID, Flag.Barycentrics)):
                needs.need_model(_MODEL_OF_FLAG[flag], cause)
        if Flag.UseNativeLowPrecision in needs.causes and Flag.LowPrecisionPresent in needs.causes:
            needs.need_model((6, 2), needs.causes[Flag.LowPrecisionPresent])

    def _module_causes(self) -> dict[Flag, Cause]:
        causes: dict[Flag, Cause] = {}
        for flag, cause in self._resource_needs():
            causes.setdefault(flag, cause)
        for needs in self.functions.values():
            causes = needs.causes | causes
        if self._program.stage in ("ms", "as") and Flag.UsesDerivatives in causes:
            causes.setdefault(Flag.DerivativesInMeshAndAmpShaders, causes[Flag.UsesDerivatives])
        return {flag: causes[flag] for flag in sorted(causes) if flag not in FUNCTION_ONLY_FLAGS}

    def _resource_needs(self) -> Iterator[Need]:
        program = self._program
        for resource in program.resources:
            if resource.kind in (ResourceKind.RawBuffer, ResourceKind.StructuredBuffer):
                cause = Cause(f"the {resource.kind.label} {resource.name or resource.binding}")
                yield Flag.EnableRawAndStructuredBuffers, cause
                if program.stage == "cs" and program.shader_model and program.shader_model[0] == 4:
                    yield Flag.CSRawAndStructuredViaShader4X, cause
            if resource.is_rasterizer_ordered:
                yield Flag.ROVs, Cause(f"the rasterizer ordered view {resource.name or resource.binding}")
        uavs = program.resources_of(ResourceClass.UAV)
        registers = sum(uav.range_size for uav in uavs)
        if (registers if self._validator_is(1, 6) else len(uavs)) > _UAVS_WITHOUT_FLAG:
            yield Flag.Uses64UAVs, Cause(f"having more than {_UAVS_WITHOUT_FLAG} UAVs")
        is_early_stage = program.stage in ("vs", "hs", "ds", "gs")
        if registers and (is_early_stage if self._validator_is(1, 8) else program.stage not in ("cs", "ps")):
            name = uavs[0].name or uavs[0].binding
            yield Flag.UAVsAtEveryStage, Cause(f"the UAV {name} in a {stage_title(program.kind)}")


def _entry_models(entry: Entry, needs: FunctionNeeds) -> Iterator[tuple[Version, Cause]]:
    if entry.stage in ("cs", "ms", "as") and Flag.UsesDerivatives in needs.causes:
        yield (6, 6), needs.causes[Flag.UsesDerivatives]
    if entry.wave_size.minimum:
        yield ((6, 8), Cause("the wave size range")) if entry.wave_size.maximum else ((6, 6), Cause("the wave size"))
    if entry.kind in _MODEL_OF_STAGE:
        yield _MODEL_OF_STAGE[entry.kind], Cause(f"being a {stage_title(entry.kind)}")
    elif entry.node.launch:
        yield _MODEL_OF_STAGE[ShaderKind.Node], Cause("the node launch type")
