"""The `evals` table: which set version each evaluation is pinned to, and its summary."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import polars as pl

from evalmart.contracts import contract, table_names
from evalmart.core.errors import DamageError, RefusedError
from evalmart.sets import store
from evalmart.warehouse import Transaction
from evalmart.warehouse.segments import remove_runs, remove_segment

log = logging.getLogger(__name__)

Pin = tuple[str, int]


class Evaluations:
    """The stored evaluations, and those that a load is making."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.rows: dict[str, dict[str, Any]] = {
            row["eval_id"]: row for row in transaction.read("evals").iter_rows(named=True)
        }
        self._touched: set[str] = set()

    def kind_of(self, eval_id: str) -> str | None:
        return self.rows[eval_id]["kind"] if eval_id in self.rows else None

    def pin_for(self, eval_id: str, name: str | None, version: int | None) -> Pin:
        """The set version that offline runs get, or the reason why they can't join this evaluation."""
        if self.kind_of(eval_id) == "production":
            raise RefusedError(
                f"evaluation {eval_id!r} is production traffic; load these under another --eval"
            )
        if known := self.rows.get(eval_id):
            pin = known["set_name"], known["set_version"]
            if name not in (None, pin[0]) or version not in (None, pin[1]):
                raise RefusedError(
                    f"evaluation {eval_id!r} is pinned to {pin[0]}@{pin[1]}; load these under another --eval"
                )
            return pin
        name = name or store.default_set(self._transaction)
        if name is None:
            raise RefusedError(
                "the workspace has no eval set; make one with `evalmart set import NAME FILE`, "
                "or load these as production traffic with --map sample_id="
            )
        return name, store.published_version(self._transaction, name, version)

    def touch(self, eval_id: str, pin: Pin | None) -> None:
        self._touched.add(eval_id)
        if eval_id not in self.rows:
            name, version = pin or (None, None)
            self.rows[eval_id] = {
                "eval_id": eval_id,
                "kind": "offline" if pin else "production",
                "set_name": name,
                "set_version": version,
                "loaded_at": self._transaction.now,
            }

    def lose_runs(self, eval_id: str) -> None:
        """Production traffic that has no runs left is forgotten, so that its name is free."""
        self._touched.add(eval_id)
        if self.kind_of(eval_id) == "production" and not self._transaction.segments([eval_id]):
            del self.rows[eval_id]

    def save(self) -> None:
        """Call it once the runs are stored."""
        if not self._touched:
            return
        for eval_id, first, last, systems, run_count in _summaries(self._transaction, self._touched).rows():
            row = self.rows[eval_id]
            row |= {
                "evaluated_at": first or row["loaded_at"],
                "last_run_at": last or row["loaded_at"],
                "run_count": run_count,
            }
            row["system"] = ", ".join(systems) or None
            if len(systems) > 1 and row["kind"] == "offline":
                log.warning(
                    "Evaluation %s mixes the systems %s. Give each its own eval_id.", eval_id, row["system"]
                )
        stored = [row for row in self.rows.values() if "run_count" in row]
        self._transaction.write("evals", contract("evals").of_rows(stored).sort("eval_id"))


def _summaries(transaction: Transaction, evals: Collection[str]) -> pl.DataFrame:
    summary = """
        select
            eval_id,
            min(started_at),
            max(started_at),
            coalesce(list_sort(list(distinct system) filter (system is not null)), []),
            count(*),
        from runs
        group by eval_id
    """
    return transaction.query(summary, evals=evals)


def drop_evaluations(transaction: Transaction, eval_ids: Collection[str]) -> None:
    """Their files stay in the ledger, so that a scheduled run doesn't load them again."""
    for eval_id in eval_ids:
        transaction.evaluation(eval_id)
    for eval_id, set_name in transaction.read("baselines", evals=eval_ids)["eval_id", "set_name"].rows():
        log.warning(
            "%s was the baseline of %s. Nothing is gated until `baseline set` names another.",
            eval_id,
            set_name,
        )
    is_dropped = pl.col("eval_id").is_in(list(eval_ids)).fill_null(False)
    for segment in transaction.segments(eval_ids):
        held = set(transaction.manifest.segments[segment])
        if transaction.row_count("spans"):
            # A damaged file mustn't stop its evaluation from being dropped.
            with suppress(DamageError, pl.exceptions.PolarsError):
                for eval_id in sorted(held.intersection(eval_ids)):
                    _drop_spans_sent_to(transaction, eval_id, segment)
        if held.issubset(eval_ids):
            remove_segment(transaction, segment)
        else:
            remove_runs(transaction, segment, is_dropped)
    for table in map(contract, table_names()):
        if table.follows_eval:
            transaction.rewrite(table.name, lambda rows: rows.filter(~is_dropped))
    # Nor may a file's rejected rows bring it back.
    no_retry = pl.when(~is_dropped).then("retry_when_not")
    transaction.rewrite("loaded_files", lambda files: files.with_columns(retry_when_not=no_retry))


def _drop_spans_sent_to(transaction: Transaction, eval_id: str, segment: str) -> None:
    """An attribute may have sent a trace to this evaluation, so that its spans are filed under another."""
    traces = transaction.read("runs", part=segment, evals=[eval_id], columns=["run_id"])["run_id"].implode()
    is_filed_here = (pl.col("eval_id") == eval_id).any().over("trace_id")
    is_sent_here = pl.col("trace_id").is_in(traces) & pl.col("eval_id").is_not_null() & ~is_filed_here
    if transaction.scan("spans").select(is_sent_here.any()).collect().item():
        transaction.rewrite("spans", lambda spans: spans.filter(~is_sent_here))
