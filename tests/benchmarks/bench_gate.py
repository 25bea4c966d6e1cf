"""The gate on two evaluations of this many runs each."""

import polars as pl

from evalmart import Workspace
from tests.benchmarks.harness import timed, timed_cli
from tests.benchmarks.workload import write_workload


def run(size, seed, folder):
    samples, baseline = write_workload(folder, size, seed)
    candidate = folder / "candidate.parquet"
    pl.scan_parquet(baseline).with_columns(pl.col("grade").shift(1)).sink_parquet(candidate)
    workspace = Workspace.init(folder / "workspace")
    workspace.import_set("bench", samples)
    workspace.ingest("runs", [baseline, candidate])

    verdicts = (0, 1, 3)
    yield timed_cli(
        "gate", size, "-C", workspace.path, "gate", "candidate", "--baseline", "runs", allowed=verdicts
    )
    yield timed("gate", size, lambda: workspace.gate("runs", baseline="candidate"))
    files = [candidate, "--baseline", baseline, "--samples", samples]
    yield timed_cli("gate with no workspace", size, "gate", *files, allowed=verdicts)
