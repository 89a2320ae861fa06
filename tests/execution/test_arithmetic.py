"""Results at the edges, as Direct3D's specifications and DXIL.rst give them."""

import math
from fractions import Fraction

import numpy as np
import pytest

from dxilkit.ir import types
from dxilkit.spec.operations import operations_by_name
from tests.support import snippets
from tests.support.dxc import needs_dxc
from tests.support.executing import INF, NAN, ONES, compiled, numbers, result, run_lines, run_operation, value_of

LOWEST, HIGHEST = -(2**31), 2**31 - 1


def assert_same(got, expected):
    """NaN equals NaN, and the zeros differ."""
    got, expected = np.asarray(got), np.asarray(expected)
    if got.dtype.kind == "f":
        np.testing.assert_allclose(got, expected, rtol=1e-6, atol=0)
        assert np.signbit(got[got == 0]).tolist() == np.signbit(expected[got == 0]).tolist()
    else:
        assert got.astype(np.int64).tolist() == expected.tolist()


INSTRUCTIONS = [
    ("udiv i32", [7, 7, 0], [2, 0, 0], [3, -1, -1]),
    ("urem i32", [7, 7], [2, 0], [1, -1]),
    ("udiv i64", [2**63 + 2, 1], [2, 0], [2**62 + 1, -1]),
    ("sdiv i32", [-7, 7, -7, LOWEST, 1], [2, -2, -2, -1, 0], [-3, -3, 3, LOWEST, -1]),
    ("srem i32", [-7, 7, LOWEST, 1], [2, -2, -1, 0], [-1, 1, 0, -1]),
    ("sdiv i16", [-7, -32768], [2, -1], [-3, -32768]),
    ("shl i32", [1, 1, 3], [31, 32, 33], [LOWEST, 1, 6]),
    ("shl i64", [1, 1], [40, 65], [2**40, 2]),
    ("lshr i16", [-1, -1], [15, 17], [1, 0x7FFF]),
    ("ashr i32", [-8, -8, 8], [1, 33, -1], [-4, -4, 0]),
    ("mul i32", [HIGHEST], [2], [-2]),
    ("add i1", [1, 1, 0], [1, 0, 0], [0, 1, 0]),
    ("frem float", [5.5, -5.5, 1], [2, 2, 0], [1.5, -1.5, NAN]),
    ("fdiv float", [1, -1, 0], [0, 0, 0], [INF, -INF, NAN]),
    ("fadd half", [2048, 65504], [1, 32], [2048, INF]),
    ("fmul float", [2.0**-126], [0.5], [2.0**-127]),
    ("icmp slt i32", [-1, 1], [1, -1], [1, 0]),
    ("icmp ult i32", [-1, 1], [1, -1], [0, 1]),
    ("icmp sgt i1", [0, 1], [1, 0], [1, 0]),
]


@pytest.mark.parametrize(("instruction", "a", "b", "expected"), INSTRUCTIONS, ids=[case[0] for case in INSTRUCTIONS])
def test_binary_instructions(instruction, a, b, expected):
    type_ = instruction.split()[-1]
    assert_same(value_of(run_lines(f"%r = {instruction} %a, %b", a=(type_, a), b=(type_, b))), expected)


