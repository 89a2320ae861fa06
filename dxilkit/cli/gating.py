"""The commands that judge shaders, as a build does."""

import glob
import os
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

import dxilkit
from dxilkit.cli.arguments import SHADER_HELP, Commands, input_named, positive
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
from dxilkit.common.saving import refuse_existing, write_new

_SCAN_TABLES = ("shaders", "causes", "findings", "resources", "cbuffers", "cbuffer_fields", "operations", "skipped")


def register(commands: Commands) -> None:
    commands.add(validate, json=True).add_argument("shaders", nargs="+", metavar="shader", help=SHADER_HELP)
    many = commands.add(scan, json=True)
    many.add_argument("paths", nargs="+", metavar="path", help="a folder, a file or a glob")
    many.add_argument("--csv", metavar="FOLDER", help="write each table there as a CSV file")
    many.add_argument("--force", action="store_true", help="replace CSV files that exist")
    many.add_argument("-j", "--workers", type=positive, metavar="N", help="processes; by default one for each core")
    commands.add(explain, json=True).add_argument("words", nargs="+", metavar="word", help="a rule's id, or keywords")


def validate(options: Namespace) -> int:
    """Check shaders against DXC's rules. Advice does not change the exit code."""
    status, results = FINE, []
    # Windows' shells leave patterns to the program.
    paths = [
        path for name in options.shaders for path in (not os.path.exists(name) and sorted(glob.glob(name))) or [name]
    ]
    for path in paths:
        try:
            report = dxilkit.validate(input_named(path))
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
