import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging.cache import VerdictCache
from evalmart.judging.endpoint.client import EndpointJudge
from evalmart.judging.endpoint.prompt import instructions, record
from evalmart.judging.endpoint.replies import read_reply
from evalmart.judging.job import Job
from evalmart.judging.verdicts import Case, KeyPoint, judgment_rows
from tests.judging.fake_endpoint import completion, verdict

POINTS = [KeyPoint(text="30 days", is_core=True), KeyPoint(text="receipt")]


def case(answer="Within 30 days.", **fields):
    metrics = ["grade", "faithfulness", "completeness", "refusal"]
    return Case(answer=answer, evidence=["Returns: 30 days."], key_points=POINTS, metrics=metrics, **fields)


def cases(count):
    return [case(f"Answer {number}") for number in range(count)]


def reply(**changes):
    return json.dumps(verdict(json.loads(record(case())), **changes))


def points(*verdicts):
    return [{"number": n, "reason": "r", "verdict": word} for n, word in enumerate(verdicts, 1)]


@pytest.fixture
def ask(endpoint, tmp_path):
    def ask(cases, retry_failed=False, **changes):
        settings = JudgeSettings(**{"endpoint": endpoint.url, "model": "m", "retries": 1} | changes)
        job = Job(EndpointJudge(settings), cases, VerdictCache(tmp_path), settings, retry_failed=retry_failed)
        job.run()
        return job

    return ask


def test_scores_are_shares_of_the_claims_and_points():
    claims = [
        {"text": "c", "reason": "r", "verdict": v} for v in ("Supported", "unsupported", "contradicted")
    ]
    said = read_reply(case(), reply(claims=claims, key_points=points("hit", "missed"), grade="wrong"))
    rows = {row["metric"]: row.get("value", row.get("label")) for row in judgment_rows(case(), said)}
    assert rows == {"grade": "wrong", "faithfulness": 1 / 3, "completeness": 0.5, "refusal": 0}


def test_an_answer_with_no_claims_has_no_faithfulness():
    assert judgment_rows(case(), read_reply(case(), reply(claims=[])))[1]["value"] is None


@pytest.mark.parametrize(
    ("findings", "grade"),
    [
        ({}, "golden"),
        ({"invents_fact": True}, "wrong"),
        ({"drops_condition": True, "grade": "acceptable"}, "wrong"),
        ({"key_points": points("missed", "hit")}, "wrong"),
        ({"key_points": points("hit", "missed")}, "acceptable"),
        ({"key_points": points("hit", "missed"), "grade": "wrong"}, "wrong"),
        ({"claims": [{"text": "c", "reason": "r", "verdict": "unsupported"}]}, "acceptable"),
    ],
)
def test_the_grade_is_held_to_the_findings(findings, grade):
    assert read_reply(case(), reply(**findings)).grade == grade


def test_reasoning_and_a_code_fence_are_passed_over():
    assert read_reply(case(), f"<think>{{hm}}</think>\n```json\n{reply()}\n```").grade == "golden"


@pytest.mark.parametrize(
    "text", ["", "Looks good!", "{}", reply()[:-9], reply(grade="great"), reply(key_points=points("hit"))]
)
def test_a_malformed_reply_is_an_error_and_no_score(text):
    rows = judgment_rows(case(), read_reply(case(), text))
    assert [sorted(row) for row in rows] == [["error", "metric"]] * 4


@given(st.text())
def test_judged_text_stays_data(text):
    assert json.loads(record(case(text, query=text)))["answer"] == text
    assert instructions(case(text, query=text)) == instructions(case())


def test_each_question_type_has_its_rubric():
    kinds = ["factual", "comparison", "procedural", "multi_hop"]
    assert len({instructions(case(question_type=kind)) for kind in kinds}) == 4


def test_a_429_is_retried(ask, endpoint):
    replies = iter([(429, "slow down"), completion(reply())])
    endpoint.reply = lambda _: next(replies)
    assert ask([case()]).verdicts[0].grade == "golden"


