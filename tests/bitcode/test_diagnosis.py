"""Each way that bitcode can be wrong, in a module small enough to write as records."""

import gc

import pytest

from dxilkit.assembly.printer import Printer
from dxilkit.bitcode.codes import BlockId as B
from dxilkit.bitcode.codes import ConstantCode as C
from dxilkit.bitcode.codes import FunctionCode as F
from dxilkit.bitcode.codes import MetadataCode as M
from dxilkit.bitcode.codes import ModuleCode as G
from dxilkit.bitcode.codes import TypeCode as T
from dxilkit.bitcode.reader import read_module
from dxilkit.errors import DxilError, LimitError
from tests.support.bitcode import WIDTH, Block, encode, fixed
from tests.support.bitcode import Record as R

VOID, I32, FLOAT, I1, MAIN, SINK, POINTER, ARRAY, VECTOR, PAIR, NEW_TYPE = range(11)
TYPES = [
    R(T.VOID, []), R(T.INTEGER, [32]), R(T.FLOAT, []), R(T.INTEGER, [1]), R(T.FUNCTION, [0, VOID]),
    R(T.FUNCTION, [0, VOID, I32]), R(T.POINTER, [I32, 0]), R(T.ARRAY, [2, I32]), R(T.VECTOR, [2, I32]),
    R(T.STRUCT_ANON, [0, I32, FLOAT]),
]  # fmt: skip
# Values 0 to 8. An instruction that comes first names them by counting back, with the numbers below.
CONSTANTS = [
    R(C.INTEGER, [14]), R(C.SETTYPE, [FLOAT]), R(C.FLOAT, [0x3F800000]), R(C.SETTYPE, [I1]), R(C.INTEGER, [3]),
    R(C.SETTYPE, [VECTOR]), R(C.NULL, []), R(C.SETTYPE, [PAIR]), R(C.UNDEF, []),
]  # fmt: skip
_, sink, cell, array, seven, one, true, lanes, pair = range(9, 0, -1)
SEVEN, NEW_VALUE = 4, 9
RET, CALL = R(F.RET, []), [0, 1 << 15, SINK]


def build(*body, types=(), constants=(), module=(), after=(), blocks=1, version=1):
    names = enumerate((b"main", b"sink", b"cell", b"array"))
    entries = [
        R(G.VERSION, [version]),
        Block(
            B.TYPES, [R(T.NUMENTRY, [len(TYPES) + sum(each.code != T.STRUCT_NAME for each in types)]), *TYPES, *types]
        ),
        R(G.FUNCTION, [MAIN, 0, 0, 0, 0, 0, 0, 0]),
        R(G.FUNCTION, [SINK, 0, 1, 0, 0, 0, 0, 0]),
        R(G.GLOBALVAR, [I32, 2, 0, 0, 0, 0]),
        R(G.GLOBALVAR, [ARRAY, 2, 0, 0, 0, 0]),
        Block(B.CONSTANTS, [*CONSTANTS, *constants]),
        *module,
        Block(B.SYMBOLS, [R(1, [number, *name]) for number, name in names]),
        Block(B.FUNCTION, [R(F.DECLAREBLOCKS, [blocks]), *body, RET, *after]),
    ]
    return Block(B.MODULE, entries)


def read(source):
    module = read_module(source if isinstance(source, bytes) else encode(source))
    module.load_bodies()
    return module


def listing(module):
    return Printer(module).listing().text


def only_fault(module, *words, tolerated=False):
    assert len(module.faults) == 1, module.faults
    fault = module.faults[0]
    assert all(word in fault.message for word in words), fault.message
    assert fault.is_tolerated == tolerated
    assert fault.place.bit is not None
    assert fault.hint
    return fault


