"""Which columns of real traffic are masked as it loads."""

import polars as pl

from evalmart.core.settings import Settings
from evalmart.masking import mask, pseudonym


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
