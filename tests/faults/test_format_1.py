"""A workspace of format 1 stays usable. `story.py` tells how the archive came to hold what it does."""

import io
import tarfile

import polars as pl
import pytest

from evalmart import Workspace
from evalmart.warehouse.relations import public_relations
from tests.faults import inputs
from tests.faults.make_format_1 import ARCHIVE
from tests.faults.states import parts_of
from tests.faults.story import NOW
from tests.support import land, rows_of

# v1 has lost a retired and a reworded sample's runs to `eval rescore`.
RUN_COUNTS = [("traced", 1), ("v1", 6), ("v2", 8)]
ROWS = {
    "select eval_id, count(*) from runs group by all": RUN_COUNTS,
    "select eval_id, count(*) from calls group by all": RUN_COUNTS,
    "select sample_id from shelved_runs": [("q6",), ("q7",)],
    "select distinct region from runs where eval_id = 'v1'": [("north",)],
    "select eval_id, count_if(is_process_ok) from run_scores where eval_id like 'v_' group by all": [
        ("v1", 6),
        ("v2", 2),
    ],
    "select distinct eval_id, sample_id from deviations": [("v2", f"q{n}") for n in inputs.MISTAKEN],
    "select set_name, count(*) from samples where set_version = 1 group by all": [
        ("bad-cases", 6),
        ("mined", 1),
        ("support", 8),
    ],
    "select query, priority from samples where set_name = 'support' and set_version = 1": sorted(
        (sample["query"], sample["priority"]) for sample in inputs.SAMPLES
    ),
    "select annotator, count(*) from annotations group by all": [
        ("reviewer-a", 2),
        ("reviewer-b", 2),
        ("reviewer-c", 9),
    ],
    "select count(distinct sample_id) from judgments where source = 'model'": [(2,)],
    "select set_name, eval_id from baselines": [("support", "v1")],
    "select eval_id from metrics_unstable": [("v2",)],
    "select count(*) from logs": [(13,)],
    "select count(*) from rejected_rows": [(1,)],
    "select count(*) from gate_decisions": [(1,)],
    "select count(*) from kb_decisions": [(2,)],
    "select count(*) from incidents": [(1,)],
}


@pytest.fixture
def workspace(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return Workspace(tmp_path, now=NOW)


def rows_found(workspace):
    return {query: sorted(rows_of(workspace, query)) for query in ROWS}


def test_it_opens_whole_and_holds_what_its_input_implies(workspace):
    assert workspace.check() == []
    assert (workspace.path / "warehouse.duckdb").exists()
    for table in public_relations():
        workspace.sql(f"from {table}")
    assert rows_found(workspace) == ROWS


def test_the_same_rows_are_known_when_they_come_again(workspace):
    """In new files, so that it is each row's stored hash that is recognised."""
    before = parts_of(workspace.path)
    again = {
        name: inputs.LANDED[name] for name in ("tickets/desk.jsonl", "faq/site.jsonl", "runs/traced.jsonl")
    }
    again["runs/v2.jsonl"] = [run | {"eval_id": "v2"} for run in inputs.LANDED["runs/v2.jsonl"]]
    for name, rows in again.items():
        land(workspace, name.replace("/", "/again-"), [*rows, *rows[:1]] if "v2" not in name else rows[::-1])
    load = workspace.run().load
    assert (len(load.files), load.loaded, sum(file.replaced for file in load.files)) == (4, 0, 0)
    after = parts_of(workspace.path)
    assert [
        table for table in ("runs", "calls", "logs", "tickets", "faq") if after[table] != before[table]
    ] == []

    hashes = (
        "select sample_id, sample_hash from samples where set_name = '{}' and set_version = 1 order by all"
    )
    workspace.import_set("again", workspace.path / "landing/samples.jsonl")
    assert rows_of(workspace, hashes.format("again")) == rows_of(workspace, hashes.format("support"))


def test_it_rebuilds_and_takes_new_runs(workspace):
    workspace.rebuild()
    assert rows_found(workspace) == ROWS
    workspace.ingest("runs", land(workspace, "runs/v3.jsonl", inputs.runs(20, [0])), set="support@1")
    assert rows_of(
        workspace, "select count(*), count_if(is_process_ok) from run_scores where eval_id = 'v3'"
    ) == [(8, 7)]
    assert workspace.check() == []


def test_the_archive_is_small_and_names_no_folder_of_a_machine():
    assert ARCHIVE.stat().st_size < 400_000
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            content = archive.extractfile(member).read()
            if member.name.endswith(".parquet"):
                content = pl.read_parquet(io.BytesIO(content)).write_ndjson().encode()
            for folder in (b"/tmp", b"/home/", b"/Users/", b"/var/", b"127.0.0.1"):
                assert folder not in content, member.name
