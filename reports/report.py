"""What writing a report returns."""

import html
from dataclasses import dataclass
from pathlib import Path

from fairnoise._core.arguments import check_type
from fairnoise.benchmarks.storage.results import Results


@dataclass(frozen=True, repr=False)
class Report:
    """A written report. Printed, it is the verdict; in a notebook, the page itself.

    `alerts` say what failed, `notices` what is unfinished, and `studies` holds each study's
    results by name.
    """

    path: Path
    _findings: list[tuple[str, list[str]]]
    alerts: list[str]
    notices: list[str]
    studies: dict[str, Results]

    def __post_init__(self) -> None:
        for name, kind in {
            "path": Path,
            "_findings": list,
            "alerts": list,
            "notices": list,
            "studies": dict,
        }.items():
            check_type(name, getattr(self, name), kind, f"a {kind.__name__}, as write_report gives")

    @property
    def findings(self) -> list[str]:
        """The sentences that lead the page."""
        return [finding for _, findings in self._findings for finding in findings]

    @property
    def ok(self) -> bool:
        """Whether no check and no replicate failed."""
        return not self.alerts

    def __repr__(self) -> str:
        lines = [f"FAILED: {alert}" for alert in self.alerts]
        lines += [f"Note: {notice}" for notice in self.notices]
        for title, findings in self._findings:
            lines += [title] * (len(self._findings) > 1) + [f"- {text}" for text in findings]
        return "\n".join([*lines, f"Report: {self.path}"])

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text(encoding="utf-8"))
        style = "width:100%;height:640px;border:1px solid #ccc"
        return f'<iframe sandbox title="fairnoise report" style="{style}" srcdoc="{page}"></iframe>'
