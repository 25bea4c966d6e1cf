"""A workspace's reports/ folder, and which of its files are out of date.

Each file opens with a stamp of what it was made from. Files with no stamp are the user's, and are left alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evalmart.core.bundled import REPORTS
from evalmart.core.canonical import fingerprint
from evalmart.core.outputs import output_file
from evalmart.warehouse import Snapshot

FOLDER = "reports"
_STAMP = re.compile(rb"<!doctype html>\n<!-- evalmart (\w+) (\w+) -->")
# The tables that say something about one evaluation, beyond its runs.
_ABOUT_AN_EVALUATION = ["metrics_overall", "quality_checks", "rejected_rows"]


@dataclass(frozen=True)
class Stamp:
    # Digests of the evaluation's name, or of none for the index, and of all that the page was made from.
    subject: str
    inputs: str

    def __str__(self) -> str:
        return f"evalmart {self.subject} {self.inputs}"


def stamp_of(snapshot: Snapshot, eval_id: str | None, *inputs: object) -> Stamp:
    return Stamp(fingerprint(eval_id), fingerprint(_design(), snapshot.settings.model_dump(), inputs))


def own_inputs(snapshot: Snapshot, eval_ids: list[str]) -> list[object]:
    """What changes when these evaluations do, and stays the same when others arrive."""
    segments = snapshot.segments(eval_ids)
    return [
        [
            [parts.get(segment) for segment in segments]
            for parts in map(snapshot.parts, ("run_scores", "judgments"))
        ],
        [snapshot.read(name, evals=eval_ids).write_json() for name in _ABOUT_AN_EVALUATION],
    ]


def stamped_files(root: Path) -> dict[str, Stamp]:
    return dict(_stamps(root / FOLDER))


def write_page(path: Path, page: str) -> Path:
    with output_file(path) as staged:
        staged.write_bytes(page.encode())
    return path


def _stamps(folder: Path) -> Iterator[tuple[str, Stamp]]:
    for path in filter(Path.is_file, folder.glob("*.html")):
        with path.open("rb") as file:
            if found := _STAMP.match(file.read(100)):
                yield path.name, Stamp(found[1].decode(), found[2].decode())


@cache
def _design() -> str:
    """So that a new release redraws the reports."""
    return fingerprint([path.read_text("utf-8") for path in sorted(REPORTS.rglob("[!.]*.*"))])
