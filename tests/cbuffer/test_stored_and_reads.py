"""Layouts from each source, and loads mapped to fields."""

import pytest

import dxilkit
from dxilkit.cbuffer.stored import cbuffer_layouts
from dxilkit.tables.cbuffers import fields_table
from tests.support import corpus
from tests.support.cbuffers import advice, load, shader, unread

ROWS = "float4 before; float4 a[4]; float4 between; float4 b[8]; float4 after"


def fields_read(parsed):
    return parsed.cbuffer_reads["field"].tolist()


@pytest.mark.parametrize(
    ("arithmetic", "field"),
    [
        ("%row = add i32 %i, 1", "a[%i].x"),
        ("%row = add i32 3, %i", "a[%i + 2].x"),
        ("%row = add i32 %i, 5", "b[%i - 1].x"),
        ("%row = sub i32 4, %i", "a[3 - %i].x"),
        ("%row = sub i32 5, %i", "a[4 - %i].x"),
        ("%t = mul i32 3, %i\n%row = add i32 %t, 6", "b[3 * %i].x"),
        ("%t = shl i32 %i, 1\n%u = or i32 %t, 1\n%row = add i32 %u, 6", "b[2 * %i + 1].x"),
        ("%t = mul i32 %i, 32\n%u = add i32 %t, 96\n%row = lshr i32 %u, 4", "b[2 * %i].x"),
        ("%t = and i32 14, 6\n%row = add i32 %t, %i", "b[%i].x"),
        ("%t = or i32 %i, 1\n%row = add i32 %t, 6", "b[%t].x"),
        ("%t = add i32 %i, %j\n%row = add i32 %t, 6", "b[%i + %j].x"),
        ("%t = mul i32 %i, %j\n%row = add i32 %t, 6", "b[%t].x"),
        ("%row = select i1 %c, i32 7, i32 9", "b[%row - 6].x"),
        ("%row = select i1 %c, i32 0, i32 14", "before.x or after.x"),
        (
            "%t = add i32 %i, 1\n%u = add i32 %j, 6\n%row = select i1 %c, i32 %t, i32 %u",
            "a[%row - 1].x or b[%row - 6].x",
        ),
        (
            "br label %l\nl:\n%row = phi i32 [6, %entry], [%n, %l]\n"
            "%n = add i32 %row, 2\nbr i1 %c, label %l, label %e\ne:",
            "b[%row - 6].x",
        ),
    ],
)
def test_a_dynamic_row_is_followed_to_its_array(arithmetic, field):
    parsed = shader(ROWS, arithmetic, load("%row"))
    assert fields_read(parsed) == [field]
    names = {name.partition("[")[0].partition(".")[0] for name in field.split(" or ")}
    assert unread(parsed) == {"before", "a", "between", "b", "after"} - names


def test_braces_in_a_name_stay_text():
    parsed = shader(ROWS, "%row = add i32 %i, 1", load("%row"), edits=[('!"a"', '!"{0}{"')])
    assert fields_read(parsed) == ["{0}{[%i].x"]


def test_a_dynamic_read_has_a_base_and_stride_but_no_offset():
    (read,) = shader(ROWS, "%t = shl i32 %i, 1\n%row = add i32 %t, 6", load("%row", 2)).cbuffer_reads.to_dict("records")
    assert (read["offset"], read["is_dynamic"], read["base"], read["stride"]) == (None, True, 104, 32)


def test_an_index_that_starts_where_two_arrays_meet_may_be_either():
    parsed = shader("float4 a[4]; float4 b[4]", "%row = add i32 %i, 3", load("%row"))
    assert fields_read(parsed) == ["b[%i - 1].x or a[%i + 3].x"]


def test_the_lanes_taken_tell_two_arrays_apart():
    parsed = shader("float a[4]; float4 b[4]", "%row = add i32 %i, 3", load("%row", 3))
    assert unread(parsed) == {"a"}


def test_no_field_is_called_unread_when_an_index_fits_no_array():
    parsed = shader("float4 a; float4 b", load("%i"))
    assert unread(parsed) == set()
    assert "; Data, at an index that fits no array" in parsed.disassemble()


def test_a_long_chain_of_arithmetic_needs_no_recursion():
    chain = "\n".join(f"%t{n + 1} = add i32 %t{n}, {(-1) ** n}" for n in range(4000))
    assert fields_read(shader(ROWS, "%t0 = add i32 %i, 6", chain, load("%t4000"))) == ["b[%i].x"]


def test_a_value_defined_by_itself_ends():
    assert len(shader(ROWS, "%row = add i32 %row, 1", load("%row")).cbuffer_reads) == 1


def test_loads_by_byte_offset():
    call = "%{} = call float @dx.op.cbufferLoad.f32(i32 58, %dx.types.Handle %h, i32 {}, i32 4)"
    scaled = "%t = shl i32 %i, 4\n%u = add i32 %t, 20\n%w = shl i32 %j, 2"
    parsed = shader(ROWS, scaled, call.format("x", 88), call.format("y", "%u"), call.format("z", "%w"))
    assert fields_read(parsed) == ["between.z", "a[%i].y", "before[%j]"]


