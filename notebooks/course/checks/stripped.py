"""Lesson 12."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from course.checks.exercise import compare_sets, exercise
from course.checks.forms import as_function, as_list_of, as_number, as_real, as_set_of
from dxilkit import sample

_SIZE = 32
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def _drawn(texture: np.ndarray, constants: Sequence[float]) -> np.ndarray:
    bindings = {"t0": texture.astype(np.float32), "b2": np.array(constants, np.float32)}
    return sample("mystery").run(bindings, size=(_SIZE, _SIZE)).outputs["SV_Target0"][..., :3]


@exercise(as_set_of(as_number), "a list of byte offsets, such as `[0, 4]`")
def constants_of(answer: Sequence[int], output: str) -> str | None:
    shader = sample("mystery")
    reads = shader.cbuffer_reads
    feeding = reads[reads["instruction"].isin(shader.slice(output=output)["instruction"])]
    offsets = set(reads["offset"])
    return compare_sets(
        answer,
        feeding["offset"],
        if_extra=lambda offset: f"cannot affect `{output}`." if offset in offsets else "is not the offset of a float.",
        if_missing="A constant can also have its effect by way of another channel's sample.",
    )


@exercise(as_list_of(as_real, 8), "eight numbers: `c0` and then `c1`")
def only_grey(answer: Sequence[float]) -> str | None:
    texture = np.random.default_rng(12).random((_SIZE, _SIZE, 4))
    picture = _drawn(texture, answer)
    if np.allclose(picture, (texture[..., :3] @ _LUMINANCE)[..., None], atol=1e-3):
        return None
    if not np.allclose(picture, picture[..., :1], atol=1e-3):
        return "There is still colour in the picture. Which `lerp` leads to one number for all three channels?"
    return "It is grey, but one of the other two effects is still on."


@exercise(as_function, "a function of `u`, `v`, `c0` and `c1`")
def edge_model(answer: Callable[..., Any]) -> str | None:
    """On a black scene with a white edge, the picture is the amount itself."""
    u, v = np.meshgrid(*[(np.arange(_SIZE) + 0.5) / _SIZE] * 2)
    for x, y, strength in ((0.5, 0.5, 1), (0.3, 0.65, 1.2), (0.6, 0.2, 7), (0.5, 0.5, -2)):
        c0, c1 = np.array([x, y, 0.03, 0.4]), np.array([1, 1, 1, strength], float)
        wanted = _drawn(np.zeros((4, 4, 4)), [*c0, *c1])[..., 0]
        # One pixel at a time, so that a function written with `min` or `if` works too.
        given = np.array([answer(*pixel, c0, c1) for pixel in zip(u.flat, v.flat, strict=True)])
        if given.shape != (u.size,) or given.dtype.kind not in "fiu":
            return "The function should return one number."
        if len(wrong := np.flatnonzero(~np.isclose(given, wanted.ravel(), atol=1e-3))):
            at = wrong[0]
            place = f"At `u` = {u.flat[at]:.3f} and `v` = {v.flat[at]:.3f}, with `c0` = {c0} and `c1` = {c1},"
            return f"{place} the shader has {wanted.flat[at]:.3f}, and your function {given[at]:.3f}."
    return None
