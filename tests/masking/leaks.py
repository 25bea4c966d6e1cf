"""Looks for values in every file of a workspace, as someone with a copy of the folder could."""

import html
import re
import unicodedata
import zipfile

import duckdb
import polars as pl


def places_of(values, workspace):
    """Each (value, file) outside landing/ that holds the value, in any width, escaping or spacing."""
    files = [path for path in workspace.path.rglob("*") if path.is_file()]
    names = {path: path.relative_to(workspace.path).as_posix() for path in files}
    texts = {
        name: _folded(name + _text(path)) for path, name in names.items() if not name.startswith("landing/")
    }
    return [(value, name) for name, text in texts.items() for value in values if _folded(value) in text]


def _text(path):
    text = path.read_bytes().decode(errors="ignore")
    if path.suffix == ".parquet":
        return text + str(pl.read_parquet(path).rows())
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as workbook:
            return "".join(workbook.read(name).decode(errors="ignore") for name in workbook.namelist())
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            tables = connection.execute("select table_name from duckdb_tables()").fetchall()
            return text + "".join(str(connection.execute(f'from "{name}"').fetchall()) for (name,) in tables)
    # Past the chart library, which is most of a report.
    return re.sub(r"<script>[^\0]{1000000,}?</script>", "", text) if path.suffix == ".html" else text


def _folded(text):
    text = re.sub(r"\\+u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), html.unescape(text))
    return unicodedata.normalize("NFKC", text).lower().replace(" ", "").replace("-", "")
