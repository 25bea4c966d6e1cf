"""DuckDB, set up the same way for every query."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from evalmart.core.settings import Settings


@contextmanager
def connect(settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="evalmart-") as spill_folder:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{settings.storage.query_memory_mb}MB",
            "temp_directory": spill_folder,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            yield connection
