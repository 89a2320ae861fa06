"""A buffer's picture as inline SVG. `styles/cbuffer.css` colours it."""

from collections.abc import Collection, Sequence

from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.usage import FieldUsage
from dxilkit.views.cbuffer.grid import Grid
from dxilkit.views.cbuffer.scene import declaration_text, scene_of, totals_text
from dxilkit.views.cbuffer.shapes import Box, Group, Lines, Scene, Shape
from dxilkit.views.html import Html, tag

_MAX_BANDS = 200


def picture_svg(held: Occupancy, usage: Sequence[FieldUsage] | None = None, marked: Collection[str] = ()) -> Html:
    """Every shape of a field is inside an element with `data-field`. The `marked` paths are outlined."""
    scene = scene_of(Grid(held, usage, marked, _MAX_BANDS))
    return scene_svg(scene, f"{declaration_text(held.layout)}: {totals_text(held)}")


def scene_svg(scene: Scene, description: str) -> Html:
    width, height = _number(scene.width), _number(scene.height)
    return tag(
        "svg",
        map(_group, scene.groups),
        class_="dk-cb",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=description,
    )


def _group(group: Group) -> Html:
    tooltip = tag("title", group.tooltip) if group.tooltip else None
    colour = None if group.colour is None else f"cb-c{group.colour}"
    return tag("g", tooltip, map(_shape, group.shapes), class_=colour, data_field=group.path)


def _shape(shape: Shape) -> Html:
    role = f"cb-{shape.role}"
    if isinstance(shape, Box):
        x, y, width, height = map(_number, shape[1:])
        return tag("rect", class_=role, x=x, y=y, width=width, height=height, rx=2)
    if isinstance(shape, Lines):
        moves = ("M{} {}L{} {}".format(*map(_number, segment)) for segment in shape.segments)
        return tag("path", class_=role, d="".join(moves))
    anchor = None if shape.anchor == "start" else shape.anchor
    place = {"x": _number(shape.x), "y": _number(shape.y), "font_size": _number(shape.size)}
    return tag("text", shape.text, class_=role, text_anchor=anchor, **place)


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
