"""Removing what a loaded file brought, and what was made from it."""

import logging
from collections import Counter
from functools import partial
from operator import methodcaller
from pathlib import Path

import polars as pl

from evalmart.contracts import Contract
from evalmart.core.digests import row_digests
from evalmart.core.errors import RefusedError
from evalmart.curation.purge.copies import conversations, remove_copies
from evalmart.curation.purge.tables import is_traffic, new_parts, remove_rows, tables_with
from evalmart.warehouse import Snapshot, Transaction

log = logging.getLogger(__name__)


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
    removed = conversations(transaction).filter(source_file=name).collect()
    for table in tables_with("source_file"):
        rows = transaction.scan(table.name).filter(source_file=name).collect()
        if rows.height:
            transaction.append("purged_rows", _row_hashes(table, rows).to_frame("row_hash"))
            counts[table.name] = remove_rows(transaction, table, methodcaller("filter", source_file=name))
    is_other = pl.col("file") != name
    emptied = pl.when(is_other).then(pl.col("row_count", "rejected_count")).otherwise(0).name.keep()
    no_retry = pl.when(is_other).then("retry_when_not")
    transaction.rewrite("loaded_files", lambda rows: rows.with_columns(emptied, retry_when_not=no_retry))
    transaction.rewrite("rejected_rows", lambda rows: rows.filter(is_other))
    return counts + remove_copies(transaction, removed)


def keep_out(transaction: Transaction) -> None:
    """A purged file that has grown, or was renamed, is read again. Drop the rows that were purged."""

    def purged(table: Contract, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(
            _row_hashes(table, rows).is_in(transaction.read("purged_rows")["row_hash"].implode())
        )

    for table in tables_with("source_file"):
        if count := remove_rows(transaction, table, partial(purged, table), new_parts(transaction, table)):
            log.info("Left out %d rows of %s that were purged before.", count, table.name)


def let_in(transaction: Transaction) -> None:
    """Forget that the rows which this transaction loaded were ever purged."""
    for table in tables_with("source_file"):
        for part in new_parts(transaction, table):
            loaded = _row_hashes(table, transaction.read(table.name, part=part)).implode()
            transaction.rewrite("purged_rows", methodcaller("remove", pl.col("row_hash").is_in(loaded)))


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
