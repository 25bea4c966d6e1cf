"""What a workbook changes in a set: edited cells, and candidates that were approved or rejected."""

import logging

import polars as pl

from evalmart.curation.review.cells import CUT_MARK, EDITABLE, as_field, differing_cells, sample_cells
from evalmart.curation.review.items import sample_facts
from evalmart.curation.review.rows import CONFLICT, IS_CANDIDATE, marked_now, passing
from evalmart.ingest.loader import PROBLEMS, FileOutcome
from evalmart.readers import options_for, read
from evalmart.sets import store
from evalmart.sets.drafts import put_samples
from evalmart.sets.edits import update_samples
from evalmart.sets.rules import BadSamplesError
from evalmart.warehouse import Transaction

log = logging.getLogger(__name__)

IS_EDITED = pl.col("corrected_fields").is_not_null()


def decide_candidates(transaction: Transaction, name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """An approved or corrected candidate joins the draft, and its row is then about that sample."""
    from evalmart.curation import candidates
    from evalmart.curation.candidates.samples import DRAFTED_PATHS, SUGGESTED_TYPES

    is_taken = IS_CANDIDATE & pl.col("label").ne_missing("reject")
    if taken := rows.filter(is_taken)["sample_id"].unique(maintain_order=True).to_list():
        accepted = candidates.accept(transaction, taken, name)
        confirmed = pl.col("tags").list.set_difference([SUGGESTED_TYPES, DRAFTED_PATHS])
        update_samples(transaction, name, accepted.select("sample_id", confirmed))
        rows = rows.with_columns(item_type=pl.when(is_taken).then(pl.lit("sample")).otherwise("item_type"))
    dropped = rows.filter(IS_CANDIDATE, ~pl.col("sample_id").is_in(taken))["sample_id"]
    if dropped.len():
        candidates.turn_down(transaction, dropped.unique(maintain_order=True).to_list(), "Rejected in review")
    return rows.with_columns(corrected_fields=pl.when(~IS_CANDIDATE).then("corrected_fields"))


def correct_samples(
    transaction: Transaction, name: str, rows: pl.DataFrame, outcome: FileOutcome
) -> pl.DataFrame:
    """Put the rows' edits in the draft, and return the labels that they amount to."""
    stored = store.working_samples(transaction, name)
    rows = passing(rows, outcome, ~pl.col("sample_id").is_in(stored["sample_id"].implode()), None, CONFLICT)
    rows = passing(rows, outcome, ~pl.col("sample_id").is_first_distinct(), None, CONFLICT)
    before = rows.select("sample_id").join(stored, on="sample_id", maintain_order="left")
    # A sample's hash leaves out labels such as its scenario, and an edit must not overwrite those either.
    overtaken = differing_cells(sample_cells(before), rows["cell_hashes"], EDITABLE)
    is_overtaken = pl.col("corrected_fields").list.set_intersection(pl.lit(overtaken)).list.len() > 0
    rows = passing(
        rows.with_columns(is_overtaken=is_overtaken), outcome, pl.col("is_overtaken"), None, CONFLICT
    )
    for field in EDITABLE:
        is_cut = _is_edited(field) & pl.col(field).str.contains(CUT_MARK.strip(), literal=True)
        rows = passing(rows, outcome, is_cut, field, "is too long for a cell; use `evalmart set import`")
    after = _edited(transaction, rows, stored, outcome)
    while after.height:
        try:
            put_samples(transaction, name, after)
            break
        except BadSamplesError as error:
            found = pl.DataFrame(error.found, ["sample_id", "column", "reason"], orient="row")
            outcome.set_aside(found.join(rows, on="sample_id"))
            after = after.join(found, on="sample_id", how="anti")
    if after.height:
        log.info("Samples corrected in the draft of %s: %d.", name, after.height)
    corrected = store.working_samples(transaction, name).join(after, on="sample_id", how="semi")
    return _as_labels(rows.join(after, on="sample_id", how="semi"), marked_now(sample_facts(corrected)))


def _is_edited(field: str) -> pl.Expr:
    return pl.col("corrected_fields").list.contains(field)


def _edited(
    transaction: Transaction, rows: pl.DataFrame, stored: pl.DataFrame, outcome: FileOutcome
) -> pl.DataFrame:
    """Whole samples, with the edited cells read as any samples file is, and the others as they are stored."""
    if rows.is_empty():
        return stored.clear()
    cells = rows.select(
        pl.when(_is_edited(field))
        .then(field)
        .otherwise("now_query" if field == "query" else None)
        .alias(field)
        for field in EDITABLE
    )
    fields = pl.DataFrame(
        pl.Series(column.name, [as_field(column.name, cell) for cell in column], pl.String)
        for column in cells
    )
    batches = list(read(fields, "sample", options_for(transaction.settings)))
    places = rows.select("source_row", "sample_id", "corrected_fields").with_row_index("place", offset=1)
    place = pl.col("source_row").cast(pl.UInt32).alias("place")
    problems = pl.concat(batch.rejected for batch in batches).select(place, "column", "reason")
    outcome.set_aside(problems.join(places, on="place").select(PROBLEMS.names()))
    new = pl.concat(batch.rows for batch in batches).select(place, *EDITABLE).join(places, on="place")
    return (
        stored.join(new, on="sample_id", suffix="_new")
        .with_columns(pl.when(_is_edited(f)).then(f"{f}_new").otherwise(f).alias(f) for f in EDITABLE)
        .select(stored.columns)
    )


def _as_labels(rows: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """A correction rejects what was there, and makes its writer the author of what is there now."""
    after = rows.drop(set(facts.columns) - {"sample_id"}).join(facts, on="sample_id")
    is_rewritten = pl.col("sample_id").is_in(
        rows.join(facts, on="now_sample_hash", how="anti")["sample_id"].implode()
    )
    is_retired = _is_edited("status") & (pl.col("status") == "retired")
    rewritten = after.filter(is_rewritten).with_columns(label=pl.lit("approve"))
    relabelled = after.filter(~is_rewritten).with_columns(
        pl.col("label").fill_null(pl.when(is_retired).then(pl.lit("reject")))
    )
    labels = [
        rows.filter(is_rewritten, pl.col("stage") != "author").with_columns(label=pl.lit("reject")),
        rewritten.with_columns(stage=pl.lit("author")),
        rewritten.filter(stage="expert"),
        relabelled,
    ]
    return pl.concat(labels, how="diagonal")
