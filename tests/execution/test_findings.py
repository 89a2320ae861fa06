"""Each check, on a shader that has the fault and on one that comes close."""

import numpy as np
import pytest

import dxilkit
from dxilkit.execution import job
from dxilkit.ir import types
from tests.support import runs, snippets
from tests.support.dxc import needs_dxc
from tests.support.executing import INF, NAN, compiled, found, run_lines

SYNC = snippets.call("Barrier", barrierMode=9)
SHARED = "@cells = external addrspace(3) global [4 x i32]\n@floats = external addrspace(3) global [4 x float]"
PLACES = [
    f"%{name} = getelementptr [4 x i32], [4 x i32] addrspace(3)* @cells, i32 0, i32 {index}"
    for name, index in (("own", "%id"), ("next", "%other"), ("first", 0))
]


def store(place, value="%id"):
    return f"store i32 {value}, i32 addrspace(3)* %{place}"


def load(place):
    return f"load i32, i32 addrspace(3)* %{place}"


def add(place):
    return f"atomicrmw add i32 addrspace(3)* %{place}, i32 1 seq_cst"


def in_group(*lines):
    return run_lines(*PLACES, *lines, head=SHARED, other=("i32", [1, 2, 3, 0]))


def kinds(run):
    """Without the barriers, which only the four threads that are used come to."""
    return [kind for kind, _, _ in found(run) if kind != "DivergentBarrier"]


FILLED = [store("own"), SYNC]


@pytest.mark.parametrize(
    "lines",
    [
        [store("own"), load("next")],
        [*FILLED, load("next"), store("own", 7)],
        [*FILLED, load("first"), load("own"), store("own", 7)],
        [store("own"), store("next")],
        [store("first")],
        [store("own"), add("next")],
        [*FILLED, add("first"), load("own")],
        [*FILLED, load("next"), add("own")],
        [store("own"), snippets.call("Barrier", barrierMode=8), load("next")],
        [store("own"), snippets.call("Barrier", barrierMode=3), load("next")],
        [
            store("own"),
            snippets.handle("u", "RawBuffer"),
            snippets.call("BarrierByMemoryHandle", object="%u", SemanticFlags=1),
            load("next"),
        ],
    ],
)
def test_a_race(lines):
    assert kinds(in_group(*lines)) == ["GroupSharedRace"]


@pytest.mark.parametrize(
    "lines",
    [
        [*FILLED, load("next"), load("first")],
        [store("own"), load("own"), store("own", 7)],
        [*FILLED, load("next"), SYNC, store("own", 7)],
        [store("first", 7), store("first", 7)],
        [*FILLED, add("first"), add("next"), SYNC, load("first")],
        [store("own"), snippets.call("BarrierByMemoryType", MemoryTypeFlags=2, SemanticFlags=3), load("next")],
    ],
)
def test_no_race(lines):
    assert kinds(in_group(*lines)) == []


def test_a_race_names_the_place_and_the_other_thread():
    (message,) = in_group(store("own"), load("next")).findings["message"]
    assert message == "reads element 1 of cells, which thread 1 of its group wrote, with no barrier between"


def test_a_read_of_what_nothing_wrote():
    assert kinds(in_group(store("first", 7), SYNC, load("own"))) == ["UnwrittenRead"]
    assert found(in_group(add("own"))) == [("UnwrittenRead", 4, 0)]
    local = [
        "%p = alloca i32\nbr i1 %on, label %set, label %get",
        "set:\nstore i32 1, i32* %p\nbr label %get",
        "get:\nload i32, i32* %p",
    ]
    assert found(run_lines(*local, on=("i1", [1, 1, 0]))) == [("UnwrittenRead", 1, 2)]
    assert found(run_lines(*local, on=("i1", [1, 1, 1]))) == []


@needs_dxc
def test_a_barrier_may_be_missed_by_a_whole_group_but_not_by_part_of_one():
    shader = compiled("""
        uint count; RWBuffer<uint> result;
        [numthreads(6, 1, 1)] void main(uint id : SV_DispatchThreadID) {
          if (id >= count) return;
          GroupMemoryBarrierWithGroupSync();
          result[id] = WaveActiveSum(id);
        }""")
    assert found(shader.run({"$Globals": {"count": 12}}, groups=3)) == []
    run = shader.run({"$Globals": {"count": 10}}, groups=3)
    assert found(run) == [("DivergentBarrier", 4, 6)]
    assert run.findings["message"][0] == "only 4 of the 6 threads of its group reach the barrier"


@pytest.mark.parametrize(
    ("indices", "is_marked", "expected"),
    [
        ([0, 0, 0, 0, 1, 1, 2, 1], "false", [("NonUniformIndex", 1, 6)]),
        ([0, 0, 0, 0, 1, 1, 2, 1], "true", []),
        ([0, 0, 0, 0, 1, 1, 1, 1], "false", []),
    ],
)
def test_an_index_that_varies_within_a_wave_needs_the_mark(indices, is_marked, expected):
    call = snippets.call("CreateHandleFromHeap", index="%i", samplerHeap="false", nonUniformIndex=is_marked)
    assert found(run_lines(call, i=("i32", indices))) == expected


def writing(*lines, value="%out", head=SHARED, **columns):
    """Each thread stores the bits of a float."""
    end = [
        snippets.handle("u", "StructuredBuffer", 1 << 12, 4),
        f"%bits = bitcast float {value} to i32",
        snippets.call("BufferStore", types.I32, uav="%u", coord0="%id", coord1=0, value0="%bits", mask=1),
    ]
    return run_lines(*lines, *end, head=head, bindings={"heap[0]": np.zeros(4, "f4")}, **columns)


def messages(run):
    return run.findings.query("kind in ('NaN', 'Infinity')")["message"].tolist()


