"""Every check of a link, for the stages of a pipeline or the libraries of a state object."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from dxilkit.common.phrases import counted, first_few
from dxilkit.comparison.link.connections import Connection, connect
from dxilkit.comparison.link.libraries import GLOBAL, Roots, name_problems
from dxilkit.comparison.link.problem import Problem, error
from dxilkit.comparison.link.ray_tracing import PIPELINE_CONFIGS, RAY_STAGES, ray_problems
from dxilkit.comparison.link.roots import Part, binding_problems, root_problems
from dxilkit.comparison.link.shared_slots import SharedSlot, compare_cbuffers, descriptor_problems, shared_cbuffers
from dxilkit.comparison.link.signatures import signature_problems
from dxilkit.comparison.link.stages import in_pipeline_order, may_follow, stage_problems
from dxilkit.comparison.link.state_object import StateObject
from dxilkit.comparison.link.work_graphs import graph_problems
from dxilkit.container.root_signature import RootSignature
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.spec.enums import SubobjectKind
from dxilkit.tables.root_signature import root_signatures
from dxilkit.validation.policy import Policy

_MOST_NAMED = 4


@dataclass
class Pipeline:
    shaders: list[Content]
    root: RootSignature | None
    problems: list[Problem] = field(default_factory=list)
    failures: int = 0
    not_checked: list[str] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)
    slots: list[SharedSlot] = field(default_factory=list)
    # Of libraries alone.
    state: StateObject | None = None


def link_pipeline(contents: list[Content], carrier: Content | None, policy: Policy) -> Pipeline:
    """`carrier` holds the root signature, and so may a container without code among `contents`."""
    separate = [each for each in contents if not each.has_code and each.container and each.container.part("RTS0")]
    shaders = in_pipeline_order([content for content in contents if content not in separate])
    given = list(dict.fromkeys(map(_root_in, [carrier] if carrier else separate)))
    if len(given) > 1:
        raise DxilError("a pipeline has one root signature, but several were given")
    pipeline = Pipeline(shaders, given[0] if given else None)
    if shaders[0].runtime_code.program.is_library:
        _check_libraries(pipeline)
    else:
        if pipeline.root is None:
            _take_embedded_root(pipeline)
        _check_stages(pipeline)
        _check_bindings(pipeline)
    _judge(pipeline, policy)
    return pipeline


def _judge(pipeline: Pipeline, policy: Policy) -> None:
    found = sorted(dict.fromkeys(pipeline.problems), key=lambda problem: problem.severity != "error")
    pipeline.problems = [problem for problem in found if not policy.ignores(problem.rule)]
    pipeline.failures = sum(policy.fails(problem.rule, problem.severity) for problem in found)
    ignored = Counter(problem.rule for problem in found if policy.ignores(problem.rule))
    pipeline.not_checked += [f"{rule}: ignored, with {counted(times, 'finding')}" for rule, times in ignored.items()]


def _root_in(carrier: Content) -> RootSignature:
    root = root_signatures(carrier).get("")
    if root is None:
        raise DxilError(f"{carrier.name or 'the root_signature argument'} holds no root signature")
    return root


def _take_embedded_root(pipeline: Pipeline) -> None:
    embedded = [(each.profile[0], root) for each in pipeline.shaders if (root := root_signatures(each).get(""))]
    if not embedded:
        return
    first, pipeline.root = embedded[0]
    for stage, root in embedded[1:]:
        if root != pipeline.root:
            message = f"the {first} and the {stage} embed different root signatures"
            hint = "Embed the same in both, or create the pipeline with a root signature, which replaces theirs."
            pipeline.problems.append(error("Link.RootsDiffer", f"{first}, {stage}", "root signature", message, hint))


def _check_stages(pipeline: Pipeline) -> None:
    programs = [content.runtime_code.program for content in pipeline.shaders]
    if len(programs) == 1 and pipeline.root is None:
        raise DxilError("there is nothing to link this shader with", hint="Give another stage or a root_signature.")
    pipeline.problems += stage_problems([program.entries[0] for program in programs])
    for producer, consumer in pairwise(programs):
        if may_follow(producer.entries[0], consumer.entries[0]):
            connections = connect(producer, consumer)
            pipeline.connections += connections
            pipeline.problems += signature_problems(producer, consumer, connections)


def _check_bindings(pipeline: Pipeline) -> None:
    shaders, root = pipeline.shaders, pipeline.root
    for first, second, is_one_buffer in shared_cbuffers(shaders, root):
        if "inferred" in (first[1].layout.origin, second[1].layout.origin):
            name = first[1].layout.name
            pipeline.not_checked.append(f"the layout of the shared cbuffer {name}: a stage has no reflection")
        elif slot := compare_cbuffers(first, second, is_one_buffer):
            pipeline.slots.append(slot)
            pipeline.problems.append(slot.problem)
    if root is None:
        pipeline.not_checked.append("bindings and root flags: there is no root signature")
        return
    pipeline.problems += root_problems(root, "")
    for content in shaders:
        code = content.runtime_code
        whole = Part(code.program.entries[0], code, code.module.definitions, code.program.resources)
        pipeline.problems += binding_problems(whole, content.name, root)
    pipeline.problems += descriptor_problems(shaders, root)


def _check_libraries(pipeline: Pipeline) -> None:
    state = pipeline.state = StateObject(pipeline.shaders)
    roots = Roots(state, pipeline.root)
    pipeline.problems += [*name_problems(state), *ray_problems(state), *graph_problems(state), *roots.problems()]
    if rootless := [export.name for export in state.exports if not roots.of(export, GLOBAL)]:
        names = first_few(rootless, _MOST_NAMED)
        pipeline.not_checked.append(f"the bindings of {names}: there is no global root signature")
    if any(export.entry.kind in RAY_STAGES for export in state.exports):
        if not state.of_kind(SubobjectKind.RaytracingShaderConfig):
            pipeline.not_checked.append("payload and attribute sizes: there is no RaytracingShaderConfig")
        if not state.of_kind(*PIPELINE_CONFIGS):
            pipeline.not_checked.append("the recursion depth: there is no RaytracingPipelineConfig")
    if state.may_be_incomplete:
        pipeline.not_checked.append("names that no library defines: the StateObjectConfig allows them")
