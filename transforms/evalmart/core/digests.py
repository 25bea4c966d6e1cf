"""Content hashes of whole columns. Polars' own hash changes between releases, so these use MD5."""

import duckdb
import polars as pl


def digests(texts: pl.Series, length: int = 16) -> pl.Series:
    """The first hexadecimal digits of each text's MD5, in order."""
    with duckdb.connect() as connection:
        connection.register("texts", texts.to_frame("text"))
        hashed: pl.DataFrame = connection.sql(f"select left(md5(text), {length}) from texts").pl()
    return hashed.to_series()


def row_digests(frame: pl.DataFrame, *columns: str | pl.Expr, length: int = 16) -> pl.Series:
    return digests(frame.select(pl.struct(*columns).struct.json_encode()).to_series(), length)
