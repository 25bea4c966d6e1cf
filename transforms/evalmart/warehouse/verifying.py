"""Looking for damage: every stored file, and what must hold between them."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from evalmart.contracts import contract, table_names
from evalmart.warehouse.parts import damage_of
from evalmart.warehouse.snapshot import Snapshot

_RESTORE = "Restore it from a backup, then run `evalmart rebuild`."


@dataclass(frozen=True)
class Damage:
    table: str
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.table}: {self.problem}. {self.remedy}"


def find_damage(snapshot: Snapshot) -> list[Damage]:
    """Rows met their contracts when they were written, so a file with its checksum still meets them."""
    return list(damaged_files(snapshot)) or list(_disagreements(snapshot))


def damaged_files(snapshot: Snapshot) -> Iterator[Damage]:
    for table, parts in snapshot.manifest.tables.items():
        if table not in table_names():
            yield Damage(table, "the manifest lists this table, which evalmart doesn't know", _RESTORE)
            continue
        for name, part in parts.items():
            if problem := damage_of(snapshot.root, part, is_thorough=True):
                yield Damage(table, f"{problem} (part {name})", _remedy(snapshot, table, name))


def _remedy(snapshot: Snapshot, table: str, part: str) -> str:
    if contract(table).role == "derived":
        return "`evalmart rebuild` makes it again."
    if evals := snapshot.manifest.segments.get(part):
        return f"{_RESTORE} Or run `evalmart eval drop {shlex.join(evals)}`, and ingest the runs again."
    return _RESTORE


def _disagreements(snapshot: Snapshot) -> Iterator[Damage]:
    versions = snapshot.read("set_versions").filter(pl.col("sample_count") > 0)
    for name, version in versions["set_name", "set_version"].rows():
        if f"{name}@{version}" not in snapshot.parts("samples"):
            yield Damage("samples", f"the manifest lists no samples for {name}@{version}", _RESTORE)
    for segment in snapshot.segments():
        runs, scores = (snapshot.parts(table).get(segment) for table in ("runs", "run_scores"))
        if runs and (scores is None or scores.rows != runs.rows):
            yield Damage(
                "run_scores",
                f"part {segment} does not cover its runs",
                _remedy(snapshot, "run_scores", segment),
            )
    stored = dict(snapshot.scan("runs").group_by("eval_id").agg(pl.len()).collect().rows())
    listed = dict(snapshot.read("evals", columns=["eval_id", "run_count"]).rows())
    for eval_id in sorted({*stored, *listed}):
        if stored.get(eval_id) != listed.get(eval_id):
            counts = f"{stored.get(eval_id, 0):,} runs, not {listed.get(eval_id, 0):,}"
            yield Damage("runs", f"{eval_id} has {counts}", _RESTORE)
