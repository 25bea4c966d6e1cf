"""The way from a file or a frame to batches of rows that keep a contract."""

import difflib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from evalmart.contracts import input_contract
from evalmart.core.errors import UnreadableFileError
from evalmart.core.garbage import collector_paused
from evalmart.readers.batch import Batch
from evalmart.readers.fields.naming import ORIGINAL, Named
from evalmart.readers.fields.rows import RUN_CONTENT, name_table, type_table
from evalmart.readers.fields.typed import Context
from evalmart.readers.files.opening import file_tables
from evalmart.readers.files.parquet import frame_tables
from evalmart.readers.formats.registry import NATIVE, Format, other_kind_hint, recognised
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import Table
from evalmart.readers.traces.assembly import assemble
from evalmart.readers.values import json_text, splits
from evalmart.readers.vocabulary import field_names, fold_name, known_names

log = logging.getLogger(__name__)

_NAMES_SHOWN = 30


def read(source: Path | pl.DataFrame, kind: str, options: ReadOptions | None = None) -> Iterator[Batch]:
    """Read `source` as `kind`, which names a file of `contracts/inputs/`.

    A bad row is set aside in its batch. A file that can't be used raises `UnreadableFileError`, which
    may come after some batches if the damage is far into the file.
    """
    batches = _batches(source, kind, options or ReadOptions())
    while True:
        with collector_paused():
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def read_assembled(source: Path | pl.DataFrame, kind: str, options: ReadOptions) -> Iterator[Batch]:
    """As `read`, for a caller with no warehouse to keep spans in: a file's traces come last, as rows."""
    parts = []
    for batch in read(source, kind, options):
        if batch.spans is None:
            yield batch
        else:
            parts.append(batch)
    if parts:
        whole = assemble(pl.concat(part.spans for part in parts if part.spans is not None), kind, options)
        rejected = pl.concat(part.rejected for part in (*parts, whole))
        yield replace(whole, rejected=rejected, format=parts[0].format)


def _batches(source: Path | pl.DataFrame, kind: str, options: ReadOptions) -> Iterator[Batch]:
    _check_targets(kind, options)
    if isinstance(source, pl.DataFrame):
        tables = frame_tables(source)
    else:
        sources = [key for path in options.mapping.values() for key, _ in [(path, ""), *splits(path)] if key]
        tables = file_tables(Path(source), known_names(kind).union(map(fold_name, sources)), options)
    format, converted = recognised(tables, kind, options)
    # Spans have the mapping applied already, since it reaches into their attributes.
    context = Context("span", replace(options, mapping={})) if format.gives_spans else Context(kind, options)
    is_first = True
    unseen = {target for target, source in options.mapping.items() if source}
    for table in (part for whole in converted for part in whole.bounded() if len(part.rows) or part.problems):
        context.is_spreadsheet = table.is_spreadsheet
        named, rows = name_table(table, context)
        if is_first and len(table.rows) and not format.gives_spans:
            _check_fields(named, table, format, context)
        is_first = False
        batch = type_table(named, rows, table.problems, format.name, context)
        if format.gives_spans:
            unseen -= _mapped_in(batch.rows, unseen)
            no_rows = input_contract(kind).empty().with_columns(rows.clear())
            batch = Batch(
                no_rows, batch.rejected, format.name, mapping=dict(options.mapping), spans=batch.rows
            )
        yield batch
    if is_first:
        raise UnreadableFileError(
            f"It was read as {format.name}, and holds no records. Check what was exported."
        )
    # No refusal, since the span that has it may be in another file.
    for target in sorted(unseen) if format.gives_spans else []:
        log.warning("No span has the attribute %s, which is mapped to %s.", options.mapping[target], target)


def _mapped_in(spans: pl.DataFrame, targets: set[str]) -> set[str]:
    return {
        target
        for target in targets
        if spans["fields"].str.contains(f"{json_text(target.removeprefix('extra.'))}:", literal=True).any()
        or (target == "session_id" and spans[target].count())
    }


def _check_targets(kind: str, options: ReadOptions) -> None:
    columns = input_contract(kind).columns
    fields = field_names(kind)
    inner = [f"{name}.{field}" for name, column in columns.items() for field in column.fields]
    for target in options.mapping:
        if target not in (*fields, *inner, *options.extra_types) and not target.startswith("extra."):
            close = difflib.get_close_matches(target, fields, 1)
            raise UnreadableFileError(
                f"The mapping names {target}, which is not a field."
                + (f" Did you mean {close[0]}?" if close else ""),
                [f"Fields: {', '.join(fields)}", f"To keep a column of your own, map it to extra.{target}."],
            )


def _check_fields(named: Named, table: Table, format: Format, context: Context) -> None:
    """Refuse a file that lacks what its kind needs, with the columns seen and the mapping to try."""
    names = [name for name in table.names() if name != ORIGINAL]
    shown = ", ".join(name[:40] for name in names[:_NAMES_SHOWN]) + (
        ", …" if len(names) > _NAMES_SHOWN else ""
    )
    seen = f"Columns seen: {shown or 'none'}"
    for target, source in context.options.mapping.items():
        if source and target in field_names(context.kind) and target not in named.fields:
            raise UnreadableFileError(
                f"It has no column or value {source}, which is mapped to {target}.", [seen]
            )
    has_messages = "messages" in named.fields
    missing = [
        name
        for name, column in context.contract.columns.items()
        if column.required and name not in named.fields and not (has_messages and name == "query")
    ]
    if context.kind == "run" and not has_messages and named.fields.keys().isdisjoint(RUN_CONTENT):
        missing = ["answer", "calls", "messages"]
    if missing:
        lacks = (" or " if context.kind == "run" else " and ").join(missing)
        cause = "Its format wasn't recognised" if format is NATIVE else f"It was read as {format.name}"
        fix = f"Name the column with --map {missing[0]}=COLUMN, or the format with --format."
        raise UnreadableFileError(
            f"{cause}, and no column holds {lacks}.", [seen, other_kind_hint(table, context.kind) or fix]
        )
