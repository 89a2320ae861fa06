import math

import pytest

import dxilkit
from dxilkit.bitcode.reader import read_module
from dxilkit.container.file import write_container
from dxilkit.container.program import read_program_part
from dxilkit.container.root_signature import read_root_signature
from dxilkit.dxil.program import read_program
from dxilkit.validation.root_signature_checks import own_problems, shader_problems
from tests.support import corpus
from tests.support.containers import (
    CBV,
    SAMPLER,
    SRV,
    UAV,
    UNBOUNDED,
    constants,
    descriptor,
    descriptors,
    parts_of,
    rebuilt,
    root_signature,
    sampler,
    table,
    words,
)

# A pixel shader with b0 in space 1, s1 and the texture t2.
SHADER = "rules/ContainerRootSignatureIncompatible-a"
PIXEL, VERTEX = 5, 1

INVALID = {
    "unknown flags 0x1000": root_signature(flags=0x1000),
    "unknown visibility 8": root_signature(table(descriptors(SRV), visibility=8)),
    "unknown type 4": root_signature(table(descriptors(4))),
    "mixes samplers": root_signature(table(descriptors(SRV), descriptors(SAMPLER))),
    "no descriptors": root_signature(table(descriptors(SRV, count=0))),
    "appended to an unbounded": root_signature(table(descriptors(SRV, count=UNBOUNDED), descriptors(UAV))),
    "from register 4294967294": root_signature(table(descriptors(SRV, 0xFFFFFFFE, 3))),
    "table offset 4294967294": root_signature(table(descriptors(SRV, 0, 3, offset=0xFFFFFFFE))),
    "reserved for the system": root_signature(constants(space=0xFFFFFFF0)),
    "cannot have the flags 0x20": root_signature(table(descriptors(SRV, flags=0x20))),
    "cannot have the flags DESCRIPTORS_VOLATILE": root_signature(descriptor(CBV, flags=1)),
    "holds samplers": root_signature(table(descriptors(SAMPLER, flags=2))),
    "more than one data flag": root_signature(descriptor(UAV, flags=6)),
    "both DESCRIPTORS_VOLATILE and DATA_STATIC": root_signature(table(descriptors(SRV, flags=9))),
    "unknown filter 2": root_signature(samplers=[sampler(filter=2)]),
    "which DXC does not know": root_signature(samplers=[sampler(filter=0x54)]),
    "unknown W address mode 0": root_signature(samplers=[sampler(w=0)]),
    "comparison function is NONE": root_signature(samplers=[sampler(filter=0x95, comparison=0)]),
    "bias of 16": root_signature(samplers=[sampler(bias=16)]),
    "bias of nan": root_signature(samplers=[sampler(bias=math.nan)]),
    "anisotropy of 17": root_signature(samplers=[sampler(anisotropy=17)]),
    "to nan": root_signature(samplers=[sampler(max_lod=math.nan)]),
    "(b0, space 0, visibility PIXEL) overlap": root_signature(constants(), descriptor(CBV, visibility=PIXEL)),
    "(t0 onwards, space 0": root_signature(table(descriptors(SRV, count=UNBOUNDED)), descriptor(SRV, 900)),
    "and static sampler 0": root_signature(table(descriptors(SAMPLER, 0, 4)), samplers=[sampler(register=3)]),
    "version number is 9": words(9, 0, 0, 0, 0, 0),
    "has type 7": words(2, 1, 24, 0, 0, 0, 7, 0, 0),
    "list of parameters": words(2, 1000, 24, 0, 0, 0),
    "version 1.2": root_signature(minor=2),
}
VALID = [
    root_signature(),
    root_signature(constants(visibility=VERTEX), constants(visibility=PIXEL), constants(space=1), minor=0),
    root_signature(table(descriptors(SRV, count=UNBOUNDED, flags=5), descriptors(UAV, offset=0), descriptors(CBV))),
    root_signature(samplers=[sampler(bias=15.99, comparison=0, max_lod=math.inf)]),
]


def errors(data):
    table = dxilkit.validate(data).findings
    table = table[table["severity"] == "error"]
    assert set(table["rule"]) <= {"Container.RootSignatureIncompatible"}
    return [f"{row.message}. {row.hint}" for row in table.itertuples()]


