"""Which columns of real traffic are masked as it loads."""

from collections.abc import Mapping

import polars as pl

from evalmart.core.settings import Settings
from evalmart.masking import mask, pseudonym
from evalmart.warehouse import Snapshot


def masked_records(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    texts = ["query", "answer", "feedback", "source", "scenario", "doc_ids", "extra"]
    return _masked(rows, texts, ["id", "session_id"], settings)


def masked_runs(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    texts = ["query", "answer", "error", "feedback", "retrieved", "citations", "calls", "judgments", "extra"]
    return _masked(rows, texts, ["run_id", "session_id"], settings)


def _masked(rows: pl.DataFrame, texts: list[str], ids: list[str], settings: Settings) -> pl.DataFrame:
    return mask(rows, texts, settings.masking).with_columns(
        pseudonym(pl.col(name), settings.masking) for name in ids
    )


def masked_problems(problems: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A reason may list a file's columns, which in a file with no header are its first row."""
    return mask(problems, ["column_name", "reason"], settings.masking)


def impersonal_columns(types: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """The user's own columns, less those whose very name is masked in `extra`."""
    names = pl.DataFrame({"": list(types)}, {"": pl.String})
    return {name: types[name] for name in mask(names, [""], settings.masking)[""] if name in types}


def with_production_ids(rows: pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame:
    """Rows that refer to production runs, with the ids that those runs were stored under."""
    production = snapshot.read("evals").filter(kind="production")["eval_id"].implode()
    given = pl.when(pl.col("eval_id").is_in(production)).then("sample_id")
    return rows.with_columns(sample_id=pl.coalesce(pseudonym(given, snapshot.settings.masking), "sample_id"))


def masked_spans(spans: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A trace is masked as one record, so that a value has one placeholder in all its spans."""
    texts = ["name", "error", "query", "answer", "args", "result"]
    texts += ["requests", "replies", "retrieved", "judgments"]
    spans = spans.sort("trace_id", maintain_order=True)
    # The user's own columns are masked by name only in a column called extra.
    traces = spans.group_by("trace_id", maintain_order=True).agg(*texts, extra="fields").drop("trace_id")
    masked = (
        mask(traces, traces.columns, settings.masking).explode(traces.columns).rename({"extra": "fields"})
    )
    return spans.with_columns(*masked, pseudonym(pl.col("session_id"), settings.masking))
