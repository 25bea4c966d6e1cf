"""Runs one detector over a table of texts: Polars finds candidates, and Python judges the distinct ones."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from evalmart.masking.json_text import FENCE
from evalmart.masking.placeholders import PLACEHOLDER, numbered

_NARROW = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\u3000\u00a0\u2009\u202f\u200b·"), ord(" ")),
    **dict.fromkeys(map(ord, "‐‑‒–—−"), ord("-")),
}
_CONTEXT_LENGTH = 48


class Value(NamedTuple):
    """A personal value within a candidate. All its spellings share one key."""

    start: int
    end: int
    kind: str
    key: str


@dataclass(frozen=True)
class Detector:
    pattern: str
    # Given a candidate and its hint, the values in it, from left to right.
    judge: Callable[[str, str], Iterable[Value]]
    # What the text around a candidate says of it, from the columns before, found and after.
    hint: pl.Expr | Callable[[pl.DataFrame], pl.Series] = field(default_factory=lambda: pl.lit(""))
    # Candidates that are passed over, whatever is around them.
    harmless: str = "^$"
    # Rules out candidates before Python sees them, from the columns found and hint.
    is_possible: pl.Expr = field(default_factory=lambda: pl.lit(True))
    # Finds a value again where nothing gives it away: the key that a rejected candidate would have.
    alias: pl.Expr | None = None


def narrow(text: str) -> str:
    """Full-width forms as ASCII, character for character."""
    return text if text.isascii() else text.translate(_NARROW)


def narrowed(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC")


def plain_key(text: str) -> str:
    return narrow(text).replace(FENCE, "").strip()


def cut(texts: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """The texts that match, in pieces: each `gap`, and what was `found` after it (null after the last)."""
    text = pl.col("text")
    return (
        texts.filter(text.str.contains(pattern))
        .select(
            "place",
            "row",
            gap=text.str.split(pattern, literal=False),
            found=text.str.extract_all(pattern).list.concat(pl.lit(None, pl.String)),
        )
        .explode("gap", "found")
    )


def rejoined(texts: pl.DataFrame, pieces: pl.DataFrame, *parts: str | pl.Expr) -> pl.DataFrame:
    """The texts, with each that has pieces put together from them."""
    joined = (
        pieces.select("place", text=pl.concat_str(parts, ignore_nulls=True))
        .group_by("place", maintain_order=True)
        .agg("text")
        .with_columns(pl.col("text").list.join(""))
    )
    return texts.with_columns(texts["text"].clone().scatter(joined["place"], joined["text"]))


def detect(
    texts: pl.DataFrame, detector: Detector, keep: frozenset[str], within: pl.Expr
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The texts (place, row, text) masked by one detector, and the values that it replaced."""
    pieces = cut(texts.filter(within), detector.pattern)
    if pieces.is_empty():
        return texts, pieces
    is_open = ~pl.col("found").str.contains(detector.harmless)
    context = pieces.select(
        "found",
        before=pl.when(is_open).then("gap").str.tail(_CONTEXT_LENGTH),
        after=pl.when(is_open).then(pl.col("gap").shift(-1)).str.head(_CONTEXT_LENGTH),
    )
    hint = detector.hint if isinstance(detector.hint, pl.Expr) else detector.hint(context)
    pieces = pieces.with_columns(context.with_columns(hint=hint)["hint"].fill_null(""))
    candidates = pieces.filter(is_open, detector.is_possible).select("found", "hint").unique()
    verdicts = pl.DataFrame(
        list(_verdicts(candidates, detector, keep)),
        schema=dict.fromkeys(["found", "hint", "lead", "trail", "kind", "key"], pl.String)
        | {"part": pl.Int64},
        orient="row",
    )
    pieces = pieces.join(verdicts, on=["found", "hint"], how="left", maintain_order="left_right")
    values = pieces.drop_nulls("key")
    if values.is_empty():
        return texts, values
    pieces = pieces.filter(pl.col("row").is_in(values["row"].implode()))
    if detector.alias is not None:
        pieces = _with_repeats(pieces, values, detector.alias)
    values = numbered(pieces.drop_nulls("key"), texts)
    pieces = pieces.join(values, on=["row", "kind", "key"], how="left", maintain_order="left")
    gap = pl.when(pl.col("part").fill_null(0) == 0).then("gap")
    return rejoined(texts, pieces, gap, "lead", pl.coalesce("placeholder", "found"), "trail"), values


def _verdicts(
    candidates: pl.DataFrame, detector: Detector, keep: frozenset[str]
) -> Iterator[tuple[str, str, str, str, str, str, int]]:
    for found, hint in candidates.iter_rows():
        values = [value for value in detector.judge(found, hint) if value.key not in keep]
        done = 0
        for part, (start, end, kind, key) in enumerate(values):
            trail = found[end:] if part == len(values) - 1 else ""
            yield found, hint, found[done:start], trail, kind, key, part
            done = end


def _with_repeats(pieces: pl.DataFrame, values: pl.DataFrame, alias: pl.Expr) -> pl.DataFrame:
    known = values.select("row", "kind", "key", alias="key")
    return (
        pieces.with_columns(alias=pl.when(pl.col("key").is_null()).then(alias))
        .join(
            known.unique(["row", "alias"], keep="first"),
            on=["row", "alias"],
            how="left",
            maintain_order="left",
        )
        .with_columns(kind=pl.coalesce("kind", "kind_right"), key=pl.coalesce("key", "key_right"))
    )


def is_placeholder(text: str) -> bool:
    return re.fullmatch(PLACEHOLDER, text) is not None
