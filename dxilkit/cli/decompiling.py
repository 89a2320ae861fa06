"""The command that turns a shader into HLSL."""

from argparse import Namespace

from dxilkit.cli.arguments import Commands, emit, load_shader
from dxilkit.cli.output import FINE, FOUND, complain


def register(commands: Commands) -> None:
    commands.add(decompile, shader=True, output="write the HLSL to this file")


def decompile(options: Namespace) -> int:
    """Print a shader as HLSL. Its first line has the arguments that compile it."""
    source = load_shader(options).decompile()
    emit(options, source.text)
    if source.is_complete:
        return FINE
    complain("the HLSL is incomplete; each gap has a comment that starts with 'Not HLSL'")
    return FOUND
