"""One row per distinct wording: how often it was asked, how it was answered, and its best record."""

import polars as pl

from evalmart.core.settings.mining import MiningSettings
from evalmart.masking import has_placeholder
from evalmart.mining.filters import best_system

MAX_TRIALS = 8
COUNTS = ["frequency", "answered_count", "partial_count", "declined_count"]
# What is kept of the one record that stands for a wording, and then for a candidate.
EXAMPLE = ["source", "record", "golden_answer", "source_docs", "is_partial", "is_follow_up", "is_abnormal"]


def source_rank(settings: MiningSettings) -> pl.Expr:
    return pl.col("source").replace_strict(
        settings.sources, range(len(settings.sources)), return_dtype=pl.Int8
    )


def merit(settings: MiningSettings) -> list[pl.Expr]:
    """Ascending sort keys that put the best record first."""
    answer = pl.col("golden_answer")
    return [
        answer.is_null(),
        pl.when(answer.is_null()).then(~pl.col("is_abnormal")).otherwise("is_abnormal"),
        source_rank(settings),
        pl.col("is_follow_up"),
        has_placeholder(answer),
        # Of two approved answers, the later is likelier to hold today.
        -pl.col("asked_at").dt.epoch().fill_null(0),
        pl.col("record"),
    ]


def distinct_wordings(kept: pl.DataFrame, settings: MiningSettings) -> pl.DataFrame:
    ordered = _with_evidence(kept, settings).sort(merit(settings))
    path_runs = (
        ordered.filter(pl.col("is_path_run") & ~pl.col("has_fault"))
        .group_by("wording")
        .agg(path_runs=pl.col("record").head(MAX_TRIALS))
    )
    return (
        ordered.group_by("wording")
        .agg(
            pl.col("query", "asked_at", *EXAMPLE).first(),
            pl.col("scenario").first(ignore_nulls=True),
            pl.col(COUNTS).sum().cast(pl.Int64),
            first_asked_at=pl.col("asked_at").min(),
            last_asked_at=pl.col("asked_at").max(),
        )
        .join(path_runs, on="wording", how="left")
    )


def _with_evidence(kept: pl.DataFrame, settings: MiningSettings) -> pl.DataFrame:
    reply, has_fault = pl.col("reply"), pl.col("has_fault")
    is_successful = pl.when("is_rejected").then(False).when("is_approved").then(True)
    runs = kept.select("system", "has_calls", is_successful=is_successful).filter("has_calls")
    system = settings.system or best_system(runs)
    is_path_run = pl.col("has_calls") & is_successful.fill_null(False) & pl.col("system").eq_missing(system)
    is_reference = (
        is_successful.fill_null(not settings.answers_need_approval)
        & reply.is_in(["answer", "partial"])
        & (~has_fault | is_path_run)
    ).fill_null(False)
    # A tool that was down, or an order that doesn't exist, says nothing about the knowledge base.
    is_about_knowledge = ~has_fault & ~is_path_run
    is_declined = (
        reply.eq_missing("refusal") | (pl.col("found_nothing") & ~is_reference)
    ) & is_about_knowledge
    return kept.select(
        *("wording", "query", "asked_at", "source", "record", "scenario", "is_follow_up", "has_fault"),
        golden_answer=pl.when(is_reference).then("answer"),
        source_docs=pl.when(is_reference).then("source_docs"),
        is_partial=is_reference & reply.eq_missing("partial") & is_about_knowledge,
        is_path_run=is_path_run,
        is_abnormal=is_path_run & has_fault,
        frequency=pl.repeat(True, pl.len()),
        answered_count=(reply.eq_missing("answer") & ~is_declined) | is_path_run,
        partial_count=reply.eq_missing("partial") & ~is_declined & is_about_knowledge,
        declined_count=is_declined,
    )
