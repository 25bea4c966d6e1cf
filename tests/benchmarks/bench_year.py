"""Many small landed files, each an evaluation: at a million runs, a year of hourly ones."""

import polars as pl

from evalmart import Workspace
from tests.benchmarks.harness import timed_cli
from tests.benchmarks.workload import write_workload

RUNS_A_FILE = 100
HOURS_A_YEAR = 8760


def run(size, seed, folder):
    samples, runs = write_workload(folder, RUNS_A_FILE, seed)
    workspace = Workspace.init(folder / "workspace")
    workspace.import_set("bench", samples)
    hourly = pl.read_parquet(runs)
    file_count = min(size // RUNS_A_FILE, HOURS_A_YEAR)

    def land(hour):
        later = hourly.with_columns(pl.col("started_at") + pl.duration(hours=hour))
        later.write_parquet(workspace.path / f"landing/runs/hour-{hour:04d}.parquet")

    def command(name, items, *arguments):
        return timed_cli(f"{file_count:,} hourly files: {name}", items, "-C", workspace.path, *arguments)

    for hour in range(file_count):
        land(hour)
    yield command("load them all", file_count * RUNS_A_FILE, "run")
    land(file_count)
    yield command("run with one more", RUNS_A_FILE, "run")
    yield command("run with nothing new", 1, "run")
    yield command("query a mart", 1, "sql", "select tool, sum(penalty) from metrics_by_tool group by tool")
