"""From a header to the struct that is meant, in this process."""

from collections.abc import Iterator
from dataclasses import replace

from dxilkit.cbuffer.host.headers.choosing import GUESS, choose
from dxilkit.cbuffer.host.headers.records import Converter
from dxilkit.cbuffer.host.headers.request import HostStruct, Request
from dxilkit.cbuffer.host.headers.soundness import Auditor
from dxilkit.cbuffer.host.headers.unit import Unit, file_of
from dxilkit.cbuffer.model import Struct
from dxilkit.common import limits
from dxilkit.common.phrases import first_few
from dxilkit.errors import DxilError, LimitError


def read_struct(request: Request) -> HostStruct:
    """As `process.read_header`, but with no limit on time."""
    unit = Unit(request)
    # Each round answers the last one's questions, and may find more bases to ask about.
    for _ in range(limits.MAX_NESTING_DEPTH):
        chosen, why = choose(unit, request)
        auditor = Auditor(unit)
        converter = Converter(unit, auditor)
        try:
            auditor.audit(chosen.cursor, chosen.name)
            struct = converter.convert(chosen.type, chosen.name)
        except DxilError as error:
            if why.startswith(GUESS):
                error.hint = f"{chosen.name} is {why}. Name another with struct=. {error.hint}".strip()
            raise
        if not converter.questions:
            assert isinstance(struct, Struct)
            place = unit.place(file_of(chosen.cursor.location), chosen.cursor.location.line)
            provenance, cautions = f"{place}; {why}" if why else place, tuple(_cautions(unit, auditor))
            is_conditional = bool(unit.missing_includes()) and auditor.has_conditions()
            named = replace(struct, name=chosen.name)
            return HostStruct(named, provenance, cautions, why.startswith(GUESS), is_conditional)
        unit.ask(converter.questions)
    raise LimitError(f"the bases of {chosen.name} cannot be worked out")


def _cautions(unit: Unit, auditor: Auditor) -> Iterator[str]:
    if auditor.guesses:
        yield f"Not defined in the header, and taken as tightly packed: {first_few(list(auditor.guesses), 8)}."
    if missing := unit.missing_includes():
        yield f"Includes not found, whose macros and pragmas are unknown: {first_few(missing, 5)}."
    for error in unit.errors:
        if unit.is_in_directive(error) and not error.missing_include:
            yield f"The preprocessor complained, and was ignored: {error.message}."
            break
    for comment in filter(auditor.covers, unit.continued_comments):
        yield f"A // comment ends in a backslash, and swallows the next line: {unit.place(comment.file, comment.line)}."
