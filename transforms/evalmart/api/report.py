"""Reports."""

from pathlib import Path

from evalmart.api.base import WorkspaceBase


class ReportApi(WorkspaceBase):
    def _refresh_reports(self) -> list[Path]:
        return []