def test_the_base_module_is_sound():
    module = read(build(R(F.CALL, [*CALL, sink, seven])))
    assert module.faults == []
    assert "call void @sink(i32 7)" in listing(module)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("code", "operands", "words"),
    [
        (F.CALL, [*CALL, sink, one], ["argument 0 of sink is float 1", "takes i32"]),
        (F.CALL, [*CALL, sink], ["0 arguments", "takes 1"]),
        (F.CALL, [*CALL, sink, seven, seven], ["2 arguments", "takes 1"]),
        (F.CALL, [0, 1 << 15, MAIN, sink], ["states the type void ()", "void (i32)"]),
        (F.CALL, [0, 1 << 15, I32, sink, seven], ["i32, which is not a function type"]),
        (F.CALL, [0, 0, seven], ["callee is i32 7"]),
        (F.CALL, [0, 1 << 15 | 1 << 17, 1, SINK, sink, seven], ["fast-math"]),
        (F.CALL, [*CALL, sink, 12], ["3 before the first value"]),
        (F.BINOP, [seven, one, 0], ["second operand of add is float 1", "i32"]),
        (F.BINOP, [one, one, 10], ["of and", "must be an integer"]),
        (F.BINOP, [seven, seven, 13], ["number 13"]),
        (F.BINOP, [seven, seven], ["ends before the operation"]),
        (F.BINOP, [seven, (1 << 32) - 40, 0], ["value 49"]),
        (F.CAST, [one, I32, 0], ["trunc cannot turn float 1 into i32"]),
        (F.CAST, [seven, 90, 0], ["type 90"]),
        (F.CAST, [seven, I1, 13], ["number 13"]),
        (F.CAST, [seven, I1, 0, 1], ["4 operands", "takes 3"]),
        (F.CMP2, [seven, seven, 4], ["of fcmp", "floating-point"]),
        (F.CMP2, [seven, seven, 20], ["predicate 20"]),
        (F.CMP2, [seven, true, 32], ["i1 1", "i32"]),
        (F.VSELECT, [seven, one, true], ["false value", "float"]),
        (F.EXTRACTVAL, [pair, 2], ["member 2", "2 members"]),
        (F.EXTRACTVAL, [lanes, 0], ["<2 x i32>", "no struct or array"]),
        (F.EXTRACTVAL, [pair], ["ends before the index"]),
        (F.INSERTVAL, [pair, seven, 1], ["inserted value", "float"]),
        (F.EXTRACTELT, [seven, seven], ["must be a vector"]),
        (F.EXTRACTELT, [lanes, one], ["lane", "must be an integer"]),
        (F.INSERTELT, [lanes, one, seven], ["element", "lanes are i32"]),
        (F.SHUFFLEVEC, [lanes, lanes, seven], ["mask"]),
        (F.GEP, [1, ARRAY, cell, seven], ["source type [2 x i32]", "points to i32"]),
        (F.GEP, [1, I32, seven], ["must be a pointer"]),
        (F.GEP, [1, ARRAY, array, seven, one], ["index 1", "integer"]),
        (F.GEP, [1, I32, cell, seven, seven], ["goes into i32"]),
        (F.LOAD, [seven, I32, 0, 0], ["must be a pointer"]),
        (F.LOAD, [cell, FLOAT, 0, 0], ["float", "points to i32"]),
        (F.LOAD, [cell, I32, 40, 0], ["alignment", "40"]),
        (F.LOAD, [sink, SINK, 0, 0], ["pointer to a function"]),
        (F.LOADATOMIC, [cell, I32, 3, 0, 4, 1], ["ordering release"]),
        (F.STOREATOMIC, [cell, seven, 0, 0, 6, 1], ["must state its alignment"]),
        (F.STORE, [cell, one, 0, 0], ["float 1", "points to i32"]),
        (F.ATOMICRMW, [cell, seven, 11, 0, 6, 1], ["atomic operation is number 11"]),
        (F.ATOMICRMW, [cell, seven, 1, 0, 0, 1], ["notatomic"]),
        (F.CMPXCHG, [cell, seven, seven, 0, 2, 1, 6, 0], ["seq_cst on failure"]),
        (F.FENCE, [2, 1], ["monotonic"]),
        (F.ALLOCA, [I32, I32, SEVEN, 0], ["not a pointer"]),
        (F.ALLOCA, [I32, I1, SEVEN, 64], ["count is i1", "i32 7"]),
        (F.PHI, [I32, 2 * seven, 5], ["block 5", "1 block"]),
        (F.PHI, [I32, 2 * seven], ["ends before the source"]),
        (56, [one, 0], ["fneg"]),
        (58, [one], ["freeze"]),
        (59, [cell, seven, 1, 0, 6, 1, 3], ["modern form of atomicrmw"]),
        (99, [1], ["record 99"]),
    ],
)
def test_a_bad_instruction_is_located_and_what_follows_is_read(code, operands, words):
    module = read(build(R(code, operands)))
    fault = only_fault(module, *words)
    bad, last = module.functions[0].instructions
    assert fault.place[:4] == (
        "main",
        0,
        0,
        bad.bit,
    )
    assert fault.place.record.startswith("FUNCTION.")
    assert last.opcode == "ret"
    assert "ret void" in listing(module)


