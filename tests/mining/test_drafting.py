import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalmart
from evalmart.contracts import input_contract
from evalmart.core.errors import RefusedError
from evalmart.core.settings import Settings
from evalmart.mining.drafting import draft_paths
from tests.support import call, import_samples, ingest, rows_of

ANY = {"$any": True}


def drafts(runs, question="", free_tools=()):
    """Paths by key, from (key, calls)."""

    def stored(one):
        return {"status": "ok", **one, "args": json.dumps(one["args"]), "result": json.dumps(one["result"])}

    rows = [{"key": key, "calls": [stored(one) for one in calls]} for key, calls in runs]
    frame = pl.DataFrame(rows, {"key": pl.String, "calls": input_contract("run").schema["calls"]})
    frame = frame.with_columns(question=pl.lit(question), is_abnormal=False, free_tools=list(free_tools))
    return {key: json.loads(paths) for key, paths in draft_paths(frame, Settings()).rows()}


def drafted(*trials, **options):
    return drafts([("q", calls) for calls in trials], **options)["q"]


def tracking(number, trace):
    return [
        call("order", {"id": "PO-77", "trace": trace}, {"id": "PO-77", "parcels": [{"no": number}]}),
        call("track", {"no": number, "order": "PO-77", "lang": "zh"}),
    ]


def test_arguments_are_constants_links_or_free():
    assert drafted(tracking("SF1001", 5), tracking("SF2002", 6)) == [
        [
            {"id": "order", "tool": "order", "args": {"id": "PO-77", "trace": ANY}},
            {
                "id": "track",
                "tool": "track",
                "args": {"no": {"$from": "order.parcels[*].no"}, "order": "PO-77", "lang": "zh"},
            },
        ]
    ]


def test_a_value_from_the_user_a_parallel_call_or_chance_is_no_link():
    first = call("a", {}, {"city": "Paris", "count": 3, "code": "ZX-991"}, round=1)
    path = drafted(
        [first, call("b", {"code": "ZX-991"}, round=1), call("c", {"city": "Paris", "days": 3}, round=2)],
        question="Weather in paris?",
    )[0]
    assert [step.get("args") for step in path] == [None, {"code": "ZX-991"}, {"city": "Paris", "days": 3}]


def test_lists_prose_and_odd_keys_are_linked():
    calls = [
        call("a", {}, {"a.b": [{"sku": "K-100"}, {"sku": "K-200"}]}),
        call("b", {"skus": ["K-200", "K-100"]}, "Made ticket T-55012."),
        call("c", {"ticket": "T-55012"}),
    ]
    assert [step["args"] for step in drafted(calls)[0][1:]] == [
        {"skus": {"$from": 'a["a.b"][*].sku'}},
        {"ticket": {"$from": "b"}},
    ]


def test_each_sequence_is_a_path_and_retries_are_not_steps():
    direct, retried = [call("find")], [call("find", status="timeout"), call("find")]
    paths = drafted([call("think"), call("list")], direct, retried, free_tools=["think"])
    assert paths == [
        [{"id": "find", "tool": "find"}],
        [{"id": "think", "tool": "think", "optional": True}, {"id": "list", "tool": "list"}],
    ]


def test_a_path_holds_no_personal_literal():
    args = {
        "to": "li@example.com",
        "n": 13800138000,
        "lastName": "Li",
        "收件人": "李四",
        "who": [{"dob": "1990-01-02"}],
    }
    assert drafted([call("send", args)], [call("send", args)])[0][0]["args"] == dict.fromkeys(args, ANY)


_VALUES = st.sampled_from(["K-100", "K-200", 7, "7", 2.5, True, None, [], ["K-100"], {"$in": 1}, "a b c"])
_OBJECTS = st.dictionaries(st.sampled_from(["id", "sku", "a.b"]), _VALUES, max_size=2)
_CALLS = st.builds(
    call, st.sampled_from("ab"), _OBJECTS, _OBJECTS, status=st.sampled_from(["ok", "ok", "error", "empty"])
)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("pqrs"), st.lists(_CALLS, max_size=7)), min_size=8, max_size=16))
def test_drafted_paths_score_their_own_runs_with_no_penalty(runs):
    paths = drafts(runs)
    samples = pl.DataFrame(
        [{"sample_id": k, "query": k, "paths": json.dumps(paths[k])} for k, _ in dict(runs).items()]
    )
    rows = [{"sample_id": key, "trial": n, "calls": json.dumps(calls)} for n, (key, calls) in enumerate(runs)]
    assert evalmart.score(samples, pl.DataFrame(rows)).run_scores["penalty"].to_list() == [0] * len(runs)


def test_a_candidate_takes_its_paths_from_the_best_version(workspace, mined):
    def run(system, tool, feedback):
        return {
            "query": "where is PO-77",
            "answer": "Wuhan.",
            "system": system,
            "feedback": feedback,
            "calls": [call(tool)],
        }

    runs = [run("v1", "guess", "up"), *[run("v1", "guess", "down")] * 3, *[run("v2", "track", "up")] * 2]
    runs = [{**row, "run_id": str(n)} for n, row in enumerate([*runs, run("v2", "wander", None)])]
    id = mined(runs=runs)["where is PO-77"]["candidate_id"]
    assert workspace.preview_candidates(id)["paths"].item() == '[[{"id":"track","tool":"track"}]]'
    mined('mining.system = "v1"')
    assert workspace.preview_candidates(id)["paths"].item() == '[[{"id":"guess","tool":"guess"}]]'


def test_a_praised_run_with_a_failure_becomes_an_abnormal_sample(workspace, mined):
    calls = [call("quote", status="timeout")] * 2
    mined(runs=[{"query": "price of K-100", "answer": "Quotes are down.", "feedback": "up", "calls": calls}])
    sample = workspace.accept_candidates("golden", pick=1).samples.row(0, named=True)
    assert sample["flow"] == "abnormal"
    assert json.loads(sample["faults"]) == [{"tool": "quote", "status": "timeout", "times": 2}]
    assert json.loads(sample["paths"]) == [[{"id": "quote", "tool": "quote", "may_fail": True}]]


def test_a_set_gains_paths_only_where_it_has_none_and_a_run_was_right(workspace, cli):
    written = [[{"tool": "own"}]]
    import_samples(
        workspace, [{"sample_id": id, "query": id, "paths": written if id == "c" else None} for id in "abc"]
    )
    with pytest.raises(RefusedError, match="no graded run"):
        workspace.draft_paths("main")
    for eval_id, grades in {"v1": ["wrong", "golden", "wrong"], "v2": ["golden", "wrong", "golden"]}.items():
        calls = [call("own", {"from": eval_id, "to": "li@example.com"})]
        runs = [
            {"sample_id": id, "grade": grade, "calls": calls} for id, grade in zip("abc", grades, strict=True)
        ]
        ingest(workspace, runs, eval_id)
    assert "1 sample from v2; 1 have none" in cli("mine", "paths", "main").err
    draft = rows_of(workspace, "select paths from samples where set_version is null order by sample_id")
    assert [paths and json.loads(paths) for (paths,) in draft] == [
        [[{"id": "own", "tool": "own", "args": {"from": "v2", "to": ANY}}]],
        None,
        written,
    ]
