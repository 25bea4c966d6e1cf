"""A name or password that was found in one place is masked wherever else its record repeats it."""

import re

import polars as pl

from evalmart.masking.detector import narrow, narrowed, rejoined
from evalmart.masking.placeholders import PLACEHOLDER

# Shorter values, such as a sex or an age, recur by chance.
_DISTINCTIVE = r"^(?:\p{Han}{2}|[^0-9]{3}|.{4})"
# Never JSON syntax, a keyword of it, or part of an escape.
_PLAIN = r'^[^"\\\[\]{}]+$'
_KEY_END = re.compile(r'\\*"\s*:')


def mask_repeats(texts: pl.DataFrame, values: pl.DataFrame, within: pl.Expr) -> pl.DataFrame:
    key = pl.col("key")
    values = values.filter(
        key.str.contains(_DISTINCTIVE) & key.str.contains(_PLAIN) & ~key.is_in(["true", "false", "null"])
    )
    by_row = values.group_by("row", maintain_order=True).agg("key", "placeholder")
    pairs = texts.filter(within).join(by_row, on="row").drop_nulls("text")
    repeats = pairs.filter(_holds_any(pairs))
    if repeats.is_empty():
        return texts
    distinct = repeats.select("text", "key", "placeholder").unique()
    masked = pl.Series("masked", [_replaced(*case) for case in distinct.iter_rows()])
    return rejoined(texts, repeats.join(distinct.with_columns(masked), on=distinct.columns), "masked")


def _holds_any(pairs: pl.DataFrame) -> pl.Series:
    """Few values are looked for one by one; many at once, so that time stays linear."""
    text, key = pl.col("text"), pl.col("key")
    pairs = pairs.with_columns(narrowed(text), key.list.eval(narrowed(pl.element())))
    few = pairs.filter(key.list.len() <= 8).explode("key").filter(text.str.contains(key, literal=True))
    many = pairs.filter(key.list.len() > 8).filter(text.str.extract_many(key).list.len() > 0)
    return pairs["place"].is_in(pl.concat([few["place"], many["place"]]).implode())


def _replaced(original: str, keys: list[str], placeholders: list[str]) -> str:
    text, standing_for = narrow(original), dict(zip(keys, placeholders, strict=True))
    lengths = sorted({len(key) for key in keys}, reverse=True)
    firsts = re.escape("".join({key[0] for key in keys}))
    parts, done = [], 0
    for start in re.finditer(rf"(?P<skip>{PLACEHOLDER}|\\.)|[{firsts}]", text):
        at = start.start()
        if start["skip"] or at < done or _splits_word(text, at):
            continue
        for length in lengths:
            placeholder = standing_for.get(text[at : at + length])
            # A password may well be "password", which is also the key that it is under.
            is_key = placeholder and placeholder.startswith("[SECRET") and _KEY_END.match(text, at + length)
            if placeholder and not is_key and not _splits_word(text, at + length):
                parts += [original[done:at], placeholder]
                done = at + length
                break
    return "".join([*parts, original[done:]])


def _splits_word(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
