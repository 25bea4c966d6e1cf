"""What typing a column needs and gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from evalmart.readers.options import ReadOptions


class Fault(NamedTuple):
    """The cells, by position, that couldn't be read for one reason."""

    positions: pl.Series
    column: str | None
    reason: str


class Typed(NamedTuple):
    values: pl.Series
    faults: list[Fault]


@dataclass
class Context:
    """One file being read."""

    kind: str
    options: ReadOptions
    is_spreadsheet: bool = False
    # What earlier batches showed of the file's habits, such as the order of day and month.
    habits: dict[str, str] = field(default_factory=dict)


def faults_where(is_bad: pl.Series, column: str | None, reason: str) -> list[Fault]:
    return [Fault(is_bad.arg_true(), column, reason)] if is_bad.any() else []


def nulls(height: int, dtype: pl.DataType) -> pl.Series:
    return pl.Series(dtype=dtype).clear(height)
