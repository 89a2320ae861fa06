import pytest

import dxilkit
from dxilkit.assembly.parser import parse_module
from tests.support import corpus
from tests.support.ir_text import TODAYS_LLVM, printed


def errors_in(text):
    findings = dxilkit.validate(text.encode()).findings
    return findings[findings["severity"] == "error"].to_dict("records")


def test_todays_llvm_reads_and_prints_back():
    module = parse_module(TODAYS_LLVM)
    text = printed(module)
    assert not module.faults
    assert printed(parse_module(text)) == text
    # These have nothing that is renumbered or reordered.
    kept = [
        line for line in TODAYS_LLVM.splitlines() if line.startswith(("@", "  %id", "  %z", "  %g", "  %s", "  %o"))
    ]
    assert len(kept) == 13
    assert set(kept) <= set(text.splitlines())
    assert "sret(%0)" in text
    assert "!DIExpression(DW_OP_LLVM_arg, 0, DW_OP_plus, DW_OP_stack_value)" in text


def test_debug_records_are_not_instructions():
    function = parse_module(TODAYS_LLVM).functions[0]
    ((negation, records),) = function.debug_records.items()
    assert (negation.opcode, negation.index) == ("fneg", 2)
    assert [record.kind for record in records] == ["dbg_declare", "dbg_value"]
    assert records[1].operands[0].fields["elements"][1].value is negation


def test_an_overloaded_intrinsic_needs_no_declaration():
    module = parse_module(
        "define void @f() {\n call i32 @llvm.dx.any(i32 0)\n call half @llvm.dx.any(half 1.0)\n ret void\n}"
    )
    assert not module.faults
    assert module.modern_constructs == {"llvm.dx.* intrinsics": (2, 11)}


def test_unlowered_ir_is_one_error_and_nothing_passes_falsely():
    (error,) = errors_in(TODAYS_LLVM)
    assert error["rule"] == "Bitcode.Valid"
    for words in ("not yet lowered", "opaque pointers", "target types", "fneg at line 27", "freeze", "llvm.dx.*"):
        assert words in error["message"]
    rules = dxilkit.validate(TODAYS_LLVM.encode()).rules.set_index("rule")
    assert rules.loc["Flow.Reducible", "status"] == "not checked"


@pytest.mark.parametrize(
    ("old", "new", "named", "advice"),
    [
        ("i32 undef", "i32 poison", "poison", "Write undef"),
        ("nounwind readnone }", "nounwind memory(none) }", "memory", "readnone"),
        ("type { i8* }", "type { ptr }", "opaque pointers", "its type"),
    ],
)
def test_dxil_with_a_stray_construct_is_told_how_to_replace_it(old, new, named, advice):
    (error,) = errors_in(corpus.edited("valid/demo_pbr_ps", (old, new)))
    assert "lowered" not in error["message"]
    assert named in error["message"]
    assert advice in error["hint"]
