"""Reports."""

from pathlib import Path

from evalmart.api.base import AnyPath, WorkspaceBase
from evalmart.core.settings.report import Language


class ReportApi(WorkspaceBase):
    def report(
        self,
        eval_id: str | None = None,
        *,
        baseline: str | None = None,
        lang: Language | None = None,
        output: AnyPath | None = None,
    ) -> Path:
        """Write an evaluation's report, by default the newest offline one's, and return its path.

        A workspace with no evaluation gets its index page.
        """
        from evalmart.report.writing import write_report

        return write_report(self._snapshot(), eval_id, baseline, lang, Path(output) if output else None)

    def _refresh_reports(self) -> list[Path]:
        """Bring reports/ up to date, and return the files that were written."""
        from evalmart.report.writing import refresh_reports

        return refresh_reports(self._snapshot())

    def _discard_reports(self) -> None:
        """Delete every report in reports/, as when a value that one may show has been purged."""
        from evalmart.report.folder import discard

        discard(self.path)
