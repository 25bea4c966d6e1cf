"""Files of judgments: long, with a row per score, or wide, with a column per metric."""

import polars as pl

from evalmart.contracts import input_contract
from evalmart.readers.fields.naming import Named, is_empty
from evalmart.readers.fields.scalars import read_choice, read_flag
from evalmart.readers.fields.text import flat, is_nested, without_blanks
from evalmart.readers.fields.typed import Fault, faults_where, nulls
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


def split_verdicts(fields: dict[str, Cells]) -> list[Fault]:
    """Move a verdict that is a word from `value` to `label`, and give our own metrics their own spelling."""
    metric = flat(fields["metric"]).cast(pl.String).str.strip_chars()
    metric = fold_words(metric).replace_strict(spellings("metric"), default=None).fill_null(metric)
    absent = nulls(len(metric), pl.String())
    value = without_blanks(flat(fields.get("value", absent)).cast(pl.String))
    label = flat(fields.get("label", absent)).cast(pl.String)
    is_share = metric.is_in(["faithfulness", "completeness"]).fill_null(False)
    is_grade = (metric == "grade").fill_null(False)
    is_word = (~value.str.contains(_NUMERIC) & ~is_share).fill_null(False)
    is_verdict = is_word | (is_grade & label.is_null())
    label = label.fill_null(value.zip_with(is_verdict, absent))
    flags = read_flag(value, "value").values.cast(pl.Int8).cast(pl.String)
    value = flags.zip_with(is_word & ~is_grade, value.set(is_verdict, None))
    choices = input_contract("run").columns["grade"].values or []
    grades, faults = read_choice(label.zip_with(is_grade, absent), "grade", choices)
    fields |= {"metric": metric, "value": value, "label": grades.zip_with(is_grade, label)}
    return faults


def out_of_range(rows: pl.DataFrame) -> list[Fault]:
    is_share = rows["metric"].is_in(["faithfulness", "completeness"])
    return faults_where(
        is_share & ~rows["value"].is_between(0, 1), "value", "must be from 0 to 1 for this metric"
    )
