import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import evalmart
from evalmart.core.errors import RefusedError
from evalmart.warehouse.transaction import writer_lock
from tests.support import import_samples, rows_of, stored_state

HISTORY = [{"role": "user", "content": "你好"}, {"role": "assistant", "content": "您好"}]
FAULTS = [{"tool": "search", "status": "timeout", "times": 1}]
SAMPLES = [
    {
        "sample_id": "a",
        "query": "报销时限多久",
        "variants": ["报销截止日期"],
        "golden_answer": "30天",
        "tenant": "t1",
    },
    {"sample_id": "b", "query": "and now?", "history": HISTORY, "faults": FAULTS, "tools": ["search"]}
    | {"paths": [[{"tool": "search"}]], "expected_total": 7},
    {"sample_id": "c", "query": "old", "status": "retired"},
]


@pytest.fixture(autouse=True)
def samples(workspace):
    import_samples(workspace, SAMPLES)


def test_the_agent_gets_each_wording_and_trial_and_no_reference(workspace):
    requests = []
    result = workspace.collect(
        "main", lambda request: requests.append(request) or "30天", eval_id="v1", trials=2, concurrency=1
    )
    keys = [("a", 0, 0), ("a", 1, 0), ("b", 0, 0), ("a", 0, 1), ("a", 1, 1), ("b", 0, 1)]
    assert [(r["sample_id"], r["variant"], r["trial"]) for r in requests] == keys
    assert requests[1]["query"] == "报销截止日期"
    assert requests[2] == {
        **{"eval_id": "v1", "set_name": "main", "set_version": 1, "sample_id": "b", "variant": 0, "trial": 0},
        **{"query": "and now?", "history": HISTORY, "faults": FAULTS, "tools": ["search"], "columns": {}},
    }
    assert (result.collected, result.failed) == (6, 0)
    assert rows_of(workspace, "select distinct grade from run_scores where sample_id = 'a'") == [("golden",)]
    assert not list((workspace.path / "cache/collect").iterdir())


def test_own_columns_are_given_only_when_asked_for(workspace):
    workspace.collect("main", lambda r: json.dumps(r["columns"]), columns=["tenant"], variants=False)
    assert rows_of(workspace, "select answer from runs order by sample_id") == [
        ('{"tenant": "t1"}',),
        ('{"tenant": null}',),
    ]


def test_a_crash_or_an_unusable_reply_is_a_failed_run_beside_replies_of_any_form(workspace):
    tool_call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    transcript = [
        {"role": "assistant", "tool_calls": [tool_call]},
        {"role": "tool", "tool_call_id": "1", "content": "found"},
        {"role": "assistant", "content": "ok"},
    ]
    replies = [
        "ok",
        {"output": "ok", "eval_id": "other", "trial": 99},
        {"answer": "ok", "calls": [{"tool": "search"}], "latency_ms": 5},
        {"messages": transcript},
        {"answer": "ok", "calls": 5},
        {"unheard_of": 1},
    ]
    result = workspace.collect("main", lambda r: replies[r["trial"]], eval_id="v1", trials=7)
    assert (result.collected, result.failed) == (21, 9)
    found = "select answer, call_count, error is not null from runs where sample_id = 'b' order by trial"
    assert rows_of(workspace, found) == [
        *[("ok", None, False)] * 2,
        *[("ok", 1, False)] * 2,
        *[(None, None, True)] * 3,
    ]
    assert rows_of(workspace, "select distinct is_passed from run_scores where trial >= 4") == [(False,)]
    assert rows_of(workspace, "from rejected_rows") == []


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["tool", "role", "content", "args", "x"]), inner, max_size=3)
    ),
    max_leaves=4,
)
fields = [
    "answer",
    "calls",
    "messages",
    "error",
    "cost",
    "Query",
    "extra",
    "started_at",
    "retrieved",
    "",
    "id",
]


def test_no_reply_at_all_can_leave_a_run_missing(workspace):
    @settings(max_examples=4, phases=[Phase.generate])
    @given(
        st.lists(st.dictionaries(st.sampled_from(fields), json_values, max_size=4), min_size=30, max_size=30)
    )
    def check(replies):
        assert workspace.collect("main", lambda r: replies[r["trial"]], trials=30).collected == 90

    check()


def test_an_interrupted_collection_goes_on_where_it_stopped(workspace):
    asked = []

    def agent(request):
        asked.append(request["query"])
        if len(asked) == 3:
            raise KeyboardInterrupt
        return "ok"

    before = stored_state(workspace)
    with pytest.raises(KeyboardInterrupt):
        workspace.collect("main", agent, concurrency=1)
    assert stored_state(workspace) == before
    with next(workspace.path.glob("cache/collect/*/runs.jsonl")).open("a") as journal:
        journal.write('{"cut short')
    assert workspace.collect("main", agent, concurrency=1).collected == 3
    assert asked == ["报销时限多久", "报销截止日期", "and now?", "and now?"]


def test_a_named_evaluation_is_completed_and_an_unnamed_one_is_new(workspace):
    counts = [workspace.collect("main", str, eval_id="v1", trials=trials).collected for trials in (1, 1, 2)]
    assert counts == [3, 0, 3]
    names = [workspace.collect("main", str, system="v2").eval_id for _ in range(2)]
    assert names == ["v2-20270102-080000", "v2-20270102-080000-2"]


def test_others_can_write_while_the_agent_runs(workspace):
    def agent(request):
        with writer_lock(workspace.path).acquire(timeout=0):
            return "free"

    assert workspace.collect("main", agent, concurrency=1).errors == {}


BAD_CALLS = [
    ("main@2", {}, "no version 2"),
    ("main", {"columns": ["golden_answer"]}, "expected_total, tenant"),
    ("main", {"trials": 0}, "--trials must be above 0"),
    ("main", {"timeout": float("nan")}, "--timeout"),
    ("main", {"command": "cat"}, "in one way"),
    ("other", {"eval_id": "v1"}, "is not of other@1"),
    ("main", {"eval_id": "v1", "system": "new"}, "another system"),
]


def test_a_bad_call_is_refused_before_the_agent_is_asked(workspace):
    import_samples(workspace, SAMPLES, "other")
    workspace.collect("main", str, eval_id="v1", system="old")
    asked, before = [], stored_state(workspace)
    for name, options, message in BAD_CALLS:
        with pytest.raises(RefusedError, match=message):
            workspace.collect(name, asked.append, **options)
    assert (asked, stored_state(workspace)) == ([], before)


def test_the_command_line_reports_the_agents_errors(cli):
    done = cli("collect", "main", "--command", "sh -c 'echo no model >&2; exit 3'", "--eval", "v1")
    assert done.status == 0
    assert "3 × Exited with status 3. no model" in done.err


def test_a_stopped_command_keeps_its_finished_runs_and_fails_none(workspace, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(evalmart.__file__).parents[1]))
    agent = "sh -c 'if grep -q search && mkdir hung; then sleep 60; fi; echo ok'"
    arguments = ["collect", "main", "--command", agent, "--concurrency", "1"]
    with subprocess.Popen([sys.executable, "-m", "evalmart", "-C", workspace.path, *arguments]) as process:
        while not Path("hung").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert "Resuming" in cli(*arguments).err
    assert rows_of(workspace, "select answer from runs") == [("ok",)] * 3
