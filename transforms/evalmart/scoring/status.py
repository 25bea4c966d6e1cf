"""How a call ended, where the run does not say."""

import polars as pl

from evalmart.core.settings.scoring import ScoringSettings

FAILURES = ["error", "timeout", "malformed"]

# What json_path_match gives for an `error` field that reports nothing.
_NO_ERROR = ["", "[]", "{}", "false", "0"]


def call_status(settings: ScoringSettings) -> pl.Expr:
    """The `status` column, or else what `result` shows. A result that was not recorded is ok."""
    result = pl.when(pl.col("status").is_null()).then(pl.col("result"))

    # Parsing is slow, so each parse sees only the few results that pass a quick test.
    def parsed(is_candidate: pl.Expr, path: str) -> pl.Expr:
        return pl.when(is_candidate).then(result).str.json_path_match(path)

    has_error_field = ~parsed(result.str.contains('"error"', literal=True), "$.error").is_in(_NO_ERROR)
    text = pl.coalesce(parsed(result.str.starts_with('"'), "$"), result)
    matches = text.str.contains(settings.error_pattern)
    may_be_json = pl.when(matches).then(result).str.contains(r"^\s*[\[{]")
    is_error_text = matches & parsed(may_be_json, "$").is_null()
    inferred = (
        pl.when(has_error_field | is_error_text)
        .then(pl.lit("error"))
        .when(text.str.contains(r"^\s*(?:\[\s*\]|\{\s*\})?\s*$"))
        .then(pl.lit("empty"))
        .otherwise(pl.lit("ok"))
    )
    return pl.coalesce(pl.col("status"), inferred).alias("status")