def test_each_float_comparison_is_true_for_the_relations_that_it_names():
    relations = {"eq": "=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "ne": "<>"}
    holds = {order + name: signs + "?" * (order == "u") for name, signs in relations.items() for order in "ou"}
    holds |= {"ord": "<=>", "uno": "?", "true": "<=>?", "false": ""}
    lines = [f"%{name} = fcmp {name} float %a, 1.0" for name in holds]
    run = run_lines(*lines, a=("float", [0, 1, 2, NAN]))
    for name, signs in holds.items():
        assert value_of(run, f"%{name}").tolist() == [sign in signs for sign in "<=>?"], name


CASTS = [
    ("fptosi", "float", "i32", [-1.9, NAN, INF, -INF, 2**31, -(2**31)], [-1, 0, HIGHEST, LOWEST, HIGHEST, LOWEST]),
    ("fptoui", "float", "i32", [-0.5, -3, NAN, 2**32, 2**31], [0, 0, 0, -1, LOWEST]),
    ("fptoui", "double", "i64", [2.0**63, 2.0**64], [-(2**63), -1]),
    ("fptosi", "half", "i16", [65504, -2.5], [32767, -2]),
    ("uitofp", "i32", "float", [-1], [2.0**32]),
    ("sitofp", "i32", "float", [-1, 2**24 + 1], [-1.0, 2.0**24]),
    ("sext", "i1", "i32", [1, 0], [-1, 0]),
    ("zext", "i16", "i64", [-1], [65535]),
    ("trunc", "i32", "i1", [2, 3], [0, 1]),
    ("fptrunc", "float", "half", [1 + 3 * 2.0**-11, 1e6], [1 + 2.0**-9, INF]),
    ("bitcast", "i64", "<2 x i32>", [2**32 * 5 + 7, 1], [[7, 5], [1, 0]]),
]


@pytest.mark.parametrize(("cast", "source", "target", "values", "expected"), CASTS)
def test_casts(cast, source, target, values, expected):
    assert_same(value_of(run_lines(f"%r = {cast} {source} %a to {target}", a=(source, values))), expected)


FUNCTIONS = {
    "Cos": math.cos, "Sin": math.sin, "Tan": math.tan, "Acos": math.acos, "Asin": math.asin, "Atan": math.atan,
    "Hcos": math.cosh, "Hsin": math.sinh, "Htan": math.tanh, "Exp": lambda x: 2**x, "Log": math.log2,
    "Sqrt": math.sqrt, "Rsqrt": lambda x: x**-0.5,
}  # fmt: skip


@pytest.mark.parametrize(("overload", "tolerance"), [("float", 1e-6), ("half", 1e-3)])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, overload, tolerance):
    values = [0.125, 0.5, 0.875]
    assert result(name, overload, value=values) == pytest.approx(list(map(FUNCTIONS[name], values)), rel=tolerance)


