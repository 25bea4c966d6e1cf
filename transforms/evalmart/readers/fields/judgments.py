"""Files of judgments: long, with a row per score, or wide, with a column per metric."""

import polars as pl

from evalmart.readers.fields.naming import Named, is_empty
from evalmart.readers.fields.scalars import read_flag
from evalmart.readers.fields.text import flat, is_nested, without_blanks
from evalmart.readers.fields.typed import nulls
from evalmart.readers.table import Cells
from evalmart.readers.vocabulary import field_names, fold_name, fold_words, other_names, spellings

_NUMERIC = r"^[-+]?[0-9.,]+([eE][-+]?[0-9]+)?\s*%?$"


def lengthen(named: Named, rows: pl.Series) -> tuple[Named, pl.Series]:
    """A wide file as a long one: a row for each cell of a metric that we know, or of a column of numbers."""
    ours = spellings("metric")
    of_runs = {
        fold_name(name) for field in field_names("run") for name in (field, *other_names("run", field))
    }
    metrics = {}
    for name, cells in named.others.items():
        text = without_blanks(flat(cells).cast(pl.String))
        is_score = (
            not is_nested(cells) and fold_name(name) not in of_runs and text.str.contains(_NUMERIC).all()
        )
        if not is_empty(text) and (fold_name(name) in ours or is_score):
            metrics[name] = text
    if not metrics:
        return named, rows
    long = (
        pl.concat(
            pl.DataFrame({"value": text}).with_row_index().with_columns(metric=pl.lit(name))
            for name, text in metrics.items()
        )
        .drop_nulls("value")
        .sort("index", maintain_order=True)
    )
    fields: dict[str, Cells] = {
        name: flat(cells).gather(long["index"]) for name, cells in named.fields.items()
    }
    fields |= {"metric": long["metric"], "value": long["value"]}
    return Named(fields, named.sources | {"metric": ", ".join(metrics)}, {}), rows.gather(long["index"])


def split_verdicts(fields: dict[str, Cells]) -> None:
    """Move a verdict that is a word from `value` to `label`, and give our own metrics their own spelling."""
    metric = _respelled(flat(fields["metric"]).cast(pl.String).str.strip_chars(), "metric")
    absent = nulls(len(metric), pl.String())
    value = without_blanks(flat(fields.get("value", absent)).cast(pl.String))
    label = flat(fields.get("label", absent)).cast(pl.String)
    is_share = metric.is_in(["faithfulness", "completeness"]).fill_null(False)
    is_grade = (metric == "grade").fill_null(False)
    is_word = (~value.str.contains(_NUMERIC) & ~is_share).fill_null(False)
    is_verdict = is_word | (is_grade & label.is_null())
    label = label.fill_null(value.zip_with(is_verdict, absent))
    flags = read_flag(value, "value").values.cast(pl.Int8).cast(pl.String)
    fields["value"] = flags.zip_with(is_word & ~is_grade, value.set(is_verdict, None))
    fields |= {"metric": metric, "label": _respelled(label, "grade").zip_with(is_grade, label)}


def _respelled(text: pl.Series, field: str) -> pl.Series:
    return (
        fold_words(text)
        .replace_strict(spellings(field), default=None, return_dtype=pl.String)
        .fill_null(text)
    )
