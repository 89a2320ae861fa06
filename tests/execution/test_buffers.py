"""Buffers, variables and atomics."""

import numpy as np
import pytest

from dxilkit import DxilError
from dxilkit.ir import types
from tests.support import snippets
from tests.support.executing import ONES, Bound, found, result, run_lines, run_operation, value_of

WORDS = np.arange(1, 7, dtype=np.uint32)


@pytest.mark.parametrize("name", ["BufferLoad", "RawBufferLoad"])
def test_a_byte_address_load_is_cut_off_by_component(name):
    assert result(name, "i32", srv=Bound("RawBuffer", WORDS), index=[4, 16, -4]) == [
        [2, 3, 4, 5],
        [5, 6, 0, 0],
        [0] * 4,
    ]


def test_a_load_is_blamed_only_for_the_components_that_are_used():
    def run(member):
        take = [f"%x = extractvalue %dx.types.ResRet.i32 %r, {member}"]
        return run_operation("BufferLoad", "i32", srv=Bound("RawBuffer", WORDS), index=[20], then=take)

    assert found(run(0)) == []
    assert run(1).findings["message"].tolist() == ["byte 24 is outside heap[0], which has 24"]


def test_a_structured_load_does_not_reach_the_next_element():
    srv = Bound("StructuredBuffer", WORDS, 12)
    assert result("RawBufferLoad", "i32", srv=srv, index=[0, 1, 2], elementOffset=4) == [
        [2, 3, 0, 0],
        [5, 6, 0, 0],
        [0] * 4,
    ]
    assert result("GetDimensions", handle=srv)[0][0] == 2


def test_a_double_need_only_start_on_a_word():
    data = b"\0" * 4 + np.array([1.5]).tobytes()
    assert result("RawBufferLoad", "double", srv=Bound("RawBuffer", data), index=[4])[0][0] == 1.5


@pytest.mark.parametrize(("name", "index"), [("BufferStore", "coord0"), ("RawBufferStore", "index")])
def test_a_store_keeps_to_its_mask_and_is_dropped_out_of_bounds(name, index):
    uav = Bound("RawBuffer", WORDS, writable=True)
    run = run_operation(name, "i32", uav=uav, **{index: [0, 20, 400]}, value0=[10, 20, 30], value1=9, value2=8, mask=3)
    assert run.resources["heap[0]"].tolist() == [10, 9, 3, 4, 5, 20]
    assert found(run) == [("OutOfBounds", 2, 1)]


def test_a_read_only_buffer_cannot_be_written():
    with pytest.raises(DxilError, match="ByteAddressBuffer, which cannot be written"):
        run_operation("BufferStore", "i32", uav=Bound("RawBuffer", WORDS), coord0=0, value0=1, mask=1)


def test_vectors_are_loaded_and_stored_whole():
    vector = types.vector(types.FLOAT, 4)
    run = run_lines(
        snippets.handle("u", "RawBuffer", 1 << 12, 0),
        f"%r = {snippets.call('RawBufferVectorLoad', vector, buf='%u', index=4, alignment=4)}",
        "%v = extractvalue %dx.types.ResRet.v4f32 %r, 0",
        snippets.call("RawBufferVectorStore", vector, uav="%u", index=0, value0="%v", alignment=4),
        bindings={"heap[0]": WORDS.astype("f4")},
    )
    assert run.resources["heap[0]"].tolist() == [2, 3, 4, 5, 5, 6]


def test_cbuffers_are_read_by_row_or_by_byte():
    handle = Bound("CBuffer", WORDS.astype("f4"), 24)
    assert result("CBufferLoadLegacy", handle=handle, regIndex=[1, 2]) == [[5, 6, 0, 0], [0] * 4]
    assert result("CBufferLoad", handle=handle, byteOffset=[8, 24], alignment=4) == [3, 0]


def test_a_counter_hands_out_each_number_once():
    uav = Bound("StructuredBuffer", WORDS, 4, writable=True, counter=True)
    for step, numbers, end in ((1, [0, 1, 2], 3), (-1, [5, 4, 3], 3)):
        run = run_operation("BufferUpdateCounter", uav=uav, inc=step, threads=3)
        assert (value_of(run).tolist(), run.counters["heap[0]"]) == (numbers, end)


def as_signed(number):
    return number - (number >> 31 << 32)


IN_TURN = {
    "add": lambda old, new: old + new & ONES,
    "and": lambda old, new: old & new,
    "or": lambda old, new: old | new,
    "xor": lambda old, new: old ^ new,
    "min": lambda old, new: min(old, new, key=as_signed),
    "max": lambda old, new: max(old, new, key=as_signed),
    "umin": min,
    "umax": max,
    "xchg": lambda old, new: new,
}