@pytest.mark.parametrize(
    ("terminator", "words"),
    [
        (R(F.BR, [1, 1, seven]), ["i32 7", "i1"]),
        (R(F.BR, [1, 1]), ["ends before the condition"]),
        (R(F.RET, [seven]), ["i32 7", "returns void"]),
        (R(F.SWITCH, [I32, seven, 1, SEVEN, 1, SEVEN, 1]), ["two cases for i32 7"]),
        (R(F.SWITCH, [I32, seven, 1, 2, 1]), ["case 0", "@cell", "integer constant"]),
        (R(F.SWITCH, [FLOAT, one, 1]), ["must be an integer"]),
        (R(F.SWITCH, [I32, seven, 9]), ["default target is block 9"]),
        (R(F.INDIRECTBR, [I32, seven, 1]), ["must be a pointer"]),
    ],
)
def test_a_bad_terminator_still_ends_its_block(terminator, words):
    module = read(build(terminator, blocks=2))
    assert only_fault(module, *words).place.instruction == 0
    assert [len(block.instructions) for block in module.functions[0].blocks] == [1, 1]


def metadata(*records):
    return {"module": [Block(B.METADATA, list(records))]}


def typed(type_, *records):
    return {"constants": [R(C.SETTYPE, [type_]), *records]}


