"""One function for each command. Its docstring is its help, and its result the exit code."""

import glob
import os
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

import dxilkit
from dxilkit.cli.output import (
    COULD_NOT_RUN,
    FINE,
    FOUND,
    columns_text,
    complain,
    csv_text,
    describe_error,
    records,
    say,
    say_json,
)
from dxilkit.errors import DxilError
from dxilkit.loading.source import Source
from dxilkit.saving import refuse_existing, write_new
from dxilkit.shader import Shader
from dxilkit.views.html import visible

_INFO_COLUMNS = {
    "parts": ("fourcc", "offset", "size", "description"),
    "properties": ("entry", "property", "value"),
    "resources": ("name", "resource_class", "kind", "space", "register", "count"),
    "signatures": ("signature", "semantic", "semantic_index", "type", "row", "mask"),
    "cbuffers": ("name", "size", "padding"),
}
_FIELD_COLUMNS = ("offset", "row", "component", "size", "type", "path", "is_read", "padding_before", "reason")
_SCAN_TABLES = ("shaders", "causes", "findings", "resources", "cbuffers", "cbuffer_fields", "operations", "skipped")


def _source(name: str) -> Source:
    return sys.stdin.buffer if name == "-" else name


def _load(options: Namespace) -> Shader:
    return dxilkit.load(_source(options.shader), debug=options.debug)


def _emit(options: Namespace, text: str) -> None:
    if options.output:
        write_new(options.output, text, overwrite=options.force)
    else:
        say(text.removesuffix("\n"))


def info(options: Namespace) -> int:
    """Show a shader's profile, parts, resources and signatures."""
    shader = _load(options)
    tables = {name: getattr(shader, name) for name in (_INFO_COLUMNS if shader._content.has_code else ["parts"])}
    if options.json:
        facts = ("name", "stage", "shader_model", "validator_version", "digest_state")
        data = {name: getattr(shader, name) for name in facts}
        say_json(data | {name: records(table) for name, table in tables.items()})
        return FINE
    from dxilkit.views.summary import summary_line

    say(summary_line(shader._content) + (f", digest {shader.digest_state}" if shader.digest_state else ""))
    for name, table in tables.items():
        if len(table):
            say(f"\n{name}\n{columns_text(table, _INFO_COLUMNS[name])}")
    return FINE


def dis(options: Namespace) -> int:
    """Print the listing."""
    _emit(options, _load(options).disassemble())
    return FINE


def validate(options: Namespace) -> int:
    """Check shaders against DXC's rules. Advice does not change the exit code."""
    status, results = FINE, []
    # Windows' shells leave patterns to the program.
    paths = [
        path for name in options.shaders for path in (not os.path.exists(name) and sorted(glob.glob(name))) or [name]
    ]
    for path in paths:
        try:
            report = dxilkit.validate(_source(path))
        except OSError as error:
            complain(describe_error(error))
            status = COULD_NOT_RUN
            continue
        status = max(status, FINE if report.ok else FOUND)
        if options.json:
            statuses = Counter(state for state, _ in report._outcome.statuses.values())
            findings = [placed.as_dict() for placed in report._placed]
            results.append({"path": path, "ok": report.ok, "findings": findings, "rules": statuses})
        else:
            from dxilkit.views.report import report_text

            say(report_text(report, path))
    if options.json:
        say_json(results)
    return status


def cbuffer(options: Namespace) -> int:
    """List cbuffer fields with their offsets, and why each gap is there."""
    shader = _load(options)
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


def cfg(options: Namespace) -> int:
    """Print a function's control flow graph as DOT, or write it as a picture."""
    shader = _load(options)
    view = shader.cfg(options.function)
    if options.output:
        if Path(options.output).suffix.lower() not in (".svg", ".dot", ".gv"):
            raise DxilError(f"the name {options.output} does not tell the format", hint="End it in .svg or .dot.")
        view.save(options.output, overwrite=options.force)
    elif options.json:
        tables = {"blocks": shader.blocks, "edges": shader.edges}
        say_json({name: records(table[table["function"] == view._function.name]) for name, table in tables.items()})
    else:
        say(view.to_dot())
    return FINE


def diff(options: Namespace) -> int:
    """Compare the meaning of two shaders."""
    change = dxilkit.diff(*(dxilkit.load(_source(name)) for name in (options.before, options.after)))
    if options.json:
        say_json({"same": change.same, "changes": records(change.changes)})
    else:
        say(repr(change))
    return FINE if change.same else FOUND


def scan(options: Namespace) -> int:
    """Validate every shader under some folders, and group the failures by cause."""
    files = {name: Path(options.csv, f"{name}.csv") for name in _SCAN_TABLES if options.csv}
    for file in () if options.force else files.values():
        refuse_existing(file)
    paths = options.paths if len(options.paths) > 1 else options.paths[0]
    fleet = dxilkit.scan(paths, workers=options.workers, progress=sys.stderr.isatty())
    for name, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_new(file, csv_text(getattr(fleet, name)), overwrite=options.force)
    if options.json:
        say_json({name: records(getattr(fleet, name)) for name in _SCAN_TABLES})
    else:
        say(repr(fleet))
    return FINE if fleet.shaders["ok"].all() else FOUND


def explain(options: Namespace) -> int:
    """Say what a rule requires, why, and the usual fix."""
    explanation = dxilkit.explain(" ".join(options.words))
    if options.json:
        from dxilkit.tables.validation import catalogue_table

        say_json(records(catalogue_table(explanation._rules)))
    else:
        say(repr(explanation))
    return FINE


def asm(options: Namespace) -> int:
    """Assemble IR text into a container, which is signed only if it is valid."""
    container = _load(options).to_bytes()
    write_new(options.output, container, overwrite=options.force)
    report = dxilkit.validate(container)
    if not report.ok:
        say(repr(report))
    return FINE if report.ok else FOUND


def report(options: Namespace) -> int:
    """Write one self-contained HTML page about a shader, to attach to a bug."""
    from dxilkit.views.bug_page import bug_page

    _emit(options, bug_page(_load(options), with_source=options.with_source))
    return FINE
