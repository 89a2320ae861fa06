"""Small modules written around a few instructions."""

import re

from dxilkit.assembly.parser import parse_module
from dxilkit.dxil.code import Code
from dxilkit.dxil.overloads import expected_declaration
from dxilkit.ir import types
from dxilkit.spec.enums import ResourceKind
from dxilkit.spec.operations import operations_by_name
from dxilkit.validation.engine import validate

_PRELUDE = """
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"
%dx.types.Handle = type { i8* }
%dx.types.HitObject = type { i8* }
%dx.types.NodeRecordHandle = type { i8* }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.Dimensions = type { i32, i32, i32, i32 }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%dx.types.CBufRet.f32 = type { float, float, float, float }
"""
_STAGE_NUMBERS = {"cs": 5, "raygeneration": 7}


def call(name, *overloads, **operands):
    """A call to an operation, on floats unless `overloads` are given. Operands that are left out are `undef`."""
    operation = operations_by_name()[name]
    declaration = expected_declaration(operation, overloads or [types.FLOAT] * len(operation.overloads), False)
    returns, parameters = declaration.type.removesuffix(")").split(" (")
    values = {"opcode": operation.opcode, **operands}
    assert set(values) <= set(operation.positions), f"{name} has {list(operation.positions)}"
    arguments = zip(parameters.split(", "), (values.get(each, "undef") for each in operation.positions), strict=True)
    return f"call {returns} @{declaration.name}({', '.join(f'{type_} {value}' for type_, value in arguments)})"


def handle(name, kind, flags=0, detail=0x409):
    """Two lines that define `%name` from the descriptor heap. By default a typed resource holds float4."""
    made = call("CreateHandleFromHeap", index=0, samplerHeap=str(kind == "Sampler").lower(), nonUniformIndex="false")
    properties = f"{{ i32 {ResourceKind[kind] | flags}, i32 {detail} }}"
    return f"%{name}.made = {made}\n%{name} = {call('AnnotateHandle', res=f'%{name}.made', props=properties)}"


def module(*body, profile="ps_6_6", head="", tail="", flags=0, validator=9, entry="cs"):
    """`main` with this body, where `%n` is an integer that is not constant. Each operation is declared.

    In a library, `main` is an entry point of the stage `entry`, or with None an ordinary function.
    """
    stage, _, minor = profile.split("_")
    code = "\n".join(["define void @main() {", "%n = add i32 1, 2", *body, "ret void", "}", tail])
    declarations = {
        name: f"declare {returns} @{name}({', '.join(_argument_types(arguments))})"
        for returns, name, arguments in re.findall(r"call ([^@\n]+) @(dx\.op\.[\w.]+)\((.*)\)", code)
    }
    group = ", i32 4, !{i32 8, i32 8, i32 1}" if (entry if stage == "lib" else stage) == "cs" else ""
    if stage != "lib":
        entries = [f'!{{void ()* @main, !"main", null, null, !{{i32 0, i64 {flags}{group}}}}}']
    else:
        entries = [f'!{{null, !"", null, null, !{{i32 0, i64 {flags}}}}}']
        if entry:
            entries.append(f'!{{void ()* @main, !"main", null, null, !{{i32 8, i32 {_STAGE_NUMBERS[entry]}{group}}}}}')
    metadata = [
        "!dx.version = !{!100}",
        "!dx.valver = !{!101}",
        "!dx.shaderModel = !{!102}",
        f"!dx.entryPoints = !{{{', '.join(f'!{103 + number}' for number in range(len(entries)))}}}",
        f"!100 = !{{i32 1, i32 {minor}}}",
        f"!101 = !{{i32 1, i32 {validator}}}",
        f'!102 = !{{!"{stage}", i32 6, i32 {minor}}}',
        *(f"!{103 + number} = {text}" for number, text in enumerate(entries)),
    ]
    return "\n".join([_PRELUDE, head, code, *declarations.values(), *metadata])


def _argument_types(arguments):
    return [each.rsplit(" ", 1)[0] for each in re.sub(r"\{.*?\}", "constant", arguments).split(", ")]


def code_of(text):
    return Code(parse_module(text))


def findings(text):
    """Without those that compare the code with the flags and stage that the metadata declares."""
    found = validate(None, code_of(text)).findings
    return [each for each in found if not each.rule.id.startswith(("Meta.FlagsUsage", "Sm.Incompatible"))]


def broken_rules(text):
    """The rules' names, sorted, without their categories."""
    return " ".join(sorted({finding.rule.id.partition(".")[2] for finding in findings(text)}))
