"""Keeping or retiring the samples that a change touches."""

from collections.abc import Collection

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.curation.kb.changes import require_change
from evalmart.sets.edits import set_status
from evalmart.warehouse import Transaction


def decide(
    transaction: Transaction,
    change_id: str,
    decision: str,
    sample_ids: Collection[str],
    set_name: str | None,
    **remarks: str | None,
) -> pl.DataFrame:
    """Return the decisions made. With no ids, they are about all that is left of the change."""
    require_change(transaction, change_id)
    impacts = transaction.read("kb_impacts").filter(change_id=change_id)
    impacts = impacts.filter(set_name=set_name) if set_name else impacts
    if sample_ids:
        chosen = _named(impacts, sample_ids)
    else:
        status = transaction.read("kb_status").filter(change_id=change_id)
        uncovered = status.select(doc_ids="uncovered_doc_ids").filter(pl.col("doc_ids").list.len() > 0)
        chosen = pl.concat(
            [impacts.filter(state="open"), uncovered.clear() if set_name else uncovered], how="diagonal"
        )
    if decision == "retire":
        for (name,), of_set in chosen.group_by("set_name", maintain_order=True):
            set_status(transaction, name, of_set["sample_id"].to_list(), "retired")
    said = {"change_id": change_id, "decision": decision, **remarks}
    return _record(
        transaction, chosen.with_columns(pl.lit(text, pl.String).alias(name) for name, text in said.items())
    )


def keep_approved(transaction: Transaction, approvals: pl.DataFrame) -> int:
    """Keep the samples that were approved in a change's workbook, and return how many were still open."""
    key = contract("kb_impacts").key
    still_open = transaction.read("kb_impacts").filter(state="open").select(*key, "doc_ids")
    kept = approvals.select(*key, decided_by="annotator", note="comment", decision=pl.lit("keep"))
    return _record(transaction, kept.join(still_open, on=key, maintain_order="left")).height


def _record(transaction: Transaction, decisions: pl.DataFrame) -> pl.DataFrame:
    last = transaction.row_count("kb_decisions")
    rows = decisions.with_columns(
        decided_at=transaction.now, decision_number=pl.int_range(pl.len()) + last + 1
    )
    rows = contract("kb_decisions").conform(rows)
    transaction.append("kb_decisions", rows)
    return rows


def _named(impacts: pl.DataFrame, sample_ids: Collection[str]) -> pl.DataFrame:
    chosen = impacts.filter(pl.col("sample_id").is_in(list(sample_ids)))
    if unknown := sorted(set(sample_ids) - set(chosen["sample_id"])):
        raise RefusedError(
            "The change doesn't touch these samples. `evalmart kb show` lists its own:", unknown
        )
    if shared := sorted(set(chosen.filter(pl.col("sample_id").is_duplicated())["sample_id"])):
        raise RefusedError("More than one set has these samples. Name the set with --set:", shared)
    return chosen