def attributes(*operands):
    return {"module": [Block(B.ATTRIBUTE_GROUPS, [R(3, [1, 0xFFFFFFFF, *operands])])]}


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"types": [R(T.INTEGER, [0])]}, ["0 bits wide"]),
        ({"types": [R(T.POINTER, [VOID])]}, ["pointer to void"]),
        ({"types": [R(T.POINTER, [50])]}, ["type 50"]),
        ({"types": [R(T.POINTER, [NEW_TYPE])]}, ["used before it is defined"]),
        ({"types": [R(T.STRUCT_NAMED, [0, NEW_TYPE])]}, ["used before it is defined"]),
        ({"types": [R(T.VECTOR, [0, I32])]}, ["length 0"]),
        ({"types": [R(T.ARRAY, [2, MAIN])]}, ["array of void ()"]),
        ({"types": [R(T.FUNCTION, [0, I32, VOID])]}, ["parameter 0", "void"]),
        ({"types": [R(T.ARRAY, [2])]}, ["1 operand", "at least 2"]),
        ({"types": [R(25, [0])]}, ["opaque pointer"]),
        ({"types": [R(T.STRUCT_NAME, list(b"dx.Sampler")), R(26, [1, I32, 4])]}, ['target("dx.Sampler", i32, 4)']),
        ({"types": [R(77, [])]}, ["type record 77"]),
        (typed(60, R(C.INTEGER, [2]), R(C.NULL, [])), ["type 60"]),
        (typed(FLOAT, R(C.INTEGER, [2]), R(C.INTEGER, [4])), ["current type is float"]),
        (typed(VOID, R(C.NULL, [])), ["void, which has no zero"]),
        (typed(ARRAY, R(C.AGGREGATE, [SEVEN])), ["1 member, not 2"]),
        (typed(ARRAY, R(C.AGGREGATE, [SEVEN, 5])), ["needs i32", "float 1"]),
        (typed(ARRAY, R(C.AGGREGATE, [SEVEN, 70])), ["value 70"]),
        (typed(I32, R(C.CE_BINOP, [0, SEVEN, NEW_VALUE])), ["of itself"]),
        (typed(I1, R(C.CE_CAST, [11, I32, SEVEN])), ["bitcast cannot turn i32 into i1"]),
        (typed(POINTER, R(C.CE_GEP, [ARRAY, POINTER, 2])), ["source type [2 x i32]"]),
        (typed(POINTER, R(C.CE_GEP, [POINTER, 2, I32, SEVEN, I32, SEVEN])), ["lead nowhere"]),
        (typed(PAIR, R(C.DATA, [1, 2])), ["DATA constant"]),
        (typed(POINTER, R(C.BLOCKADDRESS, [0, 1, 1])), ["not a function with a body"]),
        (metadata(R(M.VALUE, [FLOAT, SEVEN])), ["states the type float", "i32 7"]),
        (metadata(R(M.VALUE, [I32, 80])), ["value 80"]),
        (metadata(R(M.VALUE, [VOID, 0])), ["void"]),
        (metadata(R(M.NODE, [31])), ["metadata 30"]),
        (metadata(R(M.NAME, list(b"x")), R(M.NODE, [])), ["!x", "NAMED_NODE"]),
        (metadata(R(M.STRING, []), R(M.NAME, list(b"x")), R(M.NAMED_NODE, [0])), ["needs a node", "string"]),
        (metadata(R(M.KIND, [3, 97]), R(M.KIND, [3, 98])), ["both !a and !b"]),
        (metadata(R(M.FILE, [0, 0, 0, 0, 0])), ["DIFile", "5 operands", "has 3"]),
        (metadata(R(M.NODE, []), R(M.FILE, [0, 1, 0])), ["filename", "not a string"]),
        (attributes(0, 61), ["61 (willreturn)"]),
        (attributes(0, 400), ["kind 400"]),
        (attributes(6, 29, I32), ["sret with a type"]),
        (attributes(3, 97), ["ends in the middle"]),
        (attributes(1, 1), ["ends in the middle"]),
        ({"module": [R(G.GLOBALVAR, [I32, 2, 90, 0, 0, 0])]}, ["initializer", "value 89"]),
        ({"module": [R(G.GLOBALVAR, [I32, 2, 0, 0, 0, 3])]}, ["section 2"]),
        ({"module": [R(G.GLOBALVAR, [I32, 0, 0, 0, 0, 0])]}, ["not a pointer"]),
        ({"module": [R(G.FUNCTION, [I32, 0, 1, 0, 0, 0, 0, 0])]}, ["not a function type"]),
        ({"module": [R(G.FUNCTION, [MAIN, 0, 0, 0, 0, 0, 0, 0])]}, ["no body"]),
        ({"module": [Block(B.TYPES, [])]}, ["second TYPES"]),
        ({"module": [Block(26, [])]}, ["SYNC_SCOPE_NAMES"]),
        ({"module": [Block(B.SYMBOLS, [R(1, [55, 120])])]}, ["'x'", "value 55"]),
        ({"module": [Block(B.METADATA, [fixed(9, WIDTH)])]}, ["METADATA", "abbreviation 9"]),
        ({"version": 7}, ["version 7"]),
        ({"blocks": 3}, ["declares 3 blocks", "only 1"]),
        ({"blocks": 1 << 40}, ["declares 1,099,511,627,776 blocks"]),
        ({"after": [RET]}, ["outside any block"]),
        ({"after": [R(F.DEBUG_LOC, [1, 1, 9, 0])]}, ["scope", "metadata 8"]),
        ({"after": [R(61, [])]}, ["#dbg_value"]),
        ({"after": [Block(40, [])]}, ["id 40"]),
        ({"after": [Block(B.ATTACHMENTS, [R(M.ATTACHMENT, [4, 0, 0])])]}, ["instruction 4"]),
        ({"after": [Block(B.USE_LISTS, [R(1, [0])])]}, ["use list"]),
    ],
)
def test_one_fault_elsewhere_gives_one_finding_and_the_body_is_read(parts, words):
    module = read(build(**parts))
    only_fault(module, *words)
    assert "ret void" in listing(module)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (typed(I32, R(26, [])), ["poison", "undef"]),
        (typed(POINTER, R(32, [I32, 3, POINTER, 2])), ["modern constant getelementptr", "undef"]),
        (typed(I32, R(88, [])), ["record 88", "undef"]),
        (typed(I32, R(C.FLOAT, [1])), ["floating-point", "undef"]),
        ({"module": [R(G.FUNCTION, [MAIN, 0, 1, 0, 0, 0, 0, 0, 0, 0, 99])]}, ["prologue", "value 98"]),
        ({"module": [R(16, list(b"a.hlsl"))]}, ["source_filename"]),
        ({"module": [Block(B.METADATA, [], extra_words=2)]}, ["length of 3 words", "has 1"]),
        ({"module": [Block(B.ATTRIBUTES, [R(2, [5])])]}, ["group 5"]),
    ],
)
def test_what_dxc_reads_past_is_tolerated(parts, words):
    only_fault(read(build(**parts)), *words, tolerated=True)


