"""The commands that set shaders side by side."""

from argparse import Namespace
from collections import defaultdict
from typing import Any

import dxilkit
from dxilkit.cli.arguments import SHADER_HELP, Commands, input_named
from dxilkit.cli.output import FINE, FOUND, records, say, say_json


def register(commands: Commands) -> None:
    two = commands.add(diff, json=True)
    two.add_argument("before", help=f"{SHADER_HELP}; or a folder")
    two.add_argument("after", help=f"{SHADER_HELP}; or a folder")
    two.add_argument("--hlsl", action="store_true", help="show the change as decompiled HLSL")
    several = commands.add(link, json=True, judging=True)
    several.add_argument("shaders", nargs="+", metavar="shader", help="stages in any order, or libraries")
    several.add_argument("--root-signature", metavar="FILE", help="a container that has the root signature")


def diff(options: Namespace) -> int:
    """Compare the meaning of two shaders, or of two folders of them."""
    change = dxilkit.diff(input_named(options.before), input_named(options.after))
    if options.hlsl:
        if not isinstance(change, dxilkit.Diff):
            raise dxilkit.DxilError("--hlsl compares two shaders, not folders")
        hlsl = change.decompile()
        if options.json:
            say_json({"same": change.same, "lines": records(hlsl.lines)})
        else:
            say(repr(hlsl))
    elif not options.json:
        say(repr(change))
    elif isinstance(change, dxilkit.Diff):
        say_json({"same": change.same, "changes": _changes_with_lines(change)})
    else:
        say_json({"same": change.same, "files": records(change.files)})
    return FINE if change.same else FOUND


def _changes_with_lines(change: "dxilkit.Diff") -> list[dict[str, Any]]:
    lines = defaultdict(list)
    for line in records(change.lines):
        lines[line.pop("function")].append(line)
    return [
        {**row, "lines": lines.pop(row["subject"], []) if row["area"] == "code" else []}
        for row in records(change.changes)
    ]


def link(options: Namespace) -> int:
    """Check that stages or libraries, and a root signature, fit one Direct3D 12 pipeline."""
    shaders = map(input_named, options.shaders)
    linked = dxilkit.link(
        *shaders, root_signature=options.root_signature, fail_on=options.fail_on, ignore=options.ignore
    )
    if options.json:
        tables = {"findings": records(linked.findings), "connections": records(linked.connections)}
        say_json({"ok": linked.ok, **tables, "not_checked": linked.not_checked})
    else:
        say(repr(linked))
    return FINE if linked.ok else FOUND
