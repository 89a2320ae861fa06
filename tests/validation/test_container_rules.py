import struct
from dataclasses import replace

import pytest

import dxilkit
from dxilkit.container.digest import sign
from dxilkit.container.file import read_container, write_container
from dxilkit.container.psv import read_psv, write_psv
from dxilkit.container.rdat import ShaderConfig as Config
from dxilkit.container.rdat import SubobjectRecord, read_runtime_data, write_runtime_data
from dxilkit.spec.enums import ShaderKind, SubobjectKind
from tests.support import corpus
from tests.support.containers import parts_of, patched, rebuilt, words

PIXEL, HULL, LIBRARY = "valid/demo_triangle_ps", "valid/hs_isoline", "valid/rt_all_stages"
MISMATCH = ["ContentMatches", "PartMatches"]


def findings(data, severity="error"):
    table = dxilkit.validate(data).findings
    return list(table[table["severity"] == severity].itertuples())


def assert_fails(data, rules, *said):
    found = findings(data)
    assert sorted({each.rule.removeprefix("Container.") for each in found}) == rules
    assert any(all(text in f"{each.message} {each.hint}" for text in said) for each in found), found


def at(offset, new):
    return lambda data: patched(data, offset, new)


def psv_with(**changes):
    return lambda data: write_psv(replace(read_psv(data), **changes))


def psv_with_input(**changes):
    def change(data):
        state = read_psv(data)
        return write_psv(replace(state, inputs=(replace(state.inputs[0], **changes), *state.inputs[1:])))

    return change


def rdat_with(**changes):
    return lambda data: write_runtime_data(replace(read_runtime_data(data), **changes), [], shares_records=True)


def first_element(data):
    return data.index(read_psv(data).storage.element_tails[0]) - 8


CONFIG = SubobjectRecord("config", SubobjectKind.RaytracingShaderConfig, Config(16, 8))
CASES = {
    "no program": (PIXEL, {"DXIL": None, "STAT": None, "SRCI": bytes(8)}, ["PartMissing"], "no program"),
    "fxc": (PIXEL, {"DXIL": None, "STAT": None, "SHEX": bytes(8)}, ["PartMissing"], "FXC"),
    "no features": (PIXEL, {"SFI0": None}, ["PartMissing"], "SFI0"),
    "no inputs": (PIXEL, {"ISG1": None}, ["PartMissing"], "ISG1"),
    "no outputs": (PIXEL, {"OSG1": None}, ["PartMissing"], "OSG1"),
    "no patch constants": (HULL, {"PSG1": None}, ["PartMissing"], "PSG1"),
    "no runtime data": (LIBRARY, {"RDAT": None}, ["PartMissing"], "RDAT"),
    "runtime data in a shader": (PIXEL, {"RDAT": b""}, ["PartInvalid"], "RDAT"),
    "version in a shader": (PIXEL, {"VERS": bytes(16)}, ["PartInvalid"], "VERS"),
    "signature in a library": (LIBRARY, {"ISG1": words(0, 8)}, ["PartInvalid"], "library", "ISG1"),
    "short hash": (PIXEL, {"HASH": bytes(16)}, ["PartInvalid"], "16 bytes"),
    "cut version": (LIBRARY, {"VERS": bytes(12)}, ["PartInvalid"], "VERS"),
    "padded version": (LIBRARY, {"VERS": lambda data: data + bytes(4)}, ["PartInvalid"], "after its strings"),
    "program magic": (PIXEL, {"DXIL": at(8, b"XXXX")}, ["ContentInvalid"], "XXXX"),
    "program size": (PIXEL, {"DXIL": at(4, words(1 << 20))}, ["ContentInvalid"], "counts"),
    "debug module": ("valid/debug_hs", {"ILDB": at(200, b"\xff" * 64)}, ["ContentInvalid"], "ILDB"),
    "debug model": ("valid/debug_hs", {"ILDB": at(0, b"\x51")}, ["Sm.ProgramVersion"], "ILDB", "hs_5_1"),
    "features": (PIXEL, {"SFI0": words(1 << 14, 0)}, ["PartMatches"], "WaveOps", "none"),
    "long features": (PIXEL, {"SFI0": bytes(12)}, ["PartMatches"], "12 bytes"),
    "patch constants of a pixel": (PIXEL, {"PSG1": words(0, 8)}, ["PartMatches"], "no patch constants"),
    "signature count": (PIXEL, {"ISG1": words(0, 8)}, ["PartMatches"], "empty", "SV_Position"),
    "signature mask": (PIXEL, {"OSG1": at(32, b"\x03")}, ["PartMatches"], "(SV_Target).mask is 0x3", "0xf"),
    "signature padding": (PIXEL, {"OSG1": at(34, b"\xcc")}, ["PartMatches"], "padding", "byte 34"),
    "cut signature": (PIXEL, {"ISG1": lambda data: data[:20]}, ["PartMatches"], "ends at 20"),
    "cut psv": (PIXEL, {"PSV0": lambda data: data[:-4]}, ["ContentInvalid"], "PSV0", "of the file"),
    "psv version": (PIXEL, {"PSV0": psv_with(version=2)}, ["ContentMatches"], "48 bytes", "1.6", "1.9"),
    "psv stage": (PIXEL, {"PSV0": psv_with(stage=ShaderKind.Compute, stage_info=None)}, MISMATCH, "Compute", "Pixel"),
    "psv entry": (PIXEL, {"PSV0": psv_with(entry_name="other")}, MISMATCH, "'other'", "'main'"),
    "psv waves": (PIXEL, {"PSV0": psv_with(min_wave_lanes=32)}, MISMATCH, "min_wave_lanes is 32"),
    "psv element": (PIXEL, {"PSV0": psv_with_input(columns=1)}, MISMATCH, "inputs[0]", "columns is 1"),
    "psv reserved byte": (PIXEL, {"PSV0": at(12, b"\1")}, MISMATCH, "byte 8 of the runtime record"),
    "psv element byte": (
        PIXEL,
        {"PSV0": lambda data: patched(data, first_element(data) + 15, b"\1")},
        MISMATCH,
        "byte 15 of signature element 0",
    ),
    "psv name offset": (
        PIXEL,
        {"PSV0": at(52, words(999))},
        ["ContentInvalid", "PartMatches", "UnusedItemInTable"],
        "entry's name is at byte 999",
    ),
    "psv index offset": (
        PIXEL,
        {"PSV0": lambda data: patched(data, first_element(data) + 4, words(999))},
        ["ContentInvalid", "PartMatches"],
        "from entry 999",
    ),
    "cut runtime data": (LIBRARY, {"RDAT": lambda data: data[:-4]}, ["PartMatches"], "RDAT"),
    "runtime functions": (LIBRARY, {"RDAT": rdat_with(functions=())}, ["PartMatches"], "functions is empty"),
    "runtime record size": (LIBRARY, {"RDAT": rdat_with(function_record_size=44)}, ["PartMatches"], "44", "52"),
    "runtime padding": (LIBRARY, {"RDAT": lambda data: data + bytes(4)}, ["PartMatches"], "padding"),
    "repeated subobject": (
        LIBRARY,
        {"RDAT": rdat_with(subobjects=(CONFIG, replace(CONFIG, content=Config(4, 4))))},
        ["PartMatches"],
        "subobjects is 2 long",
    ),
}


