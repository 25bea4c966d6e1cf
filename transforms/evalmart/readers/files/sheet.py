"""What CSV files and workbooks share: a header somewhere near the top, and cells that are text."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from evalmart.readers.table import Cells, Problem, Table, check_width
from evalmart.readers.vocabulary import fold_name

ROWS_TO_FIND_HEADER = 50
_TOTAL = "^(Total|TOTAL|Grand [Tt]otal|合计|总计)[:：]?$"


class Header(NamedTuple):
    known_count: int
    width: int
    position: int
    cells: list[str]

    @property
    def rank(self) -> tuple[int, int]:
        return self.known_count, self.width


def find_header(rows: Sequence[Sequence[str | None]], known: frozenset[str]) -> Header:
    """The first row with the most names that we know, else the first of the widest."""
    found = [Header(0, 0, 0, [])]
    for position, row in enumerate(rows):
        cells = [(cell or "").strip().lstrip("\ufeff") for cell in row]
        names = {fold_name(cell) for cell in cells if len(cell) < 200}
        found.append(Header(len(names & known), sum(map(bool, cells)), position, cells))
    return max(found, key=lambda header: header.rank)


def sheet_table(cells: pl.DataFrame, rows: pl.Series, header: Header, problems: list[Problem]) -> Table:
    """Trimmed cells under their names, without empty rows, totals or repeats of the header."""
    check_width(len(header.cells))
    cells = cells.select(pl.all().str.strip_chars("\0").str.strip_chars().replace("", None))
    named = zip(cells.columns, header.cells, strict=True)
    is_header = pl.all_horizontal(pl.col(column).eq_missing(name or None) for column, name in named)
    is_empty = pl.all_horizontal(pl.all().is_null())
    are_numbers = (pl.col(column).str.contains(r"^[\W0-9]+$").fill_null(True) for column in cells.columns[1:])
    is_total = pl.all_horizontal(pl.first().str.contains(_TOTAL).fill_null(False), *are_numbers)
    kept = cells.select(~(is_empty | ((is_header | is_total) & (header.width > 1)))).to_series()
    columns: dict[str, Cells] = {}
    seen = Counter[str]()
    for index, (name, column) in enumerate(zip(header.cells, cells.filter(kept), strict=True)):
        if name or _holds_data(column, index):
            seen[name] += 1
            unique = name if seen[name] == 1 else f"{name}_{seen[name]}"
            columns[unique if name else f"column_{index + 1}"] = column
    return Table(rows.filter(kept), columns, problems, is_spreadsheet=True)


def _holds_data(unnamed: pl.Series, index: int) -> bool:
    """pandas writes its row numbers as a first column with no name."""
    return not (unnamed.str.contains(r"^[0-9]+$") if index == 0 else unnamed.is_null()).all()
