"""The commands about buffer layouts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from dxilkit.api.layouts import layout
from dxilkit.cbuffer.hlsl.options import SOURCE_SUFFIXES, split_command
from dxilkit.cli.arguments import Commands, load_shader
from dxilkit.cli.output import COULD_NOT_RUN, FINE, FOUND, columns_text, complain, records, say, say_json
from dxilkit.common.phrases import first_few
from dxilkit.common.text import visible
from dxilkit.errors import DxilError
from dxilkit.shader import Shader

if TYPE_CHECKING:
    from dxilkit.views.cbuffer import CBufferView, Declarations

_Buffers: TypeAlias = "Shader | Declarations"
# `.h` is left out: a header more often holds a compiled shader.
_HLSL_SUFFIXES = (*SOURCE_SUFFIXES, ".usf", ".ush")
_CONSTANT_COLUMNS = ("offset", "row", "component", "size", "type", "path", "is_read", "padding_before", "reason")
_ELEMENT_COLUMNS = ("offset", "size", "type", "path", "is_read", "is_written", "padding_before", "reason")


def register(commands: Commands) -> None:
    listing = commands.add(cbuffer, shader=True, json=True)
    listing.add_argument("name", nargs="?", help="only this constant buffer, structured buffer or payload")
    _add_source_flags(listing, "HLSL")
    checking = commands.add(check, shader=True, json=True)
    checking.add_argument("header", help="the C++ header")
    checking.add_argument(
        "names", nargs="*", metavar="BUFFER[=STRUCT]", help="check only these buffers, against these structs if named"
    )
    checking.add_argument("--struct", help="the header's struct, when one buffer is checked")
    checking.add_argument("--strict", action="store_true", help="also fail on whatever is guessed or not checked")
    checking.add_argument("--partial", action="store_true", help="pass although the header lacks a buffer's struct")
    checking.add_argument("--host-args", default="", metavar="ARGS", help="for the header alone: --host-args='/Zp4'")
    _add_source_flags(checking, "HLSL and the header")


def _add_source_flags(command: ArgumentParser, readers: str) -> None:
    command.add_argument("-I", action="append", default=[], metavar="FOLDER", help=f"include folder, for {readers}")
    command.add_argument("-D", action="append", default=[], metavar="NAME[=VALUE]", help=f"macro, for {readers}")
    command.add_argument("--args", help="read the shader as HLSL, with these dxc arguments: --args='-T ps_6_6 -Zpr'")


def cbuffer(options: Namespace) -> int:
    """List the fields of a shader's or an HLSL file's buffers with their offsets, and why each gap is there."""
    source = _open(options)
    rows = [(row, source.cbuffer_fields, "cbuffer") for row in records(source.cbuffers)]
    if options.name is None or not any(row["name"] == options.name for row, _, _ in rows):
        rows += [(row, source.buffer_fields, "buffer") for row in records(source.buffers)]
    if options.name:
        name = _view(source, options.name).name
        rows = [each for each in rows if each[0]["name"] == name]
    listed = [(row, fields[fields[key] == row["name"]]) for row, fields, key in rows]
    if options.json:
        # Scripts rely on the whole list being of constant buffers.
        say_json([row | {"fields": records(own)} for row, own in listed if options.name or "cbuffer" in own])
        return FINE
    texts = []
    for row, own in listed:
        padding = "layout inferred from the loads" if row["padding"] is None else f"{row['padding']} of padding"
        kind, columns = ("", _CONSTANT_COLUMNS) if "cbuffer" in own else (f" ({row['kind']})", _ELEMENT_COLUMNS)
        texts.append(f"{visible(row['name'])}{kind}: {row['size']} bytes, {padding}\n{columns_text(own, columns)}")
    say("\n\n".join(texts) or "no cbuffers")
    return FINE


def check(options: Namespace) -> int:
    """Check a shader's or an HLSL file's buffers against the structs of a C++ header."""
    from dxilkit.cbuffer.host.headers.request import NoSuchStructError

    source = _open(options)
    args = [*_source_flags(options), *split_command(options.host_args)]
    names = options.names or list(dict.fromkeys([*source.cbuffers["name"], *source.buffers["name"]]))
    filled = _filled_by_the_host(source)
    if not options.names and len(filled) == 1 and options.struct:
        names = filled
    if options.struct and len(names) != 1:
        raise DxilError(f"--struct is for one buffer, and there are {len(names)}", hint="Write BUFFER=STRUCT.")
    results, skipped = {}, []
    for word in names:
        name, _, struct = word.partition("=") if options.names else (word, "", "")
        view = _view(source, name)
        try:
            # Among several buffers, one that the header has no struct for must not be held against another's.
            may_guess = len(names) == 1 or (not options.names and filled == [name])
            result = view.check(Path(options.header), struct or options.struct, args, guess=may_guess)
        except NoSuchStructError:
            if options.names or len(names) == 1:
                raise
            skipped.append(name)
        else:
            results[word] = (view, result)
    if not results:
        raise DxilError(
            f"nothing was checked: the header has no struct for {first_few(skipped, 8)}" if skipped else "no buffers",
            hint="Pair them with BUFFER=STRUCT." if skipped else "",
        )
    if options.json:
        checked = [
            {
                "buffer": view.name,
                "struct": each.struct,
                "ok": each.ok,
                "notes": each.notes,
                "fields": records(each.fields),
            }
            for view, each in results.values()
        ]
        say_json({"checked": checked, "not_checked": skipped})
    else:
        rest = [f"{visible(name)}: not checked, since no struct is named like it" for name in skipped]
        say("\n".join([*(repr(each) for _, each in results.values()), *rest]))
    is_unsure = skipped or not all(each.is_certain for _, each in results.values())
    if not all(each.ok for _, each in results.values()) or (options.strict and is_unsure):
        return FOUND
    if not options.partial and (unchecked := [name for name in skipped if name in filled]):
        complain(f"not checked: {first_few(unchecked, 8)}. Pair each with BUFFER=STRUCT, or allow that with --partial.")
        return COULD_NOT_RUN
    return FINE


def _filled_by_the_host(source: _Buffers) -> list[str]:
    """The buffers that a header should have a struct for. A payload or a buffer of plain numbers needs none."""
    fields, buffers = source.buffer_fields, source.buffers
    of_structs = set(fields[fields["path"] != "$Element"]["buffer"])
    structured = buffers[buffers["kind"].str.endswith("StructuredBuffer")]["name"]
    return list(dict.fromkeys([*source.cbuffers["name"], *(name for name in structured if name in of_structs)]))


def _source_flags(options: Namespace) -> list[str]:
    return [*(f"-I{folder}" for folder in options.I), *(f"-D{macro}" for macro in options.D)]


def _open(options: Namespace) -> _Buffers:
    if options.args is None and not options.shader.lower().endswith(_HLSL_SUFFIXES):
        return load_shader(options)
    return layout(Path(options.shader), [*_source_flags(options), *split_command(options.args or "")])


def _view(source: _Buffers, name: str) -> "CBufferView":
    is_element = name not in set(source.cbuffers["name"]) and name in set(source.buffers["name"])
    return source.buffer(name) if is_element else source.cbuffer(name)
