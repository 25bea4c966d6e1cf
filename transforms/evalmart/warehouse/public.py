"""The tables as users see them: with their own columns and with comments, for one SELECT at a time."""

import errno
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import duckdb
import polars as pl

from evalmart.contracts import contract, table_names
from evalmart.contracts.model import TYPES
from evalmart.core.errors import RefusedError
from evalmart.warehouse import relations
from evalmart.warehouse.engine import connect
from evalmart.warehouse.relations import literal, quoted
from evalmart.warehouse.snapshot import Evals, Snapshot
from evalmart.warehouse.transaction import Transaction

# Further ones stay in `extra`, where they can still be queried.
MAX_USER_COLUMNS = 200
_ASKS_ABOUT_TABLES = re.compile(
    r"\b(show|information_schema|duckdb_\w+|pragma\w*|query(_table)?)\b", re.IGNORECASE
)


def note_user_columns(transaction: Transaction, table: str, types: Mapping[str, str]) -> None:
    """Make keys of a table's `extra` into columns in SQL. A name seen with two types takes the wider."""
    known = {(owner, name): kind for owner, name, kind in transaction.read("user_columns").rows()}
    updated = dict(known)
    for name, kind in types.items():
        seen = {kind, known.get((table, name), kind)}
        if (table, name) in known or sum(owner == table for owner, _ in updated) < MAX_USER_COLUMNS:
            updated[table, name] = (
                kind if len(seen) == 1 else "float" if seen == {"integer", "float"} else "string"
            )
    if updated != known:
        rows = [(*key, kind) for key, kind in updated.items()]
        transaction.write("user_columns", pl.DataFrame(rows, contract("user_columns").schema, orient="row"))


def public_selects(snapshot: Snapshot, wanted: Collection[str], evals: Evals = None) -> dict[str, str]:
    """The SELECT of each relation needed, inputs first."""
    needed = relations.with_inputs(wanted)
    declared = [contract(name) for name in needed if name in table_names()]
    user_columns = (
        snapshot.read("user_columns").rows() if any(table.user_columns for table in declared) else []
    )
    selects = {name: snapshot.select(name, evals) for name in needed}
    for table in declared:
        own = list(_user_column_selects(table.name, user_columns))
        if own or table.role == "view":
            columns = ", ".join([*map(quoted, table.columns), *own])
            selects[table.name] = f"select {columns} from (\n{selects[table.name]}\n)"
    # An unstable evaluation's scores stand in metrics_unstable, so that no one charts them by accident.
    if "metrics_overall" in selects and snapshot.row_count("unstable_evals"):
        unstable = f"select eval_id from ({snapshot.select('unstable_evals')})"
        selects["metrics_overall"] = (
            f"select * from ({selects['metrics_overall']}) where eval_id not in ({unstable})"
        )
    return selects


def _user_column_selects(relation: str, user_columns: list[tuple[str, str, str]]) -> Iterator[str]:
    taken = {"", *contract(relation).columns}
    for holder, table in contract(relation).user_columns.items():
        for owner, name, kind in user_columns:
            if owner == table and name.lower() not in taken and "\0" not in name:
                taken.add(name.lower())
                pointer = literal("/" + name.replace("~", "~0").replace("/", "~1"))
                text = f"json_extract_string({holder}, {pointer})"
                yield f"try_cast({text} as {TYPES[kind][1]}) as {quoted(name)}"


def comment_statements(relation: str, kind: str = "view") -> Iterator[str]:
    declared = contract(relation)
    yield f"comment on {kind} {quoted(relation)} is {literal(declared.description)}"
    for name, column in declared.columns.items():
        yield f"comment on column {quoted(relation)}.{quoted(name)} is {literal(column.description)}"


@contextmanager
def user_query(snapshot: Snapshot, sql: str, *, evals: Evals = None) -> Iterator[duckdb.DuckDBPyRelation]:
    """A user's one SELECT, ready to fetch or write out. Its mistakes are refusals, not faults."""
    is_about_tables = bool(_ASKS_ABOUT_TABLES.search(sql))
    wanted = relations.named_in(sql) | set(relations.public_relations() if is_about_tables else ())
    selects = public_selects(snapshot, wanted, evals)
    with connect(snapshot.settings) as connection:
        for name, select in selects.items():
            connection.execute(f"create view {quoted(name)} as {select}")
            if is_about_tables and name in table_names():
                connection.execute(";".join(comment_statements(name)))
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise RefusedError("Give one SELECT statement. Queries can't change the warehouse.")
            yield connection.sql(sql)
        except duckdb.Error as error:
            message = str(error).strip()
            if os.strerror(errno.ENOSPC) in message:
                raise
            if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
                message = (
                    f"{message.splitlines()[0]}\nThe tables are: {', '.join(relations.public_relations())}."
                )
            raise RefusedError(f"The query failed. {message}") from None
