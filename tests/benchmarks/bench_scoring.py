"""`evalmart.score` beside other tools' scoring loops, and beside the floor of merely parsing the same file.

EVALMART_PEERS_PYTHON names a Python that has the other tools installed; the default is this one.
"""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl

import evalmart
from examples.tau_bench import convert
from tests.benchmarks import peers
from tests.benchmarks.harness import Measurement, timed, timed_python
from tests.benchmarks.workload import write_workload

# The fastest scores the whole file. The others' rates don't change with size, and they would take minutes.
SLOW_PEER_RUNS = 20_000
FASTEST_PEER = "Ragas ToolCallAccuracy"
REPEATS = 3
FLOOR = """
    select count(json_type(made.args)) + count(json_type(try_cast(made.result as json)))
    from (select unnest(calls) as made from read_parquet($runs))
"""
SCORE = "import evalmart, sys; evalmart.score(*sys.argv[1:])"


def run(size, seed, folder):
    samples, runs = write_workload(folder, size, seed)
    yield timed("Floor: read and parse each JSON value", size, lambda: _floor(runs), via="sql")

    # Like the other tools, it is timed with its imports done. Scoring other samples also clears its caches.
    (folder / "other").mkdir()
    other = write_workload(folder / "other", 100, seed + 1)
    for _ in range(REPEATS):
        _score(*other)
        yield timed("score", size, lambda: _score(samples, runs))
    yield timed_python("score, in a new process", size, "-c", SCORE, samples, runs)
    yield from _peers(samples, runs, size)

    stuck = _stuck(min(size, 200), seed)
    yield timed("score, 20 steps against 100 calls of one tool", len(stuck[1]), lambda: _score(*stuck))
    if public_data := os.environ.get("EVALMART_TEST_DATA"):
        real = _real_runs(Path(public_data), min(size, 100_000), folder)
        yield timed("score, tau-bench runs repeated", min(size, 100_000), lambda: _score(*real))


def _floor(runs):
    duckdb.connect().execute(FLOOR, {"runs": str(runs)}).fetchall()


def _score(samples, runs):
    scores = evalmart.score(samples, runs)
    assert scores.rejected_rows.is_empty() and scores.run_scores["is_exact"].all()


def _peers(samples, runs, size):
    python = os.environ.get("EVALMART_PEERS_PYTHON", sys.executable)
    for name in [*[FASTEST_PEER] * (REPEATS - 1), *peers.PEERS]:
        limit = size if name == FASTEST_PEER else SLOW_PEER_RUNS
        command = [python, peers.__file__, name, samples, runs, str(limit)]
        done = subprocess.run(command, cwd=runs.parent, capture_output=True, text=True)
        if done.returncode == peers.NOT_INSTALLED:
            print(f"Skipped {name}, which is not installed for {python}", file=sys.stderr)
        elif done.returncode:
            raise RuntimeError(f"{name} failed:\n{done.stderr}")
        else:
            count, seconds, _ = done.stdout.split()[-3:]
            yield Measurement(name, "peer", int(count), float(seconds))


def _stuck(count, seed):
    """Agents that cycle through a few of the right calls, each in a different way."""
    path = [{"tool": "get_page", "args": {"page": page}} for page in range(20)]
    runs = [
        {
            "sample_id": "pages",
            "calls": [{"tool": "get_page", "args": {"page": n // 10 + i % (1 + n % 10)}} for i in range(100)],
        }
        for n in range(seed % 10, seed % 10 + count)
    ]
    return [{"sample_id": "pages", "query": "Read it all", "paths": [path]}], runs


def _real_runs(public_data, count, folder):
    samples, runs = convert(public_data / "tau-bench" / "gpt-4o-airline.json.gz")
    frame = pl.DataFrame(runs, infer_schema_length=None)
    frame = frame[pl.int_range(count, eager=True) % len(runs)].with_columns(trial=pl.int_range(count))
    frame.write_parquet(folder / "tau.parquet")
    return samples, folder / "tau.parquet"
