"""What a worker does: some files in, their rows out."""

import contextlib
import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import pandas as pd

from dxilkit.dxil.instruction_kinds import operation_counts
from dxilkit.errors import DxilError, NotAShaderError
from dxilkit.facts.costs import Cost, total_cost
from dxilkit.loading.companion import belonging
from dxilkit.loading.content import ROLE_WORDS, Content
from dxilkit.loading.foreign import CompressedError
from dxilkit.loading.forms import Found, find_shaders
from dxilkit.loading.inputs import read_input
from dxilkit.report import Verdict
from dxilkit.spec.shader_models import version_text
from dxilkit.tables.cbuffers import (
    CBUFFERS,
    ELEMENT_FIELDS,
    ELEMENTS,
    FIELDS,
    buffer_rows,
    element_field_rows,
    element_rows,
    field_rows,
)
from dxilkit.tables.frame import FLAG, INTEGER, OPTIONAL_INTEGER, TEXT, Schema, from_rows
from dxilkit.tables.interface import RESOURCES, resource_rows
from dxilkit.tables.validation import FINDINGS
from dxilkit.validation.context import Finding
from dxilkit.validation.policy import Policy

Tables: TypeAlias = dict[str, pd.DataFrame]
_Rows: TypeAlias = dict[str, list[Sequence[object]]]

# Two kinds of skipped file. The others are links and the roles of `Content`.
COMPRESSED, FOREIGN = "compressed", "other"
_SHADERS = {
    "stage": TEXT,
    "shader_model": TEXT,
    "ok": FLAG,
    "error": TEXT,
    "cause": TEXT,
    "errors": INTEGER,
    "advice": INTEGER,
    "form": TEXT,
    "digest_state": TEXT,
    "size": OPTIONAL_INTEGER,
    **dict.fromkeys(Cost._fields, OPTIONAL_INTEGER),
    "ignored": INTEGER,
    "debug": TEXT,
}
# `file` numbers the scan's files, and `place` tells apart the shaders of a file that has several.
SCHEMAS: dict[str, Schema] = {
    name: {"file": INTEGER, "place": TEXT, **columns}
    for name, columns in {
        "shaders": _SHADERS,
        "findings": FINDINGS,
        "resources": RESOURCES,
        "cbuffers": CBUFFERS,
        "cbuffer_fields": FIELDS,
        "buffers": ELEMENTS,
        "buffer_fields": ELEMENT_FIELDS,
        "operations": {"operation": TEXT, "kind": TEXT, "count": INTEGER},
        "skipped": {"reason": TEXT, "kind": TEXT},
    }.items()
}
_SPECIFICS = re.compile(r"""["'`].*?["'`]|\[.*?\]\**|[%@!][\w.$-]+|\b(?:0x[0-9a-fA-F]+|\d[\d,]*\b)""")


class Job(NamedTuple):
    """A file to analyse, with the files that may be the PDBs or reflection of its shaders."""

    number: int
    path: str
    debug_files: tuple[str, ...] = ()


def analyse_files(jobs: list[Job], policy: Policy) -> Tables:
    rows: _Rows = {name: [] for name in SCHEMAS}
    for job in jobs:
        for place, tables in _analyse_file(job, policy):
            for name, own in tables.items():
                rows[name] += [(job.number, place, *row) for row in own]
    return {name: from_rows(SCHEMAS[name], own) for name, own in rows.items() if own}


def failed_files(failures: Iterable[tuple[int, str]]) -> Tables:
    return {"shaders": from_rows(SCHEMAS["shaders"], [(number, None, *_error_row(why)) for number, why in failures])}


def _analyse_file(job: Job, policy: Policy) -> list[tuple[str | None, _Rows]]:
    try:
        mode = os.stat(job.path).st_mode
        if stat.S_ISDIR(mode) and os.path.islink(job.path):
            return [(None, _skipping("link", "a link to a folder, which is not entered unless it is named"))]
        if stat.S_ISDIR(mode):
            raise DxilError("the folder could not be listed")
        if not stat.S_ISREG(mode):
            raise NotAShaderError("this is not a regular file")
        return _analyse_data(read_input(job.path)[1], job.debug_files, policy)
    except NotAShaderError as error:
        return [(None, _skipping(COMPRESSED if isinstance(error, CompressedError) else FOREIGN, error.message))]
    except DxilError as error:
        return [(None, _verdict_rows(Verdict(error, "", policy), {}))]
    except OSError as error:
        message = f"the file could not be read: {error.strerror}"
    except Exception as error:  # One file must not cost the others their results, whatever it sets off.
        message = f"dxilkit failed on this file: {type(error).__name__}: {error}"
    return [(None, {"shaders": [_error_row(message)]})]


