"""A state object's hit groups, and its configured limits against what its shaders need."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.common.phrases import listed
from dxilkit.comparison.link.problem import Problem, advice, error
from dxilkit.comparison.link.state_object import Export, StateObject, members_of
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_annotations import Subobject
from dxilkit.ir.instructions import Call
from dxilkit.ir.types import PointerType, Type
from dxilkit.spec.enums import HitGroupType, ShaderKind, SubobjectKind
from dxilkit.spec.shader_models import stage_title

PIPELINE_CONFIGS = (SubobjectKind.RaytracingPipelineConfig, SubobjectKind.RaytracingPipelineConfig1)
_MOST_ATTRIBUTE_BYTES = 32
_MOST_DEPTH = 31
_BARYCENTRIC_BYTES = 8
_TRACES = ("TraceRay", "HitObject_TraceRay", "HitObject_Invoke")
_HITS = (ShaderKind.AnyHit, ShaderKind.ClosestHit)
_TAKE_PAYLOAD = (*_HITS, ShaderKind.Miss)
RAY_STAGES = (*_TAKE_PAYLOAD, ShaderKind.RayGeneration, ShaderKind.Intersection, ShaderKind.Callable)


class _Payload(NamedTuple):
    size: int
    # From shader model 6.7 the configured size does not apply to a payload with access qualifiers.
    is_limited: bool


def ray_problems(state: StateObject) -> Iterator[Problem]:
    for group in state.of_kind(SubobjectKind.HitGroup):
        yield from _hit_group_problems(state, group)
    for kinds in ((SubobjectKind.RaytracingShaderConfig,), PIPELINE_CONFIGS, (SubobjectKind.StateObjectConfig,)):
        yield from _config_conflicts(state.of_kind(*kinds))
    for config in state.of_kind(SubobjectKind.RaytracingShaderConfig):
        yield from _size_problems(state, config)
    for config in state.of_kind(*PIPELINE_CONFIGS):
        yield from _depth_problems(state, config)
    yield from _attribute_limit_problems(state)
    yield from _unmatched_payloads(state)


def _hit_group_problems(state: StateObject, group: Subobject) -> Iterator[Problem]:
    is_procedural = group.hit_group_type == HitGroupType.ProceduralPrimitive
    if is_procedural != bool(group.intersection):
        has = "is procedural, but has no" if is_procedural else "is for triangles, but has an"
        hint = "A procedural hit group has an intersection shader, and one for triangles has none."
        yield error("Link.HitGroup", "", group.name, f"the hit group {group.name} {has} intersection shader", hint)
    members: list[Export] = []
    for stage, name in members_of(group).items():
        takes = f"the hit group {group.name} takes {name} as its {stage_title(stage)}"
        found = next(iter(state.exports_named.get(name, ())), None)
        if found and found.entry.kind == stage:
            members.append(found)
        elif found:
            message = f"{takes}, but that is the {found.entry.title}"
            hint = "The order is any hit, closest hit, intersection."
            yield error("Link.HitGroup", found.entry.stage, group.name, message, hint)
        elif not state.may_be_incomplete:
            hint = "Correct the name, or link the library that defines it too."
            yield error("Link.Unresolved", "", group.name, f"{takes}, but no library has such a shader", hint)
    reported = [size for each in members for size in _reported_sizes(each)] if is_procedural else [_BARYCENTRIC_BYTES]
    for member in members:
        if reported and member.entry.kind in _HITS and member.entry.attribute_size > min(reported):
            source = group.intersection if is_procedural else "a triangle"
            message = (
                f"the {member.entry.title} takes {member.entry.attribute_size} bytes of attributes, "
                f"but in {group.name} {source} gives {min(reported)}"
            )
            yield error("Link.AttributeSize", member.entry.stage, group.name, message, "Use one struct for both.")


def _config_conflicts(configs: list[Subobject]) -> Iterator[Problem]:
    settings = {
        (each.max_payload_size, each.max_attribute_size, each.max_recursion_depth, each.flags): each.name
        for each in configs
    }
    if len(settings) > 1:
        names = list(settings.values())
        message = f"the configurations {listed(names)} differ"
        yield error("Link.Config", "", names[0], message, "All of one kind must be the same throughout a pipeline.")


def _size_problems(state: StateObject, config: Subobject) -> Iterator[Problem]:
    for export in state.exports:
        entry = export.entry
        payloads = [each.size for each in (*_taken_payloads(export), *_traced_payloads(export)) if each.is_limited]
        for rule, what, size, limit in (
            ("Link.PayloadSize", "a payload", max(payloads, default=0), config.max_payload_size),
            ("Link.AttributeSize", "attributes", _attribute_size(export), config.max_attribute_size),
        ):
            if size > limit:
                has = f"the {entry.title} has {what} of {size:,} bytes"
                message = f"{has}, but the configuration {config.name} allows {limit:,}"
                yield error(rule, entry.stage, export.name, message, "Raise the size in the `RaytracingShaderConfig`.")


def _attribute_limit_problems(state: StateObject) -> Iterator[Problem]:
    configs = state.of_kind(SubobjectKind.RaytracingShaderConfig)
    sizes = {each.name: each.max_attribute_size for each in configs}
    for name, size in (sizes or {export.name: _attribute_size(export) for export in state.exports}).items():
        if size > _MOST_ATTRIBUTE_BYTES:
            message = f"{name} asks for {size:,} bytes of attributes, and the limit is {_MOST_ATTRIBUTE_BYTES}"
            yield error("Link.AttributeSize", "", name, message, "Pack them, or recompute some in the hit shader.")


def _depth_problems(state: StateObject, config: Subobject) -> Iterator[Problem]:
    depth = config.max_recursion_depth
    if depth > _MOST_DEPTH:
        message = f"{config.name} has a recursion depth of {depth:,}, and the limit is {_MOST_DEPTH}"
        yield error("Link.Recursion", "", config.name, message, "Trace in a loop in the ray generation shader.")
    for export in state.exports:
        # A hit or miss shader is itself reached by a ray.
        needed = 2 if export.entry.kind in _TAKE_PAYLOAD else 1
        if depth < needed and export.entry.kind in RAY_STAGES and _traced_payloads(export):
            message = (
                f"the {export.entry.title} traces rays, which needs a depth of {needed}, but {config.name} has {depth}"
            )
            hint = "Tracing past the depth removes the device. Raise it in the `RaytracingPipelineConfig`."
            yield error("Link.Recursion", export.entry.stage, export.name, message, hint)


def _unmatched_payloads(state: StateObject) -> Iterator[Problem]:
    if not any(export.entry.kind == ShaderKind.RayGeneration for export in state.exports):
        return
    traced = sorted({payload.size for export in state.exports for payload in _traced_payloads(export)})
    for export in state.exports:
        entry = export.entry
        if traced and entry.kind in _TAKE_PAYLOAD and entry.payload_size not in traced:
            sizes = listed([f"{size:,}" for size in traced], "or")
            message = f"the {entry.title} takes a payload of {entry.payload_size:,} bytes, but rays carry {sizes}"
            hint = "A shader must declare the payload that `TraceRay` was given."
            yield advice("Link.PayloadSize", entry.stage, export.name, message, hint)


def _taken_payloads(export: Export) -> list[_Payload]:
    entry = export.entry
    if entry.kind not in _TAKE_PAYLOAD or entry.function is None:
        return []
    parameters = entry.function.value_type.children[1:]
    return [_Payload(entry.payload_size, not parameters or _is_limited(export.parts[0].code, parameters[0]))]


def _traced_payloads(export: Export) -> list[_Payload]:
    return [
        _Payload(_passed_size(code, call), _is_limited(code, call.operands[-1].type))
        for code, call in _calls(export, *_TRACES)
    ]


def _attribute_size(export: Export) -> int:
    return export.entry.attribute_size if export.entry.kind in _HITS else max(_reported_sizes(export), default=0)


def _reported_sizes(export: Export) -> list[int]:
    return [_passed_size(code, call) for code, call in _calls(export, "ReportHit")]


def _calls(export: Export, *operations: str) -> Iterator[tuple[Code, Call]]:
    for part in export.parts:
        calls = part.code.index.calls(*operations)
        yield from ((part.code, call) for call in calls if call.block.function in part.functions)


def _passed_size(code: Code, call: Call) -> int:
    """Of the struct that the last operand points to."""
    pointer = call.operands[-1].type
    return code.sizes.size(pointer.pointee) if isinstance(pointer, PointerType) and pointer.pointee else 0


def _is_limited(code: Code, pointer: Type) -> bool:
    is_qualified = isinstance(pointer, PointerType) and pointer.pointee in code.program.payload_qualifiers
    return not (is_qualified and code.program.model_at_least(6, 7))
