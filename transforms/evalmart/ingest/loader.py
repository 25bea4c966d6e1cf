"""What every kind of input has in common: a request, a loader, and an outcome for each file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import polars as pl

from evalmart.core.canonical import fingerprint
from evalmart.ingest.files import SourceFile
from evalmart.readers import Batch, ReadOptions, options_for, read
from evalmart.warehouse import Transaction

PROBLEMS = pl.Schema({"source_row": pl.Int64, "column": pl.String, "reason": pl.String})


@dataclass(frozen=True)
class LoadRequest:
    """What `evalmart ingest` can be told. A scheduled run uses the defaults."""

    eval_id: str | None = None
    set: str | None = None
    mapping: Mapping[str, str] | None = None
    format: str | None = None
    encoding: str | None = None
    replace: bool = False


@dataclass
class FileOutcome:
    kind: str
    file: str
    format: str | None = None
    loaded: int = 0
    replaced: int = 0
    # Rows that the warehouse already had.
    ignored: int = 0
    spans: int = 0
    # Our fields with where they were read from, and the user's own columns with their types.
    mapping: dict[str, str] = field(default_factory=dict)
    extra_types: dict[str, str] = field(default_factory=dict)
    # In a dry run: its first rows as they would be stored, without the fields that are empty.
    preview: list[dict[str, object]] = field(default_factory=list)
    # The evaluation of rows that name none, and the file or folder name that it came from.
    eval_id: str | None = None
    named_after: str | None = None
    runs_by_eval: Counter[str] = field(default_factory=Counter)
    problems: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PROBLEMS))

    @property
    def rejected(self) -> int:
        return self.problems["source_row"].n_unique()

    def set_aside(self, problems: pl.DataFrame) -> None:
        if problems.height:
            self.problems = pl.concat([self.problems, problems.select(PROBLEMS.names()).cast(PROBLEMS)])


def problems_of(rows: pl.DataFrame, column: str | None, reason: str | pl.Expr) -> pl.DataFrame:
    """The same kind of problem for each of these rows."""
    reason = pl.lit(reason) if isinstance(reason, str) else reason
    return rows.with_columns(column=pl.lit(column, pl.String), reason=reason).select(PROBLEMS.names())


class Loader:
    """Loads the files of one kind, for one command."""

    input_kind: ClassVar[str]

    def __init__(self, transaction: Transaction, kind: str, request: LoadRequest) -> None:
        self.transaction = transaction
        self.settings = transaction.settings
        self.kind = kind
        self.request = request

    def options(self, folder: str | None) -> ReadOptions:
        options = options_for(
            self.settings,
            folder or self.kind,
            format=self.request.format,
            mapping=self.request.mapping,
            encoding=self.request.encoding,
        )
        return replace(
            options, is_for_a_set=self.request.set is not None, splits_turns=self.kind != "incidents"
        )

    def batches(self, file: SourceFile) -> Iterator[Batch]:
        return read(file.path, self.input_kind, self.options(file.folder))

    def begin(self, file: SourceFile, outcome: FileOutcome) -> None:
        """Called before a file's first batch."""

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        """Store the batch's rows, and count or set aside each one in the outcome."""
        raise NotImplementedError

    def accept_traces(self, rows: pl.DataFrame, extra_types: dict[str, str], outcome: FileOutcome) -> None:
        """As `accept`, for rows assembled from spans. One that `is_grown` replaces its earlier self."""
        raise NotImplementedError

    def finish(self) -> None:
        """Called after the last file."""

    def circumstances(self) -> list[object]:
        """All that could turn a rejected row into a good one, short of changing its file."""
        return [self.settings.timezone, self.settings.reading.model_dump()]

    def retry_token(self) -> str:
        return fingerprint(self.circumstances())

    def with_place(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        return rows.with_columns(source_file=pl.lit(outcome.file), loaded_at=pl.lit(self.transaction.now))
