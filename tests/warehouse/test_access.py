import json
import shutil
import subprocess
import sys
import threading

import duckdb
import polars as pl
import pytest

from evalmart import RefusedError, Workspace
from evalmart.warehouse import relations
from evalmart.warehouse.transaction import writer_lock
from tests.support import import_samples, ingest, rows_of, stored_state


@pytest.fixture
def evaluated(workspace):
    import_samples(workspace, [{"sample_id": "a", "query": "=1+1"}])
    ingest(workspace, [{"sample_id": "a", "grade": "golden"}])
    return workspace


def from_catalog(folder, query):
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        return connection.execute(query).fetchall()


def test_the_analysts_file_has_every_table_with_comments(evaluated):
    assert from_catalog(evaluated.path, "select grade, pass_rate from run_details, metrics_overall") == [
        ("golden", 1)
    ]
    uncommented = "select table_name from duckdb_columns() where comment is null and not internal"
    assert set(relations.public_relations()).isdisjoint(
        name for (name,) in from_catalog(evaluated.path, uncommented)
    )


def test_an_analyst_holding_it_open_does_not_block_a_build(evaluated):
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, evaluated.path / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as analyst:
        analyst.stdout.readline()
        ingest(evaluated, [{"sample_id": "a", "answer": "x"}], eval_id="v2")
        assert from_catalog(evaluated.path, "select count(*) from runs") == [(2,)]


def test_a_copied_workspace_never_reads_the_original(evaluated, tmp_path):
    copy = shutil.copytree(evaluated.path, tmp_path / "it's a [copy] of k=v 副本")
    shutil.rmtree(evaluated.path)

    assert rows_of(Workspace(copy), "select count(*) from runs") == [(1,)]
    assert from_catalog(copy, "select count(*) from runs") == [(1,)]


def test_any_command_repairs_the_analysts_file(evaluated):
    (evaluated.path / "warehouse.duckdb").write_text("spoilt")
    evaluated.evals()
    assert from_catalog(evaluated.path, "select count(*) from runs") == [(1,)]


@pytest.mark.parametrize(
    "query",
    [
        "drop view runs",
        "select 1; select 2",
        "copy runs to 'x.csv'",
        "from nowhere",
        "select if(i < 300000, '1', 'x')::int from range(400000) t(i)",
        "selec",
    ],
)
def test_sql_takes_one_select(evaluated, cli, query):
    finished = cli("sql", query)
    assert (finished.status, finished.out) == (2, "")
    assert "Traceback" not in finished.err


def test_sql_output_formats(evaluated, cli, tmp_path):
    query = "select query, sum(12345678901234567) as n, ['中'] as tags, 0 / 0 as nan"
    query += " from current_samples group by all"

    assert json.loads(cli("sql", query, "--format", "json").out) == [
        {"query": "=1+1", "n": 12345678901234567, "tags": ["中"], "nan": None}
    ]
    assert json.loads(cli("sql", "from calls", "--format", "json").out) == []
    assert (
        cli("sql", query, "--format", "csv")
        .out.splitlines()[1]
        .startswith('\'=1+1,12345678901234567,"[""中""]"')
    )
    assert cli("sql", query, "-o", tmp_path / "out.parquet").status == 0
    assert pl.read_parquet(tmp_path / "out.parquet")["n"].item() == 12345678901234567
    assert cli("sql", "select chr(27) || '[2J' as text").out.splitlines()[2] == "\\x1b[2J"
    assert evaluated.sql("select interval 2 days as x, 1 as x").rows() == [("2 days", 1)]
    assert "metrics_overall" in cli("sql", "show tables").out


def test_a_second_writer_waits_and_says_so(evaluated, caplog):
    caplog.set_level("INFO", "evalmart")
    waiting = threading.Event()
    caplog.handler.addFilter(lambda record: waiting.set() or True)
    writer = threading.Thread(target=evaluated.drop_eval, args=["v1"])
    with writer_lock(evaluated.path):
        writer.start()
        assert waiting.wait(30)
        assert evaluated.evals().height == 1
    writer.join()

    assert "Waiting" in caplog.text
    assert evaluated.evals().is_empty()


def test_an_unknown_setting_or_a_newer_format_is_refused(workspace, cli):
    before = stored_state(workspace)
    (workspace.path / "evalmart.toml").write_text("[scoring]\nmax_atempts = 2")
    finished = cli("run")
    assert finished.status == 2
    assert "scoring.max_atempts" in finished.err
    assert stored_state(workspace) == before

    (workspace.path / "evalmart.toml").write_text("")
    (workspace.path / "warehouse/manifest.json").write_text('{"format": 99, "tables": "unheard of"}')
    with pytest.raises(RefusedError, match="Upgrade"):
        workspace.evals()
