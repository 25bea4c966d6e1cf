"""What every kind of input has in common: a request, a loader, and an outcome for each file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import polars as pl

from evalmart.core.canonical import fingerprint
from evalmart.ingest.files import SourceFile
from evalmart.readers import Batch, options_for, read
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

    def batches(self, file: SourceFile) -> Iterator[Batch]:
        options = options_for(
            self.settings,
            file.folder or self.kind,
            format=self.request.format,
            mapping=self.request.mapping,
            encoding=self.request.encoding,
        )
        return read(file.path, self.input_kind, options)

    def begin(self, file: SourceFile, outcome: FileOutcome) -> None:
        """Called before a file's first batch."""

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        """Store the batch's rows, and count or set aside each one in the outcome."""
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