@pytest.mark.parametrize(
    ("response", "error", "is_asked_again"),
    [
        ((429, "slow down"), "429: slow down", True),
        ((400, "context too long"), "400: context too long", True),
        ((200, "<html>Gateway</html>"), "no chat completion", True),
        (completion("I think so"), "Malformed", False),
        (completion(reply(), "length"), "cut off", False),
    ],
)
def test_a_failure_is_asked_again_only_if_it_cost_nothing(ask, endpoint, response, error, is_asked_again):
    endpoint.reply = lambda _: response
    assert error in ask([case()]).verdicts[0].error
    endpoint.reply = lambda _: completion(reply())
    assert (ask([case()]).verdicts[0].error is None) == is_asked_again
    assert ask([case()], retry_failed=True).verdicts[0].grade == "golden"


def test_a_time_out_is_an_error(ask, endpoint):
    released = threading.Event()
    endpoint.reply = lambda _: (released.wait(30), completion(reply()))[1]
    assert "timeout_s" in ask([case()], timeout_s=0.05, retries=0).verdicts[0].error
    released.set()


def test_an_outage_stops_the_job(ask, endpoint):
    endpoint.reply = lambda _: (503, "down")
    job = ask(cases(30), retries=0, concurrency=1)
    assert len(endpoint.requests) == 10
    assert "in a row" in job.stop_reason


def test_a_bad_key_stops_the_job_and_is_never_repeated(ask, endpoint, monkeypatch):
    monkeypatch.setenv("EVALMART_JUDGE_API_KEY", "sk-test-123")
    endpoint.reply = lambda _: (401, "sk-test-123 is not valid")
    job = ask(cases(5), concurrency=1)
    assert [headers["Authorization"] for headers in endpoint.headers] == ["Bearer sk-test-123"]
    assert job.verdicts == [None] * 5
    assert "EVALMART_JUDGE_API_KEY" in job.stop_reason
    assert "sk-test" not in job.stop_reason


def test_an_openai_account_is_not_sent_to_another_endpoint(ask, endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    ask([case()])
    assert "private" not in str(endpoint.headers[0])


def test_nothing_is_paid_for_twice(ask, endpoint):
    assert [v.grade for v in ask([case(), case()]).verdicts] == ["golden", "golden"]
    ask([case(), case("Another")])
    assert len(endpoint.requests) == 2
    ask([case()], model="other")
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(
    "cap", [{"max_job_tokens": 5000}, {"max_cost": 0.005, "input_price": 1, "output_price": 1}]
)
def test_the_cap_is_not_passed_and_the_next_job_resumes(ask, endpoint, cap):
    # Each reply reports 1,100 tokens, so a fifth would pass the cap.
    job = ask(cases(6), max_output_tokens=200, **cap)
    assert (len(endpoint.requests), sum(job.spent)) == (4, 4400)
    assert next(iter(cap)) in job.stop_reason
    assert all(ask(cases(6), max_output_tokens=200, **cap).verdicts)
    assert len(endpoint.requests) == 6


def test_concurrency_is_bounded(ask, endpoint):
    inside, counts, together = [], [], threading.Barrier(3)

    def slowly(record):
        inside.append(record)
        together.wait(30)
        time.sleep(0.02)
        counts.append(len(inside))
        inside.remove(record)
        return completion(reply())

    endpoint.reply = slowly
    ask(cases(9), concurrency=3)
    assert max(counts) == 3


def test_an_overlong_run_is_not_cut_or_sent(ask, endpoint):
    assert "max_input_characters" in ask([case("x" * 2000)], max_input_characters=1000).verdicts[0].error
    assert not endpoint.requests


@pytest.mark.parametrize(
    "settings",
    [
        {"endpoint": "localhost:8000", "model": "m"},
        {"endpoint": "http://u:p@h/v1", "model": "m"},
        {"model": "m"},
        {"max_cost": 1},
    ],
)
def test_settings_that_could_not_work_are_refused(settings):
    with pytest.raises(ValueError, match=r"endpoint|price"):
        JudgeSettings(**settings)
