"""What the agent is given: a question and its setting, and nothing that it is judged by."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from evalmart.collecting.replies import Request

KEY = ["sample_id", "variant", "trial"]


def questions(samples: pl.DataFrame, trials: int, has_variants: bool) -> pl.DataFrame:
    """One row per run to make. Every question is asked once before any is asked again."""
    others = pl.col("variants").fill_null([]) if has_variants else pl.lit([], pl.List(pl.String))
    wordings = samples.select(
        "sample_id", "history", "faults", "tools", "extra", query=pl.concat_list("query", others)
    ).with_columns(variant=pl.int_ranges(pl.col("query").list.len()))
    numbers = pl.DataFrame({"trial": range(trials)})
    return numbers.join(wordings.explode("query", "variant"), how="cross", maintain_order="left_right")


def requests(
    wanted: pl.DataFrame, stamp: Request, columns: Sequence[str], default_tools: Sequence[str]
) -> Iterator[Request]:
    for row in wanted.iter_rows(named=True):
        own = json.loads(row["extra"] or "{}") if columns else {}
        yield {
            **stamp,
            **{name: row[name] for name in (*KEY, "query")},
            "history": json.loads(row["history"] or "[]"),
            "faults": json.loads(row["faults"] or "[]"),
            "tools": json.loads(row["tools"] or "[]") or list(default_tools),
            "columns": {name: own.get(name) for name in columns},
        }
