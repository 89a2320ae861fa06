import pytest

from dxilkit.assembly.parser import parse_module
from dxilkit.assembly.printer import Printer
from dxilkit.errors import Fault, Place
from dxilkit.ir import types
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Module
from dxilkit.ir.values import ConstantFloat, InvalidValue
from tests.support import corpus
from tests.support.ir_text import EVERY_CONSTRUCT, TRIPLE, code_lines, in_function, printed


def test_every_construct_prints_as_written():
    module = parse_module(EVERY_CONSTRUCT)
    assert (module.faults, module.modern_constructs) == ([], {})
    assert printed(module) == EVERY_CONSTRUCT


def test_label_lines_are_dxcs():
    text = corpus.listing("valid/debug_scopes_od_cs")
    labels = [line for line in text.splitlines() if "; preds" in line]
    assert labels
    assert [line for line in printed(parse_module(text)).splitlines() if "; preds" in line] == labels


@pytest.mark.parametrize(
    ("type_", "bits", "text"),
    [
        (types.FLOAT, 0x3F800000, "1.000000e+00"),
        (types.FLOAT, 0x80000000, "-0.000000e+00"),
        (types.FLOAT, 0x3DCCCCCD, "0x3FB99999A0000000"),
        (types.FLOAT, 0xFF800001, "0xFFF0000020000000"),
        (types.DOUBLE, 0x3FB999999999999A, "1.000000e-01"),
        (types.DOUBLE, 0x000FFFFFFFFFFFFF, "0xFFFFFFFFFFFFF"),
        (types.HALF, 1, "0xH0001"),
    ],
)
def test_floats(type_, bits, text):
    assert Printer(Module()).value(ConstantFloat(type_, bits)) == text


def test_the_listing_knows_where_everything_starts():
    module = parse_module(EVERY_CONSTRUCT)
    printer = Printer(module)
    listing = printer.listing()
    for function in module.definitions:
        assert listing.lines[listing.function_lines[function]] == f"{printer.function_header(function)} {{"
        for instruction, text in zip(function.instructions, printer.instruction_texts(function), strict=True):
            assert listing.lines[listing.instruction_lines[instruction]] == "  " + text.split("\n")[0]
        for block in function.blocks:
            assert listing.block_lines[block] == listing.instruction_lines[block.instructions[0]] - 1
    assert len(listing.metadata_lines) == 16
    for node, line in listing.metadata_lines.items():
        assert listing.lines[line] == f"{printer.metadata(node)} = {printer.metadata_body(node)}"


def test_a_local_of_any_function_has_its_name_before_any_listing():
    module = parse_module(EVERY_CONSTRUCT)
    arithmetic, memory, control = module.definitions
    printer = Printer(module)
    assert printer.typed_value(arithmetic.arguments[1]) == "float %0"
    assert printer.typed_value(memory.instructions[0]) == "%0* %many"
    assert printer.block_label(control.blocks[2]) == "%3"


@pytest.mark.parametrize("breaker", ["\n", "\r", "\x0b", "\x85", "\u2028", "\udcff"])
def test_a_comment_stays_on_its_line(breaker):
    module = parse_module(in_function("  %1 = add i32 %n, 1"))
    plain = printed(module)
    text = Printer(module).listing(dict.fromkeys(module.functions[0].instructions, f"a{breaker}unreachable")).text
    assert len(text.encode().decode().splitlines()) == len(plain.splitlines())
    assert code_lines(text) == code_lines(plain)
    assert "unreachable" in text


def test_a_string_attribute_cannot_end_its_quotes():
    text = TRIPLE + '\ndeclare void @f() #0\n\nattributes #0 = { "a\\22 b"="c\\0A\\5C41" }\n'
    assert printed(parse_module(text)) == text


def test_damage_is_shown_as_written_and_marked():
    module = parse_module(in_function("  %1 = add i32 %n, 1\n  %2 = add i32 %1, 2"))
    function = module.functions[0]
    function.instructions[0].operands[1] = InvalidValue(types.I64, "<value 99>")
    invalid = Instruction("invalid", types.VOID, [InvalidValue(types.INVALID, "CODE56 [1, 2]")])
    invalid.block, invalid.index = function.blocks[0], 2
    function.instructions[2] = function.blocks[0].instructions[2] = invalid
    module.faults += [Fault("no such\nvalue", place=Place("main", instruction=0)), Fault("skipped", is_tolerated=True)]
    module.is_partial = True
    lines = Printer(module).listing(dict.fromkeys(function.instructions, "usual")).lines
    assert lines[0].startswith("; PARTIAL")
    assert "  %1 = add i32 %n, i64 <value 99>  ; ERROR: no such\\0Avalue" in lines
    assert "  %2 = add i32 %1, 2  ; usual" in lines
    assert "  invalid CODE56 [1, 2]  ; usual" in lines
    assert lines[-1] == "; WARNING: skipped"


def test_a_long_chain_of_metadata_needs_no_recursion():
    nodes = "".join(f"!{number} = !{{!{number + 1}}}\n" for number in range(5000))
    text = f"{TRIPLE}\n!chain = !{{!0}}\n\n{nodes}!5000 = !{{}}\n"
    assert printed(parse_module(text)) == text
