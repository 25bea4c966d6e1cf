"""Drawing the peer-approved samples that an expert checks too."""

import math

import polars as pl

from evalmart.contracts import contract
from evalmart.core.digests import row_digests
from evalmart.warehouse import Transaction

_CONTENT = ["set_name", "sample_id", "sample_hash"]


def draw_spot_checks(transaction: Transaction) -> None:
    """Take as many of the newly approved samples as keep each set at its rate, however small the batches."""
    settings, draws = transaction.settings.review, transaction.read("spot_check_draws")
    reviews = transaction.compute("content_reviews")
    approved = reviews.filter(
        pl.col("peers").is_not_null(), pl.col("expert_reason").is_null(), ~pl.col("is_rejected")
    )
    new = approved.join(draws, on=_CONTENT, how="anti")
    if new.is_empty():
        return
    so_far = transaction.compute("spot_checks", frames={"content_reviews": reviews})
    rates = dict(so_far.select("set_name", "next_rate").rows())
    lots = row_digests(new, "set_name", "sample_id", pl.lit(settings.seed).alias("seed"))
    for (name,), of_set in new[lots.arg_sort()].group_by("set_name", maintain_order=True):
        earlier, rate = draws.filter(set_name=name), rates.get(name, settings.min_spot_check_rate)
        count = earlier.height + of_set.height
        owed = _whole(earlier["rate"].sum() + rate * of_set.height)
        most = max(
            math.floor(round(settings.max_spot_check_rate * count, 6)),
            _whole(settings.min_spot_check_rate * count),
        )
        is_drawn = pl.int_range(pl.len()) < min(owed, most) - earlier["is_drawn"].sum()
        drawn = of_set.with_columns(rate=rate, is_drawn=is_drawn)
        transaction.append("spot_check_draws", contract("spot_check_draws").conform(drawn))


def _whole(share: float) -> int:
    """Rounded up, but not because thirty tenths come to 3.0000000000000004."""
    return math.ceil(round(share, 6))
