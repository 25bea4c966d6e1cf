"""Index arithmetic for tables that are held as NumPy columns, where a row's children lie side by side."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]

NONE = -1
NEVER = np.iinfo(np.int64).max
# Keys below this index an array, which is quicker than a join.
_DENSE_KEYS = 1_000_000


def offsets(counts: Ints) -> Ints:
    """Where each parent's children start, and lastly where they all end."""
    return np.concatenate([[0], np.cumsum(counts)])


def expand(starts: Ints, parents: Ints) -> tuple[Ints, Ints]:
    """For each child of each of `parents`: the place in `parents`, and the child. `starts` are offsets."""
    first = starts[parents]
    counts = starts[parents + 1] - first
    owner = np.repeat(np.arange(len(parents)), counts)
    return owner, np.arange(len(owner)) + (first - np.cumsum(counts) + counts)[owner]


def count_by(groups: Ints, size: int, where: Bools | None = None) -> Ints:
    return np.bincount(groups if where is None else groups[where], minlength=size)


def marked(rows: Ints, size: int) -> Bools:
    flags = np.zeros(size, np.bool_)
    flags[rows] = True
    return flags


def min_by(groups: Ints, values: Ints, size: int) -> Ints:
    least = np.full(size, NEVER)
    np.minimum.at(least, groups, values)
    return least


def max_by(groups: Ints, values: Ints, size: int) -> Ints:
    greatest = np.full(size, NONE)
    np.maximum.at(greatest, groups, values)
    return greatest


def is_new(*columns: NDArray[Any]) -> Bools:
    """Whether each row differs from the one before it."""
    differs = np.ones(len(columns[0]), np.bool_)
    differs[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return differs


def look_up(keys: Ints | Hashes, known: Ints | Hashes) -> Ints:
    """The place of each key in `known`, or NONE."""
    span = int(max(keys.max(initial=0), known.max(initial=0))) + 1
    if span <= _DENSE_KEYS:
        places = np.full(span, NONE)
        places[known] = np.arange(len(known))
        return places[keys]
    table = pl.DataFrame({"key": known}).with_row_index()
    found = pl.DataFrame({"key": keys}).join(table, on="key", how="left", maintain_order="left")
    return found["index"].cast(pl.Int64).fill_null(NONE).to_numpy()


def distinct(keys: Hashes) -> tuple[Ints, Ints]:
    """One row for each distinct key, and for every row the place of its key among those."""
    order = np.argsort(keys)
    is_first = is_new(keys[order])
    example = np.empty(len(keys), np.int64)
    example[order] = order[is_first][np.cumsum(is_first) - 1]
    # In row order, since text is read several times faster in the order that it lies in memory.
    is_example = marked(order[is_first], len(keys))
    return np.flatnonzero(is_example), (np.cumsum(is_example) - 1)[example]


def is_shared(keys: Hashes) -> Bools:
    """Whether another row has the same key."""
    examples, place = distinct(keys)
    return (count_by(place, len(examples)) > 1)[place]


def mix(*columns: NDArray[Any]) -> Hashes:
    """A hash of each row, stirred well enough (SplitMix64) for a sum of them to identify a set of rows."""
    state = np.full(len(columns[0]), 0x9E3779B97F4A7C15, np.uint64)
    for column in columns:
        state += column.astype(np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
        state ^= state >> np.uint64(31)
    return state


def flags(series: pl.Series) -> Bools:
    """A Boolean series as an array, where null is false."""
    return series.fill_null(False).to_numpy(writable=True)
