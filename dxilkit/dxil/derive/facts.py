"""Facts that both PSV0 and RDAT record."""

from dxilkit.analysis.sizes import DataLayout
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.module import GlobalVariable, Module
from dxilkit.spec.enums import AddressSpace, InterpolationMode, ResourceClass, SemanticKind
from dxilkit.spec.semantics import DEPTHS

_RUNTIME_ORDER = (ResourceClass.CBV, ResourceClass.Sampler, ResourceClass.SRV, ResourceClass.UAV)
_SAMPLE_MODES = (InterpolationMode.LinearSample, InterpolationMode.LinearNoperspectiveSample)


def resources_in_runtime_order(program: Program) -> list[Resource]:
    return [resource for resource_class in _RUNTIME_ORDER for resource in program.resources_of(resource_class)]


def group_shared_sizes(module: Module) -> dict[GlobalVariable, int]:
    layout = DataLayout(module.data_layout)
    shared = (each for each in module.globals if each.type.address_space == AddressSpace.GroupShared)
    return {variable: layout.size(variable.value_type) for variable in shared}


def wave_lanes(entry: Entry) -> tuple[int, int]:
    """The least and the greatest wave size; zeros if the entry asks for none."""
    least, greatest, _ = entry.wave_size
    return least, (greatest or least) if least else 0


def writes_position(entry: Entry) -> bool:
    return any(element.kind == SemanticKind.Position for element in entry.outputs.elements)


def writes_depth(entry: Entry) -> bool:
    return any(element.kind in DEPTHS for element in entry.outputs.elements)


def runs_per_sample(entry: Entry) -> bool:
    return any(
        element.interpolation in _SAMPLE_MODES or element.kind == SemanticKind.SampleIndex
        for element in entry.inputs.elements
    )
