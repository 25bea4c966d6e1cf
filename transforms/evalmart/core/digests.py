"""Content hashes of whole columns. Polars' own hash changes between releases, so these are standard ones."""

import polars as pl
import polars_hash


def digests(texts: pl.Series, length: int = 16) -> pl.Series:
    """The first hexadecimal digits of each text's MD5, in order."""
    return texts.to_frame("text").select(polars_hash.col("text").nchash.md5().str.head(length)).to_series()


def row_digests(frame: pl.DataFrame, *columns: str | pl.Expr, length: int = 16) -> pl.Series:
    return digests(frame.select(pl.struct(*columns).struct.json_encode()).to_series(), length)


def condensed(text: pl.Expr) -> pl.Expr:
    """A long text as its XXH3 number, to stand for it in a digest: many times quicker than MD5."""
    number: pl.Expr = polars_hash.NonCryptographicHashingNameSpace(text).xxh3_64()
    return number
