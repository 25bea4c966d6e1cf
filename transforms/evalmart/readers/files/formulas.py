"""Cells of a CSV file that a spreadsheet would run as formulas."""

import polars as pl

_RISKY = r"'*[=+\-@\t\r]"


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before such a cell. `unescape_formulas` gives back exactly what was written."""
    return text.str.replace(f"^({_RISKY})", "'${1}")


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    # ="0042" is how other exporters keep leading zeros.
    return text.str.replace(r'^="([^"]*)"$', "${1}").str.replace(f"^'({_RISKY})", "${1}")
