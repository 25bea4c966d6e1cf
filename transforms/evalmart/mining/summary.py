"""One row per candidate, from its wordings."""

import polars as pl

from evalmart.core.settings.mining import MiningSettings
from evalmart.masking import has_placeholder
from evalmart.mining.question_types import question_type
from evalmart.mining.wordings import COUNTS, EXAMPLE, merit, source_rank


def summarised(wordings: pl.DataFrame, settings: MiningSettings) -> pl.DataFrame:
    """Candidates with all but their `status`, in no order."""
    evidence = (
        wordings.sort(pl.col("golden_answer").is_null(), "is_merged_in", *merit(settings))
        .group_by("candidate_id")
        .agg(
            pl.col(EXAMPLE).first(),
            pl.col("scenario").first(ignore_nulls=True),
            pl.col(COUNTS).sum(),
            pl.col("first_asked_at").min(),
            pl.col("last_asked_at").max(),
            has_path=pl.col("path_runs").is_not_null().any(),
        )
    )
    return evidence.join(_questions(wordings, settings), on="candidate_id").with_columns(
        suggested_question_type=question_type(pl.col("query")),
        suggested_answerability=_answerability(),
        suggested_flow=pl.when("is_abnormal").then(pl.lit("abnormal")).otherwise(pl.lit("normal")),
        side=pl.when(pl.col("has_path") | pl.col("is_abnormal"))
        .then(pl.lit("process"))
        .otherwise(pl.lit("content")),
        needs_test_value=pl.col("needs_test_value") | has_placeholder(pl.col("golden_answer")),
    )


def _questions(wordings: pl.DataFrame, settings: MiningSettings) -> pl.DataFrame:
    """The usual wording of the preferred source asks the question, and the others are its variants."""
    query = pl.col("query")
    ordered = (
        wordings.select("candidate_id", "source", "frequency", "is_merged_in", query.str.strip_chars())
        .with_columns(is_masked=has_placeholder(query))
        .sort(
            "is_masked",
            "is_merged_in",
            source_rank(settings),
            -pl.col("frequency"),
            query.str.len_chars(),
            query,
        )
        .with_columns(wording_count=pl.len().over("candidate_id"))
        # A wording that needs a test value would hold back those that can be asked as they are.
        .filter(pl.col("is_masked") == pl.col("is_masked").first().over("candidate_id"))
    )
    return ordered.group_by("candidate_id").agg(
        pl.col("query", "wording_count").first(),
        variants=query.slice(1, settings.max_variants),
        needs_test_value=pl.col("is_masked").first(),
    )


def _answerability() -> pl.Expr:
    answered, partial, declined = (
        pl.col(f"{kind}_count") > 0 for kind in ("answered", "partial", "declined")
    )
    return (
        pl.when(pl.col("golden_answer").is_not_null() & ~pl.col("is_partial"))
        .then(pl.lit("answerable"))
        .when(partial | (declined & answered))
        .then(pl.lit("boundary"))
        .when(declined)
        .then(pl.lit("unanswerable"))
        .when(answered)
        .then(pl.lit("answerable"))
    )


def ranked(candidates: pl.DataFrame, settings: MiningSettings) -> pl.DataFrame:
    """The most asked first; then by source, and those with a reference answer."""
    keys = (
        -pl.col("frequency"),
        source_rank(settings),
        pl.col("golden_answer").is_null(),
        pl.col("candidate_id"),
    )
    return candidates.sort(keys).with_columns(rank=pl.int_range(1, pl.len() + 1))
