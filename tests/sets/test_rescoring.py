import polars as pl
import pytest

from evalmart.core.errors import RefusedError
from evalmart.warehouse.judgments import add_judgments
from tests.support import call, import_samples, ingest, rows_of, stored_state

SAMPLES = [
    {"sample_id": "a", "query": "A?", "golden_answer": "30 days", "wrong_answers": ["60 days"]},
    {"sample_id": "b", "query": "B?", "variants": ["B2?"], "golden_answer": "yes"},
    {"sample_id": "c", "query": "C?", "paths": [[{"tool": "t"}]]},
]
RUNS = [
    {"sample_id": "a", "answer": "60 days"},
    {"sample_id": "b", "answer": "yes"},
    {"sample_id": "b", "variant": 1, "answer": "yes"},
    {
        "sample_id": "c",
        "answer": "done",
        "calls": [call("t"), call("u")],
        "judgments": [{"metric": "m", "value": 1}],
    },
]
SCORES = "select sample_id, variant, set_version, is_passed from run_scores where eval_id = 'v1' order by all"


@pytest.fixture
def evaluated(workspace):
    import_samples(workspace, SAMPLES)
    ingest(workspace, RUNS)
    return workspace


def test_a_corrected_reference_needs_no_rerun(evaluated, cli):
    ingest(evaluated, RUNS, "other")
    evaluated.edit_sample("main", "a", {"golden_answer": "60 days", "wrong_answers": None}, publish=True)

    done = cli("eval", "rescore", "v1")

    assert "4 runs scored against main@2" in done.err
    assert evaluated.evals()["eval_id", "set_version", "pass_rate"].rows() == [
        ("other", 1, 0.75),
        ("v1", 2, 1.0),
    ]
    assert "already" in cli("eval", "rescore", "v1").err


def test_runs_of_changed_questions_are_shelved_whole_and_can_come_back(evaluated):
    tables = ["runs", "calls", "judgments", "run_scores", "metrics_overall"]
    before = [rows_of(evaluated, f"from {table} order by all") for table in tables]
    evaluated.edit_sample("main", "b", {"query": "Not B?"})
    evaluated.retire_samples("main", ["c"], publish=True)

    result = evaluated.rescore_eval("v1")

    assert (result.scored, result.shelved) == (2, 2)
    assert rows_of(evaluated, SCORES) == [("a", 0, 2, False), ("b", 1, 2, True)]
    assert rows_of(evaluated, "select sample_id, len(calls) from shelved_runs order by 1") == [
        ("b", None),
        ("c", 2),
    ]
    assert evaluated.rescore_eval("v1", set="main@1").unshelved == 2
    assert [rows_of(evaluated, f"from {table} order by all") for table in tables] == before
    assert rows_of(evaluated, "from shelved_runs") == []


@pytest.mark.parametrize(
    "change",
    [{"history": [{"role": "user", "content": "Hi"}]}, {"faults": [{"tool": "t", "status": "error"}]}],
)
def test_the_question_is_all_that_the_agent_was_given(evaluated, change):
    evaluated.edit_sample("main", "c", change, publish=True)
    assert evaluated.rescore_eval("v1").shelved == 1


def test_a_persons_grade_holds_unless_its_sample_changed_and_is_never_lost(evaluated):
    labels = evaluated.sql(
        "select * from run_details where variant = 0 and sample_id in ('a', 'b')"
    ).with_columns(metric=pl.lit("grade"), label=pl.lit("acceptable"), source=pl.lit("person"))
    with evaluated._change("label") as transaction:
        add_judgments(transaction, labels)
    evaluated.edit_sample("main", "a", {"golden_answer": "45 days"}, publish=True)

    assert evaluated.rescore_eval("v1").lapsed == 1

    graded = (
        "select grade, grade_source from run_scores where variant = 0 and sample_id < 'c' order by sample_id"
    )
    assert rows_of(evaluated, graded) == [("wrong", "rules"), ("acceptable", "person")]
    assert rows_of(evaluated, "select count(*) from judgments where source = 'person'") == [(2,)]


def test_rescoring_is_refused_where_there_is_nothing_to_score(evaluated):
    import_samples(evaluated, [{"sample_id": "a", "query": "Another?"}], overwrite=True)
    ingest(evaluated, [{"query": "Hi?", "answer": "Hi."}], "live")
    before = stored_state(evaluated)

    with pytest.raises(RefusedError, match="none of the questions"):
        evaluated.rescore_eval("v1")
    with pytest.raises(RefusedError, match="production"):
        evaluated.rescore_eval("live")
    assert stored_state(evaluated) == before
