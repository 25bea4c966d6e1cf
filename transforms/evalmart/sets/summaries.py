"""What there is to say about sets: the list, one set, and its history."""

from dataclasses import dataclass

import polars as pl

from evalmart.contracts import contract
from evalmart.sets import extras, store
from evalmart.sets.columns import FIELDS, columns_of
from evalmart.sets.drafts import DraftChange, change_between
from evalmart.sets.extras import OWN
from evalmart.sets.reviews import unreviewed_ids
from evalmart.warehouse import Snapshot


@dataclass(frozen=True)
class SetSummary:
    name: str
    description: str | None
    # None for the draft.
    version: int | None
    active_count: int
    retired_count: int
    unreviewed_count: int
    # How the draft differs from the latest version. None if there is no draft.
    draft: DraftChange | None
    # column, type, is_required and filled_count, of the user's own columns and the fields in use.
    columns: pl.DataFrame
    # The rows of `set_balance`.
    balance: pl.DataFrame
    samples: pl.DataFrame


def list_sets(snapshot: Snapshot) -> pl.DataFrame:
    latest = snapshot.read("set_versions").sort("set_version").unique("set_name", keep="last")
    sets = snapshot.read("sets").join(latest, on="set_name", how="left", maintain_order="left")
    drafts = pl.Series([store.has_draft(snapshot, name) for name in sets["set_name"]], dtype=pl.Boolean)
    return sets.with_columns(has_draft=drafts).select(
        "set_name", "set_version", "sample_count", "published_at", "has_draft", "description"
    )


def history(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """Oldest first, with the draft last."""
    store.require_set(snapshot, name)
    versions = snapshot.read("set_versions").rename({"published_at": "saved_at"})
    entries = [
        versions.with_columns(kind=pl.lit("published")),
        snapshot.read("saved_drafts").with_columns(kind=pl.lit("saved draft")),
    ]
    if change := draft_change(snapshot, name):
        active = snapshot.scan("samples", part=store.part_name(name, None)).filter(status="active")
        counts = {
            "added_count": change.added,
            "changed_count": change.updated,
            "removed_count": change.removed,
        }
        counts["sample_count"] = active.select(pl.len()).collect().item()
        entries.append(pl.DataFrame([{"set_name": name, "kind": "draft", **counts}]))
    return (
        pl.concat(entries, how="diagonal")
        .filter(set_name=name)
        .sort("set_version", nulls_last=True)
        .select("set_version", "kind", "saved_at", pl.selectors.ends_with("_count"), "note")
    )


def draft_change(snapshot: Snapshot, name: str) -> DraftChange | None:
    if not store.has_draft(snapshot, name):
        return None
    return change_between(store.latest_samples(snapshot, name), store.working_samples(snapshot, name))


def summary(snapshot: Snapshot, name: str, point: str | None) -> SetSummary:
    """By default of the draft, if there is one."""
    samples = store.samples_at(snapshot, name, point or "draft")
    version = samples["set_version"].head(1).to_list()[0] if samples.height else None
    columns = columns_of(snapshot, name)
    wide = extras.widen(samples, [*columns.own])
    types = {field: column.type for field, column in FIELDS.items()} | dict(columns.own)
    required = {"sample_id", "query", *columns.required}
    described = [
        (column, kind, column in required, filled)
        for column, kind in types.items()
        if (filled := wide[column if column in FIELDS else OWN + column].count())
        or column in (*required, *columns.own)
    ]
    active_count = samples.filter(status="active").height
    return SetSummary(
        name,
        snapshot.read("sets").filter(set_name=name)["description"].item(),
        version,
        active_count,
        samples.height - active_count,
        len(unreviewed_ids(snapshot, name, samples)),
        draft_change(snapshot, name),
        pl.DataFrame(described, ["column", "type", "is_required", "filled_count"], orient="row"),
        _balance(snapshot, name, samples),
        samples,
    )


def _balance(snapshot: Snapshot, name: str, samples: pl.DataFrame) -> pl.DataFrame:
    """Against the targets as they are now, which may be newer than the last commit."""
    targets = [
        {"name": f"sets.{name}.target_mix.{dimension}.{value}", "value": share}
        for dimension, shares in snapshot.settings.of_set(name).target_mix.items()
        for value, share in shares.items()
    ]
    return snapshot.query(
        "select * exclude (set_name, set_version, position) from set_balance order by position",
        frames={"samples": samples, "applied_settings": contract("applied_settings").of_rows(targets)},
    )
