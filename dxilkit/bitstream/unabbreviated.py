"""Records without an abbreviation, in which every number is a 6-bit VBR. Most instructions come this way."""

from collections.abc import Iterator
from itertools import islice
from operator import length_hint

from dxilkit.bitstream.bits import MAX_VBR_BITS, MORE, PAIRS, TOO_LONG, UINT64, Bits, StreamError

# Most records have no more operands, and fit in so many bits. A longer slice would only cost time.
_USUAL_COUNT, _USUAL_SPAN = 12, 6 * 40


def read_unabbreviated(bits: Bits, position: int, span: int = _USUAL_SPAN) -> tuple[int, list[int], int]:
    """The record's code and operands, and the position after them.

    It iterates over a slice of `span` bits, which costs a fraction of finding each chunk by its position.
    """
    run = bits.chunks[position : position + span : 6]
    # Two small operands, as an extractvalue has.
    if len(run) >= 4 and run[1] == 2 and (code := run[0]) < MORE and run[2] < MORE and run[3] < MORE:
        return code, [run[2], run[3]], position + 24
    chunks = iter(run)
    numbers = []
    try:
        if (code := next(chunks)) >= MORE:
            code = PAIRS[second][code] if (second := next(chunks)) < MORE else _finish(chunks, PAIRS[second][code], 10)
        if (count := next(chunks)) > _USUAL_COUNT:
            count = count if count < MORE else _finish(chunks, count - MORE, 5)
            bits.require(position, 6, count)
            # Going on would only use up the slice, and be done again.
            if span < 6 * 3 * count:
                return read_unabbreviated(bits, position, 6 * 4 * count)
        # `islice` counts only the first chunk of each number, since it does not see the others.
        for first in islice(chunks, count):
            if first < MORE:
                numbers.append(first)
            elif (second := next(chunks)) < MORE:
                numbers.append(PAIRS[second][first])
            elif (third := next(chunks)) < MORE:
                numbers.append(PAIRS[second][first] + 1024 * third)
            elif (fourth := next(chunks)) < MORE:
                numbers.append(PAIRS[second][first] + 1024 * PAIRS[fourth][third])
            else:
                numbers.append(_finish(chunks, PAIRS[second][first] + 1024 * PAIRS[fourth][third], 20))
        if len(numbers) == count:
            return code, numbers, position + 6 * (len(run) - length_hint(chunks))
    except StopIteration:
        pass
    if position + span >= bits.size:
        raise IndexError(bits.size)
    return read_unabbreviated(bits, position, 8 * span)


def _finish(chunks: Iterator[int], number: int, shift: int) -> int:
    """Add the rest of a number's chunks to its first `shift` bits."""
    while (chunk := next(chunks)) >= MORE:
        number += chunk - MORE << shift
        shift += 5
        if shift > MAX_VBR_BITS:
            raise StreamError(TOO_LONG)
    return number + (chunk << shift) & UINT64
