"""Arguments, exit codes and errors."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

from dxilkit import __version__
from dxilkit.cli import commands, lab
from dxilkit.cli.output import COULD_NOT_RUN, FINE, complain, describe_error
from dxilkit.errors import DxilError

_INTERRUPTED = 130
_SHADER_HELP = "a shader in any form, or - for standard input"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        sys.exit(COULD_NOT_RUN)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a redirected stream would have the ANSI code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            status: int = options.run(options)
        return status
    except (DxilError, OSError) as error:
        complain(describe_error(error))
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        complain("interrupted")
        return _INTERRUPTED


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and options.run is not lab.lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.jupyter_arguments = others
    return options


def _parser() -> argparse.ArgumentParser:
    epilog = f"exit codes: {FINE} fine, 1 errors found or differences, {COULD_NOT_RUN} could not run"
    parser = _Parser(prog="dxilkit", description="Inspect DXIL shaders.", epilog=epilog)
    parser.add_argument("--version", action="version", version=f"dxilkit {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        run: Callable[[argparse.Namespace], int], *, shader: bool = False, json: bool = False, output: str = ""
    ) -> argparse.ArgumentParser:
        # Without abbreviations a later flag cannot change what a script means.
        command = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        command.set_defaults(run=run, debug=None)
        if shader:
            command.add_argument("shader", help=_SHADER_HELP)
            command.add_argument("--debug", metavar="FILE", help="its separate PDB or reflection file")
        if json:
            command.add_argument("--json", action="store_true", help="print data as JSON")
        if output:
            command.add_argument("-o", "--output", metavar="FILE", help=output, required=run is commands.asm)
            command.add_argument("--force", action="store_true", help="replace the output file if it exists")
        return command

    add(commands.info, shader=True, json=True)
    add(commands.dis, shader=True, output="write the listing here")
    add(commands.validate, json=True).add_argument("shaders", nargs="+", metavar="shader", help=_SHADER_HELP)
    add(commands.cbuffer, shader=True, json=True).add_argument("name", nargs="?", help="only this cbuffer")
    cfg = add(commands.cfg, shader=True, json=True, output="write a .svg or .dot file")
    cfg.add_argument("function", nargs="?", help="by default the entry point")
    diff = add(commands.diff, json=True)
    diff.add_argument("before", help=_SHADER_HELP)
    diff.add_argument("after", help=_SHADER_HELP)
    scan = add(commands.scan, json=True)
    scan.add_argument("paths", nargs="+", metavar="path", help="a folder, a file or a glob")
    scan.add_argument("--csv", metavar="FOLDER", help="write each table there as a CSV file")
    scan.add_argument("--force", action="store_true", help="replace CSV files that exist")
    scan.add_argument("-j", "--workers", type=_positive, metavar="N", help="processes; by default one for each core")
    add(commands.explain, json=True).add_argument("words", nargs="+", metavar="word", help="a rule's id, or keywords")
    add(commands.asm, shader=True, output="the container to write")
    report = add(commands.report, shader=True, output="write the page here")
    report.add_argument("--with-source", action="store_true", help="include the HLSL that the shader embeds")
    start = add(lab.lab)
    start.add_argument("folder", nargs="?", default=os.path.join(os.curdir, lab.DEFAULT_FOLDER))
    start.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    for option in lab.VALUED_OPTIONS:
        start.add_argument(f"--{option}", help="as for JupyterLab")
    start.epilog = "Other options, such as --no-browser or --ServerApp.base_url=/x, go to JupyterLab."
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)
