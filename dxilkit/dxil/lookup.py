"""Finding the function that a user names."""

import difflib

from dxilkit.common.phrases import first_few
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.errors import DxilError
from dxilkit.ir.module import Function

_MOST_NAMES = 8


def find_function(code: Code, name: str | None) -> Function:
    """The definition with this symbol, display name or entry point name; by default the first entry point."""
    definitions = code.module.definitions
    entries = [(each.name, each.function) for each in code.program.entries if each.function]
    entries = [(entry_name, function) for entry_name, function in entries if not function.is_declaration]
    if not definitions:
        raise DxilError("this module defines no function")
    if name is None:
        return next(filter(code.program.entry_of, definitions), definitions[0])
    if not isinstance(name, str):
        raise TypeError(f"a function is given by its name, not by {type(name).__name__}")
    if exact := code.functions.get(name) or code.functions.get(name.removeprefix("@")):
        if exact.is_declaration:
            raise DxilError(f"function '{visible(name)}' is only declared here, so it has no blocks")
        return exact
    named = [*((demangle(function.name), function) for function in definitions), *entries]
    found = list(dict.fromkeys(function for each, function in named if each == name))
    if len(found) > 1:
        symbols = first_few([repr(function.name) for function in found], _MOST_NAMES)
        raise DxilError(f"{len(found)} functions are called '{visible(name)}'", hint=f"Give a symbol: {symbols}.")
    if not found:
        known = list(dict.fromkeys(each for each, _ in named))
        offered = first_few(difflib.get_close_matches(name, known) or known, _MOST_NAMES)
        raise DxilError(f"there is no function '{visible(name)}'", hint=f"Try {visible(offered)}.")
    return found[0]
