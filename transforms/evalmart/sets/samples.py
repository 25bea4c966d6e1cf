"""From a user's file to checked samples with ids and hashes."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evalmart.contracts import contract
from evalmart.core.digests import row_digests
from evalmart.core.errors import RefusedError, UnreadableFileError
from evalmart.readers import ReadOptions, read
from evalmart.scoring import path_problems

# Stored hashes depend on these lists, so a change to one needs a migration.
_ASKED = ["query", "history", "faults", "tools"]
_JUDGED_BY = [
    *("variants", "question_type", "answerability", "golden_answer", "acceptable_answers", "wrong_answers"),
    *("key_points", "source_docs", "free_tools", "guarded_tools", "paths"),
]


@dataclass(frozen=True)
class SampleFile:
    rows: pl.DataFrame
    given: set[str]
    extra_types: dict[str, str]


def read_samples(source: Path | pl.DataFrame, options: ReadOptions) -> SampleFile:
    """Every sample of the file, with its id. One bad sample refuses them all."""
    name = source if isinstance(source, Path) else "The samples frame"
    try:
        batches = list(read(source, "sample", options))
    except UnreadableFileError as error:
        raise RefusedError(f"{name}: {error}") from None
    rows = with_ids(pl.concat(batch.rows for batch in batches))
    if rows["sample_id"].is_duplicated().any():
        rows = rows.unique(pl.exclude("source_row"), keep="first", maintain_order=True)
    problems = [problem for batch in batches for problem in batch.rejected.rows()]
    problems += [*_repeated_ids(rows), *bad_paths(rows)]
    if problems:
        raise RefusedError(
            f"{name} has bad samples, so none were taken:",
            [
                f"row {row}{f', {column}' if column else ''}: {reason}"
                for row, column, reason in sorted(problems, key=lambda problem: problem[0] or 0)
            ],
        )
    return SampleFile(
        rows,
        {column for batch in batches for column in batch.given},
        {column: kind for batch in batches for column, kind in batch.extra_types.items()},
    )


def with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """A missing id is derived from the question, so the same question always gets the same one."""
    if not rows["sample_id"].has_nulls():
        return rows
    derived = "q-" + row_digests(rows, pl.col("query").str.strip_chars(), "history", length=12)
    return rows.with_columns(pl.col("sample_id").fill_null(derived))


def bad_paths(rows: pl.DataFrame, place: str = "source_row") -> list[tuple[int, str, str]]:
    found = {
        paths: problems for paths in rows["paths"].drop_nulls().unique() if (problems := path_problems(paths))
    }
    bad = rows.filter(pl.col("paths").is_in(list(found))).select(place, "paths")
    return [(where, "paths", problem) for where, paths in bad.rows() for problem in found[paths]]


def as_stored(rows: pl.DataFrame, name: str | None) -> pl.DataFrame:
    """Rows with ids as rows of a draft: defaults filled in, hashed, and in id order."""
    rows = contract("samples").conform(rows).sort("sample_id")
    return rows.with_columns(
        pl.col("status").fill_null("active"),
        pl.col("must_pass").fill_null(False),
        set_name=pl.lit(name, pl.String),
        set_version=pl.lit(None, pl.Int64),
        sample_hash=row_digests(rows, *_ASKED, *_JUDGED_BY),
        question_hash=row_digests(rows, *_ASKED),
    )


def _repeated_ids(rows: pl.DataFrame) -> list[tuple[int, str, str]]:
    repeats = rows.select("source_row", first=pl.col("source_row").first().over("sample_id")).filter(
        pl.col("source_row") != pl.col("first")
    )
    return [
        (
            row,
            "sample_id",
            f"has the id, or with no id the question, of row {first}; give each its own sample_id",
        )
        for row, first in repeats.rows()
    ]
