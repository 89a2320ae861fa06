"""The evaluator, held to what DXC's assembler folds."""

import itertools
import re

import pytest

from dxilkit.ir.evaluation import evaluate
from dxilkit.ir.types import FLOAT, I1, I8, I32
from dxilkit.ir.values import ConstantFloat, ConstantInt, Undef
from dxilkit.ir.vocabulary import INTEGER_OPERATORS
from tests.support import corpus, dxc

EDGES = (1, 2, 7, 31, -1, -7, -(1 << 31), (1 << 31) - 1)


@dxc.needs_dxc
def test_integer_arithmetic_is_dxcs():
    cases = list(itertools.product(INTEGER_OPERATORS, EDGES, EDGES))
    ours = {case: evaluate(case[0], I32, [ConstantInt(I32, case[1]), ConstantInt(I32, case[2])]) for case in cases}
    defined = [case for case in cases if not isinstance(ours[case], Undef)]
    members = ", ".join(f"i32 {opcode} (i32 {left}, i32 {right})" for opcode, left, right in defined)
    table = f"@table = internal constant [{len(defined)} x i32] [{members}]\n"
    listing = dxc.disassemble(dxc.assemble(corpus.listing("valid/demo_triangle_ps") + table))
    folded = re.findall(r"i32 (-?\d+)", re.search(r"@table = .*", listing)[0])
    assert list(map(int, folded)) == [ours[case].signed for case in defined]


@pytest.mark.parametrize(("opcode", "left", "right"), [("udiv", 1, 0), ("srem", -128, -1), ("shl", 1, 8)])
def test_what_llvm_leaves_undefined(opcode, left, right):
    assert isinstance(evaluate(opcode, I8, [ConstantInt(I8, left), ConstantInt(I8, right)]), Undef)


def test_a_comparison_follows_its_sign():
    pair = [ConstantInt(I32, -1), ConstantInt(I32, 0)]
    assert [evaluate("icmp", I1, pair, predicate).value for predicate in ("slt", "ult")] == [1, 0]


def test_what_is_ill_typed_has_no_value():
    assert evaluate("add", I32, [ConstantInt(I32, 1), ConstantInt(I8, 1)]) is None
    assert evaluate("zext", I32, [ConstantFloat(FLOAT, 0)]) is None
