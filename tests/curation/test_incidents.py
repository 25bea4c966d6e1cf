import pytest

from evalmart.core.errors import RefusedError
from tests.curation.sheets import at, configure, review_fully, sample
from tests.support import call, import_samples, ingest, land, rows_of

REPORT = {
    "id": "INC-1",
    "created_at": "2026-12-23T08:00:00Z",
    "scenario": "suppliers",
    "query": "Can I prepay 50%?",
    "answer": "Yes, up to 50%.",
}
RIGHT = "No, prepayment is 30% at most."


@pytest.fixture
def reported(workspace):
    import_samples(workspace, [sample("a")])
    ingest(workspace, [REPORT], kind="incidents")
    return workspace


def state(workspace):
    return workspace.incidents()["state"].item()


def test_severe_cases_enter_the_pool_masked_with_repeats_folded(workspace):
    land(workspace, "incidents/a.jsonl", [REPORT, {"query": "能退款吗，我电话13800138000"}])
    land(
        workspace,
        "logs/a.jsonl",
        [
            REPORT | {"is_severe": True},
            {"query": "can i  PREPAY ５０％", "is_severe": True, "created_at": "2026-12-30"},
            {"query": "Can I prepay 5.0%?", "is_severe": True},
            {"query": "Can I prepay 50%?"},
        ],
    )
    land(workspace, "tickets/a.jsonl", [{"query": "能退款吗？我电话13900139000。", "是否严重": "是"}])
    workspace.run()
    pool = workspace.incidents()
    assert pool["query", "report_count", "state", "age_days"].row(0) == (REPORT["query"], 2, "new", 10)
    assert sorted(pool["report_count"]) == [1, 2, 2]
    assert "[PHONE_1]" in str(pool.rows()) and "00138000" not in str(pool.rows())


def test_a_systemic_incident_becomes_a_sample_once_it_has_a_reference(reported):
    assert (
        reported.triage_incident("INC-1", is_systemic=True, scenario="payments")["state"] == "needs_reference"
    )
    assert rows_of(reported, "select count(*) from samples") == [(1,)]
    with pytest.raises(RefusedError, match="paths"):
        reported.triage_incident("INC-1", is_systemic=True, paths='[[{"args": {}}]]')
    incident = reported.triage_incident("INC-1", is_systemic=True, answer=RIGHT, by="owner")
    assert (incident["state"], incident["triaged_by"]) == ("in_review", "owner")
    columns = "query, scenario, golden_answer, wrong_answers, origin, set_version"
    assert rows_of(reported, f"select {columns} from samples where must_pass") == [
        (REPORT["query"], "payments", RIGHT, [REPORT["answer"]], f"incident:{incident['incident_id']}", None)
    ]
    reported.publish_set("main")
    assert reported.triage_incident("INC-1", is_systemic=False)["state"] == "one_off"
    assert rows_of(reported, "select status from samples where must_pass and set_version is null") == [
        ("retired",)
    ]


def test_a_sample_that_asks_the_same_is_made_must_pass_in_place_of_a_second(reported):
    import_samples(reported, [sample("prepay", query="can I prepay 50%")])
    assert reported.triage_incident("INC-1", is_systemic=True)["sample_id"] == "prepay"
    assert rows_of(reported, "select sample_id, must_pass from samples where set_version is null") == [
        ("a", False),
        ("prepay", True),
    ]


def test_a_one_off_that_happens_again_is_open_again(reported, cli):
    assert cli("incident", "triage", "INC-1").status == 2
    assert cli("incident", "triage", "INC-9", "--one-off").status == 2
    assert cli("incident", "triage", "INC-1", "--systemic", "--set", "typo", "--answer", RIGHT).status == 2
    reported.triage_incident("INC-1", is_systemic=False)
    assert at(reported, "2027-06-01").incidents()["state", "age_days"].row(0) == ("one_off", 10)
    ingest(reported, [REPORT | {"id": "INC-2"}], kind="incidents")
    assert "recurred" in cli("incident", "list", "--open").out
    assert "INC-2" in cli("incident", "show", "INC-1").out


def test_only_a_measured_stable_pass_of_the_newest_agent_fixes_an_incident(reported):
    paths = [[{"tool": "policy"}]]
    sample_id = reported.triage_incident("INC-1", is_systemic=True, paths=paths, source_docs=["PAY"])[
        "sample_id"
    ]
    reported.publish_set("main")

    def after(system, day, *trials):
        facts = {"sample_id": sample_id, "system": system, "started_at": f"2027-01-{day}", "answer": "So."}
        ingest(reported, [facts | {"calls": calls} for calls in trials], eval_id=f"{system}-{day}")
        return state(reported)

    good, bad, unrecorded = [call("policy")], [], None
    assert after("v1", 10, good, unrecorded) == "untested"
    assert after("v1", 11, good, bad) == "failing"
    reported.add_kb_change("New limit", changed="PAY", changed_at="2027-01-12")
    assert after("v2", 12, good) == "failing"
    assert after("v2", 14, good) == "fixed"
    assert after("v1", 15, bad) == "fixed"
    ingest(reported, [REPORT | {"id": "INC-2", "created_at": "2027-01-16"}], kind="incidents")
    assert state(reported) == "recurred"


def test_from_incident_to_triage_review_publish_blocked_gate_fixed_agent_and_passed_gate(workspace, cli):
    samples = [sample(f"s{number}") for number in range(40)]
    import_samples(workspace, samples)
    review_fully(workspace)
    configure(workspace, "[sets.main]\nrequires_review = true")

    def evaluate(eval_id, day, *others):
        answers = [(each["sample_id"], each["golden_answer"]) for each in samples] + list(others)
        facts = {"system": eval_id, "started_at": f"2027-01-{day}T00:00Z", "faithfulness": 1}
        ingest(workspace, [facts | {"sample_id": id, "answer": answer} for id, answer in answers], eval_id)
        return cli("gate", eval_id, "--baseline", "v0")

    evaluate("v0", "01")
    assert evaluate("v1", "02").status == 0
    land(workspace, "incidents/today.jsonl", [REPORT])
    workspace.run()
    assert state(workspace) == "new"

    assert cli("incident", "triage", "INC-1", "--systemic", "--answer", RIGHT).status == 0
    sample_id = workspace.incidents()["sample_id"].item()
    refused = cli("set", "publish", "main")
    assert refused.status == 2 and sample_id in refused.err and state(workspace) == "in_review"
    review_fully(workspace)
    assert state(workspace) == "unpublished"
    assert cli("set", "publish", "main").status == 0

    assert (cli("gate", "v1", "--baseline", "v0").status, state(workspace)) == (3, "untested")
    blocked = evaluate("v2", "03", (sample_id, REPORT["answer"]))
    assert (blocked.status, state(workspace)) == (1, "failing") and sample_id in blocked.out
    assert evaluate("v3", "04", (sample_id, RIGHT)).status == 0
    assert workspace.incidents()["state", "eval_id", "age_days"].row(0) == ("fixed", "v3", 11)
