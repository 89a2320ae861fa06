"""From the caller's sizes, and what the shader demands, to a grid of threads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np

from dxilkit.common.limits import MAX_RUN_STEPS
from dxilkit.common.phrases import listed
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution.bindings import Bindings
from dxilkit.execution.grid import QUAD, Grid
from dxilkit.execution.made_up import IMAGE_SIDE
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import Range
from dxilkit.spec.enums import ResourceKind

# Direct3D's own limits, and then that of a thread's number.
MAX_GROUPS, MAX_GROUP_THREADS, MAX_IMAGE_SIDE, MAX_THREADS = 65_535, 1024, 16_384, 1 << 28
WAVE_SIZES = (4, 8, 16, 32, 64, 128)
_USUAL_WAVE_SIZE, _USUAL_VERTICES, _USUAL_THREADS = 32, 36, 1024
_SIZE_OPTIONS = {"cs": "groups", "ps": "size", "vs": "vertices"}


@dataclass(frozen=True)
class Options:
    """The keywords of `Shader.run`."""

    groups: int | Sequence[int] | None = None
    size: Sequence[int] | None = None
    vertices: int | None = None
    inputs: Mapping[str, object] | None = field(default=None, repr=False)
    wave_size: int | None = None
    check: bool = True
    max_steps: int = MAX_RUN_STEPS
    progress: bool = True


@dataclass(frozen=True)
class Supplied:
    bindings: Mapping[str, object]
    inputs: Mapping[str, object] = field(default_factory=dict)
    # For a read-only array, the value of each of its elements that is not bound.
    elements: Mapping[Range, object] = field(default_factory=dict)


class StandIns(NamedTuple):
    """What takes the place of made-up values: `about` says whose they are, and `size` is that of the run."""

    about: str
    size: tuple[int, ...] | None
    supply: Callable[[Grid], Supplied]


def grid_for(plan: Plan, options: Options, usual_size: tuple[int, ...] | None) -> tuple[Grid, dict[str, str]]:
    """And the size that was chosen, if the caller gave none."""
    stage, wave_size = plan.entry.stage, _wave_size(plan, options.wave_size)
    name = _SIZE_OPTIONS[stage]
    for other in _SIZE_OPTIONS.values():
        if other != name and getattr(options, other) is not None:
            raise DxilError(f"the {plan.entry.title} takes `{name}`, not `{other}`")
    if options.inputs is not None and not isinstance(options.inputs, Mapping):
        raise DxilError(f"inputs are a dict by semantic, not {type(options.inputs).__name__}")
    _whole_numbers("max_steps", options.max_steps, (1,), 1 << 62)
    given = getattr(options, name)
    given = _size_of_inputs(stage, options.inputs or {}) if given is None else given
    is_chosen, given = given is None, usual_size if given is None else given
    if stage == "cs":
        grid = _dispatch(plan, given, wave_size)
    elif stage == "ps":
        width, height = _whole_numbers(name, (IMAGE_SIDE,) * 2 if given is None else given, (2,), MAX_IMAGE_SIDE)
        grid = Grid(stage, (width, height, 1), wave_size)
    else:
        (count,) = _whole_numbers(name, _USUAL_VERTICES if given is None else given, (1,), MAX_THREADS)
        grid = Grid(stage, (count, 1, 1), wave_size)
    if grid.thread_count > MAX_THREADS:
        raise LimitError(f"that is {grid.thread_count:,} threads, and a run allows {MAX_THREADS:,}")
    chosen = {"cs": grid.groups, "ps": grid.extent[:2], "vs": grid.extent[0]}[stage]
    return grid, {name: str(chosen)} if is_chosen else {}


def groups_covering(plan: Plan, bindings: Bindings) -> tuple[int, ...] | None:
    """Enough for a thread for each element of the first writable 2D texture, or structured or typed buffer, bound."""
    x, y, z = (max(size, 1) for size in plan.entry.thread_group)
    for each in plan.ranges.declared.values() if plan.entry.stage == "cs" else ():
        array, properties = bindings.values.get(each.slot(each.first)), each.properties
        if not properties.is_uav or not isinstance(array, np.ndarray) or not array.ndim or not array.size:
            continue
        if _is_image(properties) and array.ndim >= 2:
            return -(-array.shape[1] // x), -(-array.shape[0] // y)
        if y == z == 1 and (properties.stride or properties.kind == ResourceKind.TypedBuffer):
            count = -(-array.nbytes // properties.stride) if properties.stride else len(array)
            return (min(-(-count // x), MAX_GROUPS),)
    return None


def _whole_numbers(name: str, given: object, lengths: tuple[int, ...], most: int) -> tuple[int, ...]:
    numbers = tuple(given) if isinstance(given, tuple | list | np.ndarray) else (given,)
    if len(numbers) not in lengths or not all(isinstance(n, int | np.integer) and 1 <= n <= most for n in numbers):
        what = {1: "a whole number", 2: "two whole numbers", 3: "up to three whole numbers"}[lengths[-1]]
        raise DxilError(f"`{name}` is {what} from 1 to {most:,}, not {given!r}")
    return tuple(map(int, numbers))


def _size_of_inputs(stage: str, inputs: Mapping[str, object]) -> tuple[int, ...] | None:
    for value in inputs.values():
        if isinstance(value, np.ndarray) and value.ndim >= 2 and stage != "cs":
            return value.shape[1::-1] if stage == "ps" else value.shape[:1]
    return None


def _dispatch(plan: Plan, given: object, wave_size: int) -> Grid:
    x, y, z = group = plan.entry.thread_group
    if not 1 <= prod(group) <= MAX_GROUP_THREADS:
        raise DxilError(f"a group of {x} \u00d7 {y} \u00d7 {z} threads is not allowed", hint="validate() says what is.")
    if given is None:
        side = IMAGE_SIDE if z == 1 else IMAGE_SIDE // 4
        is_line = y == z == 1 and not any(_is_image(each.properties) for each in plan.ranges.all)
        given = (max(_USUAL_THREADS // x, 1),) if is_line else (-(-side // x), -(-side // y))
    across, down, deep = (*_whole_numbers("groups", given, (1, 2, 3), MAX_GROUPS), 1, 1)[:3]
    body = plan.body
    lanes_in_step = wave_size if body.uses_waves else QUAD if body.uses_quads else 1
    # From 6.6 a quad in a group that is not a line is two by two threads.
    has_square_quads = body.uses_quads and plan.code.program.model_at_least(6, 6) and x % 2 == y % 2 == 0
    return Grid("cs", (across * x, down * y, deep * z), wave_size, group, lanes_in_step, has_square_quads)


def _is_image(properties: ResourceProperties) -> bool:
    return properties.is_uav and properties.kind == ResourceKind.Texture2D


def _wave_size(plan: Plan, given: int | None) -> int:
    least, most, preferred = plan.entry.wave_size
    allowed = [size for size in WAVE_SIZES if not least or least <= size <= max(most, least)]
    if not allowed:
        raise DxilError(f"the shader asks for waves of {least} lanes, which do not exist")
    if given is None:
        return next(size for size in (preferred, _USUAL_WAVE_SIZE, *allowed) if size in allowed)
    if given not in allowed:
        demand = "for this shader " if least else ""
        raise DxilError(f"`wave_size` {demand}is {listed([str(size) for size in allowed], 'or')}, not {given!r}")
    return int(given)
