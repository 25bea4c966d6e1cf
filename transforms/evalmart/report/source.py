"""Where a page gets its figures: a snapshot, and the evaluation and baseline that it is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from evalmart.core.bundled import REPORTS
from evalmart.report.blocks import Row
from evalmart.report.wording import Words
from evalmart.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Subject:
    snapshot: Snapshot
    words: Words
    eval_id: str
    baseline_id: str | None

    @cached_property
    def overall(self) -> Row:
        return self.mart("metrics_overall")[0]

    @cached_property
    def baseline(self) -> Row | None:
        return next(iter(self.baseline_mart("metrics_overall")), None)

    @property
    def is_production(self) -> bool:
        return bool(self.overall["kind"] == "production")

    def mart(self, name: str) -> list[Row]:
        return self._rows(name, self.eval_id)

    def baseline_mart(self, name: str) -> list[Row]:
        return self._rows(name, self.baseline_id) if self.baseline_id else []

    def query(
        self, name: str, frames: Mapping[str, pl.DataFrame] | None = None, **values: object
    ) -> pl.DataFrame:
        """Run a file of reports/queries/ over this evaluation."""
        sql = (REPORTS / "queries" / f"{name}.sql").read_text(encoding="utf-8")
        known = {"eval_id": self.eval_id, "timezone": self.snapshot.settings.timezone, **values}
        used = {key: value for key, value in known.items() if f"${key}" in sql}
        return self.snapshot.query(sql, used, evals=[self.eval_id], frames=frames)

    def _rows(self, name: str, eval_id: str) -> list[Row]:
        return list(self.snapshot.read(name, evals=[eval_id]).iter_rows(named=True))
