"""The commands that set shaders side by side."""

from argparse import Namespace

import dxilkit
from dxilkit.cli.arguments import SHADER_HELP, Commands, input_named
from dxilkit.cli.output import (
    FINE,
    FOUND,
    records,
    say,
    say_json,
)


def register(commands: Commands) -> None:
    two = commands.add(diff, json=True)
    two.add_argument("before", help=SHADER_HELP)
    two.add_argument("after", help=SHADER_HELP)


def diff(options: Namespace) -> int:
    """Compare the meaning of two shaders."""
    change = dxilkit.diff(*(dxilkit.load(input_named(name)) for name in (options.before, options.after)))
    if options.json:
        say_json({"same": change.same, "changes": records(change.changes)})
    else:
        say(repr(change))
    return FINE if change.same else FOUND
