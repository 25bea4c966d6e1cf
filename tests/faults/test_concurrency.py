"""Writers and readers at once, each in a process of its own."""

import sys
from contextlib import ExitStack

import pytest

from tests.faults import clients, inputs
from tests.faults.processes import command, finish, started, status_of
from tests.support import land, rows_of, write_jsonl


def test_every_writer_is_kept_and_readers_see_only_whole_commits(workspace, tmp_path):
    root, finished = workspace.path, tmp_path / "finished"
    land(workspace, "runs/landed.jsonl", inputs.runs(2))
    lines = [["run"], ["run"], ["rebuild"]]
    for name in ("a", "b"):
        lines.append(["ingest", "runs", str(write_jsonl(tmp_path / f"{name}.jsonl", inputs.runs(3)))])
        samples = write_jsonl(tmp_path / f"new-{name}.jsonl", [{"sample_id": name, "query": f"{name}?"}])
        lines.append(["set", "import", "support", str(samples)])
    assert workspace.check() == []
    logs = {read: tmp_path / f"{read.__name__}.log" for read in (clients.by_api, clients.by_duckdb)}
    with ExitStack() as stack:
        readers = [
            stack.enter_context(started(clients.read_until, read, root, finished, log))
            for read, log in logs.items()
        ]
        for writer in [stack.enter_context(command(root, line)) for line in lines]:
            assert status_of(writer.process) == 0, writer.output.read_text()
        finished.touch()
        assert [status_of(reader) for reader in readers] == [0, 0]

    for log in logs.values():
        seen = [{*map(int, line.split())} for line in log.read_text().splitlines()]
        assert all(figures in ({8}, {16}, {24}, {32}) for figures in seen)
        assert seen == sorted(seen, key=min)
        assert seen[-1] == {32}
    assert rows_of(workspace, "select set_version, sample_count from set_versions") == [
        (1, 8),
        (2, 9),
        (3, 10),
    ]
    assert workspace.check() == []


@pytest.mark.skipif(sys.platform != "linux", reason="A process's state is read from /proc")
def test_a_stuck_writer_holds_up_no_reader_and_its_death_frees_the_next_writer(workspace):
    root = workspace.path
    stored = set(root.glob("warehouse/samples/*"))
    with command(root, ["set", "retire", "support", "q1", "--publish"], stops=True) as stuck:
        assert any(set(root.glob("warehouse/samples/*")) > stored for _ in stuck.freezes(lambda: 60))
        assert finish(root, ["sql", "from samples"])[0] == 0
        with command(root, ["set", "retire", "support", "q2", "--publish"]) as waiting:
            while "Waiting" not in waiting.output.read_text():
                waiting.process.join(0.05)
                assert waiting.process.is_alive()
            stuck.process.kill()
            assert status_of(waiting.process) == 0
    assert rows_of(workspace, "select sample_id from samples where status = 'retired'") == [("q2",)]
