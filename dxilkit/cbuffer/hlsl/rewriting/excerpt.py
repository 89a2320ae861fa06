"""The part of some HLSL that declares one buffer, with all that it needs, and its members reordered."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.hlsl.declarations import GLOBALS, read_declarations
from dxilkit.cbuffer.hlsl.files import read_source
from dxilkit.cbuffer.hlsl.options import Options, Source, read_options
from dxilkit.cbuffer.hlsl.rewriting.statements import Statement, joined, split
from dxilkit.cbuffer.hlsl.tokens import FileLines
from dxilkit.cbuffer.hlsl.writer import needed_flags, to_hlsl
from dxilkit.cbuffer.model import Layout, Member, nested_structs
from dxilkit.errors import DxilError, DxilWarning

_TYPE_NAME = re.compile(r"\b(?:struct|class|enum|namespace)\b[^{;:<=]*?\b(\w+)\s*(?:[:{<;]|$)")
_MACRO_NAME = re.compile(r"\s*#\s*define\s+(\w+)")
_CONSTANT = re.compile(r"\b(?:typedef|using|static)\b")


def declaration(layout: Layout, source: Source | None = None) -> str:
    """HLSL that gives the layout: from the source if that can be done, or else rebuilt, with a comment saying so."""
    if source is None:
        return to_hlsl(layout)
    with warnings.catch_warnings():
        # They were given when the source was first read.
        warnings.simplefilter("ignore", DxilWarning)
        try:
            text = _excerpt(layout, source)
            declared = read_declarations(text, source.args)
            candidates = declared.constants if layout.has_rows else declared.elements()
        except (DxilError, OSError):
            candidates = []
    # Macros can make text mean anything, so the excerpt counts only if it packs as it should.
    if any(_places(each) == _places(layout) for each in candidates if each.name == layout.name):
        return text
    return to_hlsl(layout, "the source's own declarations could not be cut out or reordered")


def _places(layout: Layout) -> list[tuple[object, ...]]:
    return [(field.path, field.offset, field.size, field.type_text, field.bits) for field in flatten(layout)]


def _excerpt(layout: Layout, source: Source) -> str:
    options = read_options(source.args)
    statements = _live_statements(source.hlsl, options)
    own = [statement for statement in statements if _declares(statement, layout)]
    orders = _orders(layout)
    if layout.name == GLOBALS:
        apart = [Statement(f"\n{_own_lines(statement)}") for statement in own]
        rewritten = [Statement(_reordered(apart, orders[GLOBALS], layout).strip())]
    else:
        rewritten = [Statement(_rewritten(statement, orders, layout)) for statement in own]
    needed = _needed(own, [statement for statement in statements if statement not in own])
    pieces = [*(Statement(_rewritten(each, orders, layout)) for each in needed), *rewritten]
    mentioned = {name for piece in pieces for name in piece.mentions}
    predefined = read_options(()).macros
    lines = [f"// Needs {flag}." for flag in needed_flags(layout, options.is_row_major, options.has_16bit_types)]
    for name, body in options.macros.items():
        if name in mentioned and name not in predefined and not name.startswith("__"):
            lines.append(f"#ifndef {name}\n#define {name} {body}\n#endif")
    for previous, piece in zip((None, *pieces), pieces, strict=False):
        is_apart = previous is not None and (piece.head or previous.head)
        lines.append(("\n" if is_apart else "") + _own_lines(piece))
    return "\n".join(lines).encode(errors="replace").decode() + "\n"


def _own_lines(statement: Statement) -> str:
    """Without comments that a blank line parts from it."""
    lead = len(statement.code) - len(statement.code.lstrip())
    cuts = [gap.end() for gap in re.finditer(r"\n[ \t]*\n", statement.text[:lead])]
    is_outside_comments = statement.text[:lead].count("/*") == 0
    return statement.text[cuts[-1] if cuts and is_outside_comments else 0 :].strip()


def _live_statements(hlsl: str | os.PathLike[str], options: Options) -> list[Statement]:
    """The outermost statements of all its files that `#if` leaves in: macros first, then the rest as DXC meets them."""
    from dxilkit.cbuffer.hlsl.preprocessor import live_lines

    if isinstance(hlsl, os.PathLike):
        options.source_folder, hlsl = Path(hlsl).parent, read_source(Path(hlsl))
    by_line: dict[str | None, dict[int, list[Statement]]] = {}
    found: dict[int, Statement] = {}
    for file, line in live_lines(hlsl, options):
        if file.name not in by_line:
            by_line[file.name] = _by_line(file)
        found.update((id(statement), statement) for statement in by_line[file.name].get(line, ()))
    return list(found.values())


def _by_line(file: FileLines) -> dict[int, list[Statement]]:
    found: dict[int, list[Statement]] = {}
    for statement in split("\n".join(file.lines)):
        # A directive within braces does not make the whole declaration a macro.
        lines = statement.code.split("\n")
        for line in statement.code_lines:
            if statement.is_directive or not lines[line - statement.line].lstrip().startswith("#"):
                found.setdefault(line, []).append(statement)
    return found


def _declares(statement: Statement, layout: Layout) -> bool:
    if layout.name == GLOBALS:
        return not {member.name for member in layout.members}.isdisjoint(statement.declared)
    if layout.is_struct:
        return layout.name in statement.declared or (not statement.head and _is_macro_call(statement, layout.name))
    is_function = re.match(r"\s*\w+\s+\w+\s*\(", statement.code)
    return layout.name in statement.head and not is_function and not _TYPE_NAME.search(statement.code.partition("{")[0])


def _is_macro_call(statement: Statement, name: str) -> bool:
    return bool(re.match(r"\s*\w+\s*\(", statement.code)) and name in statement.mentions


def _needed(own: list[Statement], others: list[Statement]) -> list[Statement]:
    """The macros, constants and types that these statements name, and those that they name in turn."""
    definers: dict[str, list[Statement]] = {}
    for statement in others:
        for name in _defined(statement):
            definers.setdefault(name, []).append(statement)
    needed: set[Statement] = set()
    pending = list(own)
    while pending:
        for name in pending.pop().mentions:
            pending += definers.get(name, ())
            needed.update(definers.pop(name, ()))
    return [each for each in others if each in needed or (each.is_directive and "pack_matrix" in each.mentions)]


def _defined(statement: Statement) -> Iterator[str]:
    if statement.is_directive:
        yield from _MACRO_NAME.findall(statement.code)
        return
    head, _, body = statement.code.partition("{")
    yield from _TYPE_NAME.findall(head)
    if "enum" in statement.head:
        yield from re.findall(r"(?:^|,)\s*(\w+)", body)
    if _CONSTANT.search(head):
        yield from statement.declared


def _orders(layout: Layout) -> dict[str, list[str]]:
    """The names of the members of the buffer and of each struct in it, in their order."""
    holders = [(struct.name, struct.members) for struct in nested_structs(layout.members)]
    holders.append((layout.type_name or layout.name, layout.members))
    return {name.partition("<")[0].rpartition("::")[2]: _names(members) for name, members in holders}


def _names(members: Sequence[Member]) -> list[str]:
    return [member.name for member in members if not member.is_base]


def _rewritten(statement: Statement, orders: dict[str, list[str]], layout: Layout) -> str:
    """The statement, with the members in order in it and in the structs that it defines."""
    if not statement.head or "}" not in statement.code or layout.origin != "repacked":
        return statement.text
    start, end = statement.code.index("{") + 1, statement.code.rindex("}")
    start += len(re.split(r"(?<=\S)[ \t]*\n|$", statement.text[start:], maxsplit=1)[0]) * _opens_with_comment(statement)
    inner = [Statement(_rewritten(each, orders, layout)) for each in split(statement.text[start:end])]
    names = [*_TYPE_NAME.findall(statement.code[:start]), *statement.head, *statement.declared]
    order = next((orders[name] for name in names if name in orders), [])
    return statement.text[:start] + _reordered(inner, order, layout) + statement.text[end:]


def _opens_with_comment(statement: Statement) -> bool:
    return statement.text[statement.code.index("{") + 1 :].lstrip(" \t").startswith("//")


def _reordered(statements: list[Statement], order: list[str], layout: Layout) -> str:
    if layout.origin != "repacked":
        return joined(statements)
    statements = [statement.unplaced() for statement in statements]
    wanted = set(order)
    owners = {name: each for each in statements for name in each.declared if name in wanted}
    order = [name for name in order if name in owners]
    if order == list(owners):
        return joined(statements)
    if any(statement.is_directive and not _MACRO_NAME.match(statement.code) for statement in statements):
        raise DxilError("members cannot be moved across #if")
    members: list[Statement] = []
    while order:
        together = owners[order[0]].declared
        is_whole = order[: len(together)] == together
        members.append(owners[order[0]] if is_whole else owners[order[0]].alone(order[0]))
        order = order[len(together) if is_whole else 1 :]
    # Types and constants must come before the members that use them. Functions and the closing space come last.
    rest = [each for each in statements if wanted.isdisjoint(each.declared)]
    first = [each for each in rest if any(_defined(each))]
    closing = [each for each in rest if not any(_defined(each))]
    return joined([*first, *members, *closing])
