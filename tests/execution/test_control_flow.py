"""Branches, loops and calls over many threads, and what stops a run."""

import numpy as np
import pytest

import dxilkit
from dxilkit import DxilError, LimitError
from dxilkit.execution import job
from tests.support import runs, snippets
from tests.support.dxc import needs_dxc
from tests.support.executing import compiled, run_lines, value_of

NESTED = """
RWStructuredBuffer<uint2> result;
[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {
  uint n = id + 1, steps = 0;
  for (uint round = 0; round < id % 5; round++) {
    while (n != 1) {
      if (n > 20000) { result[id] = uint2(n, 1000 + steps); return; }
      steps++;
      switch (n % 4) {
        case 0: n /= 4; continue;
        case 2: n /= 2; break;
        default: n = 3 * n + 1;
      }
      if (steps % 11 == 0) break;
    }
    n += round;
  }
  result[id] = uint2(n, steps);
}"""


def nested(thread):
    n, steps = thread + 1, 0
    for round_ in range(thread % 5):
        while n != 1:
            if n > 20000:
                return [n, 1000 + steps]
            steps += 1
            if n % 4 == 0:
                n //= 4
                continue
            n = n // 2 if n % 4 == 2 else 3 * n + 1
            if steps % 11 == 0:
                break
        n += round_
    return [n, steps]


@needs_dxc
@pytest.mark.parametrize("level", ["-O3", "-Od"])
def test_threads_keep_their_own_values_while_loops_drop_those_that_have_left(level):
    run = compiled(NESTED, "cs_6_0", level).run({"result": np.zeros((9600, 2), "u4")}, groups=150)
    assert run.resources["result"].tolist() == [nested(thread) for thread in range(9600)]


@needs_dxc
def test_a_wave_stays_whole_in_a_loop_and_meets_again_after_it():
    shader = compiled("""
        RWStructuredBuffer<uint> trips;
        RWStructuredBuffer<uint2> result;
        [numthreads(48, 1, 1)] void main(uint id : SV_DispatchThreadID) {
          uint company = 0;
          for (uint i = 0; i < trips[id]; i++) company += WaveActiveCountBits(true);
          result[id] = uint2(company, WaveActiveCountBits(true));
        }""")
    trips = (np.random.default_rng(0).random(48 * 40) ** 40 * 12).astype("u4")
    waves = [wave for group in trips.reshape(-1, 48) for wave in (group[:32], group[32:])]
    expected = [[int(np.minimum(wave, own).sum()), len(wave)] for wave in waves for own in wave]
    assert shader.run({"trips": trips}, groups=40).resources["result"].tolist() == expected


@pytest.mark.parametrize("case", ["run/cs_cluster_atomics", "run/cs_prefix_scan", "run/ps_sphere_impostor"])
def test_results_do_not_depend_on_the_size_of_a_batch(case, monkeypatch):
    monkeypatch.setattr(job, "BATCH_LANES", 40)
    runs.assert_runs_right(runs.shader(case), case)


CALLEE = """
define internal i32 @halvings(i32 %start, i32* %rest) {
entry:
  br label %loop
loop:
  %n = phi i32 [ %start, %entry ], [ %half, %even ]
  %count = phi i32 [ 0, %entry ], [ %next, %even ]
  %is_odd = trunc i32 %n to i1
  br i1 %is_odd, label %odd, label %even
even:
  %half = lshr i32 %n, 1
  %next = add i32 %count, 1
  br label %loop
odd:
  store i32 %n, i32* %rest
  ret i32 %count
}"""


def test_a_call_runs_only_the_threads_that_make_it():
    run = run_lines(
        "%p = alloca i32\n%is_zero = icmp eq i32 %x, 0\nbr i1 %is_zero, label %unused, label %call\ncall:",
        "%r = call i32 @halvings(i32 %x, i32* %p)\n%rest = load i32, i32* %p",
        head=CALLEE,
        x=("i32", [12, 0, 7, 40]),
    )
    assert (value_of(run).tolist(), value_of(run, "%rest").tolist()) == ([2, 0, 3], [3, 7, 5])
    assert run.value("%count", "halvings").counts[:4].tolist() == [3, 0, 1, 4]


