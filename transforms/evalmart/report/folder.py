"""A workspace's reports/ folder, and which of its files are out of date.

Each file opens with a stamp of what it was made from. Files with no stamp are the user's, and are left alone.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from evalmart.core.bundled import REPORTS
from evalmart.core.canonical import fingerprint
from evalmart.core.outputs import output_file
from evalmart.warehouse import Snapshot

FOLDER = "reports"
_STAMP = re.compile(rb"<!doctype html>\n<!-- evalmart (\w+) (\w+) -->")
_OF_RUNS = ["runs", "run_scores", "judgments"]
_ABOUT_AN_EVALUATION = ["quality_checks", "rejected_rows", "gate_decisions", "baselines"]


@dataclass(frozen=True)
class Stamp:
    # Digests of the evaluation's name, or of none for the index, and of all that the page was made from.
    subject: str
    inputs: str

    def __str__(self) -> str:
        return f"evalmart {self.subject} {self.inputs}"


def stamp_of(snapshot: Snapshot, eval_id: str | None, *inputs: object) -> Stamp:
    return Stamp(fingerprint(eval_id), fingerprint(_design(), snapshot.settings.model_dump(), inputs))


def own_inputs(snapshot: Snapshot, eval_id: str, baseline: str | None) -> list[object]:
    """What changes when an evaluation or its verdict does, and stays the same when later ones arrive."""
    evaluation, sides = snapshot.evaluation(eval_id), [eval_id, baseline or eval_id]
    of_set = pl.col("set_name").eq_missing(evaluation["set_name"])
    is_not_later = of_set & (pl.col("evaluated_at") <= evaluation["evaluated_at"])
    frames = [
        *(snapshot.read(name, evals=sides) for name in _ABOUT_AN_EVALUATION),
        *(snapshot.read(name).filter(is_not_later) for name in ("evals", "unstable_evals")),
        snapshot.read("set_versions").filter(of_set),
    ]
    return [
        baseline,
        [snapshot.parts(name).get(segment) for name in _OF_RUNS for segment in snapshot.segments(sides)],
        [frame.write_json() for frame in frames],
    ]


def stamped_files(root: Path) -> dict[str, Stamp]:
    stamps = {}
    for path in filter(Path.is_file, (root / FOLDER).glob("*.html")):
        with path.open("rb") as file:
            if found := _STAMP.match(file.read(100)):
                stamps[path.name] = Stamp(found[1].decode(), found[2].decode())
    return stamps


def discard(root: Path, but: Iterable[str | None] = ()) -> None:
    """Delete our reports, but for those of some evaluations. None stands for the index."""
    kept = set(map(fingerprint, but))
    for name, stamp in stamped_files(root).items():
        if stamp.subject not in kept:
            (root / FOLDER / name).unlink(missing_ok=True)


def write_page(path: Path, page: str) -> Path:
    with output_file(path) as staged:
        staged.write_bytes(page.encode())
    return path


@cache
def _design() -> str:
    """So that a new release redraws the reports."""
    return fingerprint([path.read_text("utf-8") for path in sorted(REPORTS.rglob("[!.]*.*"))])
