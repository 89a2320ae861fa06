"""Small DXIL modules, written as text, for tests of metadata and of the rules about it."""

import dxilkit
from dxilkit.assembly.parser import parse_module
from dxilkit.dxil.program import read_program
from dxilkit.spec.enums import ComponentType, InterpolationMode, SemanticKind
from dxilkit.spec.semantics import kind_named

MAIN = "define void @main() {\n  ret void\n}"
ONE_THREAD = "i32 4, !{i32 1, i32 1, i32 1}"


def node(*operands):
    """Numbers become i32 constants, and None is null."""
    return "!{" + ", ".join(f"i32 {o}" if isinstance(o, int) else "null" if o is None else o for o in operands) + "}"


def listed(records):
    return node(*records) if records else None


def element(name, row=0, column=0, *, columns=1, rows=1, index=0, type_="F32", mode="Linear", kind=None, stream=0):
    kind = kind_named(name) if kind is None else SemanticKind[kind]
    mode = InterpolationMode[mode] if isinstance(mode, str) else mode
    return node(
        *(0, f'!"{name}"', f"i8 {ComponentType[type_]:d}", f"i8 {kind:d}", node(*range(index, index + rows))),
        *(f"i8 {mode:d}", rows, f"i8 {columns}", row, f"i8 {column}", node(0, stream)),
    )


def module(
    profile="ps_6_0",
    *,
    properties="",
    inputs=(),
    outputs=(),
    constants=(),
    srvs=(),
    uavs=(),
    cbuffers=(),
    samplers=(),
    code=MAIN,
    function="void ()* @main",
    validator=(1, 9),
    named=None,
):
    """In a library, `properties` and the signatures are those of its one entry point."""
    stage, major, minor = profile.split("_")
    signatures = node(listed(inputs), listed(outputs), listed(constants))
    resources = node(listed(srvs), listed(uavs), listed(cbuffers), listed(samplers))
    if stage == "lib":
        entries = [node(None, '!""', None, resources, None)]
        entries += [node(function, '!"main"', signatures, None, node(properties))] if properties else []
    else:
        entries = [node(function, '!"main"', signatures, resources, node(properties))]
    lists = {
        "dx.version": [node(1, int(minor))],
        "dx.valver": [node(*validator)],
        "dx.shaderModel": [node(f'!"{stage}"', int(major), int(minor))],
        "dx.entryPoints": entries,
        **(named or {}),
    }
    numbers = {text: number for number, text in enumerate(text for texts in lists.values() for text in texts)}
    return "\n".join(
        [
            'target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"',
            'target triple = "dxil-ms-dx"',
            code,
            *(f"!{name} = !{{{', '.join(f'!{numbers[text]}' for text in texts)}}}" for name, texts in lists.items()),
            *(f"!{number} = {text}" for text, number in numbers.items()),
        ]
    )


def program_of(text):
    return read_program(parse_module(text))


def findings(text):
    """The messages of each rule, advice included."""
    found = {}
    table = dxilkit.parse(text).validate().findings
    for rule, message, hint in zip(table["rule"], table["message"], table["hint"], strict=True):
        found[rule] = f"{found.get(rule, '')}{message} {hint}\n"
    assert "Dxilkit.CheckFailed" not in found, found
    return found
