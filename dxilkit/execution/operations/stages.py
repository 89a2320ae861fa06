"""What a stage gives a thread and takes from it: ids, inputs, outputs and `discard`."""

from collections.abc import Iterator

import numpy as np

from dxilkit.errors import DxilError
from dxilkit.execution.grid import QUAD
from dxilkit.execution.lanes import Lanes, Written
from dxilkit.execution.operations.handles import combined
from dxilkit.execution.operations.registry import PURE, across_quad, chosen, stateful
from dxilkit.execution.operations.waves import fine_x, fine_y
from dxilkit.execution.signatures import Row
from dxilkit.execution.values import Array, Data, both, compress, distinct, dtype_of, signed, spread, uniform
from dxilkit.ir.instructions import Call

_ZERO, _ONE, _CENTRE = uniform(0), uniform(1), uniform(0, np.float32)

# A run draws one instance, in one view, to a target with one sample that is wholly covered.
PURE |= dict.fromkeys(("SampleIndex", "ViewID", "StartVertexLocation", "StartInstanceLocation"), lambda: _ZERO)
PURE |= dict.fromkeys(("Coverage", "InnerCoverage", "RenderTargetGetSampleCount"), lambda: _ONE)
PURE["RenderTargetGetSamplePosition"] = lambda sample: (_CENTRE, _CENTRE)


@stateful("ThreadId")
def thread_id(lanes: Lanes, call: Call, axis: Array) -> Array:
    return lanes.of(chosen(axis, *lanes.threads.position))


@stateful("GroupId")
def group_id(lanes: Lanes, call: Call, axis: Array) -> Array:
    return lanes.of(lanes.threads.group_id(chosen(axis, 0, 1, 2)))


@stateful("ThreadIdInGroup")
def id_in_group(lanes: Lanes, call: Call, axis: Array) -> Array:
    return lanes.of(lanes.threads.id_in_group(chosen(axis, 0, 1, 2)))


@stateful("FlattenedThreadIdInGroup")
def index_in_group(lanes: Lanes, call: Call) -> Array:
    return lanes.of(lanes.threads.index_in_group)


def rows_at(
    lanes: Lanes, call: Call, rows: dict[tuple[int, int], Row], element: Array, row: Array
) -> Iterator[tuple[Row, Array]]:
    """Each row that the lanes select, with its lanes."""
    first = rows.get((int(element[0]), 0))
    if first is None:
        raise DxilError(f"the signature has no element {element[0]}")
    for number, mask in distinct(row, lanes.mask):
        if found := rows.get((first.element.index, number)):
            yield found, mask
        else:
            message = f"row {number} is outside {first.element.label}, which has {first.element.rows}"
            lanes.report("OutOfBounds", call, mask, lambda lane: message)  # noqa: B023


@stateful("LoadInput", "EvalCentroid", "EvalSampleIndex", "AttributeAtVertex")
def load_input(lanes: Lanes, call: Call, element: Array, row: Array, column: Array, *where: Array) -> Data:
    """There are no triangles, so a pixel's value is also that at its centroid, its sample and its vertices."""
    batch, inputs = lanes.batch, lanes.shared.inputs
    results = []
    for found, mask in rows_at(lanes, call, inputs.rows, element, row):
        if found.name not in batch.inputs:
            batch.inputs[found.name] = inputs.values(found, lanes.threads)
        value = lanes.of(chosen(column, *batch.inputs[found.name]))
        results.append((mask, value.astype(dtype_of(call.type), copy=False)))
    return combined(lanes, call, results)


@across_quad("EvalSnapped")
def load_input_off_centre(
    lanes: Lanes, call: Call, element: Array, row: Array, column: Array, x: Array, y: Array
) -> Data:
    """The offsets are sixteenths of a pixel, in four bits."""
    centre = value = load_input(lanes, call, element, row, column)
    for slope, offset in ((fine_x, x), (fine_y, y)):
        value = value + slope(lanes, call, centre) * ((signed(offset) << 28 >> 28) / 16).astype(centre.dtype)
    return value


@stateful("StoreOutput")
def store_output(lanes: Lanes, call: Call, element: Array, row: Array, column: Array, value: Array) -> None:
    outputs = lanes.shared.outputs
    for found, mask in rows_at(lanes, call, outputs.rows, element, row):
        mask = lanes.without_helpers(mask)
        lanes.note_written(Written(call.operands[-1], value, mask, f"{found.name}.{chosen(column, *'xyzw')}"))
        threads, numbers = compress(mask, lanes.of(lanes.threads.number), value)
        chosen(column, *outputs.arrays[found.name].T)[threads] = numbers


@stateful("Discard")
def discard(lanes: Lanes, call: Call, condition: Array) -> None:
    discarded, batch, plan = lanes.where(both(lanes.mask, condition)), lanes.batch, lanes.shared.plan
    if not len(discarded):
        return
    batch.is_helper = spread(batch.is_helper, batch.threads.width).copy()
    batch.is_helper[lanes.positions[discarded]] = True
    if plan.body.uses_quads or plan.waves_include_helpers:
        batch.is_alive = np.repeat(~batch.is_helper.reshape(-1, QUAD).all(axis=1), QUAD)
    else:
        batch.is_alive = ~batch.is_helper


@stateful("IsHelperLane")
def is_helper(lanes: Lanes, call: Call) -> Array:
    return lanes.of(lanes.batch.is_helper)
