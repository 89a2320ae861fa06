"""The state of a sampler."""

from dataclasses import dataclass
from numbers import Real

from dxilkit.common.phrases import listed
from dxilkit.container.root_signature import StaticSampler
from dxilkit.errors import DxilError

FILTERS = ("point", "linear")
ADDRESS_MODES = ("wrap", "mirror", "clamp", "border", "mirror_once")
COMPARISONS = ("never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")
_STATIC_FILTERS = {
    "MIN_MAG_MIP_POINT": ("point", "point"),
    "MIN_MAG_POINT_MIP_LINEAR": ("point", "linear"),
    "MIN_MAG_LINEAR_MIP_POINT": ("linear", "point"),
    "MIN_MAG_ANISOTROPIC_MIP_POINT": ("linear", "point"),
    "MIN_MAG_MIP_LINEAR": ("linear", "linear"),
    "ANISOTROPIC": ("linear", "linear"),
}
_MOST_MIPS = 15


@dataclass(frozen=True)
class Sampler:
    """How a run samples textures: `Sampler("point", "clamp")`.

    `filter` covers mips too, unless `mip_filter` is given. `address` is one mode, or one for each of u, v and w.
    `compare` is what a comparison sampler tests the reference against each texel with, and `border` is the colour
    outside a texture whose mode is "border".
    """

    filter: str = "linear"
    address: str | tuple[str, ...] = "wrap"
    compare: str | None = None
    border: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    mip_filter: str | None = None

    def __post_init__(self) -> None:
        _check("filter", self.filter, FILTERS)
        _check("mip_filter", self.mip_filter or self.filter, FILTERS)
        if self.compare is not None:
            _check("compare", self.compare, COMPARISONS)
        is_per_axis = isinstance(self.address, tuple | list) and 1 <= len(self.address) <= 3
        for mode in self.address if is_per_axis else [self.address]:
            _check("address", mode, ADDRESS_MODES)
        border = self.border if isinstance(self.border, tuple | list) else ()
        if len(border) != 4 or not all(isinstance(channel, Real) for channel in border):
            raise DxilError(f"a sampler's border is four numbers, not {self.border!r}")


def from_static(static: StaticSampler) -> Sampler | None:
    """None for one that a Sampler cannot express. Anisotropic filtering becomes linear."""
    name = static.filter.label.removeprefix("COMPARISON_")
    modes = tuple(mode.label.lower() for mode in (static.address_u, static.address_v, static.address_w))
    compare = static.comparison.label.lower() if name != static.filter.label else None
    changes_mips = static.mip_lod_bias != 0 or static.min_lod > 0 or static.max_lod < _MOST_MIPS
    if (
        name not in _STATIC_FILTERS
        or changes_mips
        or not set(modes) <= set(ADDRESS_MODES)
        or compare not in (None, *COMPARISONS)
    ):
        return None
    grey, alpha = float("WHITE" in static.border_color.label), float("OPAQUE" in static.border_color.label)
    within_mips, between_mips = _STATIC_FILTERS[name]
    return Sampler(within_mips, modes, compare, (grey, grey, grey, alpha), between_mips)


def address_mode(sampler: Sampler, axis: int) -> str:
    modes = sampler.address
    return modes if isinstance(modes, str) else modes[min(axis, len(modes) - 1)]


def _check(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise DxilError(f"a sampler's {name} is {listed([repr(each) for each in choices], 'or')}, not {value!r}")