def test_a_component_of_merged_rows_reads_both():
    merge = "%m = select i1 %c, %dx.types.CBufRet.f32 %p, %dx.types.CBufRet.f32 %q"
    taken = "%x = extractvalue %dx.types.CBufRet.f32 %m, 1"
    parsed = shader(ROWS, load(0, name="p", lanes=()), load(5, name="q", lanes=()), merge, taken)
    assert "; Data.before.y or Data.between.y" in parsed.disassemble()


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("reported/dynamic_cbuffer_index", "; Mixer.gain[%3]"),
        ("reported/struct_array_dynamic", "; Pose.bones[%2].shift.z"),
        ("valid/cb_dynamic_array", "; Tables.grid[%24][%2].y"),
        ("valid/cb_dynamic_matrix", "; Indexed.many[%7]._m10"),
        ("valid/cb_sm66_arrays", "; decals[1].size.y"),
        ("valid/cb_sm66_arrays", "; decals[%26].center.x"),
        ("valid/cb_sm66_arrays", "; Lookup.table[%13].x"),
        ("valid/cb_library_multi", "; Shared.forExport[%i]"),
        ("valid/cb_heap_only", "; ResourceDescriptorHeap[7].c1_array[%12]"),
    ],
)
def test_the_listing_names_what_is_read(name, comment):
    assert comment in dxilkit.load(corpus.path(name)).disassemble()


@pytest.mark.parametrize(
    "name",
    ["inheritance", "array_multidim", "bool", "min16", "texturebuffer", "empty_struct", "random_04", "random_17"],
)
def test_the_comment_header_gives_the_same_fields_as_reflection(name):
    stored = dxilkit.load(corpus.path(f"valid/cb_{name}")).cbuffer_fields
    commented = dxilkit.parse(corpus.listing(f"valid/cb_{name}")).cbuffer_fields
    assert set(commented["origin"]) == {"comments"}
    columns = ["cbuffer", "path", "type", "offset", "size", "is_read"]
    whole = stored[stored["bit_width"].isna()][columns]
    assert commented[~commented["path"].str.contains("bitfields_")][columns].values.tolist() == whole.values.tolist()


@pytest.mark.parametrize("edit", [("float master;", "flaot master;"), ("0 Size:   100", "500 Size:   100")])
def test_a_garbled_comment_header_is_not_trusted(edit):
    text = corpus.edited("reported/dynamic_cbuffer_index", edit)
    assert dxilkit.parse(text).cbuffers["origin"].tolist() == ["inferred"]


def test_a_stripped_buffer_is_inferred_and_claims_no_padding():
    stripped = dxilkit.load(corpus.path("reported/stripped_reflection"))
    (buffer,) = stripped.cbuffers.to_dict("records")
    assert (buffer["origin"], buffer["size"], buffer["padding"]) == ("inferred", 36, None)
    fields = stripped.cbuffer_fields[["path", "type", "offset"]].values.tolist()
    assert fields == [["c0", "float4", 0], ["c2_x", "int", 32]]
    assert "inferred" in stripped.cbuffer()._repr_html_()


@pytest.mark.parametrize(
    ("arithmetic", "offset", "type_"),
    [
        ("%row = add i32 %i, 1", 16, "float[13]"),
        ("%t = and i32 %i, 3\n%row = add i32 %t, 1", 16, "float[4]"),
        ("%row = sub i32 4, %i", 16, "float[4]"),
        ("%t = shl i32 %i, 1\n%row = add i32 %t, 6", 96, "float[4]"),
    ],
)
def test_an_inferred_array_ends_at_its_bound_or_the_next_read(arithmetic, offset, type_):
    parsed = shader(ROWS, arithmetic, load("%row"), load(0, name="p"), load(14, name="q"), annotated=False)
    assert parsed.cbuffer_fields[["offset", "type"]].values.tolist() == [[0, "float"], [offset, type_], [224, "float"]]


def test_stored_layouts_read_no_function_body():
    code = dxilkit.load(corpus.path("valid/cb_inheritance"))._content.runtime_code
    assert cbuffer_layouts(code)[0].size == 172
    assert fields_table(code, with_usage=False)["is_read"].isna().all()
    assert all(function.read_body for function in code.module.definitions)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("[4 x <4 x float>]", "[1000000000 x <4 x float>]", "expands to more"),
        ("[4 x <4 x float>]", "[4 x %Data]", "itself"),
    ],
)
def test_an_impossible_annotation_falls_back_to_inference_and_says_so(old, new, problem):
    parsed = shader(ROWS, load(0), edits=[(old, new)])
    assert parsed.cbuffers["origin"].tolist() == ["inferred"]
    assert problem in parsed.cbuffer()._repr_html_()
    assert problem in advice(parsed)["Advice.CBufferLayoutUnusable"]


def test_a_shader_without_buffers_has_empty_tables_of_the_same_types():
    empty, full = dxilkit.sample("blur"), dxilkit.sample("pbr")
    for table in ("cbuffers", "cbuffer_fields", "cbuffer_reads"):
        assert getattr(empty, table).empty
        assert getattr(empty, table).dtypes.equals(getattr(full, table).dtypes)


@pytest.mark.parametrize(
    "arithmetic",
    [
        "%t = add i32 80, 0\n%row = lshr i32 %t, 4",
        "%t = xor i32 7, 2\n%row = urem i32 %t, 9",
        "%t = lshr i64 21474836480, 32\n%row = trunc i64 %t to i32",
        "%t = icmp slt i32 -1, 0\n%row = select i1 %t, i32 5, i32 %i",
    ],
)
def test_arithmetic_on_constants_is_a_constant_row(arithmetic):
    reads = shader(ROWS, arithmetic, load("%row", 1)).cbuffer_reads
    assert reads[["field", "offset", "is_dynamic"]].values.tolist() == [["between.y", 84, False]]
