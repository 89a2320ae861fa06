"""Starting a run, with what the file itself says in place of made-up inputs."""

from collections.abc import Mapping

from dxilkit.container.decode import root_signature
from dxilkit.container.root_signature import StaticSampler
from dxilkit.execution.job import Job
from dxilkit.execution.launch import Options, StandIns, Supplied
from dxilkit.execution.plan import Plan
from dxilkit.execution.results import Results
from dxilkit.execution.sampler import Sampler, from_static
from dxilkit.loading.content import Content
from dxilkit.sample_data.inputs import SAMPLE_INPUTS
from dxilkit.spec.enums import ResourceClass
from dxilkit.validation.root_signature_checks import supplier_for
from dxilkit.views.run.run import Run


def start_run(
    content: Content, bindings: Mapping[str, object] | None, options: Options, borrowed: StandIns | None = None
) -> Run:
    """What the caller leaves out comes from a static sampler, or else from `borrowed` or a sample's own inputs."""
    samplers = _static_samplers(content)
    stand_ins = [StandIns("the root signature's static sampler", None, lambda grid: Supplied(samplers))]
    if others := borrowed or (SAMPLE_INPUTS.get(content.name) if content.is_sample else None):
        stand_ins.append(others)
    return Run(content, Results(Job(content.shown_code, bindings, options, stand_ins)))


def _static_samplers(content: Content) -> dict[str, Sampler]:
    plan = content.shown_code.shared(Plan)
    samplers = plan.code.program.resources_of(ResourceClass.Sampler)
    root = root_signature(content.container) if samplers and content.container else None
    found = {}
    for resource in samplers:
        supplier, range_ = root and supplier_for(root, resource, plan.entry.stage), plan.ranges.declared[resource]
        sampler = from_static(supplier.source) if supplier and isinstance(supplier.source, StaticSampler) else None
        if sampler and (sampler.compare or not range_.properties.is_comparison_sampler):
            found[str(range_.slot(range_.first))] = sampler
    return found
