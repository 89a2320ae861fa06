"""Arguments, exit codes and errors."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from dxilkit import __version__
from dxilkit.cli import gating, lab
from dxilkit.cli.arguments import Commands
from dxilkit.cli.output import COULD_NOT_RUN, FINE, complain, describe_error
from dxilkit.errors import DxilError

_INTERRUPTED = 130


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
    # A build may start `validate` once for each shader, so that does not wait for the other commands to be set up.
    parser = argument_parser(only_gating=list(arguments[:1]) == [gating.validate.__name__])
    options, others = parser.parse_known_args(arguments)
    if others and options.run is not lab.lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.jupyter_arguments = others
    return options


def argument_parser(only_gating: bool = False) -> argparse.ArgumentParser:
    epilog = f"exit codes: {FINE} fine, 1 errors found or differences, {COULD_NOT_RUN} could not run"
    parser = _Parser(prog="dxilkit", description="Inspect DXIL shaders.", epilog=epilog)
    parser.add_argument("--version", action="version", version=f"dxilkit {__version__}")
    commands = Commands(parser)
    if only_gating:
        gating.register(commands)
        return parser
    from dxilkit.cli import buffers, comparing, decompiling, inspecting

    for group in (inspecting, decompiling, gating, buffers, comparing):
        group.register(commands)
    start = commands.add(lab.lab)
    start.add_argument("folder", nargs="?", help=f"by default {lab.DEFAULT_FOLDER}, or the copy that you are in")
    start.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    for option in lab.VALUED_OPTIONS:
        start.add_argument(f"--{option}", help="as for JupyterLab")
    start.epilog = "Other options, such as --no-browser or --ServerApp.base_url=/x, go to JupyterLab."
    return parser
