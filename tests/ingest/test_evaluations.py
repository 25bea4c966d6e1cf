import polars as pl
import pytest

from tests.support import call, import_samples, ingest, land, rows_of, stored_state, write_jsonl

EVALS = "select eval_id, run_count from evals order by eval_id"
KEYS = "select sample_id, variant, trial, answer from runs order by all"


@pytest.fixture(autouse=True)
def samples(workspace):
    import_samples(
        workspace, [{"sample_id": name, "query": f"ask {name}", "variants": [f"{name}?"]} for name in "abc"]
    )


def night(answer, names="ab"):
    return [{"sample_id": name, "answer": answer} for name in names]


@pytest.mark.parametrize(
    ("file", "name"), [("results.jsonl", "results"), ("nightly/results.jsonl", "nightly")]
)
def test_tonights_results_never_overwrite_last_nights(workspace, file, name):
    for answer in ("monday", "tuesday", "wednesday"):
        land(workspace, f"runs/{file}", night(answer))
        workspace.run()

    assert rows_of(workspace, "select distinct eval_id, answer from runs order by all") == [
        (name, "monday"),
        (f"{name}-2027-01-02", "tuesday"),
        (f"{name}-2027-01-02-2", "wednesday"),
    ]


def test_one_name_in_two_folders_is_two_evaluations_and_the_same_content_is_one(workspace, tmp_path):
    files = [write_jsonl(tmp_path / day / "results.jsonl", night(day)) for day in ("monday", "tuesday")]
    workspace.ingest("runs", files)
    before = stored_state(workspace)
    workspace.ingest("runs", files[0])

    assert rows_of(workspace, EVALS) == [("results", 2), ("results-2027-01-02", 2)]
    assert stored_state(workspace) == before


def test_shards_add_up(workspace):
    land(workspace, "runs/v2/part-1.jsonl", night("x", "ab"))
    workspace.run()
    land(workspace, "runs/v2/part-2.jsonl", night("x", "c"))
    land(workspace, "runs/other.jsonl", [{"eval_id": "v2", "sample_id": "c", "answer": "y"}])
    workspace.run()

    assert rows_of(workspace, "select eval_id, run_count, unrun_sample_count from metrics_overall") == [
        ("v2", 4, 0)
    ]


def test_a_grown_file_adds_only_its_new_rows_as_further_trials(workspace):
    land(workspace, "runs/r.jsonl", night("same", "aa"))
    workspace.run()
    land(workspace, "runs/r.jsonl", night("same", "aaab"))
    workspace.run()

    assert rows_of(workspace, KEYS) == [
        ("a", 0, 0, "same"),
        ("a", 0, 1, "same"),
        ("a", 0, 2, "same"),
        ("b", 0, 0, "same"),
    ]


def test_a_run_with_nothing_new_changes_nothing(workspace):
    file = land(workspace, "runs/r.jsonl", night("x"))
    workspace.run()
    before = stored_state(workspace)
    file.touch()
    land(workspace, "runs/.r.jsonl.swp", night("y"))

    assert not workspace.run().has_changed
    file.unlink()
    workspace.run()
    assert stored_state(workspace) == before


def test_the_same_run_in_another_format_is_ignored(workspace, tmp_path):
    rows = [{"sample_id": "a", "trial": 1, "calls": [call("t", {"n": 1})], "latency_ms": 5}]
    ingest(workspace, rows)
    pl.DataFrame(rows).write_parquet(tmp_path / "again.parquet")

    [file] = workspace.ingest("runs", tmp_path / "again.parquet", eval_id="v1").files
    assert (file.loaded, file.ignored, file.rejected) == (0, 1, 0)


@pytest.mark.parametrize("trial", [{"trial": 0}, {}])
def test_replace_swaps_a_run_and_its_judgments_lapse(workspace, trial):
    ingest(workspace, [row | trial for row in night("old")])
    ingest(workspace, [{"sample_id": name, "grade": "golden"} for name in "ab"], kind="judgments")
    ingest(workspace, [{"sample_id": "a", "answer": "new"} | trial], replace=True)

    assert rows_of(workspace, "select answer, grade from run_details order by sample_id") == [
        ("new", None),
        ("old", "golden"),
    ]
    assert workspace.sql("from judgments").height == 2


