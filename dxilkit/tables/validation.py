"""Tables of findings, rule statuses and the rule catalogue."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

import pandas as pd

from dxilkit.report import PlacedFinding
from dxilkit.spec.shader_models import version_text
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.validation.engine import Outcome
from dxilkit.validation.rule import Rule

FINDINGS = {
    "rule": TEXT,
    "severity": TEXT,
    "message": TEXT,
    "hint": TEXT,
    "function": TEXT,
    "block": OPTIONAL_INTEGER,
    "instruction": OPTIONAL_INTEGER,
    "bit": OPTIONAL_INTEGER,
    "line": OPTIONAL_INTEGER,
    "column": OPTIONAL_INTEGER,
    "record": TEXT,
    "text": TEXT,
    "source_file": TEXT,
    "source_line": OPTIONAL_INTEGER,
}
STATUSES = {"rule": TEXT, "category": TEXT, "status": TEXT, "findings": INTEGER, "summary": TEXT, "reason": TEXT}
CATALOGUE = dict.fromkeys(("rule", "category", "severity", "summary", "why", "fix", "since", "former_ids"), TEXT)


def findings_table(findings: Iterable[PlacedFinding]) -> pd.DataFrame:
    return from_rows(FINDINGS, map(itemgetter(*FINDINGS), map(PlacedFinding.as_dict, findings)))


def statuses_table(outcome: Outcome) -> pd.DataFrame:
    counts = Counter(finding.rule for finding in outcome.findings)
    rows = [
        (rule.id, rule.category, status, counts[rule], rule.summary, reason or None)
        for rule, (status, reason) in outcome.statuses.items()
    ]
    return from_rows(STATUSES, rows)


def catalogue_table(rules: Iterable[Rule]) -> pd.DataFrame:
    rows = []
    for rule in rules:
        since = version_text(rule.since) if rule.since else None
        words = rule.summary, rule.why, rule.fix
        rows.append((rule.id, rule.category, rule.severity, *words, since, ", ".join(rule.aliases) or None))
    return from_rows(CATALOGUE, rows)
