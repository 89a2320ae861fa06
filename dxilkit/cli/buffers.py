"""The commands about buffer layouts."""

from argparse import Namespace

from dxilkit.cli.arguments import Commands, load_shader
from dxilkit.cli.output import (
    FINE,
    columns_text,
    records,
    say,
    say_json,
)
from dxilkit.common.text import visible

_FIELD_COLUMNS = ("offset", "row", "component", "size", "type", "path", "is_read", "padding_before", "reason")


def register(commands: Commands) -> None:
    commands.add(cbuffer, shader=True, json=True).add_argument("name", nargs="?", help="only this cbuffer")


def cbuffer(options: Namespace) -> int:
    """List cbuffer fields with their offsets, and why each gap is there."""
    shader = load_shader(options)
    buffers, fields = shader.cbuffers, shader.cbuffer_fields
    if options.name:
        fields = shader.cbuffer(options.name).fields
        buffers = buffers[buffers["name"].isin([options.name, *fields["cbuffer"]])]
    rows = [(buffer, fields[fields["cbuffer"] == buffer["name"]]) for buffer in records(buffers)]
    if options.json:
        say_json([buffer | {"fields": records(own)} for buffer, own in rows])
        return FINE
    texts = []
    for buffer, own in rows:
        padding = "layout inferred from the loads" if buffer["padding"] is None else f"{buffer['padding']} of padding"
        texts.append(
            f"{visible(buffer['name'])}: {buffer['size']} bytes, {padding}\n{columns_text(own, _FIELD_COLUMNS)}"
        )
    say("\n\n".join(texts) or "no cbuffers")
    return FINE
