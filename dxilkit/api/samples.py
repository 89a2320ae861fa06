"""The shaders that ship with dxilkit."""

import difflib
import re
import tomllib
from functools import cache
from importlib import resources

from dxilkit.dxil.debug import HlslFile
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content
from dxilkit.loading.forms import find_shaders
from dxilkit.shader import Shader

_FOLDER = resources.files("dxilkit") / "sample_data"
_DECORATION = re.compile(r"(?:demo_)?(.*?)(?:_(vs|ps|gs|hs|ds|cs|ms|as|lib))?")


class SampleNames(list[str]):
    """A list of names that shows itself with each one's description."""

    def _repr_html_(self) -> str:
        from dxilkit.views.samples import samples_html

        return samples_html({name: catalogue()[name] for name in self if name in catalogue()})


@cache
def catalogue() -> dict[str, dict[str, str]]:
    groups = tomllib.loads((_FOLDER / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: {"group": group, "about": about} for group, names in groups.items() for name, about in names.items()}


def samples() -> list[str]:
    """The names that `sample` takes."""
    return SampleNames(catalogue())


def sample(name: str) -> Shader:
    """A bundled shader, with its HLSL in `sources`. "pbr" is also known as "pbr_ps" and "demo_pbr_ps"."""
    parts = _DECORATION.fullmatch(name)
    stem, stage = parts.groups() if parts else (name, None)
    if f"{stem}_{stage}" in catalogue():
        return _open(f"{stem}_{stage}")
    if stem in catalogue() and stage in (None, (shader := _open(stem)).stage):
        return shader
    close = difflib.get_close_matches(name, catalogue(), n=4)
    guess = f"Did you mean {' or '.join(map(repr, close))}? " if close else ""
    raise DxilError(f"there is no sample named {name!r}", hint=f"{guess}dxilkit.samples() lists them.")


def _open(name: str) -> Shader:
    file = next(found for suffix in ("dxil", "ll") if (found := _FOLDER / f"{name}.{suffix}").is_file())
    content = Content(name, find_shaders(file.read_bytes())[0])
    content.is_sample = True
    hlsl = _FOLDER / f"{name}.hlsl"
    if hlsl.is_file():
        content.outside_sources = [HlslFile(hlsl.name, hlsl.read_text(encoding="utf-8"))]
    return Shader(content)
