import pytest

from evalmart.api.report import ReportApi
from tests.backflow.conftest import RUNS
from tests.support import call, ingest, land, rows_of, stored_state

PRESETS = """
[backflow.rules.golden]
preset = "golden"
publish = true

[backflow.rules.fix]
preset = "bad_cases"
to = "BadCase 问题库"
"""


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setattr(ReportApi, "_refresh_reports", lambda self: [])


def configure(workspace, text=PRESETS):
    (workspace.path / "evalmart.toml").write_text(text, encoding="utf-8")


def judge(workspace, sample_id, metric, eval_id="v1", **score):
    ingest(workspace, [{"sample_id": sample_id, "metric": metric, **score}], eval_id, "judgments")


def scored(metric, value):
    return {"judgments": [{"metric": metric, "value": value}]}


def test_the_presets_sort_production_traffic(workspace, held):
    praised = {"feedback": "thumbs_up"}
    runs = {
        "golden: praised": praised,
        "golden: graded": {"grade": "golden"},
        "golden: scored": scored("answer_correctness", 0.95),
        "neither: unrated": {},
        "neither: middling": scored("answer_correctness", 0.7),
        "neither: only faithful": {"faithfulness": 1},
        "neither: unfaithful": {**praised, "faithfulness": 0.8},
        "neither: tool failed": {**praised, "calls": [call("t", status="error")]},
        "neither: one of five": scored("score", 1),
        "neither: four of five": scored("score", 4),
        "bad: complaint": {"feedback": "差评", "grade": "golden"},
        "bad: unresolved": {"is_resolved": False},
        "bad: scored": {**praised, **scored("answer_correctness", 0.2)},
        "bad: wrong": {**praised, "grade": "wrong"},
        "bad: crashed": {**praised, "error": "boom"},
    }
    configure(workspace)
    rows = [{"query": query, "answer": "Yes.", **facts} for query, facts in runs.items()]
    land(workspace, "runs/live.jsonl", [*rows, {"answer": "To no question.", **praised}])

    workspace.run()

    assert held("golden", "query, golden_answer") == [
        (q, "Yes.") for q in sorted(runs) if q.startswith("golden")
    ]
    assert held("BadCase 问题库", "query, golden_answer") == [
        (q, None) for q in sorted(runs) if q.startswith("bad")
    ]
    assert workspace.sets()["set_version"].to_list() == [1, None]


def test_an_idle_run_writes_nothing_and_a_new_evaluation_adds_no_duplicates(evaluated, held):
    configure(evaluated)
    evaluated.run()
    before = stored_state(evaluated)

    assert not evaluated.run().has_changed
    assert stored_state(evaluated) == before
    land(evaluated, "runs/v2.jsonl", [{**run, "answer": "Reworded " + run["answer"]} for run in RUNS])
    evaluated.run()
    assert held("golden", "set_version, sample_id, source_eval, source_rule") == [
        (1, "good", "v1", "golden"),
        (1, "known", "v1", "golden"),
    ]


def test_a_late_judgment_adds_a_sample_and_takes_back_a_reference(workspace, held):
    configure(workspace)
    runs = [
        {"run_id": "a", "query": "A?", "answer": "Wrong.", "feedback": "thumbs_up"},
        {"run_id": "b", "query": "B?", "answer": "Right."},
    ]
    ingest(workspace, runs, "live")
    workspace.run()

    judge(workspace, "a", "grade", "live", label="wrong")
    judge(workspace, "b", "correctness", "live", value=1)
    workspace.run()

    assert held("golden", "query, golden_answer") == [("A?", None), ("B?", "Right.")]
    assert held("BadCase 问题库", "query, wrong_answers") == [("A?", ["Wrong."])]
    ingest(workspace, [{"query": "a", "answer": "Better.", "feedback": "thumbs_up"}], "later")
    workspace.run()
    assert held("golden", "query, golden_answer, source_eval")[0] == ("A?", "Better.", "later")


def test_what_a_person_removed_retired_or_edited_is_left_so(evaluated, held):
    configure(evaluated)
    evaluated.run()
    evaluated.discard_draft("BadCase 问题库")
    evaluated.retire_samples("golden", ["known"])
    evaluated.edit_sample("golden", "good", {"golden_answer": None}, publish=True)

    land(evaluated, "runs/v2.jsonl", RUNS)
    evaluated.run()

    assert held("golden", "sample_id, status, golden_answer") == [
        ("good", "active", None),
        ("known", "retired", "By a person."),
    ]
    assert held("BadCase 问题库") == []


def test_a_copy_follows_a_correction_in_its_own_set(evaluated, held):
    configure(evaluated)
    evaluated.run()

    evaluated.edit_sample("main", "known", {"golden_answer": "Corrected."}, publish=True)
    evaluated.rescore_eval("v1")
    evaluated.run()

    assert held("golden", "golden_answer") == [("Best.",), ("Corrected.",)]


def test_a_question_from_production_gains_the_paths_of_a_sample_that_asks_it(evaluated, held):
    configure(evaluated)
    ingest(evaluated, [{"query": "lucky", "answer": "No.", "feedback": "thumbs_down"}], "z-live")
    evaluated.run()

    land(evaluated, "runs/v2.jsonl", RUNS)
    evaluated.run()

    assert held("BadCase 问题库", "query, paths is not null, failure_type") == [
        ("Lucky?", True, "argument_error"),
        ("Wrong?", False, "wrong_answer"),
    ]


def test_a_rule_never_publishes_a_persons_draft(evaluated, cli):
    evaluated.backflow("v1", "golden", samples=["wrong"])
    configure(evaluated)

    assert "a draft of it was waiting" in cli("run").err
    assert rows_of(evaluated, "from set_versions where set_name = 'golden'") == []


def test_a_faulty_rule_stops_neither_the_load_nor_other_rules_and_is_tried_again(evaluated, held, cli):
    configure(evaluated, '[backflow.rules.relevant]\nwhere = "relevancy > 0.5"\n' + PRESETS)
    land(evaluated, "runs/v2.jsonl", RUNS)

    done = cli("run")

    assert (done.status, done.err.count("Backflow rule relevant was not applied")) == (0, 1)
    assert evaluated.evals()["eval_id"].to_list() == ["v1", "v2"]
    assert len(held("golden")) == 2
    judge(evaluated, "known", "relevancy", value=0.9)
    assert "not applied" not in cli("run").err
    assert held("relevant") == [("known",)]


def test_a_rule_must_say_what_it_chooses(workspace, cli):
    configure(workspace, "[backflow.rules.all]")
    assert "needs a preset or a where" in cli("run").err
