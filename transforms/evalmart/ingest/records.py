"""Loading logs, tickets, FAQ entries and incident reports: masked, and each id once."""

import polars as pl

from evalmart.contracts import contract
from evalmart.core.digests import row_digests
from evalmart.ingest.files import SourceFile
from evalmart.ingest.loader import FileOutcome, Loader, LoadRequest, problems_of
from evalmart.ingest.occurrences import Occurrences
from evalmart.ingest.privacy import impersonal_columns, masked_records
from evalmart.readers import Batch
from evalmart.warehouse import Transaction
from evalmart.warehouse.public import note_user_columns

TABLES = {"logs": "logs", "tickets": "tickets", "faq": "faq", "incidents": "incident_reports"}
# Stored hashes depend on this list, so a change to it needs a migration.
_HASHED = [
    *("query", "answer", "created_at", "session_id", "doc_ids", "source", "is_severe", "scenario"),
    *("feedback", "is_resolved", "extra"),
]
_CLASH = "a record with this id asks another question; give it its own id, or load with --replace"


class RecordLoader(Loader):
    input_kind = "record"

    def __init__(self, transaction: Transaction, kind: str, request: LoadRequest) -> None:
        super().__init__(transaction, kind, request)
        self.table = TABLES[kind]
        self._repeats = Occurrences()

    def begin(self, file: SourceFile, outcome: FileOutcome) -> None:
        self._repeats = Occurrences()

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        if batch.rows.height:
            self.store(masked_records(batch.rows, self.settings), outcome)
            note_user_columns(
                self.transaction, self.table, impersonal_columns(batch.extra_types, self.settings)
            )

    def accept_traces(self, rows: pl.DataFrame, extra_types: dict[str, str], outcome: FileOutcome) -> None:
        self.store(rows, outcome, may_replace=True)
        note_user_columns(self.transaction, self.table, extra_types)

    def store(self, masked: pl.DataFrame, outcome: FileOutcome, *, may_replace: bool = False) -> None:
        """A later export of a record updates it, as when a ticket is resolved, if it asks the same."""
        rows = self._identified(self.with_place(masked, outcome))
        stored = (
            self.transaction.scan(self.table)
            .select("id", known_query="query", known_hash="record_hash")
            .join(rows.lazy().select("id"), on="id", how="semi")
            .collect()
        )
        rows = rows.join(stored, on="id", how="left", maintain_order="left")
        if not (may_replace or self.request.replace):
            clashes = pl.col("query") != pl.col("known_query").fill_null(pl.col("query").first().over("id"))
            # A purge changes the stored text of a record, but not its hash.
            clashes &= pl.col("record_hash").ne_missing(pl.col("known_hash"))
            outcome.set_aside(problems_of(rows.filter(clashes), "id", _CLASH))
            rows = rows.filter(~clashes)
        changed = rows.filter(
            pl.col("id").is_last_distinct(), pl.col("record_hash").ne_missing(pl.col("known_hash"))
        )
        updated = changed.filter(pl.col("known_hash").is_not_null())["id"]
        if len(updated):
            self.transaction.rewrite(
                self.table, lambda part: part.filter(~pl.col("id").is_in(updated.implode()))
            )
        self.transaction.append(self.table, contract(self.table).conform(changed))
        outcome.loaded += changed.height - len(updated)
        outcome.replaced += len(updated)
        outcome.ignored += rows.height - changed.height

    def _identified(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With no id, identical lines of one file are real repeats, which count as frequency."""
        rows = rows.with_columns(record_hash=row_digests(rows, *_HASHED))
        if not rows["id"].has_nulls():
            return rows
        repeat = self._repeats.number(rows["record_hash"].hash())
        return rows.with_columns(pl.col("id").fill_null(pl.format("{}-{}", "record_hash", repeat + 1)))
