"""Tables are chosen by what their contracts declare, so that a new table is purged like the others."""

from collections.abc import Callable

import polars as pl

from evalmart.contracts import Contract, contract, table_names
from evalmart.ingest.evaluations import Evaluations, drop_evaluations
from evalmart.ingest.run_keys import is_among
from evalmart.warehouse import Transaction
from evalmart.warehouse.segments import remove_runs


def tables_with(*columns: str, role: str = "source") -> list[Contract]:
    """Runs come last, since removing a run also removes its rows of other tables."""
    tables = [t for t in map(contract, table_names()) if t.role == role and t.columns.keys() >= set(columns)]
    return sorted(tables, key=lambda table: table.name == "runs")


def new_parts(transaction: Transaction, table: Contract) -> list[str]:
    old = transaction.base.parts(table.name)
    return [name for name, part in transaction.parts(table.name).items() if part != old.get(name)]


def holds_conversations(table: Contract) -> bool:
    return table.name == "runs" or "record_hash" in table.columns


def is_traffic(table: Contract) -> pl.Expr:
    return pl.col("set_name").is_null() if table.name == "runs" else pl.lit(holds_conversations(table))


def remove_rows(
    transaction: Transaction,
    table: Contract,
    choose: Callable[[pl.DataFrame], pl.DataFrame],
    parts: list[str] | None = None,
) -> int:
    """Remove the rows that `choose` returns from each part, and count them."""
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
    for eval_id in sorted(evals):
        _recount(transaction, eval_id)
    return count


def _recount(transaction: Transaction, eval_id: str) -> None:
    if transaction.segments([eval_id]):
        evaluations = Evaluations(transaction)
        evaluations.touch(eval_id, None)
        evaluations.save()
    else:
        drop_evaluations(transaction, [eval_id])
