"""A set's samples as a file: whole, to edit and import again, or as the questions for a harness."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evalmart.core.errors import RefusedError
from evalmart.sets import extras, store
from evalmart.sets.columns import FIELDS, Columns, columns_of
from evalmart.sets.extras import OWN
from evalmart.sets.samples import with_set_defaults, wordings
from evalmart.sets.writing import write_table
from evalmart.warehouse import Snapshot

# What people read first.
_LEADING = ["sample_id", "query", "golden_answer"]
_JSON_FIELDS = [name for name, column in FIELDS.items() if column.type == "json"]


def export_samples(snapshot: Snapshot, name: str, point: str | None, path: Path, format: str | None) -> int:
    columns = columns_of(snapshot, name)
    samples = store.samples_at(snapshot, name, point)
    table = _with_own(samples, list(dict.fromkeys([*_LEADING, *FIELDS])), columns, list(columns.own))
    table = table.hstack(samples.select("set_name", "set_version"))
    if columns.own or columns.required:
        is_first = pl.int_range(pl.len()) == 0
        table = table.with_columns(set_columns=pl.when(is_first).then(pl.lit(columns.to_text())))
    write_table(table, path, format, _json_columns(columns))
    return table.height


def export_questions(
    snapshot: Snapshot, name: str, point: str | None, path: Path, format: str | None, own: Sequence[str]
) -> int:
    """Nothing that a run is judged by. Of the user's columns only those named, as they may hold answers."""
    if point == "draft":
        raise RefusedError("Only a published version can be evaluated. Publish the draft first.")
    version = store.published_version(snapshot, *store.parse_reference(f"{name}@{point}" if point else name))
    columns = columns_of(snapshot, name)
    if unknown := [column for column in own if column not in columns.own]:
        raise RefusedError(
            f"Set {name!r} has no own column {unknown[0]!r}. It has: {', '.join(columns.own) or 'none'}."
        )
    rows = questions(snapshot, name, version)
    fields = [column for column in rows.columns if column != "extra"]
    write_table(
        _with_own(rows, fields, columns, list(dict.fromkeys(own))), path, format, _json_columns(columns)
    )
    return rows.height


def questions(snapshot: Snapshot, name: str, version: int) -> pl.DataFrame:
    """What the agent is given: a row for each wording of each active sample."""
    samples = with_set_defaults(store.read_version(snapshot, name, version), snapshot.settings.of_set(name))
    return wordings(samples).select(
        "set_name", "set_version", "sample_id", "variant", "query", "history", "faults", "tools", "extra"
    )


def _with_own(rows: pl.DataFrame, fields: list[str], columns: Columns, own: list[str]) -> pl.DataFrame:
    wide = extras.widen(rows, own)
    return wide.select(fields).hstack(
        [extras.typed(wide[OWN + name], columns.own[name]).alias(name) for name in own]
    )


def _json_columns(columns: Columns) -> list[str]:
    return [*_JSON_FIELDS, *(name for name, kind in columns.own.items() if kind == "json")]
