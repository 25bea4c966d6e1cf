import json

import pytest

import evalmart
from tests.scoring.judging import score_cases
from tests.support import write_jsonl


@pytest.fixture(scope="module")
def cases(public_data):
    lines = (public_data.parent / "cases" / "scoring.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def outcomes(cases, runs, kinds):
    return [
        (case["case"], sorted(found), run["penalty"], run["is_process_ok"])
        for case, run, found in zip(cases, runs.to_dicts(), kinds, strict=True)
    ]


def expected(cases):
    return [(c["case"], sorted(c["deviations"]), c["penalty"], c["is_process_ok"]) for c in cases]


def test_each_case_gives_its_deviations_and_penalty(cases):
    scores = score_cases([(case["sample"], case["run"]) for case in cases])
    kinds = [scores.deviations.filter(run_index=index)["kind"] for index in range(len(cases))]
    assert outcomes(cases, scores.runs, kinds) == expected(cases)


@pytest.mark.parametrize("is_file", [True, False])
def test_the_cases_give_the_same_through_the_api(cases, tmp_path, is_file):
    samples = [{"sample_id": case["case"], **case["sample"]} for case in cases]
    runs = [{"sample_id": case["case"], **case["run"]} for case in cases]
    if is_file:
        samples, runs = write_jsonl(tmp_path / "s.jsonl", samples), write_jsonl(tmp_path / "r.jsonl", runs)
    scores = evalmart.score(samples, runs)
    kinds = [scores.deviations.filter(sample_id=case["case"])["kind"] for case in cases]
    assert outcomes(cases, scores.run_scores, kinds) == expected(cases)