ROOT = f"%bad = {snippets.call('Sqrt', value='%x')}"


def test_a_nan_is_traced_to_the_infinity_that_it_came_from():
    run = writing(
        f"%scale = {snippets.call('Rsqrt', value='%x')}", "%out = fmul float %scale, %x", x=("float", [1, 0, 4, 0])
    )
    assert found(run) == [("NaN", 2, 1)]
    assert messages(run) == ["Rsqrt(0.0) gives inf, which becomes NaN at %out and reaches heap[0]"]


def test_each_origin_has_its_own_row_and_an_infinity_is_told_from_a_nan():
    run = writing(ROOT, "%ratio = fdiv float 1.0, %x\n%out = fadd float %ratio, %bad", x=("float", [1, 0, -4]))
    assert found(run) == [("NaN", 1, 2), ("Infinity", 1, 1)]
    assert messages(run) == [
        "Sqrt(-4.0) gives NaN, which reaches heap[0]",
        "fdiv(1.0, 0.0) gives inf, which reaches heap[0]",
    ]


def test_a_nan_that_is_dropped_on_the_way_is_not_blamed():
    dropped = f"%safe = {snippets.call('Saturate', value='%bad')}"
    assert found(writing(ROOT, dropped, value="%safe", x=("float", [-1]))) == []
    chosen = "%other = fdiv float 0.0, 0.0\n%out = select i1 %on, float %bad, float %other"
    assert messages(writing(ROOT, chosen, x=("float", [-1]), on=("i1", [0]))) == [
        "fdiv(0.0, 0.0) gives NaN, which reaches heap[0]"
    ]
    # The fifth thread's store is out of bounds.
    assert messages(writing(ROOT, value="%bad", x=("float", [1, 1, 1, 1, -1]))) == []


@pytest.mark.parametrize(
    "way",
    [
        "br i1 true, label %a, label %b\na:\nbr label %b\nb:\n%out = phi float [ 1.0, %used ], [ %bad, %a ]",
        "%p = alloca float\nstore float %bad, float* %p\n%out = load float, float* %p",
        f"%out = {snippets.call('WaveReadLaneAt', value='%bad', lane=1)}",
        f"%out = {snippets.call('DerivFineX', value='%bad')}",
        "%v = insertelement <2 x float> undef, float %bad, i32 1\n%out = extractelement <2 x float> %v, i32 1",
        "%p = getelementptr [4 x float], [4 x float] addrspace(3)* @floats, i32 0, i32 %id\n"
        f"store float %bad, float addrspace(3)* %p\n{SYNC}\n%out = load float, float addrspace(3)* "
        "getelementptr ([4 x float], [4 x float] addrspace(3)* @floats, i32 0, i32 1)",
    ],
)
def test_a_nan_is_followed_through_phis_memory_and_other_lanes(way):
    run = writing(ROOT, way, x=("float", [1, -2, 1, 1]))
    assert messages(run) == ["Sqrt(-2.0) gives NaN, which reaches heap[0]"]
    assert ("NaN", 1, 1) in found(run)


def test_a_nan_is_followed_into_a_call_and_out_of_it():
    callee = "define float @twice(float %a) {\n%b = fadd float %a, %a\nret float %b\n}"
    run = writing(ROOT, "%out = call float @twice(float %bad)", head=callee, x=("float", [1, -2]))
    assert messages(run) == ["Sqrt(-2.0) gives NaN, which reaches heap[0]"]


@needs_dxc
def test_births_in_a_loop_are_counted_over_all_batches(monkeypatch):
    monkeypatch.setattr(job, "BATCH_LANES", 1024)
    shader = compiled("""
        RWStructuredBuffer<float> result;
        [numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {
          float x = 2;
          [loop] for (uint i = 0; i < (id % 100 == 77 ? 9 : 1); i++) x *= x;
          result[id] = x;
        }""")
    run = shader.run(groups=40)
    assert found(run) == [("Infinity", len(range(77, 2560, 100)), 77)]
    assert messages(run) == ["fmul(1.8446744e+19, 1.8446744e+19) gives inf, which reaches result"]


def test_a_nan_that_came_in_is_blamed_on_the_input_unless_its_pixel_is_discarded():
    normals = np.ones((2, 2, 3), np.float32)
    normals[1, 0, 0] = NAN
    shader = dxilkit.sample("bindless_gbuffer")
    run = shader.run(inputs={"NORMAL": normals, "MATERIAL": 0})
    assert messages(run) == ["the input NORMAL gives NaN, which reaches SV_Target1.x"]
    assert found(run) == [("NaN", 1, 2)]
    assert found(shader.run({"heap[2]": np.zeros((1, 1, 4))}, inputs={"NORMAL": normals, "MATERIAL": 1})) == []


def test_a_finding_has_its_line_of_hlsl():
    findings = dxilkit.sample("debug_fog").run({"Fog": {"density": 0, "falloff": -INF}}, size=(2, 2)).findings
    assert findings[["kind", "source_line"]].to_numpy().tolist() == [["NaN", 12]]
    assert findings["source"][0].startswith("float thickness =")


def test_an_unchecked_run_does_not_pass_for_a_clean_one():
    run = dxilkit.sample("triangle_vs").run(check=False)
    assert "not checked" in repr(run)
    with pytest.raises(dxilkit.DxilError, match="was not checked"):
        run.findings  # noqa: B018


@pytest.mark.parametrize("case", runs.CASES)
def test_a_correct_shader_has_no_race_and_reads_nothing_unwritten(case):
    bindings, keywords = runs.arguments(case)
    found_kinds = set(runs.shader(case, "_od").run(bindings, **keywords).findings["kind"])
    assert found_kinds <= {"NaN", "Infinity", "OutOfBounds"}
