"""The matrix operations of the preview shader model 6.10."""

from typing import NamedTuple

from dxilkit.dxil.overloads import is_matrix_type
from dxilkit.ir.instructions import Call
from dxilkit.ir.metadata import MDTuple, MDValue
from dxilkit.ir.types import Type
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import ComponentType
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import OP_CONST, UNINITIALIZED, constant_operand, name_of, require_defined
from dxilkit.validation.rules.code.operation_calls import calls_of, groups_of
from dxilkit.validation.rules.metadata import WELL_FORMED

_PREVIEW_ONLY = "The operations need shader model 6.10, which validator 1.9 refuses before it reads any code."

INNER_DIMENSION = rule(
    "Instr.LinAlgIllegalKDim",
    summary="The K dimension of an A or B matrix must be from 4 to 128, or from 1 to 1,024 at thread group scope.",
    why="Those are the sizes that every device's matrix units must be able to tile.",
    fix="Split the product along K and accumulate the parts, or pad with zeros.",
    since=(1, 9),
    unreachable=_PREVIEW_ONLY,
)
ELEMENT_TYPE = rule(
    "Instr.LinAlgIllegalComponentType",
    summary="A matrix must hold plain integers or floats of 8 to 64 bits.",
    why="Matrix units have no booleans, and no normalized or packed formats.",
    fix="Convert the elements to one of those types.",
    since=(1, 9),
    unreachable=_PREVIEW_ONLY,
)
SCOPE_ALLOWED = rule(
    "Instr.LinAlgMatrixScopeNotAllowed",
    summary="A matrix of thread scope cannot be copied or converted.",
    why="It is only a view of memory for multiplying by vectors, with no elements in registers.",
    fix="Use wave or thread group scope, or load it again in the form that you want.",
    since=(1, 9),
    unreachable=_PREVIEW_ONLY,
)
SCOPES_MATCH = rule(
    "Instr.LinAlgMatrixScopeMismatch",
    summary="A matrix copy must keep the scope.",
    why="The scope decides which threads hold the elements, and a copy does not move them between waves.",
    fix="Store the matrix to memory, and load it at the other scope.",
    since=(1, 9),
    unreachable=_PREVIEW_ONLY,
)
SHAPES_MATCH = rule(
    "Instr.LinAlgMatrixDimMismatch",
    summary="A matrix copy must keep the rows and columns, or swap them when it transposes.",
    why="Each element of the result comes from exactly one of the source.",
    fix="Give the result the source's shape.",
    since=(1, 9),
    unreachable=_PREVIEW_ONLY,
)

_USE_A, _USE_ACCUMULATOR = 0, 2
_THREAD, _THREAD_GROUP = 0, 2
_SCOPES = {_THREAD: "thread", 1: "wave", _THREAD_GROUP: "thread group"}
_ELEMENT_TYPES = frozenset("I8 I16 I32 I64 U8 U16 U32 U64 F8_E4M3FN F8_E5M2 F16 F32 F64".split())  # noqa: SIM905


class Matrix(NamedTuple):
    element: int
    rows: int
    columns: int
    use: int
    scope: int


def _matrices(ctx: Context) -> dict[Type, Matrix]:
    found: dict[Type, Matrix] = {}
    for node in ctx.module.named_metadata.get("dx.targetTypes", ()):
        operands = node.operands if isinstance(node, MDTuple) else []
        values = [operand.value for operand in operands if isinstance(operand, MDValue)]
        numbers = [number for value in values[1:] if (number := int_value(value)) is not None]
        if len(operands) == len(values) == len(numbers) + 1 == 6:
            found.setdefault(values[0].type, Matrix(*numbers))
    return found


_matrix_groups = groups_of(lambda operation: operation.name.startswith("LinAlg"))


def _matrix_calls(ctx: Context) -> list[Call]:
    return [call for _, calls in _matrix_groups(ctx) for call in calls]


@check(UNINITIALIZED, WELL_FORMED, INNER_DIMENSION, ELEMENT_TYPE, over=_matrix_calls)
def matrices_are_described(ctx: Context, call: Call) -> None:
    matrices = ctx.shared(_matrices)
    require_defined(ctx, call, range(len(call.operands)))
    for value in (call, *call.operands):
        if is_matrix_type(value.type) and value.type not in matrices:
            hint = "Add a record with its element type, rows, columns, use and scope."
            ctx.report(WELL_FORMED, f"!dx.targetTypes does not describe {value.type}", hint=hint, at=call)
    if (result := matrices.get(call.type)) is None or not is_matrix_type(call.type):
        return
    inner = result.columns if result.use == _USE_A else result.rows
    low, high = (1, 1024) if result.scope == _THREAD_GROUP else (4, 128)
    if result.use != _USE_ACCUMULATOR and not low <= inner <= high:
        ctx.report(INNER_DIMENSION, f"{name_of(call)} makes a matrix whose K is {inner}, not {low} to {high}", at=call)
    if (element := ComponentType(result.element).label) not in _ELEMENT_TYPES:
        ctx.report(ELEMENT_TYPE, f"{name_of(call)} makes a matrix of {element}", at=call)


@check(OP_CONST, SCOPE_ALLOWED, SCOPES_MATCH, SHAPES_MATCH, over=calls_of("LinAlgCopyConvertMatrix"))
def copy_keeps_scope_and_shape(ctx: Context, call: Call) -> None:
    transposes = constant_operand(ctx, call, 2)
    source, result = (ctx.shared(_matrices).get(value.type) for value in (call.operands[1], call))
    if source is None or result is None:
        return
    if _THREAD in (source.scope, result.scope):
        ctx.report(SCOPE_ALLOWED, "LinAlgCopyConvertMatrix has a matrix of thread scope", at=call)
    if source.scope != result.scope:
        old, new = (_SCOPES.get(each.scope, each.scope) for each in (source, result))
        ctx.report(SCOPES_MATCH, f"a matrix of {old} scope is copied to one of {new} scope", at=call)
    rows, columns = (source.columns, source.rows) if transposes else (source.rows, source.columns)
    if transposes is not None and (rows, columns) != (result.rows, result.columns):
        message = f"the copy is {rows} by {columns}, and the result's type is {result.rows} by {result.columns}"
        ctx.report(SHAPES_MATCH, message, at=call)
