"""A reader's run rows, reshaped for storing and scoring."""

import polars as pl

from evalmart.contracts import RUN_KEY
from evalmart.core.digests import row_digests
from evalmart.core.settings.scoring import ScoringSettings
from evalmart.scoring import call_status

# Stored hashes depend on this list and on the fields of its records, so a change needs a migration.
_HASHED = [
    *("system", "query", "answer", "error", "retrieved", "citations", "calls", "feedback", "is_resolved"),
    *("started_at", "latency_ms", "input_tokens", "output_tokens", "cost", "session_id", "run_id"),
    *("grade", "faithfulness", "completeness", "extra"),
]


def with_run_hash(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(run_hash=row_digests(rows, *_HASHED))


def split_calls(rows: pl.DataFrame, settings: ScoringSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The runs with a `call_count`, and their calls: flat, in order, with `run_index` and a status."""
    call_count = pl.col("calls").list.len().cast(pl.Int64)
    calls = (
        rows.select("calls", position=pl.int_ranges(1, call_count + 1))
        .with_row_index("run_index")
        .filter(call_count > 0)
        .explode("calls", "position")
        .unnest("calls")
        .with_columns(status=call_status(settings), is_status_given=pl.col("status").is_not_null())
    )
    return rows.with_columns(call_count=call_count).drop("calls"), calls


def nested_judgments(rows: pl.DataFrame) -> pl.DataFrame:
    """The scores that other tools gave these runs, a row each."""
    judged = rows.select(*RUN_KEY, "run_hash", "source_file", "source_row", "judgments").filter(
        pl.col("judgments").list.len() > 0
    )
    return judged.explode("judgments").unnest("judgments").with_columns(source=pl.lit("imported"))
