"""Finding the sample, if the set has one, that an incoming row is about."""

import polars as pl

from evalmart.core.digests import row_digests
from evalmart.sets.samples import wordings

_CLOSING_MARKS = " ?!.,;~。"


def question_keys(samples: pl.DataFrame) -> pl.Series:
    """Equal for questions that differ only in case, width, spacing and closing punctuation."""
    folded = pl.col("query").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return row_digests(samples, folded.str.strip_chars_end(_CLOSING_MARKS), "history", "faults", length=12)


def with_target_ids(
    incoming: pl.DataFrame, stored: pl.DataFrame, ledger: pl.DataFrame, to: str
) -> pl.DataFrame:
    """One row for each sample, under its id in the set, with `question_key` and `is_same_question`.

    Of several production runs of one question, the first is kept.
    """
    id = pl.col("sample_id")
    incoming = incoming.with_columns(question_key=question_keys(incoming))
    everything = stored.select("sample_id", "query", "variants", "history", "faults", status=pl.lit("active"))
    asked = wordings(everything).sort("variant", maintain_order=True)
    held = asked.select(question_key=question_keys(asked), held_id=id).unique(maintain_order=True)
    source = incoming["source_set"].first()
    copies = ledger.filter(pl.col("source_set") == pl.lit(source, pl.String)).unique(
        "source_id", keep="first"
    )
    incoming = incoming.join(
        copies.select("source_id", copy_id=id), on="source_id", how="left", maintain_order="left"
    )
    incoming = incoming.with_columns(sample_id=pl.coalesce("copy_id", id)).drop("copy_id")
    relatives = stored if source == to else copies
    is_taken = id.is_in(stored["sample_id"].implode())
    is_same = pl.concat_str("question_key", id).is_in(
        held.select(pl.concat_str("question_key", "held_id")).to_series().implode()
    )
    # Two sets may use one id for different questions.
    clashes = is_taken & ~is_same & ~id.is_in(relatives["sample_id"].implode())
    renamed = pl.concat_str(pl.coalesce("source_set", "source_eval"), id, separator=":")
    incoming = incoming.with_columns(sample_id=pl.when(clashes).then(renamed).otherwise(id))
    # Samples that are apart in their own set stay apart, even if they ask the same.
    unclaimed = held.filter(
        ~pl.col("held_id").is_in(
            pl.concat([incoming["sample_id"].drop_nulls(), relatives["sample_id"]]).implode()
        )
    ).unique("question_key", keep="first", maintain_order=True)
    incoming = incoming.join(unclaimed, on="question_key", how="left", maintain_order="left")
    is_free = id.is_null() | (~is_taken & pl.when(~is_taken).then("held_id").is_first_distinct())
    incoming = incoming.with_columns(
        sample_id=pl.coalesce(pl.when(is_free).then("held_id"), id, "q-" + pl.col("question_key"))
    )
    return incoming.filter(id.is_first_distinct()).drop("held_id").with_columns(is_same_question=is_same)