def test_with_a_named_set_a_run_is_linked_by_its_wording(workspace):
    result = ingest(
        workspace, [{"query": query, "answer": "x"} for query in (" ask  a", "b？", "unheard of")], set="main"
    )

    assert rows_of(workspace, "select sample_id, variant from runs order by all") == [("a", 0), ("b", 1)]
    assert result.rejected == 1


def test_an_evaluation_stays_pinned_to_its_set_version(workspace):
    ingest(workspace, night("x", "a"))
    import_samples(workspace, [{"sample_id": "d", "query": "later"}])

    assert ingest(workspace, night("x", "bd")).rejected == 1
    assert ingest(workspace, night("x", "c"), set="main@2").rejected == 1
    assert rows_of(workspace, "select set_version, run_count from evals") == [(1, 2)]


def test_runs_with_no_sample_are_masked_production_traffic(workspace):
    live = {"query": "call 13812345678", "calls": [call("t", result="Error: down"), call("t")]}
    ingest(workspace, [live, live, {"sample_id": "a", "answer": "13812345678"}], eval_id="mixed")

    assert rows_of(
        workspace,
        "select eval_id, kind, run_count, recovery_rate, pass_rate from metrics_overall order by all",
    ) == [
        ("mixed", "offline", 1, None, None),
        ("mixed-production", "production", 2, 1.0, None),
    ]
    assert rows_of(workspace, "select distinct coalesce(query, answer) from runs order by all") == [
        ("13812345678",),
        ("call [PHONE_1]",),
    ]


def test_an_evaluations_time_is_its_first_runs_in_the_workspaces_zone(workspace):
    (workspace.path / "evalmart.toml").write_text('timezone = "Asia/Shanghai"')
    ingest(
        workspace,
        [
            {"sample_id": "a", "answer": "x", "started_at": "2026-12-01 09:00"},
            {"sample_id": "b", "started_at": "2026-12-01 08:00"},
        ],
    )
    ingest(workspace, night("untimed"), eval_id="v2")

    assert rows_of(workspace, "select evaluated_at::varchar from evals order by eval_id") == [
        ("2026-12-01 00:00:00+00",),
        ("2027-01-02 08:00:00+00",),
    ]


def test_a_dropped_evaluation_stays_dropped_until_it_is_ingested(workspace, cli):
    file = land(workspace, "runs/one.jsonl", night("x"))
    land(workspace, "runs/two.jsonl", night("y"))
    workspace.run()

    assert cli("eval", "drop", "one").status == 0
    workspace.run()
    for table in ("evals", "runs", "run_scores", "metrics_overall", "metrics_by_scenario", "quality_checks"):
        assert rows_of(workspace, f"select distinct eval_id from {table}") == [("two",)]
    assert cli("eval", "drop", "one").status == 2
    workspace.ingest("runs", file)
    assert rows_of(workspace, EVALS) == [("one", 2), ("two", 2)]


def test_the_users_own_columns_can_be_queried(workspace):
    ingest(
        workspace,
        [{"sample_id": "a", "answer": "x", "region": "华东", 'it\'s "odd"/~': 3}, {"sample_id": "b"}],
    )

    query = 'select region, "it\'s ""odd""/~" + 1 from run_details order by sample_id'
    assert rows_of(workspace, query) == [("华东", 4), (None, None)]


def test_a_shelved_run_is_not_taken_for_an_answer_to_the_changed_question(workspace):
    import_samples(workspace, [{"sample_id": "a", "query": "A?"}, {"sample_id": "b", "query": "B?"}], "asked")
    runs = [{"sample_id": name, "answer": "yes", "set_name": "asked"} for name in "ab"]
    ingest(workspace, runs, "night")
    workspace.edit_sample("asked", "b", {"query": "Not B?"}, publish=True)
    workspace.rescore_eval("night")

    (file,) = ingest(workspace, [*runs, runs[1] | {"answer": "no"}], "night").files

    assert (file.loaded, file.ignored, file.problems["source_row"].to_list()) == (1, 1, [2])
