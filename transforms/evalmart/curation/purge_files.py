"""Removing what a loaded file brought, and what was made from it."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path

import polars as pl

from evalmart.contracts import Contract
from evalmart.core.digests import row_digests
from evalmart.core.errors import RefusedError
from evalmart.curation.candidates.traffic import RUN_RECORD
from evalmart.curation.purge import new_parts, recount, tables_in_role
from evalmart.ingest.run_keys import is_among
from evalmart.warehouse import Snapshot, Transaction
from evalmart.warehouse.segments import remove_runs

log = logging.getLogger(__name__)

_SAMPLE_KEY = ["set_name", "sample_id"]
_ORIGIN = "^(?:mined|backflow|incident):(.+)$"
Choice = Callable[[pl.DataFrame], pl.DataFrame]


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
    traffic_before = _traffic(transaction)
    for table in _loaded_tables():
        rows = transaction.scan(table.name).filter(source_file=name).collect()
        if rows.height:
            transaction.append("purged_rows", _row_hashes(table, rows).to_frame("row_hash"))
            counts[table.name] = _remove(transaction, table, methodcaller("filter", source_file=name))
    transaction.rewrite("rejected_rows", lambda rows: rows.filter(pl.col("file") != name))
    is_other = pl.col("file") != name
    emptied = [pl.when(is_other).then(pl.col("row_count", "rejected_count")).otherwise(0).name.keep()]
    no_retry = pl.when(is_other).then("retry_when_not")
    transaction.rewrite("loaded_files", lambda rows: rows.with_columns(*emptied, retry_when_not=no_retry))
    return +(counts + _remove_copies(transaction, traffic_before.filter(source_file=name).collect()))


def keep_out(transaction: Transaction) -> None:
    """A purged file that has grown, or was renamed, is read again. Drop the rows that were purged."""
    purged = transaction.read("purged_rows")["row_hash"].implode()
    for table in _loaded_tables():
        parts = [part for owner, part in new_parts(transaction) if owner is table]

        def returned(rows: pl.DataFrame, table: Contract = table) -> pl.DataFrame:
            return rows.filter(_row_hashes(table, rows).is_in(purged))

        if count := _remove(transaction, table, returned, parts):
            log.info("Left out %d rows of %s that were purged before.", count, table.name)


def let_in(transaction: Transaction) -> None:
    """Forget that the rows which this transaction loaded were ever purged."""
    for table, part in list(new_parts(transaction)):
        if table in _loaded_tables():
            is_loaded = pl.col("row_hash").is_in(
                _row_hashes(table, transaction.read(table.name, part=part)).implode()
            )
            transaction.rewrite("purged_rows", methodcaller("remove", is_loaded))


def _loaded_tables() -> list[Contract]:
    return [table for table in tables_in_role("source") if "source_file" in table.columns]


def _holds_conversations(table: Contract) -> bool:
    return table.name == "runs" or "record_hash" in table.columns


def _is_traffic(table: Contract) -> pl.Expr:
    return pl.col("set_name").is_null() if table.name == "runs" else pl.lit("record_hash" in table.columns)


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
    return row_digests(rows, *content, pl.when(~_is_traffic(table)).then(pl.col("source_file")))


def _remove(transaction: Transaction, table: Contract, choose: Choice, parts: list[str] | None = None) -> int:
    count, evals = 0, set()
    for part in list(transaction.parts(table.name)) if parts is None else parts:
        rows = transaction.read(table.name, part=part).with_row_index()
        chosen = choose(rows)
        count += chosen.height
        if chosen.height and table.name == "runs":
            remove_runs(transaction, part, is_among(chosen))
            evals |= set(chosen["eval_id"])
        elif chosen.height:
            kept = rows.filter(~pl.col("index").is_in(chosen["index"].implode()))
            transaction.write(table.name, kept.drop("index"), part=part)
    recount(transaction, evals)
    return count


def _traffic(snapshot: Snapshot) -> pl.LazyFrame:
    """Every record and run, by the name that a sample's origin has for it."""
    return pl.concat(
        snapshot.scan(table.name).select(
            "source_file",
            "query",
            "answer",
            record=RUN_RECORD if table.name == "runs" else f"{table.name}/" + pl.col("id"),
            is_traffic=_is_traffic(table),
        )
        for table in _loaded_tables()
        if _holds_conversations(table)
    )


def _remove_copies(transaction: Transaction, removed: pl.DataFrame) -> Counter[str]:
    """Samples made from the removed rows go from every version, with their runs and labels."""
    counts: Counter[str] = Counter()
    remaining = _traffic(transaction).filter("is_traffic")
    gone = {
        column: removed.lazy()
        .filter("is_traffic")
        .join(remaining, on=column, how="anti")
        .select(column)
        .collect()
        .to_series()
        .implode()
        for column in ("query", "answer")
    }
    source, is_gone = pl.col("origin").str.extract(_ORIGIN), pl.col("query").is_in(gone["query"])
    is_made_from = source.is_in(removed["record"].implode()) | (source.is_not_null() & is_gone)
    samples = transaction.scan("samples").filter(is_made_from).select(_SAMPLE_KEY).unique().collect()
    for table in tables_in_role("source"):
        if samples.height and set(_SAMPLE_KEY) <= set(table.columns):
            counts[table.name] += _remove(
                transaction, table, methodcaller("join", samples, _SAMPLE_KEY, "semi")
            )
        if "query" in table.columns and table.name != "samples" and not _holds_conversations(table):
            counts[table.name] += _remove(transaction, table, methodcaller("filter", is_gone))
        # A question that others asked too stays, without what only this file said.
        is_copy = source.is_not_null() if table.name == "samples" else pl.lit(True)
        blanks = [
            pl.when(is_copy).then(blank).otherwise(column).alias(column)
            for column, blank in _blanks(gone["query"], gone["answer"]).items()
            if column in table.columns
        ]
        if blanks:
            transaction.rewrite(table.name, methodcaller("with_columns", blanks))
    for table in tables_in_role("source"):
        if counts["samples"] and {"set_version", "sample_count"} <= set(table.columns):
            transaction.rewrite(table.name, partial(_with_sample_counts, transaction))
    return counts


def _blanks(questions: pl.Series, answers: pl.Series) -> dict[str, pl.Expr]:
    def unless_among(column: str, texts: pl.Series) -> pl.Expr:
        return pl.when(~pl.col(column).is_in(texts)).then(column)

    return {
        "variants": pl.col("variants").list.filter(~pl.element().is_in(questions)),
        "merged_into_query": unless_among("merged_into_query", questions),
        "golden_answer": unless_among("golden_answer", answers),
        "wrong_answers": pl.col("wrong_answers").list.filter(~pl.element().is_in(answers)),
    }


def _with_sample_counts(snapshot: Snapshot, versions: pl.DataFrame) -> pl.DataFrame:
    key = ["set_name", "set_version"]
    active = snapshot.scan("samples").filter(status="active").group_by(key).len().collect()
    counted = versions.join(active, on=key, how="left", maintain_order="left")
    return versions.with_columns(sample_count=counted["len"].fill_null(0).cast(pl.Int64))
