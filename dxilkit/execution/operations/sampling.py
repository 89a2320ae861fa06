"""Samples and gathers, with and without a comparison."""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from dxilkit.dxil.operations import operand, operation_of
from dxilkit.errors import DxilError
from dxilkit.execution.filtering import Footprint
from dxilkit.execution.lanes import Lanes
from dxilkit.execution.operations.handles import combined, targets, with_status
from dxilkit.execution.operations.registry import across_quad, chosen, stateful
from dxilkit.execution.operations.waves import coarse_x, coarse_y
from dxilkit.execution.resources import Texture
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.values import Array, Data, DType, dtype_of, signed, unsigned
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import Undef

_FLOAT = np.dtype(np.float32)
_TOP_MIP = np.zeros(1, np.int64)
# The taps that a gather's x, y, z and w come from: anticlockwise from the lower left.
_GATHER_ORDER = (2, 3, 1, 0)
_COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "never": lambda reference, texel: np.zeros(1, bool),
    "less": np.less,
    "equal": np.equal,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "not_equal": np.not_equal,
    "greater_equal": np.greater_equal,
    "always": lambda reference, texel: np.ones(1, bool),
}


class _Lookup:
    """One of these operations on one texture and sampler. They differ in which of the named operands they have."""

    def __init__(
        self, lanes: Lanes, call: Call, operands: dict[str, Array], texture: Texture, sampler: Sampler
    ) -> None:
        self._lanes, self._call, self._operands = lanes, call, operands
        self._texture, self._sampler = texture, sampler
        offsets = [signed(offset) for offset in self._numbered("offset")]
        if "channel" in operands:
            # A gather's offsets may be computed, and it takes six bits of them.
            offsets = [offset << 26 >> 26 for offset in offsets]
        self._footprint = Footprint(texture, sampler, [*self._numbered("coord"), np.zeros(1, _FLOAT)], offsets)

    def sample(self) -> Data:
        taps = self._footprint.taps(self._level())
        dtype, components = dtype_of(self._call.type.children[0]), {}
        for channel in self._used():
            if dtype.kind != "f":
                components[channel] = self._texture.read(channel, taps[0].indices, dtype)
                continue
            source = 0 if "compareValue" in self._operands else channel
            components[channel] = _mixed([(self._texels(source, at, _FLOAT), weight) for at, weight in taps]).astype(
                dtype
            )
        return with_status(self._call, components)

    def gather(self) -> Data:
        taps = self._footprint.taps_in(_TOP_MIP, is_linear=True, is_exact=False)
        dtype = dtype_of(self._call.type.children[0])
        if "channel" not in self._operands:
            return with_status(self._call, {i: self._raw(taps[_GATHER_ORDER[i]].indices, dtype) for i in self._used()})
        channel = chosen(self._operands["channel"], *range(4))
        return with_status(
            self._call, {i: self._texels(channel, taps[_GATHER_ORDER[i]].indices, dtype) for i in self._used()}
        )

    def level_of_detail(self) -> Data:
        level = self._implicit_level()
        return np.where(self._operands["clamped"], self._footprint.clamped(level), level)

    def _level(self) -> Array:
        operands, operation = self._operands, operation_of(self._call)
        if self._texture.mips == 1 or "LOD" in operands or "lod" in operands:
            return operands.get("LOD", operands.get("lod", np.zeros(1, _FLOAT)))
        if "ddx0" in operands:
            level = self._footprint.level_of_detail(self._numbered("ddx"), self._numbered("ddy"))
        elif operation and "gradient" in operation.flags:
            level = self._implicit_level() + operands.get("bias", 0)
        else:
            return np.zeros(1, _FLOAT)
        return level if isinstance(operand(self._call, "clamp"), Undef) else np.fmax(level, operands["clamp"])

    def _implicit_level(self) -> Array:
        coordinates = self._numbered("coord")[: self._footprint.axes]
        slopes = ([slope(self._lanes, self._call, each) for each in coordinates] for slope in (coarse_x, coarse_y))
        return self._footprint.level_of_detail(*slopes)

    def _texels(self, channel: int, indices: Array, dtype: DType) -> Array:
        texture, sampler = self._texture, self._sampler
        reference = self._operands.get("compareValue")
        values = texture.read(channel, indices, dtype if reference is None else _FLOAT)
        if any(sampler.border) and channel < texture.channels:
            values = np.where(
                indices == texture.nowhere, np.array(sampler.border[channel]).astype(values.dtype), values
            )
        if reference is None:
            return values
        if sampler.compare is None:
            raise DxilError("this comparison needs a Sampler with `compare`")
        reference = np.clip(reference, 0, 1) if texture.is_unorm else reference
        return _COMPARISONS[sampler.compare](reference, values).astype(dtype)

    def _raw(self, indices: Array, dtype: DType) -> Array:
        """All of a texel's bits, with its first channel lowest."""
        channels = unsigned(self._texture.texels.take(indices, axis=1))
        shifted = (bits.astype(np.uint64) << 8 * bits.itemsize * number for number, bits in enumerate(channels))
        return reduce(np.bitwise_or, shifted).astype(dtype)

    def _used(self) -> list[int]:
        return [member for member in self._lanes.shared.plan.used_members(self._call) if member < 4]

    def _numbered(self, stem: str) -> list[Array]:
        return [self._operands[name] for number in range(4) if (name := f"{stem}{number}") in self._operands]


def _mixed(taps: list[tuple[Array, Array]]) -> Array:
    if len(taps) == 1:
        return taps[0][0]
    total = reduce(np.add, (values * weight for values, weight in taps))
    if np.isnan(total).any():
        # A texel that has no weight must not count, even if it is infinite.
        total = reduce(np.add, (np.where(weight == 0, 0, values * weight) for values, weight in taps))
    return total


def _looking_up(method: Callable[[_Lookup], Data]) -> Callable[..., Data]:
    def results(lanes: Lanes, call: Call, values: tuple[Array, ...]) -> Iterator[tuple[Array, Data]]:
        operation = operation_of(call)
        assert operation is not None
        operands = {each.name: value for each, value in zip(operation.operands[1:], values, strict=True)}
        for texture in targets(lanes, call, values[0], Texture, lanes.mask):
            for sampler in targets(lanes, call, values[1], Sampler, texture.mask):
                yield sampler.mask, method(_Lookup(lanes, call, operands, texture.bound, sampler.bound))

    return lambda lanes, call, *values: combined(lanes, call, results(lanes, call, values))


_sample, _gather = _looking_up(_Lookup.sample), _looking_up(_Lookup.gather)
across_quad("Sample", "SampleBias", "SampleCmp", "SampleCmpBias")(_sample)
across_quad("CalculateLOD")(_looking_up(_Lookup.level_of_detail))
stateful("SampleLevel", "SampleGrad", "SampleCmpLevel", "SampleCmpLevelZero", "SampleCmpGrad")(_sample)
stateful("TextureGather", "TextureGatherCmp", "TextureGatherRaw")(_gather)
