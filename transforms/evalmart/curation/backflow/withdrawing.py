"""Taking back an answer that backflow made a reference, once its run is judged otherwise."""

import polars as pl

from evalmart.curation.backflow import ledger
from evalmart.curation.backflow.runs import Runs
from evalmart.sets.columns import columns_of
from evalmart.sets.edits import update_samples
from evalmart.warehouse import Transaction

_VERDICTS = """
select
    sample_id as source_sample, variant as source_variant, trial as source_trial, run_hash, is_doubted,
    coalesce(grade != 'wrong', false) as is_right,
from backflow_runs
"""
_FIELDS = {"golden": "golden_answer", "acceptable": "acceptable_answers", "wrong": "wrong_answers"}


def withdraw_answers(transaction: Transaction, name: str, eval_id: str, runs: Runs) -> int:
    """From the samples that no person has touched since. One that needs the answer is retired."""
    is_from_here = (pl.col("source_eval") == eval_id) & pl.col("answer_role").is_not_null()
    if ledger.entries(transaction, name).filter(is_from_here).is_empty():
        return 0
    verdicts, _ = runs.select(_VERDICTS)
    role = pl.col("answer_role")
    rows = (
        ledger.with_ownership(transaction, name)
        .filter("is_owned", is_from_here)
        .join(verdicts, on=["source_sample", "source_variant", "source_trial", "run_hash"])
        .filter(pl.when(role == "wrong").then("is_right").otherwise("is_doubted"))
    )
    if rows.is_empty():
        return 0
    # In a list, the run's answer is the last.
    lists = (
        pl.when(role != kind).then(field).when(pl.col(field).list.len() > 1).then(_but_last(field))
        for kind, field in _FIELDS.items()
        if kind != "golden"
    )
    rows = rows.with_columns(pl.when(role != "golden").then("golden_answer"), *lists, answer_role=None)
    required = columns_of(transaction, name).required & {*_FIELDS.values()}
    is_lacking = pl.any_horizontal(pl.lit(False), *(pl.col(field).is_null() for field in required))
    status = pl.when(is_lacking).then(pl.lit("retired")).otherwise("status")
    update_samples(transaction, name, rows.select("sample_id", *_FIELDS.values(), status=status))
    ledger.record(transaction, name, rows)
    return rows.height


def _but_last(field: str) -> pl.Expr:
    return pl.col(field).list.head(pl.col(field).list.len().cast(pl.Int64) - 1)
