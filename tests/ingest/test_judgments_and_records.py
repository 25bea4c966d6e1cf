import pytest

from tests.support import import_samples, ingest, land, rows_of

GRADES = "select grade, grade_source from run_scores order by sample_id, trial"


@pytest.fixture
def evaluated(workspace):
    import_samples(workspace, [{"sample_id": name, "query": name} for name in "ab"])
    ingest(workspace, [{"sample_id": name, "answer": str(n)} for n, name in enumerate("abb")])
    return workspace


def test_a_late_judgment_scores_its_run_and_does_not_redo_pairing(evaluated):
    before = evaluated._snapshot().parts("process_scores")
    land(evaluated, "judgments/v1/g.jsonl", [{"sample_id": "a", "metric": "grade", "value": "wrong"}])
    evaluated.run()

    assert rows_of(evaluated, GRADES) == [("wrong", "imported"), (None, None), (None, None)]
    assert rows_of(evaluated, "select acceptable_rate, acceptable_rate_coverage from metrics_overall") == [
        (0, 1 / 3)
    ]
    assert evaluated._snapshot().parts("process_scores") == before


def test_judgments_that_fit_no_run_or_scale_are_set_aside(evaluated):
    judgments = [
        {"sample_id": "b", "metric": "faithfulness", "value": 1},
        {"sample_id": "z", "metric": "faithfulness", "value": 1},
        {"sample_id": "a", "metric": "faithfulness", "value": 4},
        {"sample_id": "a", "metric": "tone", "value": 4},
    ]
    [file] = ingest(evaluated, judgments, kind="judgments").files

    assert file.loaded == 1
    for reason, expected in zip(
        file.problems["reason"], ["which trial", "no run", "between 0 and 1"], strict=True
    ):
        assert expected in reason


def test_a_judgment_that_lands_before_its_run_waits_for_it(evaluated):
    land(evaluated, "judgments/v2.jsonl", [{"sample_id": "a", "grade": "golden"}])
    assert evaluated.run().load.rejected == 1

    land(evaluated, "runs/v2.jsonl", [{"sample_id": "a", "answer": "x"}])
    evaluated.run()
    assert rows_of(evaluated, "select grade from run_scores where eval_id = 'v2'") == [("golden",)]
    assert evaluated.sql("from rejected_rows").is_empty()


def test_a_score_replaces_an_error_but_not_another_score_by_accident(evaluated):
    def judge(**score):
        options = {"replace": score.pop("replace", False)}
        return ingest(
            evaluated, [{"sample_id": "a", "metric": "faithfulness", **score}], kind="judgments", **options
        )

    judge(error="timed out")
    assert judge(value=0.5).loaded == 1
    assert judge(value=0.5).files[0].ignored == 1
    assert judge(value=0.9).rejected == 1
    assert judge(value=0.9, replace=True).loaded == 1
    assert rows_of(evaluated, "select faithfulness from metrics_overall") == [(0.9,)]


def test_overlapping_exports_count_an_id_once_and_the_later_one_updates_it(workspace):
    ingest(workspace, [{"id": 1, "query": "refund?"}, {"id": 2, "query": "invoice?"}], kind="tickets")
    later = [
        {"id": 1, "query": "refund?", "is_resolved": True},
        {"id": 2, "query": "another"},
        {"id": 3, "query": "x?"},
    ]
    [file] = ingest(workspace, later, kind="tickets").files

    assert (file.loaded, file.replaced, file.rejected) == (1, 1, 1)
    assert rows_of(workspace, "select id, query, is_resolved from tickets order by id") == [
        ("1", "refund?", True),
        ("2", "invoice?", None),
        ("3", "x?", None),
    ]


def test_repeated_log_lines_with_no_id_all_count_but_only_once(workspace):
    ingest(workspace, [{"query": "报销时限"}] * 2, kind="logs")
    ingest(workspace, [{"query": "报销时限"}] * 3, kind="logs")

    assert rows_of(workspace, "select count(*) from logs") == [(3,)]


def test_a_persons_label_finds_a_run_that_lands_beside_it(workspace):
    import_samples(workspace, [{"sample_id": "a", "query": "a"}])
    land(workspace, "runs/v1.jsonl", [{"sample_id": "a", "answer": "x"}])
    label = {"eval_id": "v1", "sample_id": "a", "annotator": "reviewer-a", "label": "wrong"}
    land(workspace, "annotations/labels.jsonl", [label])
    workspace.run()

    assert rows_of(workspace, GRADES) == [("wrong", "person")]
