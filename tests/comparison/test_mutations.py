"""Every change to one operand of a sample's code is noticed."""

import random

import pytest

import dxilkit
from dxilkit.analysis.inventory import Inventories
from dxilkit.assembly.printer import Printer
from dxilkit.ir.instructions import Instruction, Phi, Terminator
from dxilkit.ir.types import LABEL
from dxilkit.ir.values import Undef
from dxilkit.shader import content_of

# Between them they have handles, branches, atomics and memory. Each mutation costs a whole diff, so they are small.
SAMPLES = ["triangle_ps", "histogram"]


def slots_of(instruction):
    """Each list that holds its operands or blocks, with each position in it."""
    lists = [instruction.operands]
    if isinstance(instruction, Terminator | Phi):
        lists.append(instruction.targets if isinstance(instruction, Terminator) else instruction.sources)
    return [(held, position) for held in lists for position in range(len(held))]


def means_the_same(code, one, other):
    """Two handles of one resource's same element are interchangeable."""
    if isinstance(one, Instruction) and isinstance(other, Instruction):
        first, second = map(code.handles.resolve, (one, other))
        if first and second and first.element is not None and first.label == second.label:
            return True
    if one.type is LABEL or isinstance(one, Instruction) or isinstance(other, Instruction):
        return one is other
    return code.printer.typed_value(one) == code.printer.typed_value(other)


def mutations(code, chance):
    """Changes each operand in turn, in place, to another value of its type, and puts it back."""
    for function in code.module.definitions:
        slots = [(each, *slot) for each in function.instructions for slot in slots_of(each)]
        values = list(dict.fromkeys(held[position] for _, held, position in slots))
        for instruction, held, position in slots:
            old = held[position]
            candidates = values if old.type is LABEL else [*values, Undef(old.type)]
            others = [each for each in candidates if each.type is old.type and each is not instruction]
            if others := [each for each in others if not means_the_same(code, old, each)]:
                held[position] = chance.choice(others)
                yield function.name, instruction.index, held is instruction.operands, position
                held[position] = old


def missed(shader, seed):
    """How many mutations were tried, and those that the diff did not report as a change of code."""
    original = dxilkit.parse(shader.disassemble())
    code = content_of(dxilkit.parse(shader.disassemble())).runtime_code
    noticed = {}
    for place in mutations(code, random.Random(seed)):
        edited = dxilkit.parse(Printer(code.module, Inventories()).listing({}).text)
        noticed[place] = "\ncode: " in f"\n{dxilkit.diff(original, edited)!r}"
    return len(noticed), [place for place, is_noticed in noticed.items() if not is_noticed]


@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_every_operand_counts(name):
    tried, unnoticed = missed(dxilkit.sample(name), name)
    assert tried > 50 and unnoticed == []
