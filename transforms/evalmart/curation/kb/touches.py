"""Finding the samples that a change touches. Each is noted as it is then, so that an update can be told."""

from datetime import timedelta

import polars as pl

from evalmart.contracts import contract
from evalmart.curation.kb.topics import may_be_answered
from evalmart.warehouse import Transaction

_DOCUMENT = ["change_id", "doc_id"]
_SAMPLE = ["change_id", "set_name", "sample_id"]


def refresh_touches(transaction: Transaction) -> None:
    """Look at new changes, and again at those that a new evaluation or a new set bears on."""
    before = transaction.last_built
    is_same = all(before.parts(name) == transaction.parts(name) for name in ("kb_changes", "runs", "sets"))
    if is_same or not transaction.row_count("kb_changes"):
        return

    def new_rows(table: str, key: list[str] | None = None) -> pl.DataFrame:
        rows = transaction.read(table)
        return rows.join(before.read(table), on=key or rows.columns, how="anti", nulls_equal=True)

    grace = transaction.settings.kb.grace_hours
    setting = pl.DataFrame({"name": ["kb.grace_hours"], "value": [float(grace)]})
    watched = transaction.query("from kb_watched_evals", frames={"applied_settings": setting})
    changes, sets = transaction.read("kb_changes"), transaction.read("sets").select("set_name")
    new_changes = new_rows("kb_changes")
    # A set's first import was written some time before, and may well not know of the day's changes.
    recent = changes.filter(pl.col("loaded_at") >= transaction.now - timedelta(hours=grace))
    due = pl.concat(
        pairs.select("change_id", "set_name")
        for pairs in (
            new_changes.join(sets, how="cross"),
            recent.join(new_rows("sets", ["set_name"]), how="cross"),
            watched.join(new_rows("evals"), on="eval_id", how="semi"),
        )
    ).unique()
    if due.height:
        found = _links(transaction, changes.join(due, on="change_id", how="semi"), watched, due)
        _note(transaction, found, new_changes)


def _links(
    transaction: Transaction, changes: pl.DataFrame, watched: pl.DataFrame, due: pl.DataFrame
) -> pl.DataFrame:
    watched = watched.join(due, on=["change_id", "set_name"], how="semi")
    links = transaction.query(
        "from kb_links",
        evals=watched["eval_id"].unique().to_list(),
        frames={"kb_changes": changes, "kb_watched_evals": watched},
    ).join(due, on=["change_id", "set_name"], how="semi")
    is_guess = pl.col("reason") == "may_answer"
    guesses = links.filter(is_guess).join(changes, on=_DOCUMENT, nulls_equal=True)
    named = links.filter(reason="scenario")
    return pl.concat(
        contract("kb_touches").conform(rows)
        for rows in (
            links.filter(~is_guess),
            guesses.filter(may_be_answered(guesses)),
            guesses.join(named, on=[*_SAMPLE, "doc_id"], how="semi", nulls_equal=True),
        )
    )


def _note(transaction: Transaction, found: pl.DataFrame, new_changes: pl.DataFrame) -> None:
    key, stored = contract("kb_touches").key, transaction.read("kb_touches")
    # A corrected entry's links are found anew. A sample stays as it was first found.
    kept = stored.join(new_changes, on=_DOCUMENT, how="anti", nulls_equal=True)
    firsts = stored.unique(_SAMPLE).select(*_SAMPLE, first_hash="sample_hash", first_at="found_at")
    found = found.join(firsts, on=_SAMPLE, how="left").with_columns(
        sample_hash=pl.coalesce("first_hash", "sample_hash"),
        found_at=pl.col("first_at").fill_null(transaction.now),
    )
    transaction.write("kb_touches", pl.concat([kept, found.select(kept.columns)]).unique(key).sort(key))
