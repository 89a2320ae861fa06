import pytest

from dxilkit.ir import types
from tests.support import corpus
from tests.support.snippets import broken_rules, call, code_of, handle, module

RESOURCES = """
!dx.resources = !{!1}
!1 = !{!{!2, !3}, null, null, null}
!2 = !{i32 0, %texture* undef, !"one", i32 0, i32 3, i32 1, i32 2, i32 0, !{i32 0, i32 9}}
!3 = !{i32 1, [4 x %texture]* undef, !"many", i32 1, i32 10, i32 4, i32 2, i32 0, !{i32 0, i32 9}}
"""
HEAD = "%texture = type { <4 x float> }"


def with_textures(*body, profile="ps_6_0"):
    text = module(*body, profile=profile, head=HEAD, tail=RESOURCES)
    return text.replace('!"main", null, null', '!"main", null, !1')


def created(range_id, index, resource_class=0):
    return call("CreateHandle", resourceClass=resource_class, rangeId=range_id, index=index, nonUniformIndex="false")


def bound(lower, upper, space, index, resource_class=0):
    binding = f"{{ i32 {lower}, i32 {upper}, i32 {space}, i8 {resource_class} }}"
    return call("CreateHandleFromBinding", bind=binding, index=index, nonUniformIndex="false")


def resolved(text, *names):
    code = code_of(text)
    values = {each.name: each for each in code.module.functions[0].instructions}
    return [code.handles.resolve(values[name]) for name in names]


@pytest.mark.parametrize(
    ("maker", "label"),
    [
        (created(0, 3), "one"),
        (created(1, 12), "many[2]"),
        (created(1, "%n"), "many[dynamic]"),
        (bound(10, 13, 1, 13), "many[3]"),
        (call("CreateHandleFromHeap", index=7, samplerHeap="true"), "SamplerDescriptorHeap[7]"),
        (created(2, 0), None),
        (created(0, 3, resource_class=9), None),
        (bound(10, 13, 0, 13), None),
    ],
)
def test_each_way_of_making_a_handle(maker, label):
    (found,) = resolved(with_textures(f"%h = {maker}"), "h")
    assert (found and found.label) == label


def test_an_annotation_gives_a_heap_handle_its_properties():
    (found,) = resolved(module(handle("h", "StructuredBuffer", 0x9000, 12)), "h")
    assert (found.heap, found.resource) == ("resource", None)
    assert found.properties.description == "RWStructuredBuffer<stride=12, counter>"


@pytest.mark.parametrize("first", ["p", "q"])
def test_choices_round_a_loop_reach_every_value(first):
    text = with_textures(
        f"%a = {created(0, 3)}\n%b = {created(1, 10)}\nbr label %loop\nloop:",
        "%p = phi %dx.types.Handle [ %a, %0 ], [ %q, %loop ]",
        "%q = select i1 true, %dx.types.Handle %p, %dx.types.Handle %b",
        "br i1 true, label %loop, label %end\nend:",
    )
    assert [(each.name, each.resource) for each in resolved(text, first, "p", "q")] == [("one or many", None)] * 3


def test_a_long_chain_of_choices_needs_no_recursion():
    steps = [f"%h{n + 1} = select i1 true, %dx.types.Handle %h{n}, %dx.types.Handle %h0" for n in range(3000)]
    (found,) = resolved(with_textures(f"%h0 = {created(1, 11)}", *steps), "h3000")
    assert found.label == "many[1]"


def test_an_element_of_a_library_s_array():
    element = types.named_struct("texture")
    text = module(
        "%p = getelementptr [4 x %texture], [4 x %texture]* @many, i32 0, i32 %n",
        "%a = load %texture, %texture* %p",
        "%b = load %texture, %texture* getelementptr ([4 x %texture], [4 x %texture]* @many, i32 0, i32 2)",
        f"%dynamic = {call('CreateHandleForLib', element, Resource='%a')}",
        f"%fixed = {call('CreateHandleForLib', element, Resource='%b')}",
        call("GetDimensions", handle="%dynamic", mipLevel=0),
        call("GetDimensions", handle="%fixed", mipLevel=0),
        profile="lib_6_3",
        head=f"{HEAD}\n@many = external constant [4 x %texture]",
        tail=RESOURCES.replace("]* undef", "]* @many"),
    ).replace('!"", null, null', '!"", null, !1')
    assert [each.label for each in resolved(text, "dynamic", "fixed")] == ["many[dynamic]", "many[2]"]
    assert broken_rules(text) == ""


@pytest.mark.parametrize(
    "name", ["demo_pbr_ps", "demo_path_tracer_lib", "res_binding_sm66", "demo_bindless_gbuffer_ps"]
)
def test_every_handle_of_a_real_shader_resolves(name):
    code = code_of(corpus.listing(f"valid/{name}"))
    users = [each for each in code.index.by_opcode["call"] if "%dx.types.Handle" in str(each.function_type)]
    assert users
    assert all(code.handles.used_by(each).name for each in users)


@pytest.mark.parametrize(
    "maker", [created("%n", 0), created(0, 3, 4), created(2, 0), created(0, "%n"), created(1, 9), created(1, 14)]
)
def test_a_bad_range_is_one_finding_however_the_handle_is_used(maker):
    text = with_textures(f"%h = {maker}", call("BufferStore", uav="%h", value0=1.0, mask=1))
    assert broken_rules(text) == "OpConstRange"


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (bound(10, 13, 1, 13), ""),
        (bound(10, 13, 1, 14), "OpConstRange"),
        (bound(10, 13, 1, 10, resource_class=4), "OpConstRange"),
        (handle("h", "Invalid"), "OpConstRange"),
        (f"%h = {bound(3, 3, 0, 3)}\n{call('GetDimensions', handle='%h')}", "HandleNotFromCreateHandle"),
        (call("GetDimensions"), "NoReadingUninitialized"),
        (call("GetDimensions", handle="zeroinitializer"), "NoReadingUninitialized"),
        (call("CreateHandleForLib", types.named_struct("texture")), "OpcodeInInvalidFunction"),
    ],
)
def test_handles_from_shader_model_6_6(body, rules):
    assert broken_rules(with_textures(body, profile="ps_6_6")) == rules


def test_a_library_has_no_create_handle():
    assert broken_rules(module(created(0, 0), profile="lib_6_3")) == "OpcodeInInvalidFunction"
