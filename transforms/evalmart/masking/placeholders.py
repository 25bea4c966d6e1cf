"""What stands in the place of a personal value."""

import polars as pl

KINDS = ("PHONE", "EMAIL", "ID", "CARD", "IBAN", "IP", "SECRET", "PRIVATE", "PURGED")
PLACEHOLDER = rf"\[(?:{'|'.join(KINDS)})_[0-9]{{1,9}}\]"


def has_placeholder(text: pl.Expr) -> pl.Expr:
    """Whether a text holds a placeholder. False for null."""
    return text.str.contains(PLACEHOLDER).fill_null(False)


def numbered(values: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Each distinct (row, kind, key) with its placeholder, counting on from those that the row has."""
    used = (
        texts.join(values, on="row", how="semi")
        .select("row", used=pl.col("text").str.extract_all(PLACEHOLDER))
        .explode("used")
        .group_by("row", kind=pl.col("used").str.extract("([A-Z]+)"))
        .agg(last=pl.col("used").str.extract("([0-9]+)").cast(pl.Int64).max())
    )
    number = pl.col("last").fill_null(0) + pl.col("key").cum_count().over("row", "kind")
    return (
        values.select("row", "kind", "key")
        .unique(maintain_order=True)
        .join(used, on=["row", "kind"], how="left", maintain_order="left")
        .select("row", "kind", "key", placeholder=pl.format("[{}_{}]", "kind", number))
    )
