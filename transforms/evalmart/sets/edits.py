"""Changing part of what a set has: some fields of some samples, or its columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from evalmart.core.errors import RefusedError
from evalmart.readers import options_for
from evalmart.sets import extras, rules, store
from evalmart.sets.columns import FIELDS, columns_of, store_columns
from evalmart.sets.drafts import DraftChange, put_samples
from evalmart.sets.extras import OWN
from evalmart.sets.samples import read_leniently
from evalmart.warehouse import Snapshot, Transaction


def overlaid(stored: pl.DataFrame, rows: pl.DataFrame, clearing: Collection[str]) -> pl.DataFrame:
    """Whole samples: the values of these wide rows, over those stored under their ids.

    A null leaves the stored value, except in the columns of `clearing`.
    """
    old = extras.widen(rows.select("sample_id").join(stored, "sample_id", "left", maintain_order="left"))
    merged = (
        column if column.name in clearing or column.name not in old else column.fill_null(old[column.name])
        for column in rows
    )
    return extras.narrow(old.with_columns(merged))


def update_samples(transaction: Transaction, name: str, rows: pl.DataFrame) -> DraftChange:
    """Set the columns that `rows` has, beside `sample_id`, in the draft. A null clears a value."""
    stored = samples_named(transaction, name, rows["sample_id"].to_list())
    wide = extras.widen(rows) if "extra" in rows else rows
    return put_samples(transaction, name, overlaid(stored, wide, wide.columns))


def samples_named(snapshot: Snapshot, name: str, ids: Collection[str]) -> pl.DataFrame:
    store.require_set(snapshot, name)
    found = store.working_samples(snapshot, name).filter(pl.col("sample_id").is_in(list(ids)))
    if unknown := sorted(set(ids) - set(found["sample_id"])):
        raise RefusedError(
            f"Set {name!r} has no sample {rules.listed(unknown)}. Its ids are in `evalmart set export`."
        )
    return found


def set_status(transaction: Transaction, name: str, ids: Collection[str], status: str) -> DraftChange:
    rows = pl.DataFrame({"sample_id": sorted(set(ids))}, {"sample_id": pl.String})
    return update_samples(transaction, name, rows.with_columns(status=pl.lit(status)))


def edit_sample(
    transaction: Transaction, name: str, sample_id: str, values: Mapping[str, object]
) -> DraftChange:
    """Each value is read as it would be from a file. None or empty text clears one."""
    query = samples_named(transaction, name, [sample_id])["query"].item()
    columns = columns_of(transaction, name)
    values = {columns.spelling(column): None if value == "" else value for column, value in values.items()}
    if "sample_id" in values:
        raise RefusedError("A sample keeps its id. Import it under a new one, and retire this one.")
    if unknown := [column for column in values if column not in (*FIELDS, *columns.own)]:
        raise RefusedError(
            f"Set {name!r} has no column {unknown[0]!r}. Add it with `evalmart set alter --column`, "
            f"or name one of: {', '.join([*FIELDS, *columns.own])}."
        )
    given = {"sample_id": sample_id, "query": query} | values
    row = pl.DataFrame(pl.Series(column, [value], pl.Object) for column, value in given.items())
    file = read_leniently(row, replace(options_for(transaction.settings), extra_types=columns.own))
    if file.problems:
        raise rules.BadSamplesError(
            name, [rules.SampleProblem(sample_id, *found[1:]) for found in file.problems]
        )
    wide = extras.widen(file.rows, [column for column in values if column in columns.own])
    edited = [column if column in FIELDS else OWN + column for column in values]
    return update_samples(transaction, name, wide.select("sample_id", *edited))


def alter_columns(
    transaction: Transaction,
    name: str,
    types: Mapping[str, str],
    required: Collection[str],
    optional: Collection[str],
) -> None:
    known = columns_of(transaction, name)
    columns = known.with_own(types).requiring(required, optional)
    samples = store.working_samples(transaction, name)
    if problems := rules.missing_values(samples, columns.required - known.required):
        raise rules.BadSamplesError(name, problems)
    store_columns(transaction, name, columns, is_draft=False)
