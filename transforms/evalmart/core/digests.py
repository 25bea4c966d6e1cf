"""Content hashes of whole columns. They are stored, and Polars' own hash changes between releases."""

import polars as pl
import polars_hash


def digests(texts: pl.Series, length: int = 16) -> pl.Series:
    """The first hexadecimal digits of each text's MD5, in order."""
    return texts.to_frame("text").select(polars_hash.col("text").nchash.md5().str.head(length)).to_series()


def row_digests(frame: pl.DataFrame, *columns: str | pl.Expr, length: int = 16) -> pl.Series:
    """As `digests`, of each row's values in these columns: XXH3 of an encoding that is fixed for good."""
    encoded = polars_hash.hash_rows(pl.struct(*columns), version=1)
    digest = encoded.nchash.xxh3_128(return_binary=True, byte_order="big")
    return frame.select(digest.bin.encode("hex").str.head(length)).to_series()
