"""Records without an abbreviation, in which every number is a 6-bit VBR. Most instructions come this way."""

from dxilkit.bitstream.bits import MORE, PAIRS, Bits


def read_unabbreviated(bits: Bits, position: int) -> tuple[int, list[int], int]:
    """The record's code and operands, and the position after them. `vbr6` is written out, to save its calls."""
    chunks = bits.chunks
    code, count = chunks[position], chunks[position + 6]
    if code < MORE and count < MORE:
        position += 12
    elif count < MORE and chunks[position + 12] < MORE:
        # A code of two chunks, as a call has.
        code, count, position = PAIRS[count][code], chunks[position + 12], position + 18
    else:
        code, position = bits.vbr6(position)
        count, position = bits.vbr6(position)
        bits.require(position, 6, count)
    numbers = []
    while count:
        count -= 1
        if (first := chunks[position]) < MORE:
            numbers.append(first)
            position += 6
        elif (second := chunks[position + 6]) < MORE:
            numbers.append(PAIRS[second][first])
            position += 12
        elif (third := chunks[position + 12]) < MORE:
            numbers.append(PAIRS[second][first] + 1024 * third)
            position += 18
        elif (fourth := chunks[position + 18]) < MORE:
            numbers.append(PAIRS[second][first] + 1024 * PAIRS[fourth][third])
            position += 24
        else:
            number, position = bits.vbr(position, 6)
            numbers.append(number)
    return code, numbers, position
