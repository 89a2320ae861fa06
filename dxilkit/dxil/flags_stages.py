"""The shader model and the stages that operations allow."""

from collections.abc import Iterator

from dxilkit.dxil.barriers import BARRIERS, barrier_needs
from dxilkit.dxil.flags_code import first_in_each_function
from dxilkit.dxil.flags_needs import ALL_STAGES, Cause, stages_up_to
from dxilkit.dxil.model import Program
from dxilkit.dxil.operations import OperationIndex
from dxilkit.ir import types
from dxilkit.ir.instructions import Call
from dxilkit.spec.enums import ShaderKind
from dxilkit.spec.operations import Operation, operations_by_name
from dxilkit.spec.shader_models import Version, validator_at_least

Limits = tuple[Version, frozenset[str]]

_NO_LIMITS: Limits = ((6, 0), ALL_STAGES)
_ATOMICS = ("AtomicBinOp", "AtomicCompareExchange")
_PIXEL_ONLY_BEFORE_1_8 = frozenset(
    ("Sample", "SampleBias", "SampleCmp", "CalculateLOD", "DerivCoarseX", "DerivCoarseY", "DerivFineX", "DerivFineY")
)


def operation_limits(program: Program, index: OperationIndex) -> Iterator[tuple[Limits, Cause]]:
    """The least model and the allowed stages of the calls that have any limit."""
    reads_operands = validator_at_least(program.validator_version, (1, 5))
    for name, calls in index.by_operation.items():
        limits = _limits_of_operation(program, operations_by_name()[name])
        if reads_operands and name in (*BARRIERS, *_ATOMICS):
            found = [(_limits_of_call(program, name, call, limits), call) for call in calls]
        elif limits != _NO_LIMITS:
            found = [(limits, call) for call in first_in_each_function(calls)]
        else:
            continue
        yield from ((each, Cause(f"the call to {name}", call)) for each, call in found if each != _NO_LIMITS)


def _limits_of_operation(program: Program, operation: Operation) -> Limits:
    validator = program.validator_version
    model = operation.min_model_translated if program.is_library else operation.min_model
    stages = operation.stages or ALL_STAGES
    if operation.name in _PIXEL_ONLY_BEFORE_1_8 and not validator_at_least(validator, (1, 8)):
        stages -= {"cs", "ms", "as"}
    if "wave" in operation.flags and not validator_at_least(validator, (1, 5)):
        stages = stages_up_to(ShaderKind.Callable)
    if validator == (1, 6) and operation.name in ("AnnotateHandle", "CreateHandleFromBinding"):
        model = operation.min_model
    return model, stages


def _limits_of_call(program: Program, name: str, call: Call, limits: Limits) -> Limits:
    model, stages = limits
    if name in _ATOMICS:
        return (6, 6) if call.type is types.I64 else model, stages
    needs = barrier_needs(name, call)
    if program.is_library and name == "BarrierByMemoryType" and not needs.has_legacy_form:
        model = (6, 8)
    if needs.reorder:
        return (6, 9), stages & {"lib", "raygeneration"}
    if needs.node:
        return model, stages & {"lib", "node"}
    return model, stages & {"lib", "cs", "ms", "as", "node"} if needs.group else stages
