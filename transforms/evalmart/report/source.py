"""Where a page gets its figures: a snapshot, and the evaluation and baseline that it is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import polars as pl

from evalmart.core.bundled import REPORTS
from evalmart.report.blocks import Row
from evalmart.report.wording import Words
from evalmart.warehouse.snapshot import Evals, Snapshot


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
        return run_query(self.snapshot, name, [self.eval_id], frames, eval_id=self.eval_id, **values)

    def _rows(self, name: str, eval_id: str) -> list[Row]:
        return list(self.snapshot.read(name, evals=[eval_id]).iter_rows(named=True))


def run_query(
    snapshot: Snapshot,
    name: str,
    evals: Evals = None,
    frames: Mapping[str, pl.DataFrame] | None = None,
    **values: object,
) -> pl.DataFrame:
    """Run a file of reports/queries/, with those of the values that it names."""
    sql = (REPORTS / "queries" / f"{name}.sql").read_text(encoding="utf-8")
    known = {"timezone": snapshot.settings.timezone, **values}
    used = {key: value for key, value in known.items() if f"${key}" in sql}
    return snapshot.query(sql, used, evals=evals, frames=frames)


def last_change(snapshot: Snapshot) -> datetime | None:
    """The moment that a page speaks for. The clock would make the same data give different pages."""
    times: list[datetime] = snapshot.read("builds", columns=["committed_at"]).to_series().to_list()
    return max(times, default=None)
