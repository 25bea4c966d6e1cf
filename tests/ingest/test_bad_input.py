import json

import pytest

from evalmart import RefusedError
from tests.support import call, import_samples, ingest, land, rows_of, stored_state, write_jsonl

SAMPLES = [{"sample_id": name, "query": f"question {name}", "paths": [[{"tool": "order"}]]} for name in "abc"]


@pytest.fixture(autouse=True)
def samples(workspace):
    import_samples(workspace, SAMPLES)


def test_bad_rows_are_set_aside_with_their_place_and_the_rest_load(workspace, cli):
    lines = [
        json.dumps({"sample_id": "a", "trial": 0, "calls": [call("order")]}),
        json.dumps({"sample_id": "b", "trial": "first"}),
        json.dumps({"sample_id": "nobody-13800138000"}),
        json.dumps({"sample_id": "a", "trial": 0, "calls": []}),
        json.dumps({"sample_id": "b", "variant": 3}),
        json.dumps({"sample_id": "c", "calls": []}),
        '{"sample_id": "c", "calls": [{"to',
    ]
    (workspace.path / "landing/runs/night.jsonl").write_text("\n".join(lines))

    finished = cli("run")

    assert finished.status == 4
    assert "row 2, trial" in finished.err
    assert rows_of(workspace, "select sample_id from runs order by all") == [("a",), ("c",)]
    rejected = workspace.sql("from rejected_rows order by row")
    assert rejected["row"].to_list() == [2, 3, 4, 5, 7]
    assert set(rejected["file"]) == {"landing/runs/night.jsonl"}
    assert "no such sample" in rejected["reason"][1]
    assert "--replace" in rejected["reason"][2]
    assert "13800138000" not in str(rejected.rows())
    assert cli("run").status == 0


@pytest.mark.parametrize(
    ("name", "content"), [("e.jsonl", b""), ("c.parquet", b"PAR1 cut"), ("z.json.gz", b"\x1f\x8b\x08")]
)
def test_an_empty_or_corrupt_file_is_set_aside_whole(workspace, cli, name, content):
    (workspace.path / "landing/runs" / name).write_bytes(content)
    land(workspace, "runs/good.jsonl", [{"sample_id": "a", "answer": "x"}])

    assert cli("run").status == 4
    assert rows_of(workspace, "select file, row from rejected_rows") == [(f"landing/runs/{name}", None)]
    assert rows_of(workspace, "select eval_id from evals") == [("good",)]


def test_a_file_still_being_copied_is_finished_by_the_next_run(workspace):
    file = land(workspace, "runs/night.jsonl", [{"sample_id": name, "answer": name} for name in "abc"])
    whole = file.read_bytes()
    file.write_bytes(whole[:-12])
    assert workspace.run().load.rejected == 1

    file.write_bytes(whole)
    assert workspace.run().load.loaded == 1
    assert rows_of(workspace, "select eval_id, run_count from evals") == [("night", 3)]
    assert workspace.sql("from rejected_rows").is_empty()


def test_runs_of_an_unknown_sample_load_once_the_set_has_it(workspace):
    land(workspace, "runs/night.jsonl", [{"sample_id": "d", "answer": "x"}])
    assert workspace.run().load.rejected == 1

    import_samples(workspace, [{"sample_id": "d", "query": "new"}])
    assert workspace.run().load.loaded == 1
    assert workspace.sql("from rejected_rows").is_empty()


def test_a_bad_sample_refuses_the_import_and_every_problem_is_listed(workspace, cli, tmp_path):
    before = stored_state(workspace)
    samples = [
        {"query": "fine"},
        {"sample_id": "x"},
        {"query": "q", "question_type": "riddle"},
        {"query": "r", "paths": [[{"tool": "t", "args": {"a": {"$near": 1}}}]]},
    ]
    finished = cli("set", "import", "main", write_jsonl(tmp_path / "bad.jsonl", samples))

    assert finished.status == 2
    for problem in ("row 2, query", "row 3, question_type", "row 4, paths", "$near"):
        assert problem in finished.err
    assert stored_state(workspace) == before


def test_a_bad_call_changes_nothing(workspace, cli):
    before = stored_state(workspace)
    assert cli("ingest", "runs", "absent.jsonl").status == 2
    assert cli("ingest", "rumours", workspace.path / "evalmart.toml").status == 2
    with pytest.raises(RefusedError, match="no version 9"):
        ingest(workspace, [{"sample_id": "a"}], set="main@9")
    assert stored_state(workspace) == before


def test_a_run_with_no_calls_is_scored_and_unrecorded_calls_are_not(workspace):
    ingest(workspace, [{"sample_id": "a", "calls": []}, {"sample_id": "b", "calls": None}])

    assert rows_of(workspace, "select penalty, is_passed from run_scores order by sample_id") == [
        (3, False),
        (None, None),
    ]
