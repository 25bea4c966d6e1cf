"""How two states of a set differ, by sample and field."""

import polars as pl

from evalmart.sets import extras
from evalmart.sets.columns import FIELDS, Columns
from evalmart.sets.extras import OWN
from evalmart.sets.writing import as_text

_NO_TEXT = pl.lit(None, pl.String)


def differences(before: pl.DataFrame, after: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """A row for each sample that was added or removed, with its query, and for each field that changed."""
    in_after = before["sample_id"].is_in(after["sample_id"].implode())
    in_before = after["sample_id"].is_in(before["sample_id"].implode())
    found = [
        _rows(after.filter(~in_before), "added", None, _NO_TEXT, pl.col("query")),
        _rows(before.filter(~in_after), "removed", None, pl.col("query"), _NO_TEXT),
    ]
    # Samples are stored in id order, so these line up.
    old, new = before.filter(in_after), after.filter(in_before)
    for field in FIELDS:
        differs = old[field].ne_missing(new[field])
        texts = (as_text(side[field].filter(differs)) for side in (old, new))
        found.append(_rows(old.select("sample_id").filter(differs), "changed", field, *texts))
    differs = old["extra"].ne_missing(new["extra"])
    old, new = (
        extras.widen(side["sample_id", "extra"].filter(differs), [*columns.own]) for side in (old, new)
    )
    for name, kind in columns.own.items():
        differs = old[OWN + name].ne_missing(new[OWN + name])
        texts = (as_text(extras.typed(side[OWN + name].filter(differs), kind)) for side in (old, new))
        found.append(_rows(old.select("sample_id").filter(differs), "changed", name, *texts))
    return pl.concat(found).sort("sample_id", maintain_order=True)


def _rows(
    samples: pl.DataFrame,
    change: str,
    field: str | None,
    before: pl.Expr | pl.Series,
    after: pl.Expr | pl.Series,
) -> pl.DataFrame:
    return samples.select(
        "sample_id", change=pl.lit(change), field=pl.lit(field, pl.String), before=before, after=after
    )
