"""Choosing the form of a buffer's picture that is most legible in a given space."""

from collections.abc import Iterator, Sequence
from itertools import product

from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.views.cbuffer.bands import BYTE
from dxilkit.views.cbuffer.compact import compact_grid
from dxilkit.views.cbuffer.folds import only_rows
from dxilkit.views.cbuffer.grid import Grid
from dxilkit.views.cbuffer.scene import scene_of
from dxilkit.views.cbuffer.shapes import Scene

# In points for each unit of a scene. At this scale, names are 8 points high.
LEGIBLE_SCALE = 0.7
_MAX_BANDS, _MAX_COLUMNS = 108, 4
_BYTE_WIDTHS = (BYTE, 31, 24)
# How much larger a form must come out to be worth its fewer details or shorter names.
_WORTHWHILE = 1.05

Space = tuple[float, float]


def scale_in(space: Space, scene: Scene) -> float:
    return min(space[0] / scene.width, space[1] / scene.height)


def fitted_scene(
    held: Occupancy, usage: Sequence[FieldUsage] | None, space: Space, compact: bool | None, rows: range | None
) -> Scene:
    """The most detailed form that is legible in a width and height in points, or else the nearest to that."""
    scenes = _scenes(held, usage, compact, rows)
    best = next(scenes)
    while scale_in(space, best) < LEGIBLE_SCALE and (scene := next(scenes, None)):
        if scale_in(space, scene) >= min(LEGIBLE_SCALE, scale_in(space, best) * _WORTHWHILE):
            best = scene
    return best


def _scenes(
    held: Occupancy, usage: Sequence[FieldUsage] | None, compact: bool | None, rows: range | None
) -> Iterator[Scene]:
    for is_compact in (False, True) if compact is None else (compact,):
        if is_compact:
            grid = compact_grid(held, usage, _MAX_BANDS, rows)
        else:
            grid = Grid(held, usage, (), _MAX_BANDS, only_rows([], rows, held.rows) if rows else None)
        for byte, columns in product(_BYTE_WIDTHS, range(1, _MAX_COLUMNS + 1)):
            yield scene_of(grid, columns, has_title=True, byte=byte)
