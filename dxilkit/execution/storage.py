"""Bytes that many lanes read and write at once."""

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.execution.values import Array, DType, compress

_WIDEST = 8
# A 64-bit number need only start on a 32-bit word.
_SHIFTS = {1: 0, 2: 1, 4: 2, 8: 2}


class Storage:
    """Addresses count bytes, and lose the bits that would misalign an access."""

    def __init__(self, size: int) -> None:
        self.size = size
        # Zeros follow the data, and every read that is out of bounds goes to them.
        self._zeros = round_up(size, _WIDEST)
        self._padded = np.zeros(self._zeros + _WIDEST, np.uint8)
        self.bytes = self._padded[:size]

    def read(self, addresses: Array, dtype: DType, is_inside: Array) -> Array:
        if not is_inside.all():
            addresses = np.where(is_inside, addresses, self._zeros)
        numbers, indices = self._view(dtype), addresses >> _SHIFTS[dtype.itemsize]
        # `take` is faster, but would first copy a view whose items overlap.
        return numbers[indices] if dtype.itemsize == _WIDEST else numbers.take(indices)

    def write(self, addresses: Array, value: Array, mask: Array) -> None:
        """Of several lanes that write one place, the last wins."""
        indices, numbers = compress(mask, addresses >> _SHIFTS[value.itemsize], value)
        self._view(value.dtype)[indices] = numbers

    def _view(self, dtype: DType) -> Array:
        if dtype.itemsize < _WIDEST:
            return self._padded.view(dtype)
        return np.ndarray((len(self._padded) // 4 - 1,), dtype, self._padded, strides=(4,))
