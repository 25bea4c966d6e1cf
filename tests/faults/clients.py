"""What the processes of `test_concurrency.py` do."""

import time

import duckdb

from evalmart import Workspace

# Each figure comes from another table, so they agree only within one commit.
_ONE_COMMIT = """
    select
        (select count(*) from runs), (select count(*) from calls), (select count(*) from run_scores),
        (select sum(run_count) from evals), (select sum(run_count) from metrics_overall),
"""


def by_api(root):
    return Workspace(root).sql(_ONE_COMMIT).row(0)


def by_duckdb(root):
    with duckdb.connect(root / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(_ONE_COMMIT).fetchall()[0]


def read_until(read, root, finished, log):
    with log.open("w", buffering=1) as lines:
        while True:
            is_last = finished.exists()
            print(*read(root), file=lines)
            if is_last:
                return
            time.sleep(0.5)
