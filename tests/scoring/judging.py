"""Hand samples and runs, written as a user would, straight to the engine."""

import json
from datetime import datetime

import polars as pl

from evalmart.contracts import input_contract
from evalmart.core.settings.scoring import ScoringSettings
from evalmart.scoring import call_status, path_problems, score_process

NAMES = pl.List(pl.String)
TIME = pl.Datetime("us", "UTC")
CALL = {name: field.dtype for name, field in input_contract("run").columns["calls"].fields.items()}
NOON = "2026-12-01T12:00:00+00:00"


def as_text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value)


def as_time(text):
    return text and datetime.fromisoformat(text)


def call(tool, args=(), result=(), **fields):
    args, result = ({} if args == () else args), ({"ok": True} if result == () else result)
    return {"tool": tool, "args": args, "result": result, **fields}


def failed(tool, args=(), **fields):
    return call(tool, args, "timed out", status="timeout", **fields)


def score_cases(cases, **settings):
    """Each case is a sample and a run. A sample of None makes a production run."""
    settings = ScoringSettings(**settings)
    samples = [sample or {} for sample, _ in cases]
    for sample in samples:
        assert sample.get("paths") is None or path_problems(as_text(sample["paths"])) == []
    sample_frame = pl.DataFrame(
        [{**s, "paths": as_text(s.get("paths")), "tools": as_text(s.get("tools"))} for s in samples],
        schema={"paths": pl.String, "tools": pl.String, "free_tools": NAMES, "guarded_tools": NAMES},
    )
    runs = pl.DataFrame(
        [
            {
                "sample_index": None if sample is None else index,
                "started_at": as_time(run.get("started_at")),
                "call_count": None if run["calls"] is None else len(run["calls"]),
            }
            for index, (sample, run) in enumerate(cases)
        ],
        schema={"sample_index": pl.UInt32, "started_at": TIME, "call_count": pl.Int64},
    )
    calls = pl.DataFrame(
        [
            {
                **made,
                "run_index": index,
                "position": position,
                **{name: as_text(made.get(name)) for name in ("args", "result")},
                **{name: as_time(made.get(name)) for name in ("started_at", "as_of")},
            }
            for index, (_, run) in enumerate(cases)
            for position, made in enumerate(run["calls"] or [], 1)
        ],
        schema={"run_index": pl.UInt32, "position": pl.Int64, **CALL},
    )
    return score_process(sample_frame, runs, calls.with_columns(call_status(settings)), settings)


class Judged:
    """One run's verdict: its columns as attributes, with its deviations and calls."""

    def __init__(self, scores):
        self.__dict__.update(scores.runs.row(0, named=True))
        self.deviations, self.calls = scores.deviations, scores.calls
        self.kinds = scores.deviations["kind"].to_list()
        self.details = scores.deviations["detail"].to_list()


def judge(path, calls, settings=None, **sample):
    """One run against one path, or against `paths` if the path is None."""
    sample = sample if path is None else {"paths": [path], **sample}
    return Judged(score_cases([(sample, {"started_at": NOON, "calls": calls})], **(settings or {})))
