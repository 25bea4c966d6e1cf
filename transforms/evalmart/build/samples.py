"""The samples that runs are scored against."""

import polars as pl

from evalmart.contracts import contract
from evalmart.sets import store
from evalmart.sets.samples import with_set_defaults
from evalmart.warehouse import Snapshot

_SAMPLE_KEY = ["set_name", "set_version", "sample_id"]


def samples_of(snapshot: Snapshot, runs: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The samples that these stored runs refer to, and each run's `sample_index` into them."""
    wanted = runs.select(_SAMPLE_KEY).drop_nulls().unique()
    found = [contract("samples").empty()]
    for (name, version), ids in sorted(wanted.partition_by("set_name", "set_version", as_dict=True).items()):
        stored = snapshot.scan("samples", part=store.part_name(name, version))
        referred_to = stored.filter(pl.col("sample_id").is_in(ids["sample_id"].implode())).collect()
        found.append(with_set_defaults(referred_to, snapshot.settings.of_set(name)))
    samples = pl.concat(found)
    indexes = samples.select(_SAMPLE_KEY).with_row_index("sample_index")
    return samples, runs.select(_SAMPLE_KEY).join(indexes, on=_SAMPLE_KEY, how="left", maintain_order="left")[
        "sample_index"
    ]
