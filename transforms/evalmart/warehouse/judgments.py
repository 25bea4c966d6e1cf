"""Storing judgments. Each is kept in the segment of its run, so it redoes only that segment's scores."""

import polars as pl

from evalmart.contracts import RUN_KEY, contract
from evalmart.warehouse.transaction import Transaction


def add_judgments(transaction: Transaction, judgments: pl.DataFrame) -> int:
    """Store judgments in place of any under the same key, and return how many found their run.

    A null `run_hash` binds one to the run as it is now, and a null `judged_at` is now.
    """
    if judgments.is_empty():
        return 0
    judgments = contract("judgments").conform(judgments)
    segments = transaction.segments(judgments["eval_id"].unique().to_list())
    return sum(add_to_segment(transaction, segment, judgments) for segment in segments)


def add_to_segment(transaction: Transaction, segment: str, judgments: pl.DataFrame) -> int:
    declared = contract("judgments")
    runs = transaction.read("runs", part=segment, columns=[*RUN_KEY, "run_hash"])
    found = judgments.join(runs, on=RUN_KEY, suffix="_now", maintain_order="left").with_columns(
        pl.col("run_hash").fill_null(pl.col("run_hash_now")), pl.col("judged_at").fill_null(transaction.now)
    )
    if found.height:
        merged = pl.concat([transaction.read("judgments", part=segment), declared.conform(found)])
        transaction.write(
            "judgments", merged.unique(declared.key, keep="last", maintain_order=True), part=segment
        )
    return found.height
