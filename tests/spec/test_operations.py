import pytest

import dxilkit
from dxilkit.dxil.comments import operation_comments
from dxilkit.dxil.operations import operand, operand_meaning, operand_name, operation_of
from dxilkit.dxil.overloads import expected_declaration, is_legal_overload, overload_types
from dxilkit.ir import types
from dxilkit.spec import enums
from dxilkit.spec.operations import operations_by_name, operations_by_opcode
from tests.support import corpus
from tests.support.snippets import call, code_of, module


def comments(text):
    code = code_of(text)
    found = operation_comments(code)
    return [found[each] for function in code.module.functions for each in function.instructions if each in found]


def test_the_table_has_every_core_and_experimental_opcode():
    assert list(operations_by_opcode()) == [*range(312), *range(2**31, 2**31 + 35)]


def test_every_enum_that_an_operand_names_exists():
    named = {each.enum for operation in operations_by_name().values() for each in operation.operands if each.enum}
    assert "WaveOpKind" in named
    assert named <= set(vars(enums))


def test_each_scalar_overload_is_recognised_from_its_own_declaration():
    for operation in operations_by_name().values():
        if len(operation.overloads) == 1 and "f" in operation.overloads[0].scalars:
            callee = code_of(module(call(operation.name))).module.functions[-1]
            overloads = overload_types(operation, callee.value_type)
            assert overloads == (types.FLOAT,), operation
            assert is_legal_overload(operation, overloads)


@pytest.mark.parametrize(
    ("is_native", "returns"), [(True, "%dx.types.CBufRet.f16.8"), (False, "%dx.types.CBufRet.f16")]
)
def test_a_row_of_halves_depends_on_native_16_bit_types(is_native, returns):
    declaration = expected_declaration(operations_by_name()["CBufferLoadLegacy"], [types.HALF], is_native)
    assert declaration == ("dx.op.cbufferLoadLegacy.f16", f"{returns} (i32, %dx.types.Handle, i32)")


def test_operands_have_names_and_meanings():
    (found,) = code_of(module(call("WaveActiveOp", value=1.0, op=3, sop=9))).index.calls("WaveActiveOp")
    assert [operand_name(found, index) for index in range(5)] == ["opcode", "value", "op", "sop", None]
    assert [operand_meaning(found, index) for index in range(1, 5)] == [None, "Max", "unknown (9)", None]
    assert operand(found, "op").value == 3


def test_malformed_calls_are_kept_apart():
    calls = [f"call float @dx.op.unary.f32(i32 {opcode}, float 1.0)" for opcode in (13, 35, 999, "%n")]
    index = code_of(module(*calls)).index
    assert list(index.by_operation) == ["Sin"]
    assert [getattr(operation_of(each), "name", None) for each in index.malformed] == ["FMax", None, None]
    assert comments(module(*calls)) == ["Sin(value)", "FMax(a,b)", "unknown operation 999"]


def test_comments_start_as_dxc_s_do():
    text = corpus.listing("valid/demo_pbr_ps")
    theirs = [line.split("  ; ")[1] for line in text.splitlines() if "call" in line and "@dx.op." in line]
    assert [each.split("  ")[0] for each in comments(text)] == [each.split("  ")[0] for each in theirs]


def test_comments_name_resources_and_modes():
    text = corpus.edited("rules/InstrResourceUser-a", ('!"o"', r'!"two\0Alines"'))
    made, store = [line.split("  ; ")[1] for line in dxilkit.parse(text).disassemble().splitlines() if "  ; " in line]
    assert made == r"CreateHandleForLib(Resource)  two\0Alines: RWByteAddressBuffer"
    assert store.endswith(r"alignment)  two\0Alines")
    assert comments(module(call("Barrier", barrierMode=9))) == ["Barrier(barrierMode)  SyncThreadGroup | TGSMFence"]
