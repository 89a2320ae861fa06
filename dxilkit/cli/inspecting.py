"""The commands that show or convert one shader."""

from argparse import Namespace
from pathlib import Path

import dxilkit
from dxilkit.cli.arguments import Commands, emit, load_shader
from dxilkit.cli.output import (
    FINE,
    FOUND,
    columns_text,
    records,
    say,
    say_json,
)
from dxilkit.common.saving import write_new
from dxilkit.errors import DxilError
from dxilkit.shader import content_of

_INFO_COLUMNS = {
    "parts": ("fourcc", "offset", "size", "description"),
    "properties": ("entry", "property", "value"),
    "resources": ("name", "resource_class", "kind", "space", "register", "count"),
    "signatures": ("signature", "semantic", "semantic_index", "type", "row", "mask"),
    "cbuffers": ("name", "size", "padding"),
}


def register(commands: Commands) -> None:
    commands.add(info, shader=True, json=True)
    commands.add(dis, shader=True, output="write the listing here")
    graph = commands.add(cfg, shader=True, json=True, output="write a .svg or .dot file")
    graph.add_argument("function", nargs="?", help="by default the entry point")
    commands.add(asm, shader=True, output="the container to write", needs_output=True)
    page = commands.add(report, shader=True, output="write the page here")
    page.add_argument("--with-source", action="store_true", help="include the HLSL that the shader embeds")


def info(options: Namespace) -> int:
    """Show a shader's profile, parts, resources, signatures and costs."""
    from dxilkit.facts.costs import CAVEAT, Cost

    shader, columns = load_shader(options), {**_INFO_COLUMNS, "costs": ("entry", *Cost._fields)}
    tables = {name: getattr(shader, name) for name in (columns if content_of(shader).has_code else ["parts"])}
    if options.json:
        facts = ("name", "stage", "shader_model", "validator_version", "digest_state")
        data = {name: getattr(shader, name) for name in facts}
        say_json(data | {name: records(table) for name, table in tables.items()})
        return FINE
    from dxilkit.views.summary import summary_line

    say(summary_line(content_of(shader)) + (f", digest {shader.digest_state}" if shader.digest_state else ""))
    for name, table in tables.items():
        if len(table):
            say(f"\n{name}\n{columns_text(table, columns[name])}")
    if len(tables.get("costs", ())):
        say(f"  {CAVEAT}")
    return FINE


def dis(options: Namespace) -> int:
    """Print the listing."""
    emit(options, load_shader(options).disassemble())
    return FINE


def cfg(options: Namespace) -> int:
    """Print a function's control flow graph as DOT, or write it as a picture."""
    shader = load_shader(options)
    view = shader.cfg(options.function)
    if options.output:
        if Path(options.output).suffix.lower() not in (".svg", ".dot", ".gv"):
            raise DxilError(f"the name {options.output} does not tell the format", hint="End it in .svg or .dot.")
        view.save(options.output, overwrite=options.force)
    elif options.json:
        tables = {"blocks": shader.blocks, "edges": shader.edges}
        from dxilkit.dxil.lookup import find_function

        symbol = find_function(content_of(shader).shown_code, options.function).name
        say_json({name: records(table[table["function"] == symbol]) for name, table in tables.items()})
    else:
        say(view.to_dot())
    return FINE


def asm(options: Namespace) -> int:
    """Assemble IR text into a container, which is signed only if it is valid."""
    container = load_shader(options).to_bytes()
    write_new(options.output, container, overwrite=options.force)
    report = dxilkit.validate(container)
    if not report.ok:
        say(repr(report))
    return FINE if report.ok else FOUND


def report(options: Namespace) -> int:
    """Write one self-contained HTML page about a shader, to attach to a bug."""
    from dxilkit.views.bug_page import bug_page

    emit(options, bug_page(load_shader(options), with_source=options.with_source))
    return FINE
