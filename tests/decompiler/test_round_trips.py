"""Decompiled HLSL goes through the real compiler again, and must keep its interface and its results."""

import numpy as np
import pytest

import dxilkit
from tests.support import corpus, programs, runs
from tests.support.decompiling import compiled, recompiled
from tests.support.dxc import needs_dxc
from tests.support.tables import rows

pytestmark = needs_dxc

# Every stage and family of operations that DXC 1.6 knows.
INTERFACES = (
    "atomic_64bit", "atomic_float_exchange", "atomic_groupshared", "atomic_resources", "cb_16bit_mixed", "cb_bitfields",
    "cb_constantbuffer_array", "cb_dynamic_matrix", "cb_globals", "cb_heap_only", "cb_inheritance", "cb_min16",
    "cb_packoffset", "cb_same_stripped", "cb_tbuffer", "debug_od_lib", "demo_meshlet_cull_as", "demo_meshlet_ms",
    "demo_path_tracer_lib", "demo_terrain_ds", "demo_terrain_hs", "flow_wave_break", "gs_four_streams", "lib_imports",
    "math_special_constants", "mem_groupshared_types", "res_arrays_spaces", "res_counters", "res_raw_templated",
    "rq_all_methods", "rt_all_stages", "rt_payload_qualifiers", "sig_barycentrics", "sig_packing_stable",
    "sig_ps_system_values", "tex_feedback", "tex_get_dimensions", "tex_tiled_status", "type_int64", "type_pack_unpack",
    "wave_multi_prefix",
)  # fmt: skip
SLOTS = ("resource_class", "space", "register", "count")
PLACES = ("signature", "semantic", "semantic_index", "row", "column", "mask", "interpolation")


@pytest.mark.parametrize(("number", "case"), list(enumerate(runs.CASES)))
def test_it_computes_what_another_implementation_did(number, case):
    build = runs.BUILDS[number % len(runs.BUILDS)]
    runs.assert_runs_right(recompiled(runs.shader(case, build)), case)


@pytest.mark.parametrize("name", INTERFACES)
def test_it_keeps_the_interface(name):
    shader = dxilkit.load(corpus.path(f"valid/{name}"))
    again = recompiled(shader)
    assert set(rows(again.resources, *SLOTS)) <= set(rows(shader.resources, *SLOTS))
    assert set(rows(again.signatures, *PLACES)) == set(rows(shader.signatures, *PLACES))
    assert set(rows(again.properties, "property", "value")) == set(rows(shader.properties, "property", "value"))


@pytest.mark.parametrize(
    "name", ["cb_array_matrix", "cb_bool", "cb_double", "cb_dynamic_offset", "cb_matrix_row_major", "cb_same_stripped"]
)
def test_it_reads_the_same_bytes_of_a_cbuffer(name):
    shader = dxilkit.load(corpus.path(f"valid/{name}"))
    chance = np.random.default_rng(0)
    content = chance.uniform(1, 2, 4096).astype(np.float32)
    bindings = {f"b{register},space{space}": content for register, space in rows(shader.cbuffers, "register", "space")}
    assert dxilkit.diff(shader, recompiled(shader)).run(bindings, rtol=1e-5).same


def results(shader, key, **given):
    bindings = {key: np.zeros(12 * programs.THREADS, np.uint32), **given}
    found = shader.run(bindings, groups=1, check=False).resources[key]
    assert found.any()
    return found


@pytest.mark.parametrize("seed", range(12))
def test_any_reducible_graph(seed):
    shader = dxilkit.parse(programs.random_graph(seed))
    # The optimiser of DXC 1.6 loses operands of a phi after a switch.
    np.testing.assert_array_equal(results(recompiled(shader, "-Od"), "heap[0]"), results(shader, "heap[0]"))


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program(seed):
    shader = compiled(programs.random_hlsl(seed), "cs_6_0", "-O3" if seed % 3 else "-Od")
    given = np.random.default_rng(seed).integers(0, 1 << 32, 4 * programs.THREADS, dtype=np.uint32)
    np.testing.assert_array_equal(results(recompiled(shader), "u0", t0=given), results(shader, "u0", t0=given))


@pytest.mark.parametrize("name", ["math_precise", "demo_bindless_gbuffer_ps", "res_arrays_spaces"])
def test_it_keeps_precise_and_non_uniform_indices(name):
    shader = dxilkit.load(corpus.path(f"valid/{name}"))
    text = shader.decompile().text
    assert "precise " in text or "NonUniformResourceIndex(" in text
    assert "marks" not in set(dxilkit.diff(shader, recompiled(shader)).changes["area"])


def test_a_wave_operation_stays_after_its_loop():
    shader = compiled(
        """RWStructuredBuffer<uint> sums;
        [numthreads(32, 1, 1)] void main(uint id : SV_GroupIndex) {
            uint value = id;
            [loop] while (true) { value = value * 3 + 1; if (value % 7 == 0) break; if (value > 9000) return; }
            sums[id] = WaveActiveSum(value);
        }""",
        "cs_6_0",
    )
    np.testing.assert_array_equal(results(recompiled(shader), "u0"), results(shader, "u0"))
