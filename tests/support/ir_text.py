"""Small pieces of IR text, and what the parser and printer make of them."""

from pathlib import Path

from dxilkit.assembly.printer import Printer

_FOLDER = Path(__file__).parents[1] / "assembly"
EVERY_CONSTRUCT = (_FOLDER / "every_construct.ll").read_text(encoding="utf-8")
TODAYS_LLVM = (_FOLDER / "todays_llvm.ll").read_text(encoding="utf-8")
TRIPLE = 'target triple = "dxil-ms-dx"\n'


def printed(module):
    return Printer(module).listing().text


def in_function(body, rest=""):
    """A module whose `body` starts on line 3."""
    return f"{TRIPLE}define void @main(i32 %n, float %x, float* %p) {{\n{body}\n  ret void\n}}\n{rest}\n"


def code_lines(text):
    """For text with no ';' in its strings."""
    return [code for line in text.split("\n") if (code := line.partition(";")[0].rstrip())]
