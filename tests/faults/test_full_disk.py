"""A full disk. EVALMART_TEST_SMALL_DISK names a folder on a file system of about 24 MB."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from evalmart import Workspace
from evalmart.cli import main
from tests.faults import inputs
from tests.faults.states import Inspector, assert_same_tables, copy_of, manifest_bytes, users_files
from tests.faults.story import NOW
from tests.support import land

_KB = 1024


@pytest.fixture
def disk():
    if not (folder := os.environ.get("EVALMART_TEST_SMALL_DISK")):
        pytest.skip("EVALMART_TEST_SMALL_DISK does not name a folder on a small file system")
    assert shutil.disk_usage(folder).total < 100 * _KB**2, "This disk is too large to fill."
    with tempfile.TemporaryDirectory(dir=folder) as own:
        yield Path(own)


def leave_free(disk, size):
    filler = disk / "filler"
    filler.unlink(missing_ok=True)
    filler.write_bytes(bytes(shutil.disk_usage(disk).free - size))
    return filler


@pytest.mark.parametrize(
    ("line", "levels_kb"),
    [
        (["run"], [0, 40, 100, 180, 600]),
        (["set", "retire", "support", "q1", "--publish"], range(0, 72, 12)),
        (["report", "v1"], [0, 40]),
        (["sql", "from runs", "-o", "runs.csv"], [0]),
        (["sql", "from runs", "-o", "runs.parquet"], [0]),
        (["set", "export", "support", "-o", "support.xlsx"], [0]),
        (["review", "export", "support", "-o", "sheet.xlsx"], [0]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value[0], str) else "",
)
def test_it_says_so_keeps_a_whole_state_and_the_next_run_completes(
    workspace, disk, capsys, monkeypatch, line, levels_kb
):
    def run(root):
        monkeypatch.chdir(root)
        capsys.readouterr()
        return main(["--now", NOW, *line]), capsys.readouterr().err

    land(workspace, "runs/v2.jsonl", inputs.runs(2, inputs.MISTAKEN))
    expected = copy_of(workspace.path, workspace.path.with_name("expected"))
    assert run(expected)[0] == 0
    for level in levels_kb:
        root = copy_of(workspace.path, disk / "workspace")
        inspector, filler = Inspector(root), leave_free(disk, level * _KB)
        files = set(root.glob("warehouse/*/*"))
        status, said = run(root)
        inspector.look()
        is_old = manifest_bytes(root) == manifest_bytes(workspace.path)
        if status == 0:
            assert level > 0
        else:
            assert status == 5, said
            assert "the disk is full" in said
        if is_old:
            assert set(root.glob("warehouse/*/*")) == files
        else:
            assert_same_tables(root, expected)
        assert [*root.glob("warehouse/*.tmp*"), *root.glob("[.]*"), *root.glob("reports/[.]*")] == []

        filler.unlink()
        status, said = run(root)
        assert status == 0, said
        assert_same_tables(root, expected)
        assert users_files(root) == users_files(expected)
        assert Workspace(root).check() == []


def test_a_workspace_can_be_read_on_a_full_disk(prepared, disk):
    workspace = Workspace(copy_of(prepared, disk / "workspace"))
    leave_free(disk, 0)
    assert workspace.sql("select count(*) from runs").item() == 8
    assert workspace.check() == []


@pytest.mark.parametrize("level_kb", [0, 12, 20, 28])
def test_a_workspace_that_was_half_made_is_finished_by_init(prepared, disk, capsys, level_kb):
    filler = leave_free(disk, level_kb * _KB)
    assert main(["init", str(disk / "new")]) == 5
    assert "the disk is full" in capsys.readouterr().err
    filler.unlink()
    assert main(["init", str(disk / "new")]) == 0
    assert users_files(disk / "new").items() <= users_files(prepared).items()