OPERATIONS = [
    ("FAbs", "float", [[-0.0, -INF]], [0.0, INF]),
    ("Saturate", "float", [[NAN, -0.0, -1, 0.5, INF]], [0.0, 0.0, 0.0, 0.5, 1]),
    ("IsNaN", "float", [[NAN, INF]], [1, 0]),
    ("IsInf", "half", [[NAN, -INF]], [0, 1]),
    ("IsFinite", "float", [[NAN, INF, 0]], [0, 0, 1]),
    ("IsNormal", "float", [[0, 1e-39, 2.0**-126, INF, NAN]], [0, 0, 1, 0, 0]),
    ("Log", "float", [[0, -1, -1e-39]], [-INF, NAN, -INF]),
    ("Rsqrt", "float", [[1e-39, -0.0, -1, INF]], [INF, -INF, NAN, 0.0]),
    ("Frc", "float", [[-0.25, 3, INF]], [0.75, 0.0, NAN]),
    ("Round_ne", "float", [[0.5, 1.5, 2.5, -0.25]], [0.0, 2, 2, -0.0]),
    ("Round_ni", "float", [[-0.5, 1.5]], [-1.0, 1]),
    ("Round_pi", "float", [[-0.5, 1.5]], [-0.0, 2]),
    ("Round_z", "float", [[-1.5, 1.5]], [-1.0, 1]),
    ("FMax", "float", [[NAN, 1, NAN], [2, NAN, NAN]], [2, 1, NAN]),
    ("FMin", "double", [[NAN, 1, 3], [2, NAN, -INF]], [2, 1, -INF]),
    ("IMax", "i16", [[-1], [1]], [1]),
    ("IMin", "i64", [[-1], [1]], [-1]),
    ("UMax", "i32", [[-1], [1]], [-1]),
    ("UMin", "i32", [[-1], [1]], [1]),
    ("Bfrev", "i32", [[0x12345678]], [0x1E6A2C48]),
    ("Bfrev", "i16", [[0x0003]], [-0x4000]),
    ("Countbits", "i64", [[-1, 2**40 + 1]], [64, 2]),
    ("FirstbitLo", "i64", [[0, 2**40, 12]], [-1, 40, 2]),
    ("FirstbitHi", "i32", [[0, 0x10000000, 1]], [-1, 3, 31]),
    ("FirstbitHi", "i16", [[1]], [15]),
    ("FirstbitSHi", "i32", [[0, -1, -2, 1]], [-1, -1, 31, 31]),
    ("IMul", "i32", [[-2], [HIGHEST]], [[-1, 2]]),
    ("UMul", "i32", [[-1], [-1]], [[-2, 1]]),
    ("UDiv", "i32", [[7, 7], [2, 0]], [[3, 1], [-1, -1]]),
    # Rounded after the product.
    ("FMad", "float", [[1 + 2.0**-12], [1 + 2.0**-12], [-1 - 2.0**-11]], [0.0]),
    ("IMad", "i32", [[-2], [3], [1]], [-5]),
    ("UMad", "i16", [[256], [256], [1]], [1]),
    ("Msad", "i32", [[0x00050A01, 0xFF], [0x630A0503, 0], [1, -2]], [13, -1]),
    ("Ubfe", "i32", [[4, 0, 8, 36], [4, 4, 28, 32], [0xF0, -1, -1, -1]], [15, 0, 15, 15]),
    ("Ibfe", "i32", [[4, 4, 8, 0], [4, 4, 28, 0], [0xF0, 0x70, -1, -1]], [-1, 7, -1, 0]),
    ("Bfi", "i32", [[4, 0, 8], [8, 8, 28], [0x1A, 1, 0], [0xFFFF, 5, -1]], [0xFAFF, 5, 0x0FFFFFFF]),
    ("Dot2", "float", [[1], [2], [3], [4]], [11.0]),
    ("Dot3", "half", [[1], [2], [3], [4], [5], [6]], [32.0]),
    ("Dot4", "float", [[1], [2], [3], [4], [5], [6], [7], [8]], [70.0]),
    ("Dot2AddHalf", "float", [[0.5], [300], [1], [300], [1]], [90001.5]),
    ("Dot4AddI8Packed", "i32", [[1], [0xFF800102], [0x02800304]], [1 + 8 + 3 + 16384 - 2]),
    ("Dot4AddU8Packed", "i32", [[1], [0xFF800102], [0x02800304]], [1 + 8 + 3 + 16384 + 510]),
    ("MakeDouble", "double", [[0], [0x3FF80000]], [1.5]),
    ("SplitDouble", "double", [[1.5 + 2.0**-52]], [[1, 0x3FF80000]]),
    ("BitcastI16toF16", "", [[0x3C00]], [1.0]),
    ("BitcastF16toI16", "", [[1]], [0x3C00]),
    ("BitcastI32toF32", "", [[0x3F800000]], [1.0]),
    ("BitcastF32toI32", "", [[1]], [0x3F800000]),
    ("BitcastI64toF64", "", [[0x3FF << 52]], [1.0]),
    ("BitcastF64toI64", "", [[1]], [0x3FF << 52]),
    ("LegacyF32ToF16", "", [[1 + 0.99 * 2.0**-10, -1e6, INF, 2.0**-24]], [0x3C00, 0xFBFF, 0x7C00, 1]),
    ("LegacyF16ToF32", "", [[0xABCD3C00, 0xFC00]], [1, -INF]),
    ("LegacyDoubleToFloat", "", [[1e300, 0.5]], [INF, 0.5]),
    ("LegacyDoubleToSInt32", "", [[-1e300, -1.5]], [LOWEST, -1]),
    ("LegacyDoubleToUInt32", "", [[1e300, -1.5]], [-1, 0]),
    ("CheckAccessFullyMapped", "i32", [[1, 0]], [1, 0]),
]


@pytest.mark.parametrize(("name", "overload", "columns", "expected"), OPERATIONS, ids=[case[0] for case in OPERATIONS])
def test_operations(name, overload, columns, expected):
    operands = dict(zip(list(operations_by_name()[name].positions)[1:], columns, strict=True))
    assert_same(value_of(run_operation(name, overload or "float", **operands)), expected)


