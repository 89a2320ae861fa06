"""Random pairs of structs, one side altered, with the verdict held to what the shader would read.

The host's bytes come from ctypes, and the shader's places from the layout tree. Each number that the host means to
send has a value of its own, so the truth is whether every one arrives.
"""

import ctypes
import random
import struct
from dataclasses import dataclass, replace
from itertools import count

import pytest

import dxilkit
from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.hlsl.declarations import read_declarations
from dxilkit.cbuffer.model import Array, Matrix, Struct, Vector
from tests.support.headers import in_this_process  # noqa: F401

SCALARS = {"float": (ctypes.c_float, "<f"), "int": (ctypes.c_int32, "<i"), "double": (ctypes.c_double, "<d")}


@dataclass(frozen=True)
class Item:
    """A host member. `type` is a scalar's name or a tuple of items; `source` is the shader's name for it, if any."""

    name: str
    source: str | None
    type: object
    shape: tuple = ()


def random_hlsl(rng, is_structured):
    names = (f"{word}{number}" for number in count() for word in ("tint", "gain", "bias"))

    def members(structs):
        types = ["float", "float", "float2", "float3", "float4", "int", "int3", "double", "float3x3", "float4x2"]
        sizes = ["", "", "", "[2]", "[3]"]
        chosen = (rng.choice([*types, *structs * 3]) for _ in range(rng.randint(2, 4)))
        return " ".join(f"{type_} {next(names)}{rng.choice(sizes)};" for type_ in chosen)

    inner, outer = f"struct Inner {{ {members([])} }};", members(["Inner"])
    if is_structured:
        return f"{inner} struct Outer {{ {outer} }}; StructuredBuffer<Outer> items;"
    return f"{inner} cbuffer Outer {{ {outer} }};"


def mirror(members, size):
    """Items that are meant to be right, as far as plain C arrays allow."""
    items, position = [], 0
    for member in members:
        items += padding(member.offset - position, len(items))
        items.append(Item(member.name, member.name, *host_type(member.type)))
        position = member.offset + ctypes.sizeof(ctype(items[-1]))
    return (*items, *padding(size - position, len(items)))


def padding(size, number):
    return [Item(f"pad{number}", None, "float", (size // 4,))] if size > 0 else []


def host_type(type_, room=0):
    """`room` is the stride that it is an element of."""
    if isinstance(type_, Array):
        inner, shape = host_type(type_.element, type_.stride)
        return inner, (type_.count, *shape)
    if isinstance(type_, Struct):
        return mirror(type_.members, room or type_.size), ()
    if isinstance(type_, Matrix):
        return type_.kind.text, (type_.vectors, type_.stride // type_.kind.size)
    length = room // type_.kind.size or (type_.count if isinstance(type_, Vector) else 1)
    return type_.kind.text, (length,) * (length > 1)


def ctype(item):
    if isinstance(item.type, str):
        made = SCALARS[item.type][0]
    else:
        made = type("Host", (ctypes.Structure,), {"_fields_": [(each.name, ctype(each)) for each in item.type]})
    for length in reversed(item.shape):
        made *= length
    return made


def cpp(item):
    body = item.type if isinstance(item.type, str) else f"struct {{ {' '.join(map(cpp, item.type))} }}"
    return f"{body} {item.name}{''.join(f'[{length}]' for length in item.shape)};"


def altered(rng, items):
    """One slip that people make, at any depth."""
    items, index = list(items), rng.randrange(len(items))
    item, other = items[index], rng.randrange(len(items))
    slip = rng.choice(["insert", "remove", "swap", "retype", "resize"])
    if not isinstance(item.type, str) and rng.random() < 0.7:
        items[index] = replace(item, type=altered(rng, item.type))
    elif slip == "insert":
        items.insert(index + rng.randint(0, 1), Item("added", None, "float", rng.choice([(), (2,), (4,)])))
    elif slip == "remove" and len(items) > 1:
        del items[index]
    elif slip == "swap":
        items[index], items[other] = items[other], item
    elif slip == "retype" and isinstance(item.type, str):
        items[index] = replace(item, type=rng.choice(list(SCALARS)))
    elif item.shape:
        shape, axis = list(item.shape), rng.randrange(len(item.shape))
        shape[axis] = max(1, shape[axis] + rng.choice([-1, 1]))
        items[index] = replace(item, shape=tuple(shape))
    return tuple(items)


def renamed(items):
    return tuple(
        replace(
            each,
            name=f"other_{each.name}" if each.source else each.name,
            type=each.type if isinstance(each.type, str) else renamed(each.type),
        )
        for each in items
    )


def send(host, items, route, value):
    """Store a value where the host keeps this route of names and indices."""
    *way, last = route
    for step in way:
        if isinstance(step, str):
            item = next(each for each in items if each.source == step)
            host, items = getattr(host, item.name), item.type
        else:
            host = host[step]
    if isinstance(last, int):
        host[last] = value
        return
    name = next(each.name for each in items if each.source == last)
    setattr(host, name, value)


def arrives(layout, items):
    host, expected = ctype(Item("", None, items))(), {}
    for field in flatten(layout):
        outer = [part for step in field.parents for part in (step.member.name, *step.indices)]
        for run in field.runs():
            vector = [run.vector] * isinstance(field.element, Matrix)
            for lane in range(run.size // field.kind.size):
                route, value = [*outer, field.member.name, *run.indices, *vector, lane], len(expected) + 1
                try:
                    try:
                        send(host, items, route, value)
                    except TypeError:
                        send(host, items, route[:-1] if lane == 0 else route, value)
                except (StopIteration, IndexError, TypeError):
                    return False
                expected[run.offset + lane * field.kind.size] = (SCALARS[field.kind.text][1], value)
    data = bytes(host).ljust(layout.size, b"\0")
    is_whole = all(struct.unpack_from(form, data, offset)[0] == value for offset, (form, value) in expected.items())
    return is_whole and (layout.has_rows or ctypes.sizeof(host) == layout.size)


def cases(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        source = random_hlsl(rng, is_structured=seed % 3 == 0)
        declared, shown = read_declarations(source), dxilkit.layout(source)
        layout, view = (
            (declared.constants[0], shown.cbuffer()) if seed % 3 else (declared.elements()[0], shown.buffer())
        )
        items = mirror(layout.members, layout.size)
        for each in (items, altered(rng, items), altered(rng, items)):
            yield view, each, arrives(layout, each), f"{source}\n{cpp(Item('', None, each))}"


def test_with_the_same_names_the_verdict_is_that_of_the_bytes():
    truths = []
    for view, items, is_right, case in cases(range(150)):
        result = view.check(ctype(Item("", None, items)))
        is_by_position = any("position only" in note for note in result.notes)
        assert result.ok == is_right or (result.ok and is_by_position), f"{case}\n{result}"
        truths.append(is_right)
    assert 0.25 < sum(truths) / len(truths) < 0.75


def test_with_other_names_a_pass_is_marked_and_an_exact_copy_passes():
    for number, (view, items, is_right, case) in enumerate(cases(range(150, 230))):
        result = view.check(ctype(Item("", None, renamed(items))))
        assert "all matching" not in repr(result), case
        assert result.ok or not (is_right and number % 3 == 0), f"{case}\n{result}"


@pytest.mark.usefixtures("in_this_process")
def test_cpp_gives_the_verdicts_that_ctypes_does():
    for view, items, _, case in cases(range(230, 242)):
        from_text = view.check(f"typedef {cpp(Item('Outer', None, items))}")
        assert from_text.fields.equals(view.check(ctype(Item("", None, items))).fields), case
