"""Finding values in plain-text results, with no ASCII letter or digit on either side."""

import re
import string
from collections.abc import Iterator

import polars as pl

_WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits)
_WORD = re.compile(r"[A-Za-z0-9]*")
# With more values than this under one key, a single pass for all of them beats a pass for each.
_MANY_VALUES = 32


def mentions(values: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Each `row` of `texts` (key, text) with each `value` of `values` (key, value) that stands in it."""
    values = values.filter(pl.col("value") != "").unique()
    texts = texts.select("key", "text").with_row_index("row").join(values, on="key", how="semi")
    has_many = pl.len().over("key") > _MANY_VALUES

    pairs = values.filter(~has_many).join(texts.with_row_index("place"), on="key")
    pairs = pairs.filter(pl.col("text").str.contains(pl.col("value"), literal=True))
    data, needles = texts["text"].to_list(), pairs["value"].to_list()
    is_found = [
        _mentions(data[at], needle) for at, needle in zip(pairs["place"].to_list(), needles, strict=True)
    ]
    found = [pairs.select("row", "value").filter(pl.Series(is_found, dtype=pl.Boolean))]

    crowds = values.filter(has_many).partition_by("key", as_dict=True)
    crowded = texts.filter(pl.col("key").is_in([key for (key,) in crowds]))
    for key, own in crowded.partition_by("key", as_dict=True).items():
        rows = list(_mentions_of_many(own, crowds[key]["value"].to_list()))
        found.append(pl.DataFrame(rows, schema=found[0].schema, orient="row"))
    return pl.concat(found)


def _mentions(text: str, value: str) -> bool:
    start = text.find(value)
    while start >= 0 and not _stands_alone(text, start, start + len(value)):
        # The next one can't start inside this word.
        word = _WORD.match(text, start)
        start = text.find(value, (word.end() if word else start) + 1)
    return start >= 0


def _mentions_of_many(texts: pl.DataFrame, values: list[str]) -> Iterator[tuple[int, str]]:
    text = pl.col("text")
    matches = texts.select(
        "row",
        text,
        starts=text.str.find_many(values, overlapping=True),
        values=text.str.extract_many(values, overlapping=True),
    )
    for row, data, starts, found in matches.iter_rows():
        for start, value in zip(starts, found, strict=True):
            if _stands_alone(data, start, start + len(value)):
                yield row, value


def _stands_alone(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start] not in _WORD_CHARACTERS and text[end : end + 1] not in _WORD_CHARACTERS
