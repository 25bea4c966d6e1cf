"""What a person can do with candidates: accept them, turn them down, merge them, and take that back."""

import logging
from collections.abc import Sequence

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.curation.candidates import offers
from evalmart.curation.candidates.mining import mine, store
from evalmart.curation.candidates.samples import as_samples
from evalmart.masking import mask
from evalmart.mining.grouping import renamed
from evalmart.mining.summary import summarised
from evalmart.sets.drafts import put_samples
from evalmart.warehouse import Transaction

log = logging.getLogger(__name__)


def accept(transaction: Transaction, ids: Sequence[str], set_name: str) -> pl.DataFrame:
    """Add the candidates to the set's draft, making the set if need be, and return their samples."""
    asked = offers.find(transaction, ids)
    candidates = offers.still_new(transaction, asked)
    if candidates.height < asked.height:
        log.warning("A set already has %d of these, so they were left out.", asked.height - candidates.height)
    samples = as_samples(transaction, candidates, set_name)
    if samples.height:
        put_samples(transaction, set_name, samples)
    _record(transaction, candidates, "accepted", set_name=set_name)
    _withdraw(transaction, ids)
    return samples


def turn_down(transaction: Transaction, ids: Sequence[str], note: str | None = None) -> None:
    masked = mask(pl.Series("note", [note], pl.String).to_frame(), ["note"], transaction.settings.masking)
    _record(transaction, offers.find(transaction, ids), "turned_down", note=masked.item())
    _withdraw(transaction, ids)


def merge(transaction: Transaction, into: str, ids: Sequence[str]) -> None:
    """Make the others' wordings variants of `into`, which keeps its id, its question and any answer."""
    if into in ids:
        raise RefusedError(f"{into} can't be merged into itself. Name the one to keep, and then the others.")
    found = offers.find(transaction, [into, *ids])
    _record(transaction, found[1:], "merged", merged_into=into, merged_into_query=found["query"][0])
    ends, id = dict.fromkeys(ids, into), pl.col("candidate_id")
    wordings = transaction.read("candidate_wordings").with_columns(
        id.replace(ends), is_merged_in=pl.col("is_merged_in") | id.is_in(list(ids))
    )
    status = "frequent" if "frequent" in found["status"] else "open"
    merged = summarised(wordings.filter(candidate_id=into), transaction.settings.mining)
    others = transaction.read("candidates").filter(~id.is_in([into, *ids]))
    store(transaction, "candidate_wordings", wordings.sort("candidate_id", "record"))
    store(transaction, "candidate_neighbours", renamed(transaction.read("candidate_neighbours"), ends))
    merged = contract("candidates").conform(merged.with_columns(status=pl.lit(status)))
    offers.put_on_offer(transaction, pl.concat([others, merged]))


def undo(transaction: Transaction, ids: Sequence[str]) -> None:
    """Offer again the candidates that were turned down or merged away."""
    is_undone = pl.col("candidate_id").is_in(list(ids)) & (pl.col("decision") != "accepted")
    decisions = transaction.read("candidate_decisions")
    if unknown := sorted(set(ids) - set(decisions.filter(is_undone)["candidate_id"])):
        raise RefusedError(
            "These were neither turned down nor merged away; see table candidate_decisions. "
            "To take back an accepted one, retire its sample.",
            unknown,
        )
    transaction.write("candidate_decisions", decisions.filter(~is_undone))
    mine(transaction)


def _record(transaction: Transaction, candidates: pl.DataFrame, decision: str, **details: str | None) -> None:
    rows = candidates.select(
        "candidate_id",
        "query",
        "variants",
        decided_at=transaction.now,
        **{name: pl.lit(value, pl.String) for name, value in {"decision": decision, **details}.items()},
    )
    earlier = transaction.read("candidate_decisions")
    transaction.write(
        "candidate_decisions", pl.concat([earlier, contract("candidate_decisions").conform(rows)])
    )


def _withdraw(transaction: Transaction, ids: Sequence[str]) -> None:
    transaction.rewrite("candidates", lambda rows: rows.filter(~pl.col("candidate_id").is_in(list(ids))))
