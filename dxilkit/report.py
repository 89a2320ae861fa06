"""The result of validation."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dxilkit.dxil.debug import SourceLocation
from dxilkit.errors import DxilError
from dxilkit.loading.content import Content

if TYPE_CHECKING:
    import pandas as pd

    from dxilkit.validation.context import Finding
    from dxilkit.validation.engine import Outcome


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


class Report:
    """What validation found. It shows itself rule by rule, failures first."""

    def __init__(self, name: str, outcome: "Outcome", content: Content | None = None) -> None:
        self._name = name
        self._outcome = outcome
        self._content = content

    @classmethod
    def _of(cls, content: Content) -> "Report":
        return cls(content.name, content.outcome, content)

    @classmethod
    def _refusing(cls, name: str, error: DxilError) -> "Report":
        from dxilkit.validation.engine import refuse

        return cls(name, refuse("Container.ContentInvalid", error))

    @property
    def ok(self) -> bool:
        """True if there is no error, so that DXC would accept the shader. Advice does not count."""
        return self._outcome.ok

    @cached_property
    def findings(self) -> "pd.DataFrame":
        """One row for each error or piece of advice, errors first."""
        from dxilkit.tables.validation import findings_table

        return findings_table(self._placed)

    @cached_property
    def rules(self) -> "pd.DataFrame":
        """One row for each rule, with its status."""
        from dxilkit.tables.validation import statuses_table

        return statuses_table(self._outcome)

    @cached_property
    def _placed(self) -> list[PlacedFinding]:
        return [self._place(finding) for finding in self._outcome.findings]

    def _place(self, finding: "Finding") -> PlacedFinding:
        content = self._content
        instruction = content.instruction(finding.place.function, finding.place.instruction) if content else None
        if content is None or instruction is None:
            return PlacedFinding(finding, content.text_line(finding.place.line) if content else None, None)
        text = content.shown_code.printer.instruction_texts(instruction.block.function)[instruction.index]
        return PlacedFinding(
            finding, content.text_line(finding.place.line) or text, content.source_location(instruction)
        )

    def _repr_html_(self) -> str:
        from dxilkit.views.html import styled
        from dxilkit.views.report import report_html

        return str(styled(report_html(self), "report"))

    def __repr__(self) -> str:
        from dxilkit.views.report import report_text

        return report_text(self)
