"""Pictures that put several things side by side."""

import base64
import io
from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML

import dxilkit

_POSTER_STYLE = """
.course-poster { display: grid; grid-template: auto 1fr / minmax(0, 1fr) minmax(0, 1fr); gap: 8px 16px; }
.course-poster > :last-child { grid-area: 1 / 2 / 3; }
.course-poster img { width: 100%; aspect-ratio: 2; object-fit: cover; border-radius: 4px; }
"""
_NAN_COLOUR = (1, 0, 1)


def row(runs: Mapping[str, dxilkit.Run]) -> None:
    """What each run drew, under its title. A NaN is magenta."""
    _, axes = plt.subplots(1, len(runs), figsize=(2.1 * len(runs), 2.3), squeeze=False, layout="constrained")
    for ax, (title, run) in zip(axes[0], runs.items(), strict=True):
        ax.imshow(_colours(run))
        ax.set_title(title, fontsize=10)
        ax.set_axis_off()


def poster(shader: dxilkit.Shader) -> HTML:
    """What a pixel shader draws, its code as HLSL, and its graph."""
    png = io.BytesIO()
    plt.imsave(png, _colours(shader.run(size=(420, 420))))
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    picture = f'<img alt="What the shader draws" src="{source}">'
    parts = "".join(
        f"<div>{part}</div>" for part in (picture, shader.decompile()._repr_html_(), shader.cfg()._repr_html_())
    )
    markup = f'<div class="dk course-poster"><style>{_POSTER_STYLE}</style>{parts}</div>'
    return HTML(markup)  # type: ignore[no-untyped-call]


def _colours(run: dxilkit.Run) -> np.ndarray:
    colours = run.outputs["SV_Target0"][..., :3]
    return np.where(np.isnan(colours).any(axis=-1, keepdims=True), _NAN_COLOUR, colours.clip(0, 1))
