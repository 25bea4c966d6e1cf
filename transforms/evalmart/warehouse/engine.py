"""DuckDB, set up the same way for every query."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import duckdb

from evalmart.core.settings import Settings

_SESSION = "set TimeZone = 'UTC'; set enable_progress_bar = false"


@contextmanager
def connect(settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database of its own, for SQL that may leave something behind."""
    database, spill_folder = _open(settings.storage.query_memory_mb)
    with spill_folder, database:
        database.execute(_SESSION)
        yield database


@contextmanager
def session(settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    """A session of one shared database, for temp views only. Opening a database costs as much as a query."""
    with _shared(settings.storage.query_memory_mb)[0].cursor() as cursor:
        cursor.execute(_SESSION)
        yield cursor


def _open(memory_mb: int) -> tuple[duckdb.DuckDBPyConnection, tempfile.TemporaryDirectory[str]]:
    spill_folder = tempfile.TemporaryDirectory(prefix="evalmart-")
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "enable_external_file_cache": False,
        "memory_limit": f"{memory_mb}MB",
        "temp_directory": spill_folder.name,
    }
    return duckdb.connect(config=config), spill_folder


_shared = cache(_open)
