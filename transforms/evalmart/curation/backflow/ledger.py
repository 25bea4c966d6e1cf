"""The table `backflow_samples`: what backflow wrote, and so what is still its own to change."""

import polars as pl

from evalmart.contracts import contract
from evalmart.sets import store
from evalmart.sets.reviews import is_vouched_for
from evalmart.warehouse import Snapshot, Transaction

# The run that a sample came from, and the sample that it is a copy of.
RUN = ["rule", "source_eval", "source_sample", "source_variant", "source_trial", "run_hash", "answer_role"]
LINEAGE = ["source_set", "source_version", "source_id", "source_hash"]


def entries(snapshot: Snapshot, name: str) -> pl.DataFrame:
    return snapshot.read("backflow_samples", part=name)


def with_ownership(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """The set's samples. One is backflow's own, and has its entry, until a person changes or reviews it."""
    stored = store.working_samples(snapshot, name)
    written = entries(snapshot, name).drop("set_name")
    stored = stored.join(written, on=["sample_id", "sample_hash"], how="left", maintain_order="left")
    is_open = ~pl.col("is_reviewed") & (pl.col("status") == "active")
    return stored.with_columns(is_reviewed=is_vouched_for(snapshot, name, stored)).with_columns(
        is_open=is_open, is_owned=is_open & pl.col("rule").is_not_null()
    )


def record(transaction: Transaction, name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Enter rows that have just been put in the draft, and return them as they are stored."""
    stored = store.working_samples(transaction, name).filter(
        pl.col("sample_id").is_in(rows["sample_id"].implode())
    )
    declared = contract("backflow_samples")
    new = rows.select("sample_id", "question_key", *RUN, *LINEAGE, written_at=transaction.now).join(
        stored.select("set_name", "sample_id", "sample_hash"), on="sample_id"
    )
    others = entries(transaction, name).join(new, on="sample_id", how="anti")
    transaction.write(
        "backflow_samples", pl.concat([others, declared.conform(new)]).sort("sample_id"), part=name
    )
    return stored


def was_removed(incoming: pl.DataFrame, stored: pl.DataFrame, written: pl.DataFrame) -> pl.Series:
    """Whether backflow once wrote each row, and a person has taken it out."""
    is_held = pl.col("sample_id").is_in(stored["sample_id"].implode())
    gone = written.filter(~is_held)
    is_gone = pl.any_horizontal(
        pl.col(name).is_in(gone[name].implode()) for name in ("sample_id", "question_key")
    )
    return incoming.select(is_gone & ~is_held).to_series()
