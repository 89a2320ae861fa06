import random

import pytest

from dxilkit.cbuffer.hlsl.tokens import TOKEN
from dxilkit.errors import DxilError, LimitError
from tests.support import corpus
from tests.support.declared import declared_layouts


@pytest.mark.parametrize(
    ("second_line", "words"),
    [
        ("cbuffer C { flaot4 a; };", "Did you mean 'float4'"),
        ("float a\nfloat b;", "expected ';' after 'a'"),
        ("float a\nfloat4 main() { return 0; }", "expected ';' after 'a'"),
        ("static const int N = 3\nfloat b;", "expected ';' after '3'"),
        ("struct S { float a; }\ncbuffer C { S s; }", "expected ';' after '}'"),
        ("cbuffer C { float a;", "never closed"),
        ("void f() { (]; }", "no partner"),
        ("/* float a;", "never closed"),
        ("CBUFFER_START(PerDraw)\nfloat a;", "macro"),
        ("const int N = 2; float a[N];", "static const"),
        ("static const int N = f(); float a[N];", "cannot be worked out"),
        ("float a[1 / 0];", "division by zero"),
        ("float a[0];", "cannot have 0 elements"),
        ("float a[];", "needs a size"),
        ("uint16_t a;", "-enable-16bit-types"),
        ("uint a : 3;", "member of a struct"),
        ("struct S { uint a : 33; };", "33 bits"),
        ("struct S { S inner; };", "its own definition"),
        ("union U { float a; };", "no unions"),
        ("cbuffer A { float a; } cbuffer B { float a; }", "declared twice"),
        ("cbuffer C { float3 a : packoffset(c0.z); }", "do not fit"),
        ("cbuffer C { float a : packoffset(b0); }", "packoffset"),
        ("float a : packoffset(c0);", "needs a cbuffer"),
        ("cbuffer C : register(t0) { float a; }", "'b' register"),
        ("ConstantBuffer<float4> c;", "one struct"),
        ("vector<float, 8> v;", "more than 4"),
        ('#include "absent.hlsli"', "-I"),
        ("#error no such platform", "no such platform"),
        ("#if 1", "unterminated"),
        ("#ifdef", "needs something"),
        ("#if 1 +\n#endif", "expected a constant"),
        ("#if __SHADER_TARGET_MAJOR > 5\n#endif", "-T"),
        ("#defien N 3", "not a directive"),
        ("#pragma pack_matrix(rows)", "row_major"),
    ],
)
def test_error_names_the_line(second_line, words):
    with pytest.raises(DxilError) as raised:
        declared_layouts(f"// first\n{second_line}\n")
    assert raised.value.line == 2
    assert words in str(raised.value)


def test_error_in_an_included_file_names_it(tmp_path):
    (tmp_path / "bad.hlsli").write_text("\n\nwhat a;", encoding="utf-8")
    with pytest.raises(DxilError, match=r"line 3.*bad\.hlsli: 'what'"):
        declared_layouts('#include "bad.hlsli"', ["-I", tmp_path])


@pytest.mark.parametrize("args", ["-D", "-D 3=4", "-Zpr -Zpc", "-spirv", '-I "open'])
def test_bad_command_line(args):
    with pytest.raises(DxilError):
        declared_layouts("float a;", args)


def chain(first, template, length):
    return "\n".join([first, *(template.format(n=n + 1, previous=n) for n in range(length))]) + "\n"


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(chain("#define M0 x", "#define M{n} M{previous} M{previous}", 60) + "M60", id="macros"),
        pytest.param(chain("#define M0 x", "#define M{n} M{previous}", 2000) + "M2000", id="macro chain"),
        pytest.param("#define J(a) a##a\n#define K(a) J(a)\n" + "K(" * 45 + "x" + ")" * 45, id="pasting"),
        pytest.param("#define W(a) " + "a " * 2000 + "\nW(W(W(x)))", id="wide macro"),
        pytest.param(
            chain("struct S0 { int a; };", "struct S{n} {{ S{previous} a, b; }};", 60) + "S60 s;", id="structs"
        ),
        pytest.param(chain("struct S0 {};", "struct S{n} {{ S{previous} a; }};", 500), id="struct chain"),
        pytest.param("template <int N> struct T { T<N + 1> t; }; T<0> t;", id="endless template"),
        pytest.param(
            "template <int N, int M> struct T { T<N - 1, 2 * M> a; T<N - 1, 2 * M + 1> b; };"
            "template <int M> struct T<0, M> {}; T<24, 0> t;",
            id="branching template",
        ),
        pytest.param("float a[" + "(" * 5000 + "1" + ")" * 5000 + "];", id="brackets"),
        pytest.param("namespace n {" * 5000, id="namespaces"),
        pytest.param("float a[2000000000][2000000000];", id="array"),
    ],
)
def test_growth_is_bounded(source):
    with pytest.raises(LimitError) as raised:
        declared_layouts(source)
    assert raised.value.line


def test_a_file_that_includes_itself(tmp_path):
    path = tmp_path / "loop.hlsl"
    path.write_text('#include "loop.hlsl"\n' * 2, encoding="utf-8")
    with pytest.raises(LimitError, match="include"):
        declared_layouts(path)


def test_damaged_source_raises_only_located_errors():
    chooser = random.Random(1)
    names = ["cb_template_namespace", "cb_bitfields", "cb_matrix_pragma", "cb_packoffset", "cb_constantbuffer_array"]
    sources = [corpus.hlsl(f"valid/{name}") for name in names]
    words = [word for source in sources for word in TOKEN.findall(source)] + ["", "\n#define ", "\n#if ", "##"] * 30
    refused = 0
    for _ in range(400):
        source = chooser.choice(sources)
        for _ in range(2):
            found = chooser.choice(list(TOKEN.finditer(source)))
            source = source[: found.start()] + chooser.choice(words) + source[found.end() :]
        try:
            declared_layouts(source)
        except DxilError as error:
            refused += 1
            assert error.line, source
    assert 100 < refused < 400
