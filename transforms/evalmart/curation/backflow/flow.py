"""One backflow, from choosing the runs to the set's draft."""

import logging
from dataclasses import replace

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.curation.backflow import ledger, mapping
from evalmart.curation.backflow.choosing import choose
from evalmart.curation.backflow.incoming import incoming_samples
from evalmart.curation.backflow.matching import with_target_ids
from evalmart.curation.backflow.merging import merged
from evalmart.curation.backflow.request import Outcome, Request
from evalmart.curation.backflow.runs import Runs
from evalmart.curation.backflow.withdrawing import withdraw_answers
from evalmart.sets import extras, store
from evalmart.sets.columns import FIELDS, Columns, columns_of
from evalmart.sets.drafts import DraftChange, ensure_set, put_samples
from evalmart.sets.extras import OWN
from evalmart.sets.rules import listed
from evalmart.warehouse import Snapshot, Transaction

log = logging.getLogger(__name__)


def backflow(transaction: Transaction, request: Request) -> Outcome:
    evaluation = transaction.evaluation(request.eval_id)
    source_columns = columns_of(transaction, evaluation["set_name"]) if evaluation["set_name"] else None
    known = columns_of(transaction, request.to)
    given = mapping.given_mapping(request.mapping, known)
    runs = Runs(transaction, request.eval_id, [request.where or "", *given.sources.values()])
    chosen, sources = choose(transaction, runs, request, given.sources)
    incoming = incoming_samples(transaction, request, evaluation, chosen, given, sources)
    columns, described = mapping.planned(incoming, known, source_columns, given, sources, request.required)
    withdrawn = withdraw_answers(transaction, request.to, request.eval_id, runs)
    nothing = Outcome(
        chosen["run_count"].sum(), described, DraftChange(), contract("samples").empty(), withdrawn
    )
    if chosen.is_empty():
        return nothing
    stored, written = ledger.with_ownership(transaction, request.to), ledger.entries(transaction, request.to)
    incoming = with_target_ids(incoming, stored, written, request.to)
    if request.rule:
        is_unwanted = ledger.was_removed(incoming, stored, written) | _is_retired(
            transaction, incoming, evaluation["set_name"]
        )
        incoming = incoming.filter(~is_unwanted)
    rows = _complete(merged(incoming, stored, request, given.sources), columns, request)
    counts = {"withheld": rows["is_withheld"].sum(), "protected": rows["is_protected"].sum()}
    put = rows if request.overwrite else rows.filter("is_written")
    if put.is_empty() and (request.rule or columns.required == known.required):
        return replace(nothing, change=DraftChange(unchanged=rows.height), **counts)
    ensure_set(transaction, request.to, is_backflow=True)
    change = put_samples(
        transaction,
        request.to,
        extras.narrow(put),
        overwrite=request.overwrite,
        types=columns.own,
        required=request.required,
        sound_paths=None if "paths" in sources else put["paths"],
    )
    change = replace(change, unchanged=change.unchanged + rows.height - put.height)
    if not change:
        return replace(nothing, change=change, **counts)
    return replace(
        nothing,
        change=change,
        samples=ledger.record(transaction, request.to, put.filter("is_written")),
        **counts,
    )


def _is_retired(snapshot: Snapshot, incoming: pl.DataFrame, source_set: str | None) -> pl.Series:
    """Whether each row's sample has been retired in its own set since it was run."""
    samples = store.working_samples(snapshot, source_set) if source_set else contract("samples").empty()
    return incoming["source_sample"].is_in(samples.filter(status="retired")["sample_id"].implode())


def _complete(rows: pl.DataFrame, columns: Columns, request: Request) -> pl.DataFrame:
    """A row that lacks a required value refuses a person's backflow. A rule leaves it out, and goes on."""
    problems = []
    for name in sorted({"query", *columns.required}):
        is_lacking = rows["is_written"] & rows[name if name in FIELDS else OWN + name].is_null()
        if is_lacking.any():
            problems.append(f"{name}: no value for {listed(rows.filter(is_lacking)['source_sample'])}")
            rows = rows.filter(~is_lacking) if request.rule else rows
    if problems and not request.rule:
        raise RefusedError(
            "A required column would be null. Leave those runs out with --where, map the column "
            "from another source with --map, or make it optional:",
            problems,
        )
    if problems:
        log.warning(
            "Backflow rule %s left out runs of %s that lack a required value. %s",
            *(request.rule, request.eval_id, "; ".join(problems)),
        )
    return rows
