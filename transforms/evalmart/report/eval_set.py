"""What a set is made of, and where its samples came from."""

import polars as pl

from evalmart.report.blocks import (
    Card,
    Cell,
    Chart,
    Figure,
    Row,
    Section,
    card,
    runs_link,
    section,
    series,
    table,
)
from evalmart.report.listing import listing
from evalmart.report.source import Subject
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot

_SOURCE_COLOURS = {"logs": "accent", "tickets": "teal", "faq": "amber", "experts": "violet"}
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
    return section("set", [card(words, "variant_gaps", listed), _balance_card(words, mix, is_folded=False)])


def sets_section(snapshot: Snapshot, words: Words) -> Section:
    """Each set's latest version."""
    mixes = snapshot.query(
        "from set_balance qualify set_version = max(set_version) over (partition by set_name) "
        "order by set_name, position"
    ).partition_by("set_name")
    return section("set", (_balance_card(words, mix, is_folded=len(mixes) > 1) for mix in mixes[:_MAX_SETS]))


def mining_section(snapshot: Snapshot, words: Words) -> Section:
    funnel = snapshot.read("mining_funnel").sort("stage")
    if funnel.is_empty():
        return section("mining", [])
    by_source = funnel.pivot("source", index="outcome", values="row_count").fill_null(0)
    stacks = [
        series(words, "row_count", by_source[source], colour, name=words.code(source))
        for source, colour in _SOURCE_COLOURS.items()
        if source in by_source.columns
    ]
    chart = Chart("stacks", [words.code(outcome) for outcome in by_source["outcome"]], stacks)
    names = ["query", "frequency", "wording_count"]
    candidates = snapshot.read("candidates", columns=["rank", *names]).sort("rank")
    top = table(words, candidates.head(8).to_dicts(), names, source="candidates", total=candidates.height)
    return section(
        "mining",
        [
            card(words, "funnel", chart, "half", rows=funnel["row_count"].sum()),
            card(words, "candidates", top, "half"),
        ],
    )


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
