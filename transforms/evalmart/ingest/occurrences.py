"""Counting how often each value has come up, across the batches of a stream."""

import polars as pl


class Occurrences:
    def __init__(self) -> None:
        self._seen: list[pl.Series] = []

    def number(self, values: pl.Series) -> pl.Series:
        """For each value, how many times it came before: in this batch, or in an earlier one."""
        batch = values.to_frame("value")
        earlier = pl.concat([values.clear(), *self._seen]).to_frame("value")
        counts = earlier.filter(pl.col("value").is_in(values.implode())).group_by("value").len()
        self._seen.append(values)
        counted = batch.join(counts, on="value", how="left", maintain_order="left")
        return counted.select(pl.int_range(pl.len()).over("value") + pl.col("len").fill_null(0)).to_series()
