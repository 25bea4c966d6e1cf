"""What the formats share: going through records, where a bad one costs only itself."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from evalmart.readers.fields.naming import ORIGINAL
from evalmart.readers.table import BadValueError, Problem, Record, Table
from evalmart.readers.values import as_text

# What reading a record raises when a part of it has a shape that its format doesn't allow.
_MISSHAPEN = (AttributeError, IndexError, KeyError, OverflowError, RecursionError, TypeError, ValueError)
_WRONG_SHAPE = "does not have the shape of this format; check the export, or name the format with --format"


def expanded(tables: Iterable[Table], records_in: Callable[[Record], Iterable[Record]]) -> Iterator[Table]:
    """The records inside each record. In a file that is one JSON value they are numbered from 1."""
    count = 0
    for table in (_replaced(whole, records_in) for whole in tables):
        numbers = list(range(count + 1, count + 1 + len(table.rows)))
        count += len(numbers)
        yield replace(table, rows=numbers) if table.is_document else table


def converted(tables: Iterable[Table], convert: Callable[[Record], Record | None]) -> Iterator[Table]:
    """A row for each record, or none. A mapping can still reach into the record."""

    def rows_of(record: Record) -> list[Record]:
        if (row := convert(record)) is None:
            return []
        row.setdefault(ORIGINAL, record)
        return [row]

    return (_replaced(table, rows_of) for table in tables)


def _replaced(table: Table, replacements: Callable[[Record], Iterable[Record]]) -> Table:
    rows: list[int] = []
    records: list[Record] = []
    problems = list(table.problems)
    for row, record in table.numbered():
        try:
            records += (new := list(replacements(record)))
            rows += [row] * len(new)
        except _MISSHAPEN as error:
            problems.append(Problem(row, None, _reason(error)))
    return replace(table, rows=rows, content=records, problems=problems)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, BadValueError) else _WRONG_SHAPE


def without(record: Record, keys: Iterable[str]) -> Record:
    rest = dict(record)
    for key in keys:
        rest.pop(key, None)
    return rest


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name)).strip("_").lower()


def snake_keys(record: Record) -> Record:
    return {snake_case(key): value for key, value in record.items()}


def number(value: Any) -> float | None:
    """NaN, infinity and whatever isn't a number are unmeasured."""
    try:
        return found if math.isfinite(found := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def judgment(metric: Any, value: Any, judge: Any, **details: Any) -> Record:
    """Another tool's score. One that failed is unmeasured, whatever number came with it."""
    row: Record = {key: as_text(detail) or None for key, detail in details.items()}
    row |= {"metric": str(metric), "value": number(value), "judge": as_text(judge)}
    return row | {"value": None, "label": None} if row.get("error") else row


def path_of(calls: Iterable[tuple[Any, Any]], *, is_ordered: bool = True) -> list[list[Record]]:
    """Expected calls, each a tool and its arguments, as a sample's one path."""
    order: Record = {} if is_ordered else {"after": []}
    return [[{"tool": tool} | ({"args": args} if args else {}) | order for tool, args in calls]]
