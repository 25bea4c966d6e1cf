"""From all the traffic of a workspace to its candidates, their suggestions and the funnel."""

import logging
from functools import partial

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.curation.candidates import offers
from evalmart.curation.candidates.traffic import traffic
from evalmart.mining import filters, grouping
from evalmart.mining.balance import traffic_mix
from evalmart.mining.embeddings import embed
from evalmart.mining.summary import summarised
from evalmart.mining.wordings import distinct_wordings
from evalmart.warehouse import Transaction

log = logging.getLogger(__name__)


def mine(transaction: Transaction) -> None:
    """Replace the mined tables. Decisions are kept, and applied again."""
    settings = transaction.settings.mining
    wordings, counts, runs = _wordings(transaction)
    embedder = partial(
        embed, settings=settings.embeddings, cache_folder=transaction.root / "cache" / "embeddings"
    )
    earlier = pl.concat(
        transaction.read(table, columns=["candidate_id"])
        for table in ("candidate_wordings", "candidate_decisions")
    )
    links, neighbours = grouping.compared(
        wordings, settings, embedder if settings.embeddings.model else None, earlier.to_series()
    )
    ends = grouping.resolved(links, offers.merges(transaction))
    wordings = wordings.drop("signature").with_columns(candidate_id=pl.col("group_id").replace(ends))
    wordings = wordings.with_columns(is_merged_in=pl.col("group_id").replace(links) != pl.col("candidate_id"))
    candidates = offers.with_status(transaction, summarised(wordings, settings), wordings)

    store(transaction, "mining_funnel", _funnel(counts, wordings, candidates))
    store(transaction, "traffic_mix", traffic_mix(candidates, runs))
    store(transaction, "candidate_wordings", wordings.sort("candidate_id", "record"))
    store(transaction, "candidate_neighbours", grouping.renamed(neighbours, ends))
    offers.put_on_offer(transaction, candidates)


def store(transaction: Transaction, table: str, rows: pl.DataFrame) -> None:
    transaction.write(table, contract(table).conform(rows))


def _wordings(transaction: Transaction) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The grouped wordings, the row counts for the funnel, and the counts of runs by their calls."""
    settings = transaction.settings
    parts = (part.collect() for part in traffic(transaction))
    screened = (filters.screened(part, settings) for part in parts)
    records = filters.in_conversation(
        pl.concat([filters.screened(filters.RECORD.to_frame(), settings), *screened])
    )
    system = settings.mining.system
    if (
        system
        and records["has_calls"].any()
        and system not in (systems := records["system"].drop_nulls().unique())
    ):
        log.warning(
            "No production run is of mining.system %r. There are: %s.", system, ", ".join(systems.sort())
        )
    counts = records.group_by("source", "dropped_as", "wording").len("row_count")
    kept = records.filter(pl.col("dropped_as").is_null())
    runs = kept.filter("are_calls_recorded").group_by("has_calls", "has_fault").len("frequency")
    return grouping.with_groups(distinct_wordings(kept, settings.mining)), counts, runs


def _funnel(counts: pl.DataFrame, wordings: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """The row that stands for an open candidate counts as the candidate, and its others as repeats."""
    statuses = wordings.select("wording", "candidate_id").join(
        candidates.select("candidate_id", "status"), on="candidate_id"
    )
    outcome = pl.coalesce("dropped_as", pl.col("status").replace("open", "repeat"))
    rows = counts.join(statuses, on="wording", how="left").select(
        "source", outcome.alias("outcome"), "row_count"
    )
    has_answer = pl.col("golden_answer").is_not_null()
    kind = pl.when(has_answer).then(pl.lit("with_answer")).otherwise(pl.lit("without_answer"))
    opened = candidates.filter(status="open").group_by("source", kind.alias("outcome")).len("row_count")
    moved = opened.with_columns(-pl.col("row_count").cast(pl.Int64), outcome=pl.lit("repeat"))
    order = pl.Enum(contract("mining_funnel").columns["outcome"].values or [])
    return (
        pl.concat([rows, opened, moved], how="vertical_relaxed")
        .group_by("source", "outcome")
        .agg(pl.col("row_count").sum())
        .filter(pl.col("row_count") > 0)
        .with_columns(stage=pl.col("outcome").cast(order).to_physical() + 1)
        .sort("stage", "source")
    )


def require_traffic(transaction: Transaction) -> None:
    if next(traffic(transaction), None) is None:
        raise RefusedError(
            "There is nothing to mine. Load logs, tickets, an FAQ list or production runs first, "
            "as with `evalmart ingest logs FILE`."
        )
