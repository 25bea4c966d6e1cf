"""A file's first rows as they would be stored, for a dry run."""

import polars as pl

from evalmart.contracts import RUN_KEY, contract, table_names
from evalmart.ingest.loader import FileOutcome
from evalmart.ingest.records import TABLES
from evalmart.warehouse import Transaction

_ROWS = 3
_BOOKKEEPING = ("_hash", "source_file", "loaded_at", "judged_at", "call_count")


def preview(transaction: Transaction, outcome: FileOutcome) -> list[dict[str, object]]:
    table = TABLES.get(outcome.kind, outcome.kind)
    if table not in table_names() or "source_file" not in contract(table).columns:
        return []
    evals = list(outcome.runs_by_eval) or None
    rows = transaction.scan(table, evals=evals).filter(source_file=outcome.file).head(_ROWS).collect()
    if table == "runs":
        rows = _with_details(transaction, rows)
    return [
        {name: value for name, value in row.items() if value is not None and not name.endswith(_BOOKKEEPING)}
        for row in rows.iter_rows(named=True)
    ]


def _with_details(transaction: Transaction, runs: pl.DataFrame) -> pl.DataFrame:
    """Each run's calls and scores, as a line each."""
    unrecorded = pl.lit("not recorded")
    lines = {
        "calls": pl.format(
            "{}({}) -> {}: {}",
            "tool",
            pl.coalesce("args", unrecorded),
            "status",
            pl.coalesce("result", unrecorded),
        ),
        "judgments": pl.format(
            "{} = {}", "metric", pl.coalesce(pl.col("value").cast(pl.String), "label", pl.lit("unmeasured"))
        ),
    }
    for table, line in lines.items():
        stored = transaction.scan(table, evals=runs["eval_id"].to_list())
        found = stored.join(runs.lazy(), on=RUN_KEY, how="semi", maintain_order="left").collect()
        runs = runs.join(
            found.group_by(RUN_KEY).agg(line.alias(table)), on=RUN_KEY, how="left", maintain_order="left"
        )
    none = pl.when(pl.col("call_count") == 0).then(pl.lit(["none"])).otherwise(pl.lit(["not recorded"]))
    return runs.with_columns(pl.col("calls").fill_null(none))
