"""Users' files and frames, read into the input contracts. Nothing here touches a warehouse."""

from evalmart.readers.batch import Batch
from evalmart.readers.files.formulas import escape_formulas
from evalmart.readers.formats.registry import FORMAT_NAMES
from evalmart.readers.options import ReadOptions, options_for
from evalmart.readers.reading import read, read_assembled
from evalmart.readers.traces.assembly import assemble, latest_spans

__all__ = [
    "FORMAT_NAMES",
    "Batch",
    "ReadOptions",
    "assemble",
    "escape_formulas",
    "latest_spans",
    "options_for",
    "read",
    "read_assembled",
]
