"""Which samples people have reviewed."""

import polars as pl

from evalmart.warehouse import Snapshot


def is_reviewed(snapshot: Snapshot, name: str, samples: pl.DataFrame) -> pl.Series:
    """For each of these stored samples of the set, whether it has passed review as it is."""
    reviewed = snapshot.read("content_reviews").filter("is_reviewed", set_name=name)
    content = pl.concat_str("sample_hash", "sample_id")
    return samples.select(content.is_in(reviewed.select(content).to_series().implode())).to_series()


def unreviewed_ids(snapshot: Snapshot, name: str, samples: pl.DataFrame) -> list[str]:
    """A retired sample needs no review."""
    active = samples.select("sample_id", "sample_hash", "status").filter(status="active")
    return active.filter(~is_reviewed(snapshot, name, active))["sample_id"].to_list()
