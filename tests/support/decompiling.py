"""To HLSL and back, with the DXC 1.6 library."""

import dxilkit
from tests.support.dxc import compile_hlsl


def compiled(hlsl, profile="ps_6_0", *arguments):
    return dxilkit.load(compile_hlsl(hlsl, "-T", profile, "-HV", "2021", *arguments))


def recompiled(shader, *arguments):
    source = shader.decompile()
    assert source.is_complete, source.gaps
    return dxilkit.load(compile_hlsl(source.text, *source.args, *arguments))


def body_of(shader):
    """The lines inside the last function, without their indentation."""
    lines = shader.decompile().text.splitlines()
    start = max(number for number, line in enumerate(lines) if line.endswith("{") and not line.startswith(" "))
    return [line.strip() for line in lines[start + 1 : -1]]
