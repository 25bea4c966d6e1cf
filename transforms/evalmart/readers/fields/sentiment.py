"""Feedback, read as praise or complaint."""

import polars as pl

from evalmart.readers.fields.typed import Context
from evalmart.readers.vocabulary import fold_words, spellings

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_STARS = "[★⭐]"
_TOPS = {"five": 5, "ten": 10}


def read_sentiment(feedback: pl.Series, name: str, context: Context) -> pl.Series:
    text = pl.col("text")
    number = text.str.strip_suffix("分").cast(pl.Float64, strict=False).fill_nan(None)
    frame = pl.DataFrame(
        {"text": feedback.str.normalize("NFKC").str.strip_chars().str.to_lowercase()}
    ).with_columns(number=number, word=fold_words(feedback))
    out_of = text.str.extract_groups(rf"^{_NUMBER}\s*(?:/|out of|of)\s*([0-9]+)(?:\s*stars?)?$")
    stars = pl.coalesce(
        text.str.extract(rf"^{_NUMBER}[\s-]*(?:stars?|颗?星|{_STARS})$").cast(pl.Float64),
        text.str.extract("^([一二三四五])颗?星$").replace_strict(
            {numeral: count for count, numeral in enumerate("一二三四五", 1)}, default=None
        ),
        pl.when(text.str.contains(rf"^({_STARS}\x{{fe0f}}?)+☆*$")).then(text.str.count_matches(_STARS)),
    )
    is_up, is_down = text.str.contains("[👍😀😊🙂❤]|^\\+1$"), text.str.contains("[👎😞😠😡🙁☹]")
    return frame.select(
        pl.coalesce(
            pl.when(is_down)
            .then(pl.when(~is_up).then(pl.lit("negative")))
            .when(is_up)
            .then(pl.lit("positive")),
            _rated(out_of.struct[0].cast(pl.Float64), out_of.struct[1].cast(pl.Float64)),
            _rated(stars, pl.lit(5)),
            _of_number(pl.col("number"), _scale(frame["number"], name, context)),
            pl.col("word").replace_strict(spellings("sentiment"), default=None, return_dtype=pl.String),
        )
    ).to_series()


def _scale(numbers: pl.Series, name: str, context: Context) -> str | None:
    """The setting, else what the file's numbers show. A column of ones could be thumbs up or single stars."""
    if context.options.settings.rating_scale != "auto":
        return context.options.settings.rating_scale
    # A few numbers off the scale are slips, and mustn't turn four stars into a complaint.
    few = numbers.count() / 10
    signs = {
        "unknown": (numbers > 10).sum() > few,
        "ten": (numbers > 5).sum() > few,
        "five": (numbers > 2).any(),
        "one or two": (numbers > 1).any(),
        "signed": (numbers < 0).any(),
        "thumbs": (numbers < 1).any(),
    }
    for scale, shows in signs.items():
        if shows or context.habits.get(f"scale {name}") == scale:
            context.habits[f"scale {name}"] = scale
            return scale
    return None


def _of_number(number: pl.Expr, scale: str | None) -> pl.Expr:
    if scale in _TOPS:
        # Zero stars is how many tools say "not rated".
        return _rated(pl.when((number != 0) | (scale == "ten")).then(number), pl.lit(_TOPS[scale]))
    if scale == "one or two":
        return pl.when(number == 2).then(pl.lit("negative"))
    if scale in ("signed", "thumbs"):
        is_negative = number < 0 if scale == "signed" else number < 0.5
        return (
            pl.when(is_negative)
            .then(pl.lit("negative"))
            .when(number.is_between(0.5, 1, "right"))
            .then(pl.lit("positive"))
        )
    return pl.lit(None, pl.String)


def _rated(score: pl.Expr, top: pl.Expr) -> pl.Expr:
    share = score / top
    return (
        pl.when(share <= 0.4).then(pl.lit("negative")).when(share.is_between(0.8, 1)).then(pl.lit("positive"))
    )
