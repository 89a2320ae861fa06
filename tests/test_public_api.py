"""The public surface. public_api.txt has a line for each promise: add lines, but never change or remove one."""

import argparse
import inspect
import re
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import traitlets

import dxilkit
from dxilkit.cli.main import argument_parser

SAMPLES_OF_EVERY_PART = (
    "pbr", "debug_fog", "root_signature", "path_tracer", "work_graph", "meshlet", "meshlet_cull", "terrain_hs",
    "terrain_ds", "billboard", "blur", "triangle_vs",
)  # fmt: skip


@cache
def public_objects():
    shader = dxilkit.sample("pbr")
    cbuffer, run, diff = shader.cbuffer(), shader.run(size=(4, 4)), dxilkit.diff(shader, shader)
    folder = Path(__file__).parent / "loading" / "files"
    return [
        *(shader, shader.validate(), shader.cfg(), shader.call_graph(), shader.part("HASH"), shader.listing()),
        *(shader.bitstream(), shader.bitstream().record(instruction=0), shader.explore(), cbuffer, cbuffer.repack()),
        *(cbuffer.check("struct F { float eye[3]; };"), cbuffer.compare_rules(), dxilkit.explain("wave")),
        *(dxilkit.layout("float4 x;"), dxilkit.layout("float4 x;").edit(), dxilkit.explore()),
        *(diff, dxilkit.link(dxilkit.sample("triangle_vs"), shader), dxilkit.scan([])),
        *(run, run.value(40), diff.run(size=(4, 4)), shader.decompile(), diff.decompile(), dxilkit.Sampler()),
        dxilkit.diff(folder, folder),
    ]


@pytest.fixture(scope="module")
def members():
    """Each public name, with what defines it and its value if it is a property."""
    found = {name: (getattr(dxilkit, name), None) for name in dxilkit.__all__}
    for made in public_objects():
        for owner in (each for each in type(made).__mro__ if each.__name__ in dxilkit.__all__):
            for name, member in vars(owner).items():
                is_property = isinstance(member, property | cached_property)
                if name[0] != "_" and (is_property or inspect.isfunction(member)):
                    found.setdefault(f"{owner.__name__}.{name}", (member, getattr(made, name) if is_property else None))
    return found


def plain_attributes():
    """What no `def` declares: traits, the fields of dataclasses, and what an object sets on itself."""
    errors = dxilkit.DxilError("x"), dxilkit.CompileError("x")
    for made in (*public_objects(), *errors, dxilkit.Selection()):
        owners = [each for each in type(made).__mro__ if each.__module__.startswith("dxilkit")]
        declared = [
            name
            for owner in owners
            for name, member in vars(owner).items()
            if not callable(member) and not isinstance(member, property | cached_property)
        ]
        own = (
            []
            if isinstance(made, traitlets.HasTraits)
            else [name for name in vars(made) if not hasattr(type(made), name)]
        )
        yield from (
            f"{type(made).__name__.lstrip('_')} attribute {name}" for name in {*declared, *own} if name[0] != "_"
        )


def keys_within(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys_within(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_within(inner, path)


def part_fields():
    for name in SAMPLES_OF_EVERY_PART:
        shader = dxilkit.sample(name)
        for fourcc in shader.parts["fourcc"]:
            yield from keys_within(shader.part(fourcc).fields, f"part {fourcc}")


def commands():
    subparsers = next(each for each in argument_parser()._actions if isinstance(each, argparse._SubParsersAction))
    for name, command in subparsers.choices.items():
        yield from (f"command {name} {flag}" for action in command._actions for flag in action.option_strings)
        positionals = [action for action in command._actions if not action.option_strings]
        yield from (f"command {name} argument {position}" for position in range(len(positionals)))


def magics():
    registered = []
    shell = SimpleNamespace(register_magic_function=lambda *arguments: registered.append(arguments))
    dxilkit.load_ipython_extension(shell)
    for function, kind in registered:
        yield f"magic {function.__name__}: {kind}"
        # tests/test_magics.py uses each of these.
        yield from (f"magic {function.__name__} {flag}" for flag in re.findall(r"--\w+", function.__doc__))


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


def surface(members):
    return {*promises(members), *plain_attributes(), *part_fields(), *commands(), *magics()}


def test_every_public_name_has_a_docstring(members):
    assert [name for name, (member, _) in members.items() if not inspect.getdoc(member)] == []


def test_the_surface_is_what_was_promised(members):
    promised = Path(__file__).with_name("public_api.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(surface(members)) == sorted(promised)
