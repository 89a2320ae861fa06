"""Lesson 10."""

from collections.abc import Mapping, Sequence

import numpy as np

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import A_LISTING, as_list_of, as_number, as_real, as_text
from course.checks.shaders import first_error
from dxilkit import Shader, sample

_SIZE = (128, 128)
_SCENE = {"toLight": (-0.6, -0.64, 0.48), "gloss": 40, "paint": (0.9, 0.3, 0.1)}
# From the front, the side and behind, and with a highlight broad enough to show where it ends.
_OTHER_SCENES = [_SCENE | {"toLight": light, "gloss": 1.5} for light in ((0, 0, 1), (1, 0, 0), (0.36, 0.48, -0.8))]


def _picture(shader: Shader, scene: Mapping[str, object]) -> np.ndarray:
    return shader.run({"Scene": scene}, size=_SIZE).outputs["SV_Target0"]


@exercise(as_number, "a number of pixels")
def spoilt_pixels(answer: int, run: dxilkit.Run) -> str | None:
    is_nan = np.isnan(run.outputs["SV_Target0"])
    if answer == is_nan.any(axis=-1).sum():
        return None
    if answer == is_nan.sum():
        return "That counts each spoilt channel, and a pixel has several. Use `any` over the last axis."
    return "`np.isnan` finds them; `== np.nan` never does. A pixel counts if any of its four channels is NaN."


@exercise(as_list_of(as_real, 3), "a direction, such as `(1, 0, 0)`")
def hiding_light(answer: Sequence[float]) -> str | None:
    if not np.isclose(length := np.linalg.norm(answer), 1, atol=0.02):
        return f"That has the length {length:.3g}, and a direction has the length 1."
    spoilt = np.isnan(_picture(sample("shiny_ball"), _SCENE | {"toLight": answer})).any(axis=-1).sum()
    return (
        f"There is still a NaN in {spoilt:,} of {np.prod(_SIZE):,} pixels. The viewer looks from `(0, 0, 1)`."
        if spoilt
        else None
    )


@exercise(as_text, A_LISTING)
def without_nan(answer: str) -> str | None:
    report = dxilkit.validate(answer.encode())
    if not report.ok:
        return first_error(report)
    original, mended = sample("shiny_ball"), dxilkit.parse(answer)
    for scene in (_SCENE, *_OTHER_SCENES):
        before, after = _picture(original, scene), _picture(mended, scene)
        lit = f"With `toLight` at {scene['toLight']} and `gloss` at {scene['gloss']},"
        if not np.isfinite(after).all():
            return f"{lit} there is still a NaN or an infinity. Does `Log` take the new value?"
        was_sound = ~np.isnan(before)
        if not np.allclose(before[was_sound], after[was_sound], atol=2e-3):
            return f"{lit} pixels that were right have changed. Only a negative `facing` should be affected."
        unlit = 0.2 * np.array(scene["paint"])
        if not np.allclose(after[~was_sound.all(axis=-1), :3], unlit, atol=2e-3):
            return f"{lit} the NaN is gone, but the side that faces away is not the dark shade of `paint`."
    return None
