from dxilkit.analysis.inventory import Inventory
from dxilkit.assembly.parser import parse_module
from dxilkit.ir import types
from tests.support.ir_text import in_function

BODY = """
  %a = add i32 %n, %n
  %b = sitofp i32 %a to double
  br label %next
next:
  %c = mul i32 %a, 7, !mine !{}
  %d = fadd double %b, 1.0
  %e = add i32 %c, 7
"""


def names(instructions):
    return [each.name for each in instructions]


def inventory():
    return Inventory(parse_module(in_function(BODY)).functions[0])


def test_a_result_from_the_same_block_is_not_borrowed():
    assert [names(borrowed) for borrowed in inventory().borrowed] == [[], ["a", "b"]]


def test_an_input_has_a_user_for_each_use():
    found = {getattr(value, "name", ""): names(users) for value, users in inventory().inputs.items()}
    assert (found.keys(), found["n"]) == ({"n", ""}, ["a", "a"])


def test_users_of_inputs_come_once_each_and_in_order():
    body = inventory()
    assert names(body.users_of(reversed(body.inputs))) == ["a", "c", "d", "e"]


def test_types_are_found_in_results_and_operands():
    body = inventory()
    assert body.types == {types.I32, types.DOUBLE, types.VOID}
    assert body.result_types[types.DOUBLE].name == "b"
    assert names(body.working_on([types.DOUBLE])) == ["b", "d"]
    assert names(body.working_on([types.I32])) == ["a", "b", "c", "e"]
    assert body.working_on([types.HALF]) == []
    assert names(body.with_attachments) == ["c"]


def test_what_is_loaded_has_its_users_and_is_borrowed_like_any_result():
    text = """
      %a = load float, float* %p
      %b = fadd float %a, %a
      br label %next
    next:
      %c = fadd float %a, %d
      %d = load float, float* %p
      %e = load float, float* %p"""
    body = Inventory(parse_module(in_function(text)).functions[0])
    users = {load.name: names(found) for load, found in body.memory_users.items()}
    assert users == {"a": ["b", "b", "c"], "d": ["c"], "e": []}
    assert [names(borrowed) for borrowed in body.borrowed] == [[], ["a", "d"]]
