"""The result of validation."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dxilkit.dxil.debug import SourceLocation
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.loading.content import Content
from dxilkit.validation.policy import ONLY_ERRORS_FAIL, Policy

if TYPE_CHECKING:
    import pandas as pd

    from dxilkit.validation.context import Finding


class PlacedFinding(NamedTuple):
    """A finding with the line of IR that it is about, and where that came from in the HLSL."""

    finding: "Finding"
    text: str | None
    source: SourceLocation | None

    def as_dict(self) -> dict[str, str | int | None]:
        """A row of `Report.findings`."""
        finding = self.finding
        return {
            "rule": finding.rule.id,
            "severity": finding.rule.severity,
            "message": finding.message,
            "hint": finding.hint,
            **finding.place._asdict(),
            "text": self.text.strip() if self.text else None,
            "source_file": self.source.file or None if self.source else None,
            "source_line": self.source.line if self.source else None,
        }


class Verdict:
    """A validation under a policy, as tables and views need it. `Report` is its public face."""

    def __init__(self, subject: Content | DxilError, name: str, policy: Policy) -> None:
        from dxilkit.validation.engine import refuse

        self.content = subject if isinstance(subject, Content) else None
        self.name = name or (self.content.name if self.content else "")
        whole = subject.outcome if isinstance(subject, Content) else refuse("Container.ContentInvalid", subject)
        self.outcome = replace(whole, findings=[each for each in whole.findings if not policy.ignores(each.rule.id)])
        self.ignored = [each for each in whole.findings if policy.ignores(each.rule.id)]
        self.failing = [each for each in whole.findings if policy.fails(each.rule.id, each.rule.severity)]

    @cached_property
    def placed(self) -> list[PlacedFinding]:
        return [self._place(finding) for finding in self.outcome.findings]

    def _place(self, finding: "Finding") -> PlacedFinding:
        content, place = self.content, finding.place
        instruction = content.instruction(place.function, place.instruction) if content else None
        if content is None or instruction is None:
            return PlacedFinding(finding, content.text_line(place.line) if content else None, None)
        text = content.shown_code.printer.instruction_texts(instruction.block.function)[instruction.index]
        return PlacedFinding(finding, content.text_line(place.line) or text, content.source_location(instruction))


class Report:
    """What validation found. It shows itself rule by rule, failures first."""

    def __init__(self, subject: Content | DxilError, name: str = "", policy: Policy = ONLY_ERRORS_FAIL) -> None:
        """`subject` is an error if the input could not be opened at all."""
        self._arguments = subject, name, policy
        self._verdict = Verdict(subject, name, policy)

    @property
    def ok(self) -> bool:
        """True if there is no error, so that DXC would accept the shader. Advice does not count."""
        return not self._verdict.failing

    @cached_property
    def findings(self) -> "pd.DataFrame":
        """One row for each error or piece of advice, errors first."""
        from dxilkit.tables.validation import findings_table

        return findings_table(self._verdict.placed)

    @cached_property
    def rules(self) -> "pd.DataFrame":
        """One row for each rule, with its status."""
        from dxilkit.tables.validation import statuses_table

        return statuses_table(self._verdict.outcome)

    def __bool__(self) -> bool:
        if not self.ok:
            said = "this report has errors, but a Report is always true; test its `ok` instead"
            warnings.warn(said, DxilWarning, stacklevel=2)
        return True

    def __reduce__(self) -> tuple[object, ...]:
        # Rules are told apart by identity, so the findings are made again and not copied.
        return Report, self._arguments

    def _repr_html_(self) -> str:
        from dxilkit.views.html import styled
        from dxilkit.views.report import report_html

        return str(styled(report_html(self), "report"))

    def __repr__(self) -> str:
        from dxilkit.views.report import report_text

        return report_text(self)


def verdict_of(report: Report) -> Verdict:
    return report._verdict  # noqa: SLF001
