"""A table of cells, as the rows of an input contract and the rows that were set aside."""

import polars as pl

from evalmart.contracts import Contract
from evalmart.contracts.validation import violations
from evalmart.readers.batch import REJECTED, Batch
from evalmart.readers.fields import judgments
from evalmart.readers.fields.columns import read_column
from evalmart.readers.fields.extras import read_extras
from evalmart.readers.fields.naming import Named, find_column, name_columns
from evalmart.readers.fields.sentiment import read_sentiment
from evalmart.readers.fields.text import flat
from evalmart.readers.fields.transcripts import read_transcripts
from evalmart.readers.fields.typed import Context, Fault, faults_where
from evalmart.readers.table import Problem, Table
from evalmart.readers.vocabulary import field_names, fold_name, fold_words, hint_names, spellings

# A run needs one of these to be worth scoring.
RUN_CONTENT = ("answer", "calls", "error", "retrieved", "grade", "faithfulness", "completeness", "judgments")


def name_table(table: Table, context: Context) -> tuple[Named, pl.Series]:
    """The table's fields, and the source row of each of their values."""
    columns, mapping = table.columns(), context.options.mapping
    own = {
        target: source
        for target, source in mapping.items()
        if target.startswith("extra.") or target in context.options.extra_types
    }
    declared = set(map(fold_name, [*context.options.extra_types, *own.values()]))
    named = name_columns(columns, field_names(context.kind), context.kind, mapping, reserved=declared)
    for target, source in own.items():
        if found := find_column(columns, source):
            named.others.pop(found[0], None)
            named.others[target.removeprefix("extra.")], named.sources[target] = found[1], found[0]
    if context.options.is_for_a_set and _has_only_an_id(named):
        named.fields["sample_id"], named.sources["sample_id"] = (
            named.fields.pop("run_id"),
            named.sources.pop("run_id"),
        )
    rows = pl.Series("source_row", table.rows, pl.Int64)
    if context.kind == "judgment" and "metric" not in named.fields:
        return judgments.lengthen(named, rows)
    return named, rows


def _has_only_an_id(named: Named) -> bool:
    """Whether a column called id is all that could link these runs to their samples."""
    is_linkable = not named.fields.keys().isdisjoint(("sample_id", "query", "messages"))
    return not is_linkable and fold_name(named.sources.get("run_id", "")) == "id"


def type_table(
    named: Named, rows: pl.Series, problems: list[Problem], format: str, context: Context
) -> Batch:
    faults: list[Fault] = []
    if "messages" in named.fields:
        named, rows, faults = read_transcripts(named, rows, context)
    contract, fields = context.contract, dict(named.fields)
    if context.kind == "judgment" and "metric" in fields:
        judgments.split_verdicts(fields)
    columns: dict[str, pl.Series] = {}
    extra_types: dict[str, str] = {}
    for name, column in contract.columns.items():
        if name == "extra":
            columns[name], extra_types, found = read_extras(
                named.others, fields.get(name), len(rows), context
            )
        else:
            columns[name], found = read_column(fields.get(name), column, len(rows), context)
        faults += found
    given = {name for name in fields if name in contract.columns} | ({"extra"} if extra_types else set())
    in_file = set(map(fold_name, named.others)) | set(map(fold_name, extra_types))
    given |= {
        f"extra.{name}" for name in (*context.options.extra_types, *extra_types) if fold_name(name) in in_file
    }
    given |= _infer(columns, named, contract, context)
    frame = pl.DataFrame(columns)
    if context.kind == "run":
        is_bare = frame.select(
            pl.all_horizontal(pl.col(*RUN_CONTENT, "sample_id", "query", "started_at").is_null())
        )
        faults += _unless_faulty(is_bare.to_series(), faults)
    kept, rejected = _set_aside(frame, rows, faults, contract)
    notes = {
        name: f" (column {source})"
        for name, source in named.sources.items()
        if fold_name(source) != fold_name(name)
    }
    if rejected.height:
        note = pl.col("column").replace_strict(notes, default="", return_dtype=pl.String)
        rejected = rejected.with_columns(pl.col("reason") + note)
    rejected = pl.concat([pl.DataFrame(problems, REJECTED, orient="row"), rejected])
    return Batch(
        kept, rejected.sort("source_row", maintain_order=True), format, extra_types, given, named.sources
    )


def _infer(columns: dict[str, pl.Series], named: Named, contract: Contract, context: Context) -> set[str]:
    """Fill in the fields that other columns imply, and name them."""
    inferred = set()
    if "sentiment" in columns and "feedback" in named.fields:
        columns["sentiment"] = columns["sentiment"].fill_null(
            read_sentiment(columns["feedback"], "feedback", context)
        )
        inferred.add("sentiment")
    for name, column in contract.columns.items():
        if name in named.fields or name in context.options.mapping:
            continue
        if hint := next(filter(None, (find_column(named.others, other) for other in hint_names(name))), None):
            words = fold_words(flat(hint[1]).cast(pl.String))
            known = words.replace_strict(spellings(name), default=None, return_dtype=pl.String)
            columns[name] = read_column(known, column, len(known), context).values
            named.sources[name] = hint[0]
            inferred.add(name)
    return inferred


def _unless_faulty(is_bare: pl.Series, faults: list[Fault]) -> list[Fault]:
    for fault in faults:
        is_bare = is_bare.scatter(fault.positions, False)
    return faults_where(is_bare, None, "holds no run; give it a sample_id, query, answer, calls or messages")


def _set_aside(
    frame: pl.DataFrame, rows: pl.Series, faults: list[Fault], contract: Contract
) -> tuple[pl.DataFrame, pl.DataFrame]:
    broken = violations(contract, frame)
    if faults:
        unread = pl.concat(
            pl.DataFrame({"index": fault.positions.cast(pl.Int64)}).with_columns(
                column=pl.lit(fault.column, pl.String), reason=pl.lit(fault.reason)
            )
            for fault in faults
        )
        # A cell that couldn't be read is null by now, and isn't also to be called missing.
        broken = pl.concat([unread, broken.join(unread, on=["index", "column"], how="anti")])
    frame = frame.with_columns(rows)
    if broken.height:
        frame = frame.filter(~pl.int_range(pl.len()).is_in(broken["index"].implode()))
    return frame, broken.select(rows.gather(broken["index"]), "column", "reason")
