"""Removing what a loaded file brought, and what was made from it."""

import logging
from collections import Counter
from functools import partial
from operator import methodcaller
from pathlib import Path

import polars as pl

from evalmart.contracts import Contract
from evalmart.core.digests import digests, row_digests
from evalmart.core.errors import RefusedError
from evalmart.curation.purge.copies import as_conversations, conversations, remove_copies
from evalmart.curation.purge.tables import (
    holds_conversations,
    is_traffic,
    new_parts,
    remove_rows,
    tables_with,
)
from evalmart.warehouse import Snapshot, Transaction

log = logging.getLogger(__name__)

# A short id may just as well be that of a ticket.
_IS_UNIQUE_TRACE = pl.col("trace_id").str.len_bytes() >= 16


def loaded_name(snapshot: Snapshot, file: Path) -> str:
    """The file as the ledger names it: given by its path, or by its name alone if that is unique."""
    names = snapshot.read("loaded_files")["file"].unique(maintain_order=True).to_list()
    paths = {file.expanduser().resolve(), (snapshot.root / file).resolve()}
    found = [name for name in names if (snapshot.root / name).resolve() in paths]
    found = found or [name for name in names if name.endswith(f"/{file.as_posix()}")]
    if len(found) > 1:
        raise RefusedError(f"Several loaded files are called {file}. Name one by its path:", found)
    if not found:
        raise RefusedError(
            f'No file {file} was loaded. To list them: evalmart sql "select file from loaded_files"'
        )
    return str(found[0])


def purge_file(transaction: Transaction, name: str) -> Counter[str]:
    """How many rows each table lost. The file stays in the ledger, so that `run` passes it over."""
    counts: Counter[str] = Counter()
    # A trace goes whole, though other files may have brought some of its spans.
    spans = transaction.scan("spans").filter(_IS_UNIQUE_TRACE, source_file=name)
    traces = spans.select("trace_id").unique().collect().to_series().sort()
    transaction.append("purged_rows", digests(traces).to_frame("row_hash"))
    removed = [conversations(transaction).clear().collect()]
    for table in tables_with("source_file"):
        is_brought = (pl.col("source_file") == name) | _trace_id(table).is_in(traces.implode())
        rows = transaction.scan(table.name).filter(is_brought).collect()
        if rows.height:
            transaction.append("purged_rows", _row_hashes(table, rows).to_frame("row_hash"))
            if holds_conversations(table):
                removed.append(as_conversations(table, rows.lazy()).collect())
            counts[table.name] = remove_rows(transaction, table, methodcaller("filter", is_brought))
    is_other = pl.col("file") != name
    emptied = pl.when(is_other).then(pl.col("row_count", "rejected_count")).otherwise(0).name.keep()
    no_retry = pl.when(is_other).then("retry_when_not")
    transaction.rewrite("loaded_files", lambda rows: rows.with_columns(emptied, retry_when_not=no_retry))
    transaction.rewrite("rejected_rows", lambda rows: rows.filter(is_other))
    return counts + remove_copies(transaction, pl.concat(removed))


def keep_out(transaction: Transaction) -> None:
    """A purged file that has grown, or was renamed, is read again. Drop the rows that were purged."""

    def purged(table: Contract, rows: pl.DataFrame) -> pl.DataFrame:
        known = transaction.read("purged_rows")["row_hash"].implode()
        return rows.filter(_row_hashes(table, rows).is_in(known) | _trace_hashes(table, rows).is_in(known))

    for table in tables_with("source_file"):
        if count := remove_rows(transaction, table, partial(purged, table), new_parts(transaction, table)):
            log.info("Left out %d rows of %s that were purged before.", count, table.name)


def let_in(transaction: Transaction) -> None:
    """Forget that the rows which this transaction loaded were ever purged."""
    for table in tables_with("source_file"):
        for part in new_parts(transaction, table):
            rows = transaction.read(table.name, part=part)
            loaded = pl.concat([_row_hashes(table, rows), _trace_hashes(table, rows)]).implode()
            transaction.rewrite("purged_rows", methodcaller("remove", pl.col("row_hash").is_in(loaded)))


def _trace_id(table: Contract) -> pl.Expr:
    """The trace that a row is part of, or may have been assembled from."""
    names = [name for name in ("trace_id", "run_id", "id") if name in table.columns]
    return pl.col(names[0]) if names else pl.lit(None, pl.String)


def _trace_hashes(table: Contract, rows: pl.DataFrame) -> pl.Series:
    return digests(rows.with_columns(trace=_trace_id(table))["trace"])


def _row_hashes(table: Contract, rows: pl.DataFrame) -> pl.Series:
    """Real traffic is the same row in any file. A test run or a score can recur by right in another."""
    if table.name == "runs":
        content = ["sample_id", "run_hash"]
    elif "record_hash" in table.columns:
        content = ["id", "record_hash"]
    elif "row_hash" in table.columns:
        content = ["row_hash"]
    else:
        content = [
            n for n, c in table.columns.items() if c.type != "timestamp" and not n.startswith("source_")
        ]
    return row_digests(rows, *content, pl.when(~is_traffic(table)).then(pl.col("source_file")))