@needs_dxc
@pytest.mark.parametrize(("mode", "expected"), [("preserve", 2.0**-127), ("any", 2.0**-127), ("ftz", 0)])
def test_a_product_is_flushed_only_on_request(mode, expected):
    shader = compiled("float main(float x : X) : OUT { return x * 0.5; }", "vs_6_2", "-denorm", mode)
    assert shader.run(vertices=1, inputs={"X": 2.0**-126}).outputs["OUT"].item() == expected


def test_a_fraction_is_below_one():
    assert result("Frc", value=[-1e-10]) == [1 - 2.0**-24]


@pytest.mark.parametrize(("name", "expected"), [("UAddc", [[0, 3], [1, 0]]), ("USubb", [[-2, -1], [0, 1]])])
def test_carry_and_borrow(name, expected):
    members = [f"%m{member} = extractvalue %dx.types.i32c %r, {member}" for member in (0, 1)]
    run = run_operation(name, "i32", a=[ONES, 1], b=[1, 2], then=members)
    assert [value_of(run, member).tolist() for member in ("%m0", "%m1")] == expected


def test_fma_rounds_once():
    a, b = np.random.default_rng(1).uniform(1, 2, (2, 64)).tolist()
    c = [-x * y * (1 + 2.0**-30 * (position % 3)) for position, (x, y) in enumerate(zip(a, b, strict=True))]
    exact = [float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in zip(a, b, c, strict=True)]
    assert result("Fma", "double", a=a, b=b, c=c) == exact
    assert result("Fma", "double", a=[1e305, INF], b=[2, 1], c=[1, 1]) == [2e305, INF]


@pytest.mark.parametrize(("mode", "expected"), [(0, 0x0580FF2C), (1, 0x050000FF), (2, 0x0580FF7F)])
def test_packing_truncates_or_clamps(mode, expected):
    assert result("Pack4x8", "i32", packMode=mode, x=[300], y=[-1], z=[-384], w=[5]) == [expected]


def test_unpacking_extends_either_way():
    assert result("Unpack4x8", "i32", unpackMode=0, pk=[0x0580FF2C]) == [[0x2C, 255, 128, 5]]
    assert result("Unpack4x8", "i32", unpackMode=1, pk=[0x0580FF2C]) == [numbers([0x2C, -1, -128, 5], "i32").tolist()]


def test_vectors():
    floats, integers = types.vector(types.FLOAT, 3), types.vector(types.I32, 3)
    calls = {
        "dot": snippets.call("FDot", floats, a="%f", b="%f"),
        "root": snippets.call("Sqrt", floats, value="%f"),
        "all": snippets.call("VectorReduceAnd", integers, a="%v"),
        "any": snippets.call("VectorReduceOr", integers, a="%v"),
        "sum": snippets.call("WaveActiveOp", integers, value="%v", op=0, sop=0),
    }
    run = run_lines(
        "%v = insertelement <3 x i32> <i32 1, i32 9, i32 25>, i32 49, i32 %i",
        "%f = uitofp <3 x i32> %v to <3 x float>",
        "%e = extractelement <3 x i32> %v, i32 %j",
        "%s = shufflevector <3 x i32> %v, <3 x i32> zeroinitializer, <2 x i32> <i32 2, i32 3>",
        "%big = icmp ugt <3 x i32> %v, <i32 9, i32 9, i32 9>",
        "%c = select <3 x i1> %big, <3 x i32> %v, <3 x i32> zeroinitializer",
        *(f"%{name} = {call}" for name, call in calls.items()),
        i=("i32", [0, 2]),
        j=("i32", [1, 2]),
    )
    expected = {
        "e": [9, 49],
        "s": [[25, 0], [49, 0]],
        "c": [[49, 0, 25], [0, 0, 49]],
        "dot": [2401 + 81 + 625, 1 + 81 + 2401],
        "root": [[7, 3, 5], [1, 3, 7]],
        "all": [1, 1],
        "any": [57, 57],
        "sum": [[50, 18, 74]] * 2,
    }
    assert {name: value_of(run, name).tolist() for name in expected} == expected
