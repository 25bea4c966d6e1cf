"""The user's own columns: stored as one JSON object a sample, and worked on as a column of JSON text each."""

import duckdb
import polars as pl

from evalmart.contracts.model import TYPES
from evalmart.sets.writing import json_objects, json_values

# In a wide frame, the own column `score` is `extra.score`.
OWN = "extra."
_FORMS = {"string": '^"', "boolean": "^[tf]", "integer": r"^-?[0-9]+$", "float": "^[-0-9]"}


def own_names(rows: pl.DataFrame) -> list[str]:
    """The own columns of a wide frame."""
    return [name.removeprefix(OWN) for name in rows.columns if name.startswith(OWN)]


def keys_in(extra: pl.Series) -> list[str]:
    """Every key, in the order that they first appear."""
    if extra.null_count() == len(extra):
        return []
    keys = _select(extra, "json_keys(extra)").unique(maintain_order=True).explode()
    return keys.drop_nulls().unique(maintain_order=True).to_list()


def widen(rows: pl.DataFrame, names: list[str] | None = None) -> pl.DataFrame:
    """In place of `extra`, a column for each of these keys, or for each that it has."""
    names = keys_in(rows["extra"]) if names is None else names
    if not names:
        return rows.drop("extra")
    pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
    values = _select(rows["extra"], "json_extract(extra, $pointers)::varchar[]", pointers=pointers)
    return rows.drop("extra").with_columns(
        values.list.get(n).replace("null", None).alias(OWN + name) for n, name in enumerate(names)
    )


def narrow(rows: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `widen`. Keys are sorted, so that equal samples have equal text."""
    members = {name: rows[OWN + name] for name in sorted(own_names(rows))}
    extra = json_objects(members) if members else pl.lit(None, pl.String)
    return rows.drop(OWN + name for name in members).with_columns(extra=extra)


def type_of(texts: pl.Series) -> str | None:
    """The narrowest type that holds all of these JSON texts. None if there are none."""
    texts = texts.drop_nulls()
    if texts.is_empty():
        return None
    kind = next((kind for kind, form in _FORMS.items() if texts.str.contains(form).all()), "json")
    return "json" if kind == "integer" and texts.cast(pl.Int64, strict=False).has_nulls() else kind


def typed(texts: pl.Series, kind: str) -> pl.Series:
    if kind == "json":
        return texts
    if kind == "boolean":
        return texts == "true"
    return texts.str.json_decode(pl.String) if kind == "string" else texts.cast(TYPES[kind][0])


def respelled(texts: pl.Series, kind: str) -> pl.Series:
    """One spelling for each value, and one that a spreadsheet gives back: 2 as 2.0, and text trimmed."""
    if kind == "string":
        return json_values(typed(texts, kind).str.strip_chars().replace("", None))
    return json_values(typed(texts, kind)) if kind == "float" else texts


def _select(extra: pl.Series, expression: str, **parameters: object) -> pl.Series:
    with duckdb.connect() as connection:
        connection.register("extras", extra.to_frame("extra"))
        result: pl.DataFrame = connection.sql(f"select {expression} from extras", params=parameters).pl()
    return result.to_series()
