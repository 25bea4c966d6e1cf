"""The main job, from landed Parquet to committed marts, then the use of a warehouse of that size."""

import shutil

import polars as pl

from evalmart import Workspace
from tests.benchmarks.harness import timed, timed_cli
from tests.benchmarks.workload import write_workload

MART_QUERY = "select tool, penalty from metrics_by_tool order by penalty desc"
RUN_QUERY = "select kind, tool, sum(penalty) from deviations group by all"
DETAIL_QUERY = "select scenario, avg(length(answer)) from run_details where is_lucky group by all"


def run(size, seed, folder):
    samples, runs = write_workload(folder, size, seed)
    workspace = Workspace.init(folder / "workspace")
    workspace.import_set("bench", samples)
    spare = shutil.copytree(workspace.path, folder / "spare")

    def command(name, items, *arguments, allowed=(0,)):
        return timed_cli(name, items, "-C", workspace.path, *arguments, allowed=allowed)

    yield command("ingest runs", size, "ingest", "runs", runs, "--eval", "v1")
    more = (
        pl.scan_parquet(runs)
        .head(1000)
        .drop("trial")
        .with_columns(answer=pl.lit("Another answer."))
        .collect()
    )
    more.write_parquet(folder / "more.parquet")
    yield command(
        "add runs to that evaluation", len(more), "ingest", "runs", folder / "more.parquet", "--eval", "v1"
    )
    yield command(
        "add runs as a new evaluation", len(more), "ingest", "runs", folder / "more.parquet", "--eval", "few"
    )
    yield command("query a mart", 1, "sql", MART_QUERY)
    yield timed("query a mart", 1, lambda: workspace.sql(MART_QUERY), via="sql")
    yield command("query deviations", size, "sql", RUN_QUERY)
    yield command("query run_details", size, "sql", DETAIL_QUERY)
    yield command("run, writing the reports", size, "run")
    yield command("run with nothing new", 1, "run")
    yield command("check", size, "check")
    if size <= 1_000_000:
        yield command("rebuild", size, "rebuild")
        yield timed("ingest runs", size, lambda: Workspace(spare).ingest("runs", runs))
    if size <= 100:
        yield command("--help", 1, "--help")
        yield command("demo", 1, "demo", folder / "demo")
