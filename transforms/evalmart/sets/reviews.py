"""Which samples people have reviewed. A review holds for a sample as it was then."""

import polars as pl

from evalmart.warehouse import Snapshot


def is_vouched_for(snapshot: Snapshot, name: str, samples: pl.DataFrame) -> pl.Series:
    """For each of these stored samples of the set, whether a review has begun and not rejected it."""
    return _has_review(snapshot, name, samples, ~pl.col("is_rejected"))


def unreviewed_ids(snapshot: Snapshot, name: str, samples: pl.DataFrame) -> list[str]:
    """The active samples that have not passed every stage."""
    active = samples.select("sample_id", "sample_hash", "status").filter(status="active")
    return active.filter(~_has_review(snapshot, name, active, pl.col("is_reviewed")))["sample_id"].to_list()


def _has_review(snapshot: Snapshot, name: str, samples: pl.DataFrame, condition: pl.Expr) -> pl.Series:
    reviews = snapshot.read("content_reviews").filter(condition, set_name=name)
    content = pl.concat_str("sample_hash", "sample_id")
    return samples.select(content.is_in(reviews.select(content).to_series().implode())).to_series()