@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
@pytest.mark.parametrize("case", CASES)
def test_what_dxc_refuses(case):
    name, changes, rules, *said = CASES[case]
    assert_fails(rebuilt(name, **changes), rules, *said)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (PIXEL, {"PRIV": b"odd", "RDEF": b"", "STAT": None, "HASH": None}),
        (PIXEL, {"PSV0": psv_with_input(semantic="SV_Position")}),
        (LIBRARY, {"SFI0": None, "VERS": bytes(16)}),
        (LIBRARY, {"RDAT": rdat_with(subobjects=(CONFIG,))}),
    ],
    ids=["optional parts", "named system value", "bare library", "subobjects"],
)
def test_what_dxc_accepts(name, changes):
    assert findings(rebuilt(name, **changes)) == []


def test_an_unused_semantic_index():
    data = parts_of(PIXEL)["PSV0"]
    count_at = first_element(data) - 12
    assert data[count_at : count_at + 8] == words(1, 0)
    longer = data[:count_at] + words(2, 0, 7) + data[count_at + 8 :]
    assert_fails(rebuilt(PIXEL, PSV0=longer), ["UnusedItemInTable"], "(1)", "semantic indices")


def test_the_layout_must_be_tight():
    data = rebuilt(PIXEL)
    assert_fails(patched(data, 20, b"\2"), ["ContentInvalid"], "version is 2.0")
    assert_fails(patched(data, 24, words(len(data) + 4)) + bytes(4), ["ContentInvalid"], "last part ends")
    first, second = struct.unpack_from("<2I", data, 32)
    assert_fails(patched(data, 32, words(second, first)), ["ContentInvalid"], "ISG1 starts at")


def test_an_empty_container():
    assert_fails(write_container([]), ["PartMissing"], "no program")


def test_a_mismatch_in_a_signed_file_is_put_down_to_its_validator():
    data = rebuilt("valid/flag_validator_1_6", PSV0=psv_with(version=1))
    assert_fails(sign(data), ["ContentMatches"], "36 bytes", "validator 1.6", "signature is intact", "1.8.2502")
    assert_fails(data, ["ContentMatches"], "not signed")
    assert_fails(patched(data, 4, b"stale"), ["ContentMatches"], "changed after it was signed")


@pytest.mark.parametrize(("byte", "said"), [(0, "unsigned"), (1, "BYPASS"), (2, "PREVIEW"), (3, "changed")])
def test_a_digest_that_is_not_valid_is_advice(byte, said):
    data = patched(corpus.container(PIXEL), 4, bytes([byte]) * 16)
    (advice,) = findings(data, "advice")
    assert (advice.rule, said in advice.message, findings(data)) == ("Advice.Digest", True, [])


@pytest.mark.parametrize("changes", [{"STAT": at(8, b"XXXX")}, {"ILDN": words(99 << 16)}], ids=["STAT", "ILDN"])
def test_damage_that_dxc_does_not_look_for_is_advice(changes):
    data = sign(rebuilt(PIXEL, **changes))
    assert [each.rule for each in findings(data, "advice")] == ["Advice.DamagedPart"]
    assert findings(data) == []


def test_container_rules_apply_only_to_containers():
    program = read_container(corpus.container(PIXEL)).part("DXIL").data
    rules = dxilkit.validate(program[24:]).rules
    assert set(rules[rules["category"] == "Container"]["status"]) == {"not applicable"}