def _analyse_data(data: bytes, debug_files: tuple[str, ...], policy: Policy) -> list[tuple[str | None, _Rows]]:
    found = find_shaders(data)
    # A cut-off container has a row of its own, so that it does not fail its sound neighbour.
    cut = [each for each in found[-1].unread if not each.is_compressed]
    compressed = [each for each in found[-1].unread if each.is_compressed]
    found[-1] = found[-1].with_unread(compressed)
    results = [
        (each.place if len(found) > 1 else None, _analyse_found(each, len(data), debug_files, policy)) for each in found
    ]
    for each in cut:
        verdict = Verdict(DxilError(each.message, hint=each.hint), "", policy)
        results.append((f"byte {each.offset}", _verdict_rows(verdict, {})))
    return results + [(None, _skipping(COMPRESSED, each.message)) for each in compressed]


def _analyse_found(found: Found, file_size: int, debug_files: tuple[str, ...], policy: Policy) -> _Rows:
    content = Content("", found, warns=False)
    if content.is_side_data or (content.role == "root signature" and not Verdict(content, "", policy).failing):
        return _skipping(content.role, f"this is {ROLE_WORDS[content.role]}, not a shader")
    companions = belonging(found, debug_files)
    content = content.with_companions(list(companions.values()))
    container = content.container
    facts: dict[str, object] = {
        "form": content.form,
        "digest_state": container.digest_state if container else None,
        "size": len(container.data) if container else file_size,
        "debug": next(iter(companions), None),
    }
    rows: _Rows = {}
    # What cannot be read is among the findings.
    with contextlib.suppress(DxilError):
        stage, model = content.profile
        facts |= {"stage": stage, "shader_model": version_text(model) if model else None}
        code = content.runtime_code
        operations = operation_counts(code)
        facts["instructions"] = operations.total()
        rows["operations"] = [(*operation, times) for operation, times in operations.most_common()]
        rows["resources"] = list(resource_rows(code.program))
        rows["cbuffers"] = list(buffer_rows(code))
        rows["cbuffer_fields"] = list(field_rows(code))
        rows["buffers"] = list(element_rows(code))
        rows["buffer_fields"] = list(element_field_rows(code))
        facts = total_cost(code)._asdict() | facts
    return rows | _verdict_rows(Verdict(content, "", policy), facts)


def _skipping(kind: str, reason: str) -> _Rows:
    return {"skipped": [(reason, kind)]}


def _verdict_rows(verdict: Verdict, facts: dict[str, object]) -> _Rows:
    severities = Counter(finding.rule.severity for finding in verdict.outcome.findings)
    counts = {"errors": severities["error"], "advice": severities["advice"], "ignored": len(verdict.ignored)}
    facts = facts | counts | {"ok": not verdict.failing}
    if verdict.failing:
        facts |= {"error": verdict.failing[0].message, "cause": _cause(verdict.failing[0])}
    pick = itemgetter(*FINDINGS)
    return {"shaders": [_shader_row(facts)], "findings": [pick(placed.as_dict()) for placed in verdict.placed]}


def _cause(finding: Finding) -> str:
    """What failures with one cause share. Two rules are so wide that the message must tell their causes apart."""
    if finding.rule.id not in ("Bitcode.Valid", "Container.ContentInvalid"):
        return finding.rule.id
    return f"{finding.rule.id}: {_without_specifics(finding.message)}"


def _without_specifics(message: str) -> str:
    return _SPECIFICS.sub("\u2026", re.sub(r" \([^()]*\)", "", message[:500]))


def _error_row(message: str) -> Sequence[object]:
    counts = {"errors": 1, "advice": 0, "ignored": 0}
    return _shader_row({"ok": False, "error": message, "cause": _without_specifics(message), **counts})


def _shader_row(facts: dict[str, object]) -> Sequence[object]:
    return [facts.get(column) for column in _SHADERS]
