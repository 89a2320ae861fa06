"""What a worker does: some files in, their rows out."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TypeAlias

import pandas as pd

from dxilkit.dxil.instruction_kinds import operation_counts
from dxilkit.errors import DxilError, NotAShaderError
from dxilkit.loading.content import Content
from dxilkit.loading.forms import Found, find_shaders
from dxilkit.loading.inputs import read_input
from dxilkit.report import Report
from dxilkit.spec.shader_models import version_text
from dxilkit.tables.cbuffers import CBUFFERS, FIELDS, buffer_rows, field_rows
from dxilkit.tables.frame import FLAG, INTEGER, OPTIONAL_INTEGER, TEXT, Schema, from_rows
from dxilkit.tables.interface import RESOURCES, resource_rows
from dxilkit.tables.validation import FINDINGS
from dxilkit.validation.context import Finding

Tables: TypeAlias = dict[str, pd.DataFrame]
_Rows: TypeAlias = dict[str, list[Sequence[object]]]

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
    "instructions": OPTIONAL_INTEGER,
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
        "operations": {"operation": TEXT, "kind": TEXT, "count": INTEGER},
        "skipped": {"reason": TEXT},
    }.items()
}
_SPECIFICS = re.compile(r"""["'`].*?["'`]|\[.*?\]\**|[%@!][\w.$-]+|\b(?:0x[0-9a-fA-F]+|\d[\d,]*\b)""")


def analyse_files(files: list[tuple[int, str]]) -> Tables:
    rows: _Rows = {name: [] for name in SCHEMAS}
    for number, path in files:
        for place, tables in _analyse_file(path):
            for name, own in tables.items():
                rows[name] += [(number, place, *row) for row in own]
    return {name: from_rows(SCHEMAS[name], own) for name, own in rows.items() if own}


def failed_files(failures: Iterable[tuple[int, str]]) -> Tables:
    return {"shaders": from_rows(SCHEMAS["shaders"], [(number, None, *_error_row(why)) for number, why in failures])}


def _analyse_file(path: str) -> list[tuple[str | None, _Rows]]:
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            raise DxilError("the folder could not be listed")
        if not stat.S_ISREG(mode):
            raise NotAShaderError("this is not a regular file")
        data = read_input(path)[1]
        found = find_shaders(data)
        return [(each.place if len(found) > 1 else None, _analyse_shader(each, len(data))) for each in found]
    except NotAShaderError as error:
        return [(None, {"skipped": [(error.message,)]})]
    except DxilError as error:
        return [(None, _report_rows(Report._refusing("", error), {}))]
    except OSError as error:
        message = f"the file could not be read: {error.strerror}"
    except Exception as error:  # One file must not cost the others their results, whatever it sets off.
        message = f"dxilkit failed on this file: {type(error).__name__}: {error}"
    return [(None, {"shaders": [_error_row(message)]})]


def _analyse_shader(found: Found, file_size: int) -> _Rows:
    content = Content("", found, warns=False)
    container = content.container
    facts: dict[str, object] = {
        "form": content.form,
        "digest_state": container.digest_state if container else None,
        "size": len(container.data) if container else file_size,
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
    return rows | _report_rows(Report._of(content), facts)


def _report_rows(report: Report, facts: dict[str, object]) -> _Rows:
    findings = report._outcome.findings
    errors = [finding for finding in findings if finding.rule.severity == "error"]
    facts = facts | {"ok": report.ok, "errors": len(errors), "advice": len(findings) - len(errors)}
    if errors:
        facts |= {"error": errors[0].message, "cause": _cause(errors[0])}
    pick = itemgetter(*FINDINGS)
    return {"shaders": [_shader_row(facts)], "findings": [pick(placed.as_dict()) for placed in report._placed]}


def _cause(finding: Finding) -> str:
    """What failures with one cause share. Two rules are so wide that the message must tell their causes apart."""
    if finding.rule.id not in ("Bitcode.Valid", "Container.ContentInvalid"):
        return finding.rule.id
    return f"{finding.rule.id}: {_without_specifics(finding.message)}"


def _without_specifics(message: str) -> str:
    return _SPECIFICS.sub("\u2026", re.sub(r" \([^()]*\)", "", message[:500]))


def _error_row(message: str) -> Sequence[object]:
    return _shader_row({"ok": False, "error": message, "cause": _without_specifics(message), "errors": 1, "advice": 0})


def _shader_row(facts: dict[str, object]) -> Sequence[object]:
    return [facts.get(column) for column in _SHADERS]
