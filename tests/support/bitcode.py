"""Editing bitcode record by record, with a writer that shares nothing with the product's."""

import struct
from dataclasses import dataclass

from dxilkit.bitcode.codes import MAGIC, BlockId
from dxilkit.bitcode.records import RecordTree
from dxilkit.container.file import read_container, write_container
from dxilkit.container.program import read_program_part
from tests.support import corpus

WIDTH = 4


@dataclass
class Record:
    code: int
    operands: list


@dataclass
class Block:
    id: int
    children: list
    extra_words: int = 0

    def blocks(self, block_id=None):
        """This block and those inside it."""
        found = [self]
        for block in found:
            found += [child for child in block.children if isinstance(child, Block)]
        return [block for block in found if block_id in (None, block.id)]

    def records(self, block_id, code=None):
        children = [child for block in self.blocks(block_id) for child in block.children]
        return [child for child in children if isinstance(child, Record) and code in (None, child.code)]


def bitcode_of(container, fourcc="DXIL"):
    return read_program_part(read_container(container).part(fourcc).data).bitcode


def with_bitcode(container, bitcode):
    """An unsigned copy whose DXIL part holds other bitcode."""
    parts = {part.fourcc: part.data for part in read_container(container).parts}
    old = parts["DXIL"]
    parts["DXIL"] = (
        old[:4] + struct.pack("<I", 6 + len(bitcode) // 4) + old[8:16] + struct.pack("<II", 16, len(bitcode)) + bitcode
    )
    return write_container(parts.items())


def decode(bitcode):
    """The module block, without abbreviations."""

    def convert(node):
        if node.kind == "record":
            return Record(node.code, list(node.operands))
        kept = [child for child in node.children if child.kind == "record" or (child.kind == "block" and child.code)]
        return Block(node.code, [convert(child) for child in kept])

    modules = [root for root in RecordTree(bitcode).roots if root.code == BlockId.MODULE]
    return convert(modules[0]) if modules else Block(BlockId.MODULE, [])


def module_of(name, fourcc="DXIL"):
    return decode(bitcode_of(corpus.container(name), fourcc))


def fixed(number, width):
    """As a string of digits, in the order of the stream."""
    return f"{number:0{width}b}"[::-1]


def vbr(number, width):
    more, digits = 1 << (width - 1), ""
    while number >= more:
        digits, number = digits + fixed(number % more + more, width), number // more
    return digits + fixed(number, width)


def padded(digits):
    return digits + "0" * (-len(digits) % 32)


def _append(digits, entry, width):
    """An entry may also be a string of digits."""
    if isinstance(entry, str):
        return digits + entry
    if isinstance(entry, Record):
        numbers = (entry.code, len(entry.operands), *entry.operands)
        return digits + (fixed(3, width) + "".join(vbr(number, 6) for number in numbers))
    body = ""
    for child in entry.children:
        body = _append(body, child, WIDTH)
    body = padded(body + fixed(0, WIDTH))
    header = padded(digits + fixed(1, width) + vbr(entry.id, 8) + vbr(WIDTH, 4))
    return header + fixed((len(body) // 32 + entry.extra_words) % (1 << 32), 32) + body


def encode(*blocks):
    digits = ""
    for block in blocks:
        digits = _append(digits, block, 2)
    return MAGIC + int(digits[::-1], 2).to_bytes(len(digits) // 8, "little")


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def mutate(module, chance):
    """Change one record, and say how. Unlike flipped bits, this leaves the stream readable."""
    places = [
        (block, position)
        for block in module.blocks()
        for position, child in enumerate(block.children)
        if isinstance(child, Record)
    ]
    if not places:
        return "nothing"
    bodies = [place for place in places if place[0].id == BlockId.FUNCTION]
    block, position = chance.choice(bodies if bodies and chance.random() < 0.4 else places)
    record, choice = block.children[position], chance.random()
    before = f"block {block.id}, record {record.code} {record.operands[:24]}"
    if choice < 0.06:
        del block.children[position]
        return f"{before}: removed"
    if choice < 0.12:
        block.children.insert(position, Record(record.code, list(record.operands)))
        return f"{before}: repeated"
    if choice < 0.2:
        record.code = chance.randrange(60)
    elif choice < 0.26 or not record.operands:
        record.operands.append(chance.randrange(40))
    elif choice < 0.32:
        record.operands.pop()
    else:
        slot = chance.randrange(len(record.operands))
        nearby = [max(0, record.operands[slot] + step) % (1 << 64) for step in (-2, -1, 1, 2)]
        far = chance.choice([255, (1 << 32) - chance.randrange(1, 9), (1 << 64) - 1])
        record.operands[slot] = chance.choice([*nearby, 0, chance.randrange(64), chance.randrange(64), far])
    return f"{before}: now {record.code} {record.operands[:24]}"
