"""What a set is made of, and how far it has been reviewed."""

import polars as pl

from evalmart.report.blocks import (
    Card,
    Cell,
    Figure,
    Row,
    Section,
    card,
    runs_link,
    section,
    table,
)
from evalmart.report.listing import listing
from evalmart.report.source import Subject, run_query
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot

_MAX_SETS = 12


def set_section(subject: Subject) -> Section:
    if subject.is_production:
        return section("set", [])
    snapshot, words = subject.snapshot, subject.words
    pin = {name: subject.overall[name] for name in ("set_name", "set_version")}
    mix = snapshot.query(
        "from set_balance where set_name = $set_name and set_version = $set_version order by position", pin
    )
    gaps = snapshot.query("from variant_gaps order by worst_pass_rate, sample_id", evals=[subject.eval_id])
    wordings = ["passing_wordings", "failing_wordings"]
    gaps = gaps.with_columns(pl.col(wordings).list.join(" / "))
    listed = listing(
        snapshot,
        words,
        "variant_gaps",
        gaps,
        ["sample_id", "scenario", *wordings],
        masked=wordings,
        link=lambda row: runs_link(sample=row["sample_id"]),
    )
    review = _review_card(snapshot, words, pin["set_name"])
    return section(
        "set", [card(words, "variant_gaps", listed), review, _balance_card(words, mix, is_folded=False)]
    )


def sets_section(snapshot: Snapshot, words: Words) -> Section:
    """Each set's latest version."""
    mixes = snapshot.query(
        "from set_balance qualify set_version = max(set_version) over (partition by set_name) "
        "order by set_name, position"
    ).partition_by("set_name")
    balances = [_balance_card(words, mix, is_folded=len(mixes) > 1) for mix in mixes[:_MAX_SETS]]
    return section("set", [_review_card(snapshot, words, None), *balances])


def _review_card(snapshot: Snapshot, words: Words, set_name: str | None) -> Card | None:
    sets = run_query(snapshot, "review_status", set_name=set_name)
    return card(words, "review", table(words, sets.to_dicts(), sets.columns, source="sample_reviews"))


def _balance_card(words: Words, mix: pl.DataFrame, *, is_folded: bool) -> Card | None:
    if mix.is_empty():
        return None
    rows = [_balance_row(words, row) for row in mix.iter_rows(named=True)]
    names = ["slice", "dimension", "sample_count", "share", "target_share", "traffic_share", "gap"]
    title = f"{mix['set_name'][0]}@{mix['set_version'][0]}"
    return card(words, "balance", table(words, rows, names), is_folded=is_folded, set=title)


def _balance_row(words: Words, row: Row) -> Row:
    short = row["shortfall_count"]
    gap = words("balance.none") if row["is_missing"] else words("balance.short", count=short) if short else ""
    return {
        **row,
        "slice": words.code(row["value"]),
        "dimension": Cell(words(f"columns.{row['dimension']}"), "muted"),
        "gap": Figure(gap, "warn", is_pill=True) if gap else None,
    }
