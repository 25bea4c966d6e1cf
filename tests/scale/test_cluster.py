"""A real Dask scheduler and two worker processes, on loopback."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from evalmart import Workspace
from evalmart.core.bundled import DATA
from tests.support import assert_same_results


@pytest.fixture(scope="module")
def landed(tmp_path_factory):
    workspace = Workspace.init(tmp_path_factory.mktemp("landed"), now="2027-01-02")
    (workspace.path / "evalmart.toml").write_text("storage.segment_rows = 80")
    workspace.import_set("demo", DATA / "demo/samples.jsonl")
    shutil.copy(DATA / "demo/runs/agent-v1.jsonl", workspace.path / "landing/runs")
    return workspace.path


def test_the_tables_equal_a_local_build_even_when_a_worker_is_killed(landed, tmp_path):
    local, spread, wounded = (
        Workspace(shutil.copytree(landed, tmp_path / name), now="2027-01-02") for name in ("a", "b", "c")
    )
    local.run()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as watcher:
        process_ids = watcher.run(os.getpid)
        with ThreadPoolExecutor() as background:
            running = background.submit(wounded.run, cluster=cluster.scheduler_address)
            while not (busy := [worker for worker, tasks in watcher.processing().items() if tasks]):
                assert not running.done(), running.result()
            os.kill(process_ids[busy[0]], signal.SIGKILL)
            running.result()
        spread.run(cluster=cluster.scheduler_address)
        done = watcher.run(lambda dask_worker: dask_worker.state.executed_count)

    assert sum(done.values()) >= len(spread._snapshot().segments()) == 6
    for workspace in (spread, wounded):
        assert_same_results(local, workspace)
        assert workspace.check() == []