def test_phis_take_their_values_at_once():
    run = run_lines(
        "br label %loop\nloop:",
        "%a = phi i32 [ 1, %used ], [ %b, %loop ]\n%b = phi i32 [ 2, %used ], [ %a, %loop ]",
        "%i = phi i32 [ %x, %used ], [ %j, %loop ]\n%j = sub i32 %i, 1\n%more = icmp ne i32 %i, 0",
        "br i1 %more, label %loop, label %done\ndone:\n%r = add i32 %a, 0",
        x=("i32", [0, 1, 2, 3]),
    )
    assert value_of(run).tolist() == [1, 2, 1, 2]


def test_an_endless_loop_is_named_rather_than_the_short_one_inside_it():
    text = snippets.module(
        "br label %forever\nforever:\nbr label %short\nshort:\n%i = phi i32 [ 0, %forever ], [ %j, %short ]",
        "%j = add i32 %i, 1\n%more = icmp ult i32 %j, 3\nbr i1 %more, label %short, label %forever\nnever:",
    )
    with pytest.raises(LimitError, match=r"limit of 500 steps: the loop at block %forever of @main had gone round"):
        dxilkit.parse(text).run(max_steps=500)


def test_calls_that_double_at_each_level_come_to_the_limit_too():
    functions = [
        f"define void @f{n}() {{\ncall void @f{n + 1}()\ncall void @f{n + 1}()\nret void\n}}" for n in range(60)
    ]
    text = snippets.module("call void @f0()", tail="\n".join([*functions, "define void @f60() {\nret void\n}"]))
    with pytest.raises(LimitError, match="@main had not returned"):
        dxilkit.parse(text).run(max_steps=500)


def test_a_deep_chain_of_calls_is_refused():
    functions = [f"define void @f{n}() {{\ncall void @f{n + 1}()\nret void\n}}" for n in range(600)]
    text = snippets.module("call void @f0()", tail="\n".join([*functions, "define void @f600() {\nret void\n}"]))
    with pytest.raises(LimitError, match="nested more than"):
        dxilkit.parse(text).run()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("call void @main()", "recursive"),
        ("%a = add i32 %b, 1\n%b = add i32 %n, 1", "%b is used where it may not have been computed"),
        ("br i1 true, label %a, label %b\na:\nbr label %b\nb:\nbr label %a\nc:", "irreducible"),
        ("br label %a\nb:\nbr label %a\na:\n%p = phi i32 [ 1, %b ]", "no value from block"),
        ("%wide = zext i32 %n to i33", "i33 is not one of DXIL's number types"),
        ("%big = alloca [100000000 x float]", "a run allows a variable"),
        ("store i32 1, i32* null", "the pointer is null"),
        ("unreachable\nafter:", "unreachable"),
        ("%x = call float @dx.op.unary.f32(i32 35, float 1.0)", "FMax is declared with the wrong types"),
        (f"%x = {snippets.call('LoadInput', inputSigId=3)}", "the signature has no element 3"),
        (f"%x = {snippets.call('BufferLoad')}", "the handle is undefined"),
    ],
)
def test_code_that_cannot_run_is_an_error_that_says_why(body, message):
    with pytest.raises(DxilError, match=message):
        dxilkit.parse(snippets.module(body)).run(size=(2, 2))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("billboard", "this geometry shader does not run"),
        ("path_tracer", "this library does not run"),
        ("ray_query_shadow", "do not run on the CPU: AllocateRayQuery"),
        ("literal_swizzle_broken", "a damaged module cannot run"),
    ],
)
def test_another_stage_or_operation_is_named(name, message):
    with pytest.raises(DxilError, match=message):
        dxilkit.sample(name).run()
