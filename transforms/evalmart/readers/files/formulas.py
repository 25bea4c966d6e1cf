"""Cells of a CSV file that a spreadsheet would run as formulas."""

import polars as pl

from evalmart.core.spreadsheet import FORMULA_START


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before such a cell. `unescape_formulas` gives back exactly what was written."""
    return text.str.replace(FORMULA_START, "'${0}")


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    # ="0042" is how other exporters keep leading zeros.
    text = text.str.replace(r'^="([^"]*)"$', "${1}")
    return text.str.replace(f"^'({FORMULA_START.removeprefix('^')})", "${1}")