@pytest.mark.parametrize("kind", ["RawBuffer", "Texture1D"])
@pytest.mark.parametrize("operation", IN_TURN)
def test_atomics_act_as_if_threads_took_turns(operation, kind):
    chance = np.random.default_rng(2)
    start, places, values = (chance.integers(0, top, count) for top, count in ((2**32, 5), (5, 64), (2**32, 64)))
    memory, seen = start.tolist(), []
    for place, value in zip(places.tolist(), values.tolist(), strict=True):
        seen.append(as_signed(memory[place]))
        memory[place] = IN_TURN[operation](memory[place], value)
    run = run_operation(
        "AtomicBinOp",
        "i32",
        handle=Bound(kind, start.astype("u4"), 0x105, writable=True),
        atomicOp=list(IN_TURN).index(operation),
        offset0=(places * (4 if kind == "RawBuffer" else 1)).tolist(),
        newValue=values.tolist(),
    )
    assert (value_of(run).tolist(), run.resources["heap[0]"].tolist()) == (seen, memory)


def test_compare_exchange_acts_as_if_threads_took_turns():
    places, expected, values = np.random.default_rng(3).integers(0, 3, (3, 64)).tolist()
    memory, seen = [0, 1, 2], []
    for place, old, new in zip(places, expected, values, strict=True):
        seen.append(memory[place])
        memory[place] = new if memory[place] == old else memory[place]
    handle = Bound("StructuredBuffer", np.arange(3, dtype="u8"), 8, writable=True)
    run = run_operation(
        "AtomicCompareExchange", "i64", handle=handle, offset0=places, offset1=0, compareValue=expected, newValue=values
    )
    assert (value_of(run).tolist(), run.resources["heap[0]"].tolist()) == (seen, memory)


def test_a_texel_of_64_bits_carries_between_its_halves():
    handle = Bound("TypedBuffer", np.array([ONES], "u8"), 0x205, writable=True)
    run = run_operation("AtomicBinOp", "i64", handle=handle, atomicOp=0, offset0=0, newValue=[1, 2])
    assert run.resources["heap[0]"].tolist() == [2**32 + 2]


def test_groupshared_atomics():
    run = run_lines(
        "store i32 5, i32 addrspace(3)* @cell",
        snippets.call("Barrier", barrierMode=9),
        "%sum = atomicrmw add i32 addrspace(3)* @cell, i32 %x seq_cst",
        "%pair = cmpxchg i32 addrspace(3)* @cell, i32 11, i32 %x seq_cst seq_cst",
        "%won = extractvalue { i32, i1 } %pair, 1",
        head="@cell = external addrspace(3) global i32",
        x=("i32", [1, 2, 3]),
    )
    assert (value_of(run, "%sum").tolist(), value_of(run, "%won").tolist()) == ([5, 6, 8], [True, False, False])


def test_a_pointer_may_lead_each_thread_to_another_variable():
    run = run_lines(
        "%local = alloca { i32, [2 x float] }",
        "store { i32, [2 x float] } { i32 1, [2 x float] [float 2.0, float 3.0] }, { i32, [2 x float] }* %local",
        "%member = getelementptr { i32, [2 x float] }, { i32, [2 x float] }* %local, i32 0, i32 1, i32 1",
        "%p = select i1 %is_local, float* %member, float* @static",
        "%old = load float, float* %p",
        "%new = fadd float %old, %x",
        "store float %new, float* %p",
        "%whole = load { i32, [2 x float] }, { i32, [2 x float] }* %local",
        "%own = extractvalue { i32, [2 x float] } %whole, 1, 1",
        "%other = load float, float* @static",
        head="@static = internal global float 7.0",
        is_local=("i1", [1, 0, 0]),
        x=("float", [10, 20, 30]),
    )
    assert (value_of(run, "%own").tolist(), value_of(run, "%other").tolist()) == ([13, 3, 3], [7, 27, 37])
    assert found(run) == []


def test_an_index_beyond_a_local_array_does_not_reach_the_next_threads():
    run = run_lines(
        "%array = alloca [2 x i32]",
        "store [2 x i32] zeroinitializer, [2 x i32]* %array",
        "%p = getelementptr [2 x i32], [2 x i32]* %array, i32 0, i32 %i",
        "store i32 9, i32* %p",
        "%r = load [2 x i32], [2 x i32]* %array",
        i=("i32", [2, 1, -1]),
    )
    assert value_of(run).tolist() == [[0, 0], [0, 9], [0, 0]]
    assert run.findings["message"].tolist() == ["element 2 is outside %array, which has 2"]