def test_a_missing_type_that_the_pointer_implies_is_tolerated():
    module = read(build(R(F.LOAD, [cell, 70, 0, 0])))
    only_fault(module, "type 70", tolerated=True)
    assert "load i32, i32* @cell" in listing(module)


def test_independent_faults_each_have_a_finding():
    module = read(build(R(F.STORE, [cell, one, 0, 0]), R(F.CALL, [*CALL, sink, true]), types=[R(25, [0])]))
    assert [fault.place.instruction for fault in module.faults] == [None, 0, 1]


def test_a_body_that_cannot_be_followed_hides_nothing_in_the_next():
    source = build(R(99, []), module=[R(G.FUNCTION, [MAIN, 0, 0, 0, 0, 0, 0, 0])])
    source.children.append(Block(B.FUNCTION, [R(F.DECLAREBLOCKS, [1]), R(F.CAST, [seven + 1, 90, 0]), RET]))
    first, second = read(source).faults
    assert "record 99" in first.message
    assert "type 90" in second.message


def test_users_of_a_mistyped_result_are_not_blamed():
    only_fault(read(build(R(F.LOAD, [cell, FLOAT, 0, 0]), R(F.CALL, [*CALL, sink + 1, 1]))), "load states")


def test_a_forward_reference_must_have_the_type_it_was_given():
    later = (1 << 32) - 1
    only_fault(read(build(R(F.CAST, [later, I1, FLOAT, 5]), R(F.BINOP, [seven + 1, seven + 1, 0]))), "used as i1")


def test_miscounted_values_give_one_finding_that_says_so():
    uncounted = R(F.BINOP, [seven, seven, 0])
    fault = only_fault(read(build(uncounted, *[R(F.CALL, [*CALL, sink, seven])] * 9)), "off by 1", "@sink")
    assert fault.place.instruction == 1
    assert "1 value fewer" in fault.hint


def test_metadata_as_a_callee():
    call = R(F.CALL, [*CALL, 0, NEW_TYPE, seven])
    source = build(call, call, types=[R(T.METADATA, [])], **metadata(*[R(M.NODE, [])] * 10))
    assert ["the callee is metadata" in fault.message for fault in read(source).faults] == [True, True]


def test_many_faults_of_one_kind_are_cut_short():
    faults = read(build(**metadata(*[R(M.VALUE, [FLOAT, SEVEN])] * 50))).faults
    assert len(faults) == 6
    assert "more METADATA.VALUE records" in faults[-1].message


def test_bytes_after_the_module():
    only_fault(read(encode(build()) + bytes(8)), "8 bytes left over")


def test_a_cut_anywhere_gives_one_finding_and_a_partial_module():
    whole = encode(build(*[R(F.CALL, [*CALL, sink, seven])] * 4))
    for size in range(4, len(whole)):
        module = read(whole[:size])
        only_fault(module, "the bitcode ends")
        assert module.is_partial
    assert len(read(whole[:-12]).functions[0].instructions) == 3


@pytest.mark.parametrize("extra_words", [-2, 1, 500])
def test_a_wrong_body_length_hides_nothing(extra_words):
    source = build(*[R(F.CALL, [*CALL, sink + 1, seven + 1])] * 3, module=[R(G.FUNCTION, [MAIN, 0, 0, 0, 0, 0, 0, 0])])
    source.children[-1].extra_words = extra_words
    source.children.append(Block(B.FUNCTION, [R(F.DECLAREBLOCKS, [1]), RET]))
    module = read(source)
    only_fault(module, "FUNCTION block states a length")
    assert [len(function.instructions) for function in module.definitions] == [4, 1]


