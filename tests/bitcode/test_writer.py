import pytest

from dxilkit.assembly.parser import parse_module
from dxilkit.bitcode.reader import read_module
from dxilkit.bitcode.writer.module import write_module
from dxilkit.container.program import write_program_part
from dxilkit.errors import DxilError
from tests.support import corpus, dxc
from tests.support.ir_text import EVERY_CONSTRUCT, TODAYS_LLVM, code_lines, in_function, printed


def dxcs_listing(text):
    return dxc.disassemble(write_program_part("lib", (6, 3), (1, 3), write_module(parse_module(text))))


def test_every_construct_reads_back():
    assert printed(read_module(write_module(parse_module(EVERY_CONSTRUCT)))) == EVERY_CONSTRUCT


@dxc.needs_dxc
def test_dxc_reads_every_construct_back():
    assert code_lines(dxcs_listing(EVERY_CONSTRUCT)) == code_lines(EVERY_CONSTRUCT)


@dxc.needs_dxc
@pytest.mark.parametrize("name", ["valid/demo_pbr_ps", "valid/debug_scopes_od_cs"])
def test_dxc_reads_a_shader_back(name):
    text = corpus.listing(name)
    assert code_lines(dxcs_listing(text)) == code_lines(text)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (TODAYS_LLVM, 2, "source_filename"),
        (in_function("%a = add i32 %gone, 1"), 3, "no value %gone"),
        (in_function("%a = fadd i32 %n, 1"), 3, "floating-point"),
        ("@a = global i8 0\n@g = global { i8* } insertvalue ({ i8* } undef, i8* @a, 0)", None, "constant insertvalue"),
    ],
    ids=["newer", "dangling", "ill-typed", "no record"],
)
def test_what_dxc_could_not_read_is_refused(text, line, said):
    with pytest.raises(DxilError, match="cannot be assembled") as caught:
        write_module(parse_module(text))
    assert caught.value.line == line
    assert said in caught.value.message


def test_deep_metadata_and_types_need_no_recursion():
    structs = "".join(f"%s{number} = type {{ %s{number + 1}* }}\n" for number in range(2000))
    nodes = "".join(f"!{number} = !{{!{number + 1}}}\n" for number in range(2000))
    module = parse_module(f"{structs}%s2000 = type {{ %s0* }}\n!chain = !{{!0}}\n{nodes}!2000 = !{{!0, %s0* undef}}")
    assert printed(read_module(write_module(module))) == printed(module)
