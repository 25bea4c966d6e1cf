import json

import pytest

from evalmart import Workspace
from evalmart.warehouse.transaction import writer_lock
from tests.judging.fake_endpoint import completion, verdict
from tests.support import call, import_samples, ingest, land, rows_of, stored_state

SAMPLE = {"sample_id": "a", "query": "退货期限？", "golden_answer": "7天。", "key_points": ["期限是七天"]}
RUN = {"sample_id": "a", "answer": "一个星期。", "retrieved": [{"doc_id": "d", "text": "7天内可退"}]}
SCORES = "select grade, grade_source, faithfulness, completeness from run_scores order by sample_id, trial"


@pytest.fixture
def configure(workspace, endpoint):
    def configure(**settings):
        settings = {"endpoint": endpoint.url, "model": "m", "retries": 0} | settings
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        (workspace.path / "evalmart.toml").write_text("\n".join(["[judge]", *lines]))

    configure()
    import_samples(workspace, [SAMPLE])
    return configure


def test_with_no_judge_set_it_says_how_to_set_one(cli):
    finished = cli("judge")
    assert finished.status == 2
    assert "endpoint and model" in finished.err


def test_verdicts_feed_the_scores_once(workspace, endpoint, cli, configure, monkeypatch):
    monkeypatch.setenv("EVALMART_JUDGE_API_KEY", "sk-test-123")
    ingest(workspace, [RUN])
    assert "Requests: 1, about" in cli("judge", "--dry-run").err
    assert (rows_of(workspace, SCORES), endpoint.requests) == ([(None, None, None, None)], [])

    assert cli("judge", "v1").status == 0
    assert rows_of(workspace, SCORES) == [("golden", "model", 1, 1)]
    [(details,)] = rows_of(workspace, "select details from judgments where metric = 'faithfulness'")
    assert json.loads(details)["claims"][0]["text"] == RUN["answer"]

    before = stored_state(workspace)
    assert "Nothing to judge" in cli("judge").err
    assert (stored_state(workspace), len(endpoint.requests)) == (before, 1)
    assert not any(b"sk-test" in file.read_bytes() for file in workspace.path.rglob("*") if file.is_file())


def test_a_failure_is_an_error_row_until_it_is_retried(workspace, endpoint, cli, configure):
    ingest(workspace, [RUN])
    endpoint.reply = lambda _: completion("junk")
    assert cli("judge").status == 4
    assert rows_of(workspace, SCORES) == [(None, None, None, None)]
    before = stored_state(workspace)
    assert (workspace.judge().failed, stored_state(workspace), len(endpoint.requests)) == (1, before, 1)

    endpoint.reply = lambda record: completion(verdict(record))
    assert cli("judge", "--retry-failed").status == 0
    assert rows_of(workspace, "select count(*), count(error) from judgments") == [(4, 0)]


def test_the_judge_sees_masked_evidence_and_holds_no_lock(workspace, endpoint, configure):
    def reply(record):
        with writer_lock(workspace.path).acquire(timeout=0):
            return completion(verdict(record))

    endpoint.reply = reply
    result = json.dumps({"状态": "已发货", "电话": "13812345678"})
    ingest(workspace, [{**RUN, "answer": "请打13812345678", "calls": [call("track", {"id": 1}, result)]}])
    assert workspace.judge().judged == 1
    [record] = endpoint.records
    assert record["answer"] == "请打[PHONE_1]"
    assert record["evidence"] == [
        "[d]\n7天内可退",
        'track({"id":1}) returned {"状态":"已发货","电话":"[PHONE_1]"}',
    ]


def test_only_what_can_be_judged_is_asked(workspace, configure):
    runs = [
        {"sample_id": "a", "answer": "一周", "retrieved": [{"doc_id": "d"}]},
        {**RUN, "answer": "7天"},
        {**RUN, "answer": ""},
        {"sample_id": "a", "answer": "7天"},
        {**RUN, "answer": "7天", "calls": [call("search", result=None)]},
        {**RUN, "answer": "7天", "calls": [call("search", result=None), call("order", result=None)]},
        {**RUN, "answer": "7天", "retrieved": []},
    ]
    ingest(workspace, runs)
    workspace.judge()
    assert [row[1:3] for row in rows_of(workspace, SCORES)] == [
        ("model", None),
        ("rules", 1),
        ("rules", None),
        ("rules", None),
        ("rules", 1),
        ("rules", None),
        ("rules", 1),
    ]


def test_production_runs_are_sampled_and_not_graded(workspace, endpoint, configure):
    configure(production_sample=3)
    runs = [{"query": "q", "answer": f"answer {n}", "retrieved": RUN["retrieved"]} for n in range(9)]
    ingest(workspace, runs, eval_id="live")
    assert (workspace.judge(limit=2).left, workspace.judge().judged, workspace.judge().judged) == (1, 1, 0)
    assert rows_of(workspace, "select count(faithfulness), count(grade) from run_scores") == [(3, 0)]


def test_a_run_that_changed_is_judged_again(workspace, endpoint, configure):
    ingest(workspace, [{**RUN, "trial": 0}])
    workspace.judge()
    ingest(workspace, [{**RUN, "trial": 0, "answer": "七日"}], replace=True)
    assert rows_of(workspace, SCORES) == [(None, None, None, None)]
    assert (workspace.judge().judged, len(endpoint.requests)) == (1, 2)


def test_the_scheduled_job_judges_recent_evaluations_and_outlives_a_bad_key(
    workspace, endpoint, cli, configure
):
    ingest(Workspace(workspace.path, now="2020-01-01"), [{**RUN, "answer": "old"}], eval_id="old")
    land(workspace, "runs/new.jsonl", [RUN])
    endpoint.reply = lambda _: (401, "no")
    finished = cli("run")
    assert (finished.status, "401" in finished.err) == (0, True)
    endpoint.reply = lambda record: completion(verdict(record))
    cli("run")
    assert rows_of(workspace, "select eval_id from run_scores where grade is not null") == [("new",)]
    before = stored_state(workspace), len(endpoint.requests)
    cli("run")
    assert (stored_state(workspace), len(endpoint.requests)) == before
    land(workspace, "runs/next.jsonl", [{**RUN, "answer": "七日"}])
    cli("run")
    assert endpoint.records[-1]["answer"] == "七日"
