"""Scoring one segment, in three stages. It reads committed or staged files and writes new ones."""

from functools import cached_property
from typing import NamedTuple

import polars as pl

from evalmart.build.samples import samples_of
from evalmart.build.verdicts import run_scores
from evalmart.contracts import RUN_KEY, contract
from evalmart.judging import check_answers
from evalmart.scoring import call_status, score_process
from evalmart.warehouse import Snapshot
from evalmart.warehouse.manifest import Part
from evalmart.warehouse.parts import write_part
from evalmart.warehouse.segments import run_indexes

_ARGUMENT_ERRORS = ["wrong_argument", "wrong_source"]


class Task(NamedTuple):
    snapshot: Snapshot
    segment: str
    stages: list[str]


def score_segment(task: Task) -> dict[str, Part | None]:
    """Run the stages, and return the new file of each table that they make: None for no rows."""
    snapshot, segment, stages = task
    work = _Segment(snapshot, segment)
    for stage in stages:
        {"process": work.judge_process, "answers": work.check_answers, "verdicts": work.give_verdicts}[
            stage
        ]()
    return {
        table: write_part(snapshot.root, table, frame) if frame.height else None
        for table, frame in work.made.items()
    }


class _Segment:
    def __init__(self, snapshot: Snapshot, segment: str) -> None:
        self.snapshot = snapshot
        self.segment = segment
        self.settings = snapshot.settings
        self.made: dict[str, pl.DataFrame] = {}
        runs = self.table("runs")
        self.samples, sample_indexes = samples_of(snapshot, runs)
        self.runs = runs.with_columns(sample_indexes)

    @cached_property
    def keys(self) -> pl.DataFrame:
        return self.runs.select(RUN_KEY)

    def table(self, name: str) -> pl.DataFrame:
        return self.made[name] if name in self.made else self.snapshot.read(name, part=self.segment)

    def judge_process(self) -> None:
        calls = self._calls().with_columns(run_indexes(self.runs))
        scores = score_process(self.samples, self.runs, calls, self.settings.scoring)
        self.made["process_scores"] = contract("process_scores").conform(scores.runs.with_columns(self.keys))
        keyed = scores.deviations.with_columns(self.keys[scores.deviations["run_index"]])
        self.made["deviations"] = contract("deviations").conform(keyed)
        step_errors = (
            scores.deviations.filter(pl.col("kind") != "wrong_order")
            .group_by("run_index", position="call_position")
            .agg(has_step_error=pl.lit(True), has_argument_error=pl.col("kind").is_in(_ARGUMENT_ERRORS).any())
        )
        call_scores = (
            calls.select("run_index", "position", "eval_id", "tool", "duration_ms")
            .with_columns(
                *scores.calls, is_judged=scores.runs["is_process_ok"].is_not_null().gather(calls["run_index"])
            )
            .join(step_errors, on=["run_index", "position"], how="left")
            .with_columns(pl.col("has_step_error", "has_argument_error").fill_null(False))
        )
        self._sum("tool_measures", call_scores=call_scores, deviations=self.made["deviations"])

    def check_answers(self) -> None:
        checks = check_answers(self.samples, self.runs, self.settings.judge)
        self.made["answer_checks"] = contract("answer_checks").conform(checks.with_columns(self.keys))

    def give_verdicts(self) -> None:
        inputs = (self.table(name) for name in ("process_scores", "answer_checks", "judgments"))
        scores = self.made["run_scores"] = run_scores(self.runs, self.samples, *inputs)
        self._sum("wording_measures", run_scores=scores)
        self._sum("failure_measures", run_scores=scores)

    def _calls(self) -> pl.DataFrame:
        """A status that was worked out follows the setting error_pattern, so it can need storing again."""
        stored = self.table("calls")
        if self.segment + "/process" not in self.snapshot.manifest.stamps:
            return stored
        as_given = stored.with_columns(status=pl.when("is_status_given").then("status"))
        calls = as_given.with_columns(status=call_status(self.settings.scoring))
        if not calls["status"].equals(stored["status"]):
            self.made["calls"] = calls
        return calls

    def _sum(self, table: str, **frames: pl.DataFrame) -> None:
        self.made[table] = self.snapshot.compute(table, frames=frames)
