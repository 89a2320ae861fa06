"""The arguments that several commands share. A command's docstring is its help, and its result the exit code."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable

from dxilkit.api.opening import load
from dxilkit.cli.output import say
from dxilkit.common.saving import write_new
from dxilkit.loading.inputs import ShaderInput
from dxilkit.shader import Shader
from dxilkit.validation.policy import Policy, read_policy

SHADER_HELP = "a shader in any form, or - for standard input"
DEBUG_HELP = "the separate PDB or reflection file of a stripped shader, or a folder to look for it in"


class Commands:
    def __init__(self, parser: ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self,
        run: Callable[[Namespace], int],
        *,
        shader: bool = False,
        json: bool = False,
        judging: bool = False,
        output: str = "",
        needs_output: bool = False,
    ) -> ArgumentParser:
        """`output` is the help of `-o`, for a command that has it."""
        # Without abbreviations a later flag cannot change what a script means.
        command = self._subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        command.set_defaults(run=run, debug=None)
        if shader:
            command.add_argument("shader", help=SHADER_HELP)
            command.add_argument("--debug", metavar="PATH", help=DEBUG_HELP)
        if judging:
            for flag, effect in (("--fail-on", "let this advice fail too"), ("--ignore", "leave out these findings")):
                about = f"{effect}: ids or patterns such as 'Advice.*', with commas between; may be repeated"
                command.add_argument(flag, action="append", default=[], metavar="RULES", help=about)
        if json:
            command.add_argument("--json", action="store_true", help="print data as JSON")
        if output:
            command.add_argument("-o", "--output", metavar="FILE", help=output, required=needs_output)
            command.add_argument("--force", action="store_true", help="replace the output file if it exists")
        return command


def input_named(name: str) -> ShaderInput:
    return sys.stdin.buffer if name == "-" else name


def load_shader(options: Namespace) -> Shader:
    return load(input_named(options.shader), debug=options.debug)


def policy_of(options: Namespace, extra_ids: Iterable[str] = ()) -> Policy:
    """For a command that was added with `judging`."""
    return read_policy(options.fail_on, options.ignore, extra_ids)


def emit(options: Namespace, text: str) -> None:
    if options.output:
        write_new(options.output, text, overwrite=options.force)
    else:
        say(text.removesuffix("\n"))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)