def test_bodies_are_read_on_first_use():
    module = read_module(encode(build(R(F.CALL, [*CALL, sink, one]))))
    assert module.faults == []
    assert len(module.functions[0].instructions) == 2
    assert len(module.faults) == 1


def test_a_module_from_newer_llvm_keeps_its_names():
    source = build(version=2)
    del source.children[-2]
    for position, record in enumerate(source.children[2:6]):
        record.operands[:0] = [position, 1]
    module = read(encode(Block(13, []), source, Block(23, [R(1, list(b"mskA"))])))
    assert [function.name for function in module.functions] == ["m", "s"]
    assert ["IDENTIFICATION" in module.faults[0].message, "version 2" in module.faults[1].message] == [True, True]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (build(R(F.BINOP, [SEVEN, SEVEN, 2, 2]), version=0), "mul nsw i32 7, 7"),
        (build(R(F.STORE_OLD, [cell, seven, 3, 1])), "store volatile i32 7, i32* @cell, align 4"),
        (build(R(F.INBOUNDS_GEP_OLD, [cell, seven])), "getelementptr inbounds i32, i32* @cell, i32 7"),
        (build(R(F.SELECT, [seven, seven, true])), "select i1 true, i32 7, i32 7"),
        (build(R(F.CMPXCHG_OLD, [cell, seven, seven, 0, 5, 1])), "acq_rel acquire\n  %2 = extractvalue"),
        (build(R(F.SWITCH, [0x4B5 << 16, I32, seven, 1, 1, 1, 0, 4, 6, 1]), blocks=2), "i32 3, label %1"),
        (build(R(F.ALLOCA, [POINTER, I32, SEVEN, 3])), "alloca i32, i32 7, align 4"),
    ],
)
def test_forms_from_before_llvm_3_7(source, text):
    module = read(source)
    assert module.faults == []
    assert text in listing(module)


def test_equal_metadata_is_one_node_and_cycles_are_read():
    records = [R(M.STRING, [97]), R(M.STRING, [97]), R(M.NODE, [1]), R(M.NODE, [2]), R(M.NODE, [5])]
    module = read(build(**metadata(*records, R(M.NAME, [110]), R(M.NAMED_NODE, [2, 3, 4]))))
    first, second, cyclic = module.named_metadata["n"]
    assert first is second
    assert cyclic.operands == [cyclic]


@pytest.mark.parametrize(
    "parts",
    [
        {"types": [R(T.INTEGER, [1 << 22])]},
        {"types": [R(T.ARRAY, [1, number]) for number in range(PAIR, 200)]},
        {"types": [R(T.STRUCT_ANON, [0, number, number]) for number in range(PAIR, 50)]},
        typed(I32, *[R(C.CE_BINOP, [0, SEVEN, number + 1]) for number in range(NEW_VALUE, 3000)], R(C.NULL, [])),
        typed(I32, R(C.NULL, []), *[R(C.CE_BINOP, [0, SEVEN, number]) for number in range(NEW_VALUE, 3000)]),
        typed(I32, R(C.NULL, []), *[R(C.CE_BINOP, [0, number, number]) for number in range(NEW_VALUE, 60)]),
    ],
)
def test_what_would_expand_without_bound_is_refused(parts):
    with pytest.raises(LimitError):
        read(build(**parts))


def test_other_data_is_not_bitcode():
    with pytest.raises(DxilError, match="89 50 4e 47"):
        read_module(b"\x89PNG")


def test_a_constant_that_a_function_repeats_is_the_same_object():
    def stored(*operands):
        again = Block(B.CONSTANTS, [R(C.SETTYPE, [POINTER]), R(C.CE_GEP, list(operands))])
        stores = [R(F.STORE, [back, seven + 2, 0, 0]) for back in (1, 2)]
        return read(build(again, *stores, constants=[R(C.SETTYPE, [POINTER]), R(C.CE_GEP, [POINTER, 2, I32, SEVEN])]))

    module = stored(POINTER, 2, I32, SEVEN)
    first, second, _ = module.functions[0].instructions
    assert (module.faults, first.pointer) == ([], second.pointer)
    # The earlier one must not excuse a record that states another type for the same value.
    only_fault(stored(POINTER, 2, I1, SEVEN), "needs i1", "i32 7")
