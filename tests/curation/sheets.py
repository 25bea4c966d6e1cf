"""Filling in review workbooks as a person would, and small inputs for these tests."""

from itertools import count

import polars as pl
from xlsxwriter import Workbook

from evalmart import Workspace
from tests.support import ingest, rows_of

_numbers = count()


def sample(id, **fields):
    return {"sample_id": id, "query": f"Question {id}?", "golden_answer": f"Answer {id}.", **fields}


def at(workspace, now):
    return Workspace(workspace.path, now=now)


def configure(workspace, text):
    (workspace.path / "evalmart.toml").write_text(text, encoding="utf-8")


def export(workspace, *arguments, **options):
    path = workspace.path.parent / f"sheet-{next(_numbers)}.xlsx"
    workspace.export_review(path, *arguments, **options)
    return path


def cells(path):
    return pl.read_excel(path, infer_schema_length=0, drop_empty_cols=False).to_dicts()


def save(path, rows):
    with Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([rows[0].keys(), *(row.values() for row in rows)]):
            sheet.write_row(number, 0, row)
    return path


def fill(path, by_id=None, **in_every_row):
    """`by_id` has the cells to type into the row of each sample."""
    rows = cells(path)
    return save(path, [row | in_every_row | (by_id or {}).get(next(iter(row.values())), {}) for row in rows])


def review(workspace, name, stage=None, by_id=None, verdict="approve", **options):
    """One person takes all that waits for them."""
    sheet = export(workspace, stage=stage, annotator=name, **options)
    return workspace.import_review(fill(sheet, by_id, verdict=verdict))


def review_fully(workspace):
    review(workspace, "author-a", "author")
    review(workspace, "peer-b", "peer")
    if "expert" in stages(workspace).values():
        review(workspace, "expert-e", "expert")


def label(workspace, rows, **in_every_row):
    """Labels from another tool's file."""
    return ingest(workspace, [in_every_row | row for row in rows], eval_id=None, kind="annotations")


def stages(workspace):
    return dict(rows_of(workspace, "select sample_id, next_stage from sample_reviews"))


def reasons(result):
    return [reason for file in result.files for reason in file.problems["reason"]]
