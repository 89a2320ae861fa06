"""The commands that judge shaders, as a build does."""

import os
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

import dxilkit
from dxilkit.api.opening import DebugSource, as_debug_source, joined, name_within
from dxilkit.cli.arguments import DEBUG_HELP, SHADER_HELP, Commands, input_named, policy_of, positive
from dxilkit.cli.output import (
    COULD_NOT_RUN,
    FINE,
    FOUND,
    complain,
    csv_text,
    describe_error,
    records,
    say,
    say_json,
)
from dxilkit.common.phrases import first_few
from dxilkit.common.saving import refuse_existing, write_new
from dxilkit.errors import DxilError, NotAShaderError
from dxilkit.loading.content import Content
from dxilkit.loading.discovery import find_files, is_named_as_shader
from dxilkit.loading.foreign import CompressedError
from dxilkit.loading.forms import find_shaders
from dxilkit.loading.inputs import read_input
from dxilkit.report import Report, Verdict, verdict_of
from dxilkit.validation.catalogue import all_rules

_SCAN_TABLES = (
    "shaders",
    "causes",
    "findings",
    "resources",
    "cbuffers",
    "cbuffer_fields",
    "buffers",
    "buffer_fields",
    "operations",
    "skipped",
)


def register(commands: Commands) -> None:
    each = commands.add(validate, json=True, judging=True)
    each.add_argument("shaders", nargs="+", metavar="shader", help=f"{SHADER_HELP}; or a folder or a glob")
    many = commands.add(scan, json=True, judging=True)
    many.add_argument("paths", nargs="+", metavar="path", help="a folder, a file or a glob")
    many.add_argument("--csv", metavar="FOLDER", help="write each table there as a CSV file")
    many.add_argument("--force", action="store_true", help="replace CSV files that exist")
    many.add_argument("-j", "--workers", type=positive, metavar="N", help="processes; by default one for each core")
    for command in (each, many):
        command.add_argument("--debug", metavar="PATH", help=DEBUG_HELP)
        about = "leave out the files and folders that match; may be repeated"
        command.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help=about)
    commands.add(explain, json=True).add_argument("words", nargs="+", metavar="word", help="a rule's id, or keywords")


def validate(options: Namespace) -> int:
    """Check shaders against DXC's rules. Advice changes the exit code only with --fail-on."""
    from dxilkit.views.report import report_text

    policy, status, results, shaders = policy_of(options), FINE, [], 0
    folders = tuple(os.path.join(name, "") for name in map(os.path.expanduser, options.shaders) if os.path.isdir(name))
    debug = as_debug_source(options.debug)
    # Windows' shells leave patterns to the program.
    for path in find_files(options.shaders, options.exclude):
        is_named = path in options.shaders
        try:
            subjects = _subjects(path, debug, is_wanted=is_named or not path.startswith(folders))
        except OSError as error:
            complain(describe_error(error))
            status = COULD_NOT_RUN
            continue
        for name, subject in subjects:
            report = Report(subject, name, policy)
            status = max(status, FINE if report.ok else FOUND)
            shaders += isinstance(subject, DxilError) or not report.ok or _counts_as_checked(subject, is_named)
            if options.json:
                results.append(_as_json(path, verdict_of(report)))
            else:
                say(report_text(report))
    if options.json:
        say_json(results)
    return _nothing_checked(options.shaders) if status == FINE and not shaders else status


def _counts_as_checked(content: Content, is_named: bool) -> bool:
    """A PDB or root signature does if it was asked for by name and is the whole file, unlike one in a cache."""
    return content.role == "shader" or (is_named and not content.place and not content.found.unread)


def _subjects(path: str, debug: DebugSource, is_wanted: bool) -> list[tuple[str, Content | DxilError]]:
    """Each shader of a file under its name. A file that was only met in a folder need not be a shader."""
    if not is_wanted and os.path.lexists(path) and not os.path.isfile(path):
        complain(f"warning: {path} was not entered or read")
        return []
    try:
        found = find_shaders(read_input(input_named(path))[1])
    except DxilError as error:
        if is_wanted or is_named_as_shader(path) or not isinstance(error, NotAShaderError):
            return [(path, error)]
        if isinstance(error, CompressedError):
            complain(f"warning: {path}: {error.message}")
        return []
    subjects: list[tuple[str, Content | DxilError]] = []
    for each in found:
        name = name_within(path, each) if len(found) > 1 else path
        try:
            subjects.append((name, joined(Content(name, each), debug, path)))
        except DxilError as error:
            subjects.append((name, error))
    return subjects


def _as_json(path: str, verdict: Verdict) -> dict[str, object]:
    return {
        "path": path,
        "place": verdict.content.place or None if verdict.content else None,
        "role": verdict.content.role if verdict.content else None,
        "ok": not verdict.failing,
        "findings": [placed.as_dict() for placed in verdict.placed],
        "ignored": len(verdict.ignored),
        "rules": Counter(state for state, _ in verdict.outcome.statuses.values()),
    }


def _nothing_checked(targets: list[str]) -> int:
    complain(f"no shader was found in {first_few(targets, 3)}")
    return COULD_NOT_RUN


def scan(options: Namespace) -> int:
    """Validate every shader under some folders, and group the failures by cause."""
    files = {name: Path(options.csv, f"{name}.csv") for name in _SCAN_TABLES if options.csv}
    for file in () if options.force else files.values():
        refuse_existing(file)
    paths = options.paths if len(options.paths) > 1 else options.paths[0]
    fleet = dxilkit.scan(
        paths,
        workers=options.workers,
        progress=sys.stderr.isatty(),
        exclude=options.exclude,
        debug=options.debug,
        fail_on=options.fail_on,
        ignore=options.ignore,
    )
    for name, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_new(file, csv_text(getattr(fleet, name)), overwrite=options.force)
    if options.json:
        say_json({name: records(getattr(fleet, name)) for name in _SCAN_TABLES})
    else:
        say(repr(fleet))
    if fleet.shaders.empty:
        return _nothing_checked(options.paths)
    return FINE if fleet.ok else FOUND


def explain(options: Namespace) -> int:
    """Say what a rule requires, why, and the usual fix."""
    explanation = dxilkit.explain(" ".join(options.words))
    if options.json:
        from dxilkit.tables.validation import catalogue_table
        from dxilkit.validation.engine import CHECK_FAILED

        say_json(records(catalogue_table(all_rules().get(name, CHECK_FAILED) for name in explanation.ids)))
    else:
        say(repr(explanation))
    return FINE
