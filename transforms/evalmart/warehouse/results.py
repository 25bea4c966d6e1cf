"""A user's query's result, as a frame or a file."""

from pathlib import Path

import duckdb
import polars as pl

from evalmart.core.errors import RefusedError
from evalmart.core.outputs import output_file
from evalmart.core.spreadsheet import FORMULA_START
from evalmart.warehouse.relations import literal, quoted

_COPY_OPTIONS = {"csv": "format csv, header", "json": "format json, array true", "parquet": "format parquet"}


def result_frame(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    # Not `result.pl()`, which imports PyArrow: that takes longer than a query on a mart.
    try:
        return pl.DataFrame(result.project(_columns(result, "frame")).project("*"))
    except pl.exceptions.ComputeError as error:
        raise duckdb.Error(str(error).removeprefix("got external error: ")) from None


def write_result(result: duckdb.DuckDBPyRelation, output: Path, format: str | None) -> None:
    format = format or output.suffix.removeprefix(".").lower()
    if format not in _COPY_OPTIONS:
        raise RefusedError(f"Can't tell what to write to {output}. Give --format csv, json or parquet.")
    with output_file(output) as staged:
        rows = f"select {_columns(result, format)} from result"
        result.query("result", f"copy ({rows}) to {literal(str(staged))} ({_COPY_OPTIONS[format]})")


def _columns(result: duckdb.DuckDBPyRelation, format: str) -> str:
    return ", ".join(
        f"{_value(f'#{number}', kind.id, format)} as {quoted(name)}"
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), start=1)
    )


def _value(column: str, kind: str, format: str) -> str:
    if format == "frame" and kind in ("interval", "variant"):
        # Polars has no such types.
        return f"{column}::varchar"
    if format == "parquet" and kind == "hugeint":
        # A sum of integers has this type, which Parquet would round to a double.
        return f"{column}::decimal(38, 0)"
    if format == "json" and kind in ("double", "float"):
        return f"case when isfinite({column}) then {column} end"
    if format == "csv" and kind in ("list", "array", "struct", "map"):
        return f"to_json({column})"
    if format == "csv" and kind == "varchar":
        return f"regexp_replace({column}, {literal(FORMULA_START)}, '''\\0')"
    return column
