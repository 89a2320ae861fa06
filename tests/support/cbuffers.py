"""Small shaders in IR text with one annotated cbuffer, `Data`, and whatever loads a test needs."""

import dxilkit

_MODULE = """
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"
%dx.types.Handle = type {{ i8* }}
%dx.types.CBufRet.f32 = type {{ float, float, float, float }}
%Data = type {{ {types} }}
define void @main() {{
entry:
%h = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
%i = call i32 @dx.op.threadId.i32(i32 93, i32 0)
%j = call i32 @dx.op.threadId.i32(i32 93, i32 1)
%c = icmp eq i32 %i, 0
{body}
ret void
}}
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32, %dx.types.Handle, i32)
declare float @dx.op.cbufferLoad.f32(i32, %dx.types.Handle, i32, i32)
!dx.version = !{{!0}}
!dx.valver = !{{!1}}
!dx.shaderModel = !{{!2}}
!dx.resources = !{{!3}}
!dx.entryPoints = !{{!4}}
{annotations}
!0 = !{{i32 1, i32 0}}
!1 = !{{i32 1, i32 9}}
!2 = !{{!"cs", i32 6, i32 0}}
!3 = !{{null, null, !{{!{{i32 0, %Data* undef, !"Data", i32 0, i32 0, i32 1, i32 {size}, null}}}}, null}}
!4 = !{{void ()* @main, !"main", null, !3, !{{i32 4, !{{i32 1, i32 1, i32 1}}}}}}
!5 = !{{i32 0, %Data undef, !{{i32 {size}, {fields}}}}}
"""


def shader(members, *body, annotated=True, edits=()):
    """`members` are float and uint scalars, vectors and arrays in HLSL. `edits` replace text in the IR."""
    view = dxilkit.layout(f"cbuffer Data {{ {members}; }};").cbuffer()
    rows = view.fields[["path", "type", "offset"]].values.tolist()
    text = _MODULE.format(
        types=", ".join(_ir_type(type_) for _, type_, _ in rows),
        body="\n".join(body),
        annotations="!dx.typeAnnotations = !{!5}" if annotated else "",
        size=view.size,
        fields=", ".join(
            f'!{{i32 6, !"{path}", i32 3, i32 {offset}, i32 7, i32 {9 if "float" in type_ else 5}}}'
            for path, type_, offset in rows
        ),
    )
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    return dxilkit.parse(text)


def _ir_type(hlsl):
    element, _, count = hlsl.rstrip("]").partition("[")
    scalar = "float" if "float" in element else "i32"
    vector = f"<{element[-1]} x {scalar}>" if element[-1].isdigit() else scalar
    return f"[{count} x {vector}]" if count else vector


def load(row, lane=0, *, name="loaded", lanes=None):
    call = f"%{name} = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %h, i32 {row})"
    taken = (lane,) if lanes is None else lanes
    return "\n".join([call, *(f"%{name}.{at} = extractvalue %dx.types.CBufRet.f32 %{name}, {at}" for at in taken)])


def unread(parsed):
    fields = parsed.cbuffer_fields
    return set(fields["path"][~fields["is_read"]])


def advice(parsed):
    """The message of each kind of cbuffer advice."""
    findings = parsed.validate().findings
    return {rule: text for rule, text in findings[["rule", "message"]].values if rule.startswith("Advice.CBuffer")}
