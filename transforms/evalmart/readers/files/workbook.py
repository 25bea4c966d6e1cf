"""Excel workbooks."""

import logging
import re
import zipfile
from collections.abc import Iterator

import polars as pl

from evalmart.core.errors import UnreadableFileError
from evalmart.readers.files.archives import open_member
from evalmart.readers.files.sheet import ROWS_TO_FIND_HEADER, find_header, sheet_table
from evalmart.readers.table import BATCH_ROWS, MB, Table
from evalmart.readers.vocabulary import fold_name

log = logging.getLogger(__name__)

MAX_SHEET_CELLS = 30_000_000
_LONG_NUMBER = re.compile(rb"<v>([1-9](?:\.[0-9]+)?[eE]\+?(?:1[6-9]|[2-9][0-9])|[0-9]{17,40})</v>")
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,9})"[^<>/]{0,200}>')


def workbook_tables(data: bytes, archive: zipfile.ZipFile, known: frozenset[str]) -> Iterator[Table]:
    """The sheet that best fits the kind, and every other with the same fields, as one per month has."""
    rounded = _scan(archive)
    sheets = {name: cells.select(pl.all().replace(rounded)) for name, cells in _visible_sheets(data).items()}
    headers = {
        name: find_header(cells.head(ROWS_TO_FIND_HEADER).rows(), known) for name, cells in sheets.items()
    }
    best = max(headers.values(), key=lambda header: header.rank, default=None)
    if best is None or not best.width:
        raise UnreadableFileError("The workbook has no cells on a visible sheet.")
    fields = known.intersection(map(fold_name, best.cells))
    rows_before = 0
    for name, cells in sheets.items():
        header = headers[name]
        shared = fields.intersection(map(fold_name, header.cells))
        if header is not best and (2 * len(shared) <= len(fields) or not shared):
            if header.width:
                log.info("Sheet %s has other columns, and was not read.", name)
            continue
        if rows_before:
            log.info("Rows of sheet %s are numbered on from %d.", name, rows_before + 1)
        for start in range(header.position + 1, max(cells.height, header.position + 2), BATCH_ROWS):
            part = cells.slice(start, BATCH_ROWS)
            rows = pl.int_range(part.height, eager=True) + rows_before + start + 1
            yield sheet_table(part, rows, header, [])
        rows_before += cells.height


def _visible_sheets(data: bytes) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(data)
        sheets = (
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in workbook.sheet_names
        )
        return {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible"}
    except fastexcel.FastExcelError:
        raise UnreadableFileError("The workbook is damaged. Open it, and save it again as .xlsx.") from None


def _scan(archive: zipfile.ZipFile) -> dict[str, str]:
    """Check each sheet's extent, since it is held as a full grid, and find the numbers that Excel rounded.

    Those are read with made-up digits, so they are given back with an exponent, which no id may have.
    """
    rounded: dict[str, str] = {}
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
            continue
        letters, height = {b""}, 0
        with open_member(archive, name) as sheet:
            while block := sheet.read(4 * MB):
                rounded |= {f"{n:.0f}": f"{n:.15E}" for n in map(float, _LONG_NUMBER.findall(block))}
                if found := _FILLED_CELL.findall(block):
                    letters.update(column for column, _ in found)
                    height = max(height, *map(int, {row for _, row in found}))
        last = max(letters, key=lambda column: (len(column), column))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        if width * height > MAX_SHEET_CELLS:
            raise UnreadableFileError(
                f"A sheet reaches to column {last.decode()} and row {height:,}, past the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
            )
    return rounded
