"""A set's columns: the sample fields and the user's own, each with a type and a required flag."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import polars as pl
from pydantic import TypeAdapter, ValidationError

from evalmart.contracts import contract, input_contract
from evalmart.contracts.validation import violations
from evalmart.core.errors import RefusedError
from evalmart.warehouse import Snapshot, Transaction
from evalmart.warehouse.public import note_user_columns

FIELDS = {name: column for name, column in input_contract("sample").columns.items() if name != "extra"}
OWN_TYPES = contract("set_columns").columns["column_type"].values or []
MAX_OWN_COLUMNS = int(contract("set_columns").columns["position"].max or 0)
# Columns that we write beside a sample's, and that are no part of it when a file comes back.
STAMPS = ["set_name", "set_version", "set_columns", "sample_hash", "question_hash"]


@dataclass(frozen=True)
class Columns:
    # The type of each of the user's own.
    own: Mapping[str, str]
    # Beyond `sample_id` and `query`, which always are.
    required: frozenset[str]

    def to_text(self) -> str:
        return json.dumps({"own": self.own, "required": sorted(self.required)}, ensure_ascii=False)

    @staticmethod
    def from_text(text: object) -> "Columns":
        try:
            return TypeAdapter(Columns).validate_json(str(text))
        except ValidationError:
            raise RefusedError(
                "The file's set_columns is not as `evalmart set export` wrote it. Delete that column."
            ) from None

    def spelling(self, name: str) -> str:
        """The column that a name means: as in SQL, case doesn't count."""
        return next((known for known in (*FIELDS, *self.own) if known.lower() == name.lower()), name)

    def with_own(self, types: Mapping[str, str]) -> "Columns":
        """With more columns. One that exists must be able to hold values of the given type."""
        result, problems = self, []
        for name, kind in types.items():
            known = result.spelling(name)
            if kind not in OWN_TYPES:
                problems.append(f"{name}: {kind!r} is not a type; use one of {', '.join(OWN_TYPES)}")
            elif name.lower() in (*FIELDS, *STAMPS, "extra"):
                problems.append(f"{name}: that name is evalmart's; give your column another")
            elif known != name:
                problems.append(f"{name}: there is a column {known}; spell it so, or use another name")
            elif name not in result.own:
                result = replace(result, own={**result.own, name: kind})
            elif kind != result.own[name] and (kind, result.own[name]) != ("integer", "float"):
                problems.append(
                    f"{name}: its type is {result.own[name]}, not {kind}, and a column's type never changes; "
                    "convert the values, or use another name"
                )
        if problems:
            raise RefusedError("The set can't take these columns:", problems)
        check_own_count(list(result.own))
        return result

    def requiring(self, required: Collection[str], optional: Collection[str] = ()) -> "Columns":
        wanted, unwanted = ({self.spelling(name) for name in names} for names in (required, optional))
        if unknown := sorted((wanted | unwanted) - {*FIELDS, *self.own}):
            raise RefusedError(
                f"There is no column {unknown[0]!r} to require. Add or map it, or name one of: "
                f"{', '.join([*FIELDS, *self.own])}."
            )
        if always := unwanted & {"sample_id", "query"}:
            raise RefusedError(f"Every sample has a {min(always)}, so that can't be optional.")
        return replace(self, required=(self.required | wanted) - unwanted - {"sample_id", "query"})


def check_own_count(names: list[str]) -> None:
    if len(names) > MAX_OWN_COLUMNS:
        raise RefusedError(
            f"The set would have {len(names):,} columns of your own, and the limit is {MAX_OWN_COLUMNS}. "
            f"Leave some out, or nest them in one JSON column. One too many is {names[MAX_OWN_COLUMNS]!r}."
        )


def columns_of(snapshot: Snapshot, name: str) -> Columns:
    stored = snapshot.read("set_columns").filter(set_name=name)
    own = stored.drop_nulls("position").sort("position")
    return Columns(
        dict(own["column_name", "column_type"].rows()), frozenset(stored.filter("is_required")["column_name"])
    )


def store_columns(transaction: Transaction, name: str, columns: Columns, *, is_draft: bool) -> None:
    """`is_draft` is for the own columns that are new."""
    declared, stored = contract("set_columns"), transaction.read("set_columns")
    were_draft = dict(stored.filter(set_name=name)["column_name", "is_draft"].rows())
    rows = declared.of_rows(
        [
            {
                "set_name": name,
                "column_name": column,
                "column_type": columns.own.get(column),
                "position": position if column in columns.own else None,
                "is_required": column in columns.required,
                "is_draft": column in columns.own and were_draft.get(column, is_draft),
            }
            for position, column in enumerate([*columns.own, *sorted(columns.required & {*FIELDS})], start=1)
        ]
    )
    if problems := [
        f"{rows['column_name'][row]!r} {why}" for row, _, why in violations(declared, rows).rows()
    ]:
        raise RefusedError("The set can't take these columns:", problems)
    others = stored.filter(pl.col("set_name") != name)
    transaction.write("set_columns", pl.concat([others, rows]).sort("set_name", maintain_order=True))
    note_user_columns(transaction, "samples", columns.own)


def keep_draft_columns(transaction: Transaction, name: str) -> None:
    """Once history holds the draft's samples, their columns are there for good."""
    is_draft = pl.col("is_draft") & (pl.col("set_name") != name)
    transaction.rewrite("set_columns", lambda rows: rows.with_columns(is_draft))


def drop_draft_columns(transaction: Transaction, name: str) -> None:
    is_dropped = pl.col("is_draft") & (pl.col("set_name") == name)
    transaction.rewrite("set_columns", lambda rows: rows.filter(~is_dropped))
