"""A file's samples, into a set."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from evalmart.readers import ReadOptions
from evalmart.sets import extras, store
from evalmart.sets.columns import FIELDS, STAMPS, Columns, check_own_count, columns_of
from evalmart.sets.drafts import DraftChange, put_samples
from evalmart.sets.edits import overlaid
from evalmart.sets.extras import OWN
from evalmart.sets.rules import BadSamplesError
from evalmart.sets.samples import SampleFile, read_leniently, refuse_problems, with_ids
from evalmart.warehouse import Transaction

log = logging.getLogger(__name__)


def import_samples(
    transaction: Transaction,
    name: str,
    source: Path | pl.DataFrame,
    options: ReadOptions,
    *,
    overwrite: bool,
    types: Mapping[str, str],
    required: Collection[str],
) -> DraftChange:
    """One bad sample refuses them all, with the problems of every row."""
    stored = store.working_samples(transaction, name)
    options = replace(options, is_update=bool(stored.height) and not overwrite)
    file, declared = _read(source, options, columns_of(transaction, name).with_own(types))
    own = {column: kind for column, kind in file.extra_types.items() if column not in STAMPS}
    check_own_count(list(own))
    own = {column: kind for column, kind in declared.own.items() if OWN + column in file.given} | own
    rows = extras.widen(file.rows.unique("sample_id", keep="first", maintain_order=True), list(own))
    if options.is_update:
        rows = _with_stored_ids(rows, stored)
        samples = _as_updates(rows, stored, file.given)
    else:
        samples = extras.narrow(rows)
    if not stored.height:
        required = [*required, *(declared.required & {*FIELDS, *own})]
    try:
        change = put_samples(
            transaction, name, samples, overwrite=overwrite, types={**types, **own}, required=required
        )
    except BadSamplesError as error:
        row_of = dict(rows["sample_id", "source_row"].rows())
        if any(problem.sample_id not in row_of for problem in error.found):
            raise
        refuse_problems(
            source, [*file.problems, *((row_of[id], column, why) for id, column, why in error.found)]
        )
        raise
    refuse_problems(source, file.problems)
    return change


def _read(source: Path | pl.DataFrame, options: ReadOptions, columns: Columns) -> tuple[SampleFile, Columns]:
    """The file, and the columns that it declares: an export does, since a CSV cell has no type."""

    def read_as(columns: Columns, options: ReadOptions) -> SampleFile:
        types = {**columns.own, **dict.fromkeys(STAMPS, "string")}
        return read_leniently(source, replace(options, extra_types=types))

    file = read_as(columns, options)
    if file.given.isdisjoint({"sample_id", "query"}):
        # This is no update, and the reader says best what is missing.
        file = read_as(columns, replace(options, is_update=False))
    if "set_columns" not in file.extra_types:
        return file, Columns({}, frozenset())
    cells = extras.widen(file.rows.select("extra"), ["set_columns"]).to_series().drop_nulls()
    declared = Columns.from_text(extras.typed(cells.head(1), "string").first())
    typed = columns.with_own(declared.own)
    return file if typed == columns else read_as(typed, options), declared


def _with_stored_ids(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """A row with no id of its own updates the one stored sample that asks its question."""
    is_unknown = ~rows["sample_id"].is_in(stored["sample_id"].implode())
    if not (is_unknown & rows["sample_id"].str.starts_with("q-")).any():
        return rows
    asked = stored.select("query", "history", stored_id="sample_id", sample_id=pl.lit(None, pl.String))
    ids = with_ids(asked).unique("sample_id", keep="none")
    ids = ids.filter(~pl.col("sample_id").is_in(stored["sample_id"].implode()))
    return rows.with_columns(pl.col("sample_id").replace(ids["sample_id"], ids["stored_id"]))


def _as_updates(rows: pl.DataFrame, stored: pl.DataFrame, given: set[str]) -> pl.DataFrame:
    """An empty value is an absent one, and wipes nothing. In an export it is a value that was deleted."""
    if OWN + "set_version" in given:
        return overlaid(stored, rows, clearing=given)
    samples = overlaid(stored, rows, clearing=())
    fields = sorted(given & FIELDS.keys() - {"status", "must_pass"})
    if kept := [field for field in fields if samples[field].null_count() < rows[field].null_count()]:
        log.info(
            "Where the file leaves %s empty, the stored values stay. `evalmart set edit` clears one.",
            ", ".join(kept),
        )
    return samples
