"""Keeping people's grades of runs in `judgments`, where they outrank the machine's."""

import polars as pl

from evalmart.contracts import contract
from evalmart.core.canonical import fingerprint
from evalmart.warehouse import Transaction
from evalmart.warehouse.judgments import add_judgments

_STAMP = "person_grades"


def refresh_grades(transaction: Transaction) -> bool:
    """Store the grades that count and withdraw those that no longer do. Return whether any had to be."""
    labels = transaction.read("annotations", columns=["eval_id", "annotator"]).drop_nulls()
    if labels.is_empty():
        return False
    evals = transaction.read("evals").join(labels, on="eval_id", how="semi").sort("eval_id")
    contents = [part.sha256 for part in transaction.parts("annotations").values()]
    stamp = fingerprint(contents, transaction.settings.review.model_dump(), evals.write_json())
    if transaction.manifest.stamps.get(_STAMP) == stamp:
        return False
    transaction.manifest.stamps[_STAMP] = stamp
    declared, eval_ids = contract("judgments"), evals["eval_id"].to_list()
    grades = transaction.query(
        """
        select *, 'person' as source, annotator as judge, comment as reason, annotated_at as judged_at
        from person_grades
        order by annotation_number
        """
    )
    due = declared.conform(grades).unique(declared.key, keep="last", maintain_order=True)
    held = (
        transaction.scan("judgments", evals=eval_ids)
        .filter(
            pl.col("judge").is_in(labels["annotator"].unique().implode()), source="person", metric="grade"
        )
        .collect()
    )

    def without(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        return rows.join(
            others, on=list(declared.columns), how="anti", nulls_equal=True, maintain_order="left"
        )

    if (void := without(held, due)).height:
        transaction.rewrite("judgments", lambda rows: without(rows, void), evals=set(void["eval_id"]))
    return bool(add_judgments(transaction, without(due, held)) + void.height)