def problems(name, *parameters, **options):
    parts = parts_of(name)
    module, reflection = (read_module(read_program_part(parts[each]).bitcode) for each in ("DXIL", "STAT"))
    root = read_root_signature(root_signature(*parameters, **options))
    program = read_program(module, lambda: reflection)
    return [". ".join(each) for each in (*own_problems(root), *shader_problems(root, program))]


@pytest.mark.parametrize("said", INVALID)
def test_an_invalid_root_signature(said):
    (error,) = errors(write_container([("RTS0", INVALID[said])]))
    assert said in error


@pytest.mark.parametrize("data", VALID, ids=range(len(VALID)))
def test_a_valid_root_signature(data):
    report = dxilkit.validate(write_container([("RTS0", data)]))
    assert report.ok
    assert report.rules.set_index("rule")["status"]["Container.RootSignatureIncompatible"] == "passed"


def supplying(texture, flags=0):
    root = root_signature(constants(space=1), texture, samplers=[sampler(register=1)], flags=flags)
    return rebuilt(SHADER, RTS0=root)


def test_a_root_signature_that_supplies_everything():
    assert errors(supplying(table(descriptors(SRV, 0, 3), visibility=PIXEL), flags=0x2)) == []


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (supplying(table(descriptors(SRV, 0, 2))), "Add `DescriptorTable(SRV(t2))`"),
        (supplying(table(descriptors(SRV, 2), visibility=VERTEX)), "Change the visibility of range 0"),
        (supplying(descriptor(SRV, 2)), "root descriptor"),
        (supplying(table(descriptors(SRV, 2)), flags=0x20), "DENY_PIXEL"),
    ],
    ids=["missing", "hidden", "root descriptor", "denied"],
)
def test_a_root_signature_that_does_not_fit(data, said):
    (error,) = errors(data)
    assert said in error


def test_implicit_globals_are_named_and_explained():
    (error,) = errors(corpus.container("reported/globals_not_in_root_signature"))
    assert all(text in error for text in ("$Globals (b0, space 0)", "static const", "`CBV(b0)`"))


def test_an_array_needs_one_range_that_covers_it():
    shader = dxilkit.load(corpus.path("valid/res_arrays_spaces"))
    array = next(row for row in shader.resources.dropna(subset="count").itertuples() if row.count > 1)
    kind = ("SRV", "UAV", "CBV", "Sampler").index(array.resource_class)
    halves = descriptors(kind, array.register, 1, array.space), descriptors(kind, array.register + 1, 999, array.space)
    (said,) = (each for each in problems("valid/res_arrays_spaces", table(*halves)) if f" {array.name} " in each)
    assert "Lengthen range 0" in said


def test_a_counter_cannot_be_a_root_descriptor():
    found = problems("valid/res_counters", *(descriptor(UAV, register) for register in range(8)))
    assert any("has a counter" in each for each in found)


def test_the_table():
    rows = dxilkit.load(
        supplying(table(descriptors(UAV, 0, 4), descriptors(SRV, 2, UNBOUNDED, flags=1)))
    ).root_signature
    assert list(rows["kind"]) == ["constants", "table", "table", "static sampler"]
    assert list(rows["parameter"].fillna(-1)) == [0, 1, 1, -1]
    assert list(rows["count"].fillna(-1)) == [1, 4, -1, 1]
    assert list(rows["table_offset"].fillna(-1)) == [-1, 0, 4, -1]
    assert list(rows["resources"].notna()) == [True, False, True, True]
    assert (rows["constants"][0], rows["flags"][2]) == (4, "DESCRIPTORS_VOLATILE")
    assert "filter=MIN_MAG_MIP_LINEAR" in rows["sampler"][3]
    empty = dxilkit.load(corpus.path("valid/minimal_cs")).root_signature
    assert empty.empty
    assert empty.dtypes.equals(rows.dtypes)


def test_the_table_of_a_root_signature_alone():
    rows = dxilkit.load(write_container([("RTS0", root_signature(constants(3), flags=1))])).root_signature
    assert (rows["register"][0], rows["root_flags"][0]) == (3, "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT")
