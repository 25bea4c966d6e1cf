"""Reading files through a loader, and the ledger of what was read and what was set aside."""

from typing import Any

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import UnreadableFileError
from evalmart.ingest.files import SourceFile
from evalmart.ingest.loader import PROBLEMS, FileOutcome, Loader
from evalmart.ingest.privacy import masked_problems
from evalmart.ingest.spans import Traces
from evalmart.warehouse import Transaction

Entry = dict[str, Any]


def load_new(loader: Loader, files: list[SourceFile]) -> list[FileOutcome]:
    """Load the files that are new or changed, or whose rejected rows might now be taken."""
    if not files:
        return []
    ledger = loader.transaction.read("loaded_files").filter(kind=loader.kind)
    latest = {entry["file"]: entry for entry in ledger.iter_rows(named=True)}
    retry_token = loader.retry_token()

    def is_new(file: SourceFile) -> bool:
        entry = latest.get(file.name)
        if entry is None or entry["retry_when_not"] not in (None, retry_token) or entry["size"] != file.size:
            return True
        is_touched = entry["modified_ns"] != file.modified_ns or not entry["sha256"]
        return bool(is_touched and entry["sha256"] != file.sha256)

    return load(loader, [file for file in files if is_new(file)])


def load(loader: Loader, files: list[SourceFile]) -> list[FileOutcome]:
    if not files:
        return []
    traces = Traces(loader)
    outcomes = [_load_file(loader, traces, file) for file in files]
    traces.finish()
    loader.finish()
    for outcome in outcomes:
        outcome.problems = outcome.problems.sort("source_row", nulls_last=True, maintain_order=True)
    retry_token = loader.retry_token()
    entries = [_entry(file, outcome, retry_token) for file, outcome in zip(files, outcomes, strict=True)]
    _record_files(loader.transaction, entries)
    _record_problems(loader.transaction, loader.kind, outcomes)
    return outcomes


def _load_file(loader: Loader, traces: Traces, file: SourceFile) -> FileOutcome:
    outcome = FileOutcome(loader.kind, file.name)
    # Hashed before it is read: if it is still growing, the next run sees a change and reads it again.
    is_readable = bool(file.sha256)
    try:
        if not is_readable:
            raise UnreadableFileError("the file can't be opened; check its permissions")
        loader.begin(file, outcome)
        for batch in loader.batches(file):
            outcome.format = batch.format
            outcome.mapping |= batch.mapping
            outcome.extra_types |= batch.extra_types
            outcome.set_aside(batch.rejected)
            if batch.spans is None:
                loader.accept(batch, outcome)
            else:
                traces.add(batch.spans, outcome)
    except UnreadableFileError as error:
        outcome.set_aside(pl.DataFrame([(None, None, str(error))], PROBLEMS, orient="row"))
    return outcome


def _entry(file: SourceFile, outcome: FileOutcome, retry_token: str) -> Entry:
    return {
        "kind": outcome.kind,
        "file": file.name,
        "sha256": file.sha256,
        "size": file.size,
        "modified_ns": file.modified_ns,
        "format": outcome.format,
        "named_after": outcome.named_after,
        "eval_id": outcome.eval_id,
        "row_count": outcome.loaded + outcome.replaced + outcome.ignored,
        "rejected_count": outcome.rejected,
        "retry_when_not": retry_token if outcome.rejected else None,
    }


def _record_files(transaction: Transaction, entries: list[Entry]) -> None:
    declared = contract("loaded_files")
    ledger = transaction.read("loaded_files")
    latest = ledger.unique(["kind", "file"], keep="last", maintain_order=True)
    fresh = declared.of_rows([entry | {"loaded_at": transaction.now} for entry in entries])
    fresh = fresh.join(latest, on=list(entries[0]), how="anti", nulls_equal=True, maintain_order="left")
    if fresh.height:
        merged = pl.concat([ledger, fresh]).unique(declared.key, keep="last", maintain_order=True)
        transaction.write("loaded_files", merged)


def _record_problems(transaction: Transaction, kind: str, outcomes: list[FileOutcome]) -> None:
    """A file's problems replace those that it had, unless it has become another evaluation."""
    declared = contract("rejected_rows")
    place = ["kind", "file", "eval_id"]
    reread = declared.of_rows([{"kind": kind, "file": o.file, "eval_id": o.eval_id} for o in outcomes])
    found = [
        declared.conform(
            outcome.problems.rename({"source_row": "row", "column": "column_name"}).with_columns(
                kind=pl.lit(kind),
                file=pl.lit(outcome.file),
                eval_id=pl.lit(outcome.eval_id),
                rejected_at=pl.lit(transaction.now),
            )
        )
        for outcome in outcomes
        if outcome.rejected
    ]
    fresh = masked_problems(pl.concat([declared.empty(), *found]), transaction.settings)

    def among(rows: pl.DataFrame, how: Any) -> pl.DataFrame:
        return rows.join(reread, on=place, how=how, nulls_equal=True, maintain_order="left")

    if (
        not among(transaction.read("rejected_rows"), "semi")
        .drop("rejected_at")
        .equals(fresh.drop("rejected_at"))
    ):
        transaction.rewrite("rejected_rows", lambda rows: among(rows, "anti"))
        transaction.append("rejected_rows", fresh)
