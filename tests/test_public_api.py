"""The public surface. public_api.txt has a line for each promise: add lines, but never change or remove one."""

import inspect
from functools import cached_property
from pathlib import Path

import pandas as pd
import pytest

import dxilkit


def public_objects():
    shader = dxilkit.sample("pbr")
    cbuffer = shader.cbuffer()
    return [
        *(shader, shader.validate(), shader.cfg(), shader.call_graph(), shader.part("HASH"), shader.listing()),
        *(shader.bitstream(), shader.bitstream().record(instruction=0), shader.explore(), cbuffer, cbuffer.repack()),
        *(cbuffer.check("struct F { float eye[3]; };"), cbuffer.compare_rules(), dxilkit.explain("wave")),
        *(dxilkit.layout("float4 x;"), dxilkit.layout("float4 x;").edit(), dxilkit.explore()),
        *(dxilkit.diff(shader, shader), dxilkit.link(dxilkit.sample("triangle_vs"), shader), dxilkit.scan([])),
    ]


@pytest.fixture(scope="module")
def members():
    """Each public name, with what defines it and its value if it is a property."""
    found = {name: (getattr(dxilkit, name), None) for name in dxilkit.__all__}
    for made in public_objects():
        for owner in (each for each in type(made).__mro__ if each.__module__.startswith("dxilkit")):
            for name, member in vars(owner).items():
                is_property = isinstance(member, property | cached_property)
                if name[0] != "_" and (is_property or inspect.isfunction(member)):
                    found.setdefault(f"{owner.__name__}.{name}", (member, getattr(made, name) if is_property else None))
    return found


def promises(members):
    for name, (member, value) in members.items():
        yield name
        if isinstance(value, pd.DataFrame):
            yield from (f"{name} column {column}: {dtype}" for column, dtype in value.dtypes.items())
        elif inspect.isfunction(member):
            for position, parameter in enumerate(inspect.signature(member).parameters.values()):
                place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
                if parameter.name != "self":
                    yield f"{name} argument {place}: {parameter.replace(annotation=parameter.empty)}"
    yield from (f"sample {name}" for name in dxilkit.samples())


def test_every_public_name_has_a_docstring(members):
    assert [name for name, (member, _) in members.items() if not inspect.getdoc(member)] == []


def test_the_surface_is_what_was_promised(members):
    promised = Path(__file__).with_name("public_api.txt").read_text(encoding="utf-8").splitlines()
    assert set(promises(members)) == set(promised)
