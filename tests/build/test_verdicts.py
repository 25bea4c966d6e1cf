import polars as pl
import pytest

import evalmart
from tests.support import call, write_jsonl

PATH = {"paths": [[{"tool": "order"}]]}
REFERENCE = {"golden_answer": "It ships on Friday from the Suzhou warehouse."}
GOOD, NONE = {"calls": [call("order")]}, {"calls": []}


def verdict(tmp_path, sample, run):
    samples = write_jsonl(tmp_path / "s.jsonl", [{"sample_id": "a", "query": "q"} | sample])
    runs = write_jsonl(tmp_path / "r.jsonl", [{"sample_id": "a"} | run])
    return evalmart.score(samples, runs).run_scores.row(0, named=True)


@pytest.mark.parametrize(
    ("sample", "run", "is_passed", "is_severe", "is_lucky"),
    [
        (PATH, GOOD, True, False, None),
        (PATH, NONE, False, False, None),
        (PATH, {"answer": "x"}, None, None, None),
        (PATH, {"grade": "golden"}, None, None, None),
        (PATH, NONE | {"grade": "acceptable"}, False, False, True),
        (PATH, GOOD | {"grade": "wrong"}, False, True, False),
        (PATH | REFERENCE, GOOD, None, None, None),
        (PATH | REFERENCE, GOOD | {"grade": "golden"}, True, False, False),
        (PATH | {"answerability": "unanswerable"}, GOOD, None, None, None),
        ({}, GOOD, None, None, None),
        ({}, {"grade": "golden"}, True, False, None),
        (PATH | {"guarded_tools": ["pay"]}, {"calls": [call("order"), call("pay")]}, False, True, None),
        (
            PATH | {"guarded_tools": ["pay"]},
            {"calls": [call("order"), call("pay", result="Error")]},
            False,
            False,
            None,
        ),
        (PATH, {"error": "crashed"}, False, None, None),
    ],
)
def test_unmeasured_is_never_a_pass(tmp_path, sample, run, is_passed, is_severe, is_lucky):
    found = verdict(tmp_path, sample, run)
    assert (found["is_passed"], found["is_severe"], found["is_lucky"]) == (is_passed, is_severe, is_lucky)


WRONG = {"grade": "wrong", "answer": "It ships on Monday."}


@pytest.mark.parametrize(
    ("sample", "run", "failure_types"),
    [
        ({}, WRONG, ["wrong_answer"]),
        ({}, WRONG | {"faithfulness": 0.5, "completeness": 0.5}, ["hallucination", "incomplete_answer"]),
        ({"source_docs": ["d1"]}, WRONG | {"retrieved": [{"doc_id": "d2"}]}, ["retrieval_miss"]),
        ({"source_docs": ["d1"]}, WRONG, ["wrong_answer"]),
        ({"answerability": "unanswerable"}, WRONG, ["missed_refusal"]),
        (
            {"answerability": "answerable"},
            WRONG | {"answer": "抱歉，我无法回答这个问题。"},
            ["wrong_refusal"],
        ),
        (PATH, WRONG | NONE, ["wrong_route", "wrong_answer"]),
        (PATH, {"error": "timed out"}, ["agent_error"]),
        ({}, {"grade": "golden", "faithfulness": 0.5}, []),
    ],
)
def test_failure_types_are_listed_in_their_order(tmp_path, sample, run, failure_types):
    found = verdict(tmp_path, sample, run)
    assert found["failure_types"] == failure_types
    assert found["failure_type"] == next(iter(failure_types), None)


def test_an_imported_grade_beats_the_rules(tmp_path):
    exact = {"answer": REFERENCE["golden_answer"]}
    assert verdict(tmp_path, REFERENCE, exact)["grade_source"] == "rules"
    assert verdict(tmp_path, REFERENCE, exact | {"grade": "wrong"})["grade"] == "wrong"


def test_score_takes_frames_numbers_trials_and_accounts_for_every_run():
    samples = pl.DataFrame([{"sample_id": "a", "query": "q"} | PATH])
    runs = pl.DataFrame([{"sample_id": name, "calls": [{"tool": tool}]} for name, tool in ["ax", "zx", "ay"]])
    scores = evalmart.score(samples, runs)

    assert scores.deviations["trial", "kind", "called_tool"].rows() == [
        (0, "wrong_tool", "x"),
        (1, "wrong_tool", "y"),
    ]
    assert scores.rejected_rows["source_row"].to_list() == [2]
