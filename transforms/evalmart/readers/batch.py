"""What a reader hands over."""

from dataclasses import dataclass, field

import polars as pl

REJECTED = pl.Schema({"source_row": pl.Int64, "column": pl.String, "reason": pl.String})


@dataclass(frozen=True)
class Batch:
    """A bounded part of a file."""

    # The contract's columns and `source_row`, for the rows that keep the contract.
    rows: pl.DataFrame
    # A row for each problem. Reasons are stored, so they never quote a value.
    rejected: pl.DataFrame
    format: str
    # The user's own columns, kept in `extra`: string, integer, float, boolean or json.
    extra_types: dict[str, str] = field(default_factory=dict)
    # The contract's columns that the file had, and the user's own as extra.NAME.
    given: set[str] = field(default_factory=set)
    # Our field, and where it was read from.
    mapping: dict[str, str] = field(default_factory=dict)
    # Trace formats give spans in place of rows, since a trace may go on in another file.
    spans: pl.DataFrame | None = None
