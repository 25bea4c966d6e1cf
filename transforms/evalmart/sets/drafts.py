"""Changing a set: every change goes to its draft, and publishing makes the draft a version."""

from dataclasses import dataclass

import polars as pl

from evalmart.contracts import contract
from evalmart.contracts.validation import violations
from evalmart.core.errors import RefusedError
from evalmart.sets import store
from evalmart.sets.samples import as_stored
from evalmart.warehouse import Transaction


@dataclass(frozen=True)
class DraftChange:
    added: int
    updated: int
    unchanged: int
    removed: int


def ensure_set(transaction: Transaction, name: str, description: str | None = None) -> None:
    if name in store.set_names(transaction):
        return
    declared = contract("sets")
    row = declared.of_rows([{"set_name": name, "description": description, "created_at": transaction.now}])
    if problems := [f"{column} {reason}" for _, column, reason in violations(declared, row).rows()]:
        raise RefusedError(f"Set {name!r} can't be made:", problems)
    transaction.append("sets", row)


def put_samples(
    transaction: Transaction, name: str, rows: pl.DataFrame, *, overwrite: bool = False
) -> DraftChange:
    """Add samples to the draft, in place of those with the same id, or with `overwrite` of them all."""
    ensure_set(transaction, name)
    before = as_stored(store.working_samples(transaction, name), name)
    rows = as_stored(rows, name)
    others = before.join(rows, on="sample_id", how="anti")
    draft = rows if overwrite else pl.concat([others, rows]).sort("sample_id")
    if draft.height > (cap := transaction.settings.max_set_rows):
        raise RefusedError(
            f"Set {name!r} would have {draft.height:,} samples. Setting max_set_rows allows {cap:,}."
        )
    if not draft.equals(before):
        transaction.write("samples", draft, part=store.part_name(name, None))
    known = before.height - others.height
    unchanged = int(rows.hash_rows().is_in(before.hash_rows().implode()).sum())
    return DraftChange(rows.height - known, known - unchanged, unchanged, others.height if overwrite else 0)


def publish(transaction: Transaction, name: str, note: str | None = None) -> int | None:
    """Make the draft the next version and return its number, or None if nothing has changed."""
    store.require_set(transaction, name)
    if not store.has_draft(transaction, name):
        return None
    draft = store.working_samples(transaction, name)
    transaction.delete("samples", store.part_name(name, None))
    if draft.drop("set_version").equals(store.working_samples(transaction, name).drop("set_version")):
        return None
    version = max(store.versions_of(transaction, name), default=0) + 1
    published = draft.with_columns(set_version=pl.lit(version, pl.Int64))
    transaction.write("samples", published, part=store.part_name(name, version))
    row = {
        "set_name": name,
        "set_version": version,
        "note": note,
        "published_at": transaction.now,
        "sample_count": draft.filter(status="active").height,
    }
    transaction.append("set_versions", contract("set_versions").of_rows([row]))
    return version
