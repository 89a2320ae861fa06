import pytest

from dxilkit.assembly.parser import parse_module
from dxilkit.errors import DxilError, LimitError
from tests.support import corpus
from tests.support.ir_text import in_function


def error_of(text):
    with pytest.raises(DxilError) as caught:
        parse_module(text)
    return caught.value


@pytest.mark.parametrize(
    ("line", "column", "said"),
    [
        ("%a = fmull float %x, %x", 6, "Did you mean 'fmul'?"),
        ("%a = fmul float %x %x", 20, "expected ','"),
        ("%a = fmul %x, %x", 11, "as in 'float %x'"),
        ("%a = fmul float %x, float %x", 21, "only once"),
        ("%a = fmul float %x, 1.0f", 21, "no suffix"),
        ("%a = fmul float %x,", 20, "stops short"),
        ("%a = fmul float %x, x", 21, "written %x"),
        ("%a = fmul float %x, \u22121.0", 21, "minus sign"),
        ("%a = add uint %n, 1", 10, "HLSL"),
        ("%a = icmp lt i32 %n, 1", 11, "slt"),
        ("%a = load float* %p", 18, "load float, float* %p"),
        ("%a = add i32 %n, 1, 2", 21, "no more operands"),
        ("%a add i32 %n, 1", 1, "'%name = ...'"),
        ("%next:", 1, "without '%'"),
        ("// a note", 1, "start with ';'"),
        ("+ %a = add i32 %n, 1", 1, "diff"),
        ("17  %a = add i32 %n, 1", 1, "line number"),
        ("%a = add\u200b i32 %n, 1", 9, "ZERO WIDTH SPACE"),
        ('call void @"f()', 11, "must close"),
        ("call void f()", 11, "starts with '@'"),
    ],
)
def test_an_error_has_its_place_and_likely_cause(line, column, said):
    error = error_of(in_function(line))
    assert (error.line, error.column) == (3, column)
    assert said in str(error)
    assert str(error).split("\n")[2] == " " * (column + 1) + "^"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("; only this\n", None, "holds no IR"),
        ("define void @f() {\n ret void\ndeclare void @g()", 3, "no closing brace"),
        ("define void @f() {\n ret void\n\n", 2, "cut short"),
        ("%1 = add i32 1, 2", 1, "inside a function"),
        ("declare void @f()\ndeclare void @f()", 2, "declared twice"),
        ("!0 = !{}\n!0 = !{}", 2, "defined twice"),
        ("%T = type { i32\n%U = type {}", 1, "stops short"),
        ("@g = global i32\n@h = global i32 0", 1, "no initializer"),
        ('!0 = !{"a"}', 1, "starts with '!'"),
        ("!0 = metadata !{}", 1, "LLVM 3.5"),
        ('!0 = !DILocation(line: "1")', 1, "a number for 'line'"),
        ("attributes #0 = { nounwnd }", 1, "'nounwind'"),
        ('!0 = !{!"\ud800"}', 1, "surrogate"),
    ],
)
def test_errors_outside_instructions(text, line, said):
    error = error_of(text)
    assert error.line == line
    assert said in str(error)


def test_the_corrected_form_of_a_nested_definition_parses():
    text = corpus.listing("broken/text-nested-type-definition")
    error = error_of(text)
    assert "definition of %struct.Particle" in error.message
    corrected = parse_module(error.hint.partition("Corrected:")[2])
    assert str(corrected.structs[1].members[0]) == 'target("dx.RawBuffer", %struct.Particle, 1, 0)'


@pytest.mark.parametrize(
    "text",
    [
        "@g = external global " + "[1 x " * 5000,
        "@g = external global i8" + "*" * 5000,
        "@g = external global " + "void (" * 5000,
        "@g = external global " + 'target("a", ' * 5000,
        "@g = global i32 " + "add (i32 " * 5000,
        "@g = global {} " + "{ {} " * 5000,
        "@g = global <1 x i8> " + "splat (<1 x i8> " * 5000,
        "!0 = " + "!{" * 5000,
        "!0 = " + "!DILocation(scope: " * 5000,
        "@g = global i8000000 -1",
        "@g = global <4000000000 x i8> splat (i8 1)",
        "%t0 = type i8\n" + "".join(f"%t{n + 1} = type [1 x {{ %t{n}, %t{n} }}]\n" for n in range(40)),
    ],
    ids=lambda text: text[:40],
)
def test_limits(text):
    error = error_of(text)
    assert isinstance(error, LimitError)
    assert error.line is not None
