"""The rules that samples must keep to enter a set."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from evalmart.contracts import contract, input_contract
from evalmart.contracts.validation import violations
from evalmart.core.errors import RefusedError
from evalmart.sets import extras
from evalmart.sets.columns import FIELDS, Columns, check_own_count
from evalmart.sets.extras import OWN
from evalmart.sets.samples import bad_paths, with_ids

_IDS_NAMED = 10


class SampleProblem(NamedTuple):
    sample_id: str
    column: str | None
    reason: str


class BadSamplesError(RefusedError):
    """Samples broke a set's rules. A caller that knows their rows can say more with `found`."""

    def __init__(self, name: str, found: list[SampleProblem]) -> None:
        self.found = found
        ids: dict[tuple[str | None, str], list[str]] = {}
        for sample_id, column, reason in found:
            ids.setdefault((column, reason), []).append(sample_id)
        super().__init__(
            f"Set {name!r} can't take these samples, so nothing was changed:",
            [f"{column or 'row'}: {reason} ({listed(named)})" for (column, reason), named in ids.items()],
        )


def listed(ids: Collection[str]) -> str:
    shown = ", ".join(list(ids)[:_IDS_NAMED])
    return shown + (f" and {len(ids) - _IDS_NAMED:,} more" if len(ids) > _IDS_NAMED else "")


def tidied(rows: pl.DataFrame, columns: Columns, types: Mapping[str, str]) -> tuple[pl.DataFrame, Columns]:
    """Samples as a file would give them back, and the set's columns with those that the samples bring."""
    rows = with_ids(input_contract("sample").conform(rows).with_columns(map(_trimmed, FIELDS)))
    names = extras.keys_in(rows["extra"])
    check_own_count(names)
    wide = extras.widen(rows, names)
    columns = columns.with_own(types)
    found = {name: extras.type_of(wide[OWN + name]) for name in names}
    columns = columns.with_own(
        {name: kind for name, kind in found.items() if kind and columns.own.get(name) != "json"}
    )
    respelled = (extras.respelled(wide[OWN + name], columns.own[name]) for name in names if found[name])
    return extras.narrow(wide.with_columns(respelled)), columns


def _trimmed(field: str) -> pl.Expr:
    value = pl.col(field)
    if FIELDS[field].type == "string":
        return value.str.strip_chars().replace("", None)
    if FIELDS[field].type == "strings":
        return value.list.eval(pl.element().str.strip_chars()).list.filter(pl.element() != "")
    return value


def problems_in(rows: pl.DataFrame, sound_paths: pl.Series) -> list[SampleProblem]:
    """`rows` are as stored. Checking a path is slow, so those known to be sound are passed over."""
    broken = violations(contract("samples"), rows)
    unknown = rows.filter(~pl.col("paths").is_in(sound_paths.drop_nulls().implode()))
    found = [
        *broken.select(rows["sample_id"].gather(broken["index"]), "column", "reason").rows(),
        *bad_paths(unknown, "sample_id"),
    ]
    return [SampleProblem(*problem) for problem in found]


def missing_values(rows: pl.DataFrame, required: Collection[str]) -> list[SampleProblem]:
    """Where an active sample leaves a required column null."""
    wide = extras.widen(rows.filter(status="active"), [name for name in required if name not in FIELDS])
    return [
        SampleProblem(sample_id, name, "is required; fill it in, or make the column optional")
        for name in sorted(required)
        for sample_id in wide.filter(wide[name if name in FIELDS else OWN + name].is_null())["sample_id"]
    ]
