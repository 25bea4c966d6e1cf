import json

import polars as pl
import pytest

from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers import ReadOptions, read_assembled


class Loaded:
    """All that was read from one source."""

    def __init__(self, batches):
        self.batches = batches
        self.format = batches[0].format
        self.frame = pl.concat(batch.rows for batch in batches)
        self.rejected = [row for batch in batches for row in batch.rejected.rows()]

    def __getitem__(self, column):
        return self.frame[column].to_list()

    @property
    def rows(self):
        return self.frame.to_dicts()

    @property
    def only(self):
        assert (len(self.rows), self.rejected) == (1, [])
        return self.rows[0]


@pytest.fixture
def load(tmp_path):
    """Read a path, a frame, a list of records (as JSON Lines), or the text or bytes of a file."""

    def load(source, kind="run", *, name=None, settings=None, **options):
        if isinstance(source, list):
            source, name = "".join(json.dumps(record) + "\n" for record in source), name or "data.jsonl"
        if isinstance(source, str | bytes):
            path = tmp_path / (name or "data.csv")
            path.write_bytes(source.encode() if isinstance(source, str) else source)
            source = path
        options = ReadOptions(settings=ReadingSettings(**settings or {}), **options)
        return Loaded(list(read_assembled(source, kind, options)))

    return load
