"""Parquet files and frames, in bounded slices."""

from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from evalmart.core.errors import UnreadableFileError
from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers.table import BATCH_ROWS, MB, TOO_LARGE, Cells, Table, check_width
from evalmart.readers.values import json_text, parse_json

_BATCH_BYTES = 128 * MB


def parquet_tables(stream: IO[bytes], settings: ReadingSettings) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(stream)
        groups = [_extent(metadata.row_group(index)) for index in range(metadata.num_row_groups)]
        if any(size > max(rows, 1) * settings.max_record_mb * MB for rows, size in groups):
            raise UnreadableFileError(f"One of its rows {TOO_LARGE}.")
        stream.seek(0)
        scan = pl.scan_parquet(stream)
        for start, count in _slices(groups):
            yield _table(scan.slice(start, count).collect(), start)
    except (
        pa.ArrowException,
        OSError,
        UnicodeError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ):
        raise UnreadableFileError(
            "The Parquet file is cut off, damaged or has a type that can't be read, such as VARIANT. "
            "If it is still being copied, wait; if not, export it again."
        ) from None


def frame_tables(frame: pl.DataFrame) -> Iterator[Table]:
    for start, count in _slices([(frame.height, int(frame.estimated_size()))]):
        yield _table(frame.slice(start, count), start)


def _extent(group: Any) -> tuple[int, int]:
    """A row group's rows and bytes. Values that repeat take no room in the file, but do in memory."""
    values = sum(group.column(index).num_values for index in range(group.num_columns))
    return group.num_rows, max(group.total_byte_size, 8 * values)


def _slices(groups: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Starts and lengths: small row groups are merged, and large ones are cut evenly."""
    start = count = size = 0
    for group_rows, group_size in groups:
        if count and (count + group_rows > BATCH_ROWS or size + group_size > _BATCH_BYTES):
            yield from _cut(start, count, size)
            start, count, size = start + count, 0, 0
        count, size = count + group_rows, size + group_size
    yield from _cut(start, count, size)


def _cut(start: int, count: int, size: int) -> Iterator[tuple[int, int]]:
    parts = max(1, -(-count // BATCH_ROWS), -(-size // _BATCH_BYTES))
    step = max(1, -(-count // parts))
    for offset in range(0, count, step):
        yield start + offset, min(step, count - offset)


def _table(frame: pl.DataFrame, start: int) -> Table:
    check_width(frame.width)
    rows = pl.int_range(start + 1, start + 1 + frame.height, eager=True)
    return Table(
        rows, {column.name: _cells(column) for column in frame if not column.name.startswith("__index_level")}
    )


def _cells(column: pl.Series) -> Cells:
    """Python objects are read as the JSON that they would be written as."""
    if column.dtype != pl.Object:
        return column
    try:
        return list(parse_json(json_text(column.to_list()).encode()))
    except ValueError as error:
        raise UnreadableFileError(f"Column {column.name} has a value that isn't JSON: {error}") from None
