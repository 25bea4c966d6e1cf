from datetime import UTC, datetime

import pytest

from evalmart.core.errors import RefusedError
from tests.curation.sheets import at, cells, configure, export, fill, reasons, review, review_fully, sample
from tests.support import import_samples, ingest, land, rows_of, stored_state

SAMPLES = [
    sample("hotel", source_docs=["EXP-hotel"], scenario="expenses"),
    sample("taxi", source_docs=["EXP-taxi"], scenario="expenses"),
    sample("order", scenario="orders"),
    sample("internet", query="Is home internet reimbursed?", answerability="unanswerable"),
    sample("宽带", query="家里的宽带费能报销吗", answerability="unanswerable"),
    sample("weather", query="What is the weather on Mars?", answerability="unanswerable"),
]
CHANGED_AT = "2027-01-01T00:00:00Z"


@pytest.fixture
def stocked(workspace):
    import_samples(workspace, SAMPLES)
    return workspace


def run(eval_id, started_at, sample_id="hotel", **fields):
    return {"eval_id": eval_id, "sample_id": sample_id, "answer": "So.", "started_at": started_at, **fields}


def impacts(workspace, column, change_id=None):
    return dict(workspace.kb_impacts(change_id)["sample_id", column].rows())


def unstable(workspace):
    return dict(rows_of(workspace, "select eval_id, stable_after from unstable_evals"))


def test_a_change_touches_samples_by_source_scenario_and_retrieval(stocked):
    found = {"retrieved": [{"doc_id": "EXP-hotel", "text": "500"}]}
    runs = [run("before", "2026-12-01", "taxi", **found), run("long after", "2027-01-09", "weather", **found)]
    ingest(stocked, runs, eval_id=None)
    stocked.add_kb_change("Limit", changed="exp-hotel", scenarios="Orders", changed_at=CHANGED_AT)
    assert impacts(stocked, "reasons") == {
        "hotel": ["source_doc"],
        "order": ["scenario"],
        "taxi": ["retrieved"],
    }
    ingest(stocked, [run("loaded late", "2026-12-02", "宽带", citations=["EXP-hotel"])], eval_id=None)
    assert impacts(stocked, "reasons")["宽带"] == ["retrieved"]


def test_a_new_document_lists_the_unanswerable_samples_that_it_may_answer(stocked):
    summaries = {
        "Remote work: internet bills are reimbursable": {"internet", "宽带"},
        "新增居家办公宽带补贴的说明": {"宽带", "internet", "weather"},
        "Parking permits 停车证": set(),
        "": {"internet", "宽带", "weather"},
    }
    for hour, (summary, expected) in enumerate(summaries.items()):
        change_id = stocked.add_kb_change(summary, added=f"D{hour}", changed_at=f"2027-01-01T0{hour}:00Z")
        assert impacts(stocked, "reasons", change_id) == {id: ["may_answer"] for id in expected}


def test_an_item_stays_open_until_it_is_kept_or_its_update_is_reviewed_and_published(stocked):
    change_id = stocked.add_kb_change("All new", scenarios=["expenses", "orders"])
    sheet = export(stocked, change_id=change_id, annotator="author-a")
    assert [row["kb_changes"] for row in cells(sheet)] == ["All new"] * 3
    stocked.import_review(fill(sheet, {"hotel": {"golden_answer": "600 a night."}}))
    stocked.retire_after_change(change_id, "order")
    assert impacts(stocked, "state") == {"hotel": "in_review", "order": "unpublished", "taxi": "open"}
    assert stocked.keep_after_change(change_id, by="author-a")["sample_id"].to_list() == ["taxi"]
    review_fully(stocked)
    assert (
        impacts(stocked, "state")["hotel"] == "unpublished" and stocked.kb_changes()["open_count"].item() == 2
    )
    stocked.publish_set("main")
    assert impacts(stocked, "state") == {"hotel": "updated", "order": "retired", "taxi": "kept"}
    assert not stocked.kb_changes()["is_open"].item()
    again = at(stocked, "2027-02-01").add_kb_change("Again", changed="EXP-taxi")
    assert impacts(stocked, "state", again) == {"taxi": "open"}


def test_approving_a_touched_sample_in_its_workbook_keeps_it(stocked):
    change_id = stocked.add_kb_change("All new", scenarios="expenses")
    review(stocked, "author-a", by_id={"taxi": {"verdict": "reject"}}, change_id=change_id)
    assert stocked.kb_impacts()["sample_id", "state", "decided_by"].rows() == [
        ("hotel", "kept", "author-a"),
        ("taxi", "open", None),
    ]


def test_a_new_document_is_open_until_a_reviewed_sample_cites_it_or_none_is_wanted(workspace):
    import_samples(workspace, SAMPLES[:1])
    change_id = workspace.add_kb_change("Two pages", added=["A", "B"])
    import_samples(workspace, [sample("new", source_docs=["A"])])
    assert workspace.kb_changes()["uncovered_doc_ids"].to_list() == [["A", "B"]]
    review_fully(workspace)
    assert workspace.kb_changes()["uncovered_doc_ids"].to_list() == [["B"]]
    workspace.keep_after_change(change_id)
    assert not workspace.kb_changes()["is_open"].item()


@pytest.mark.parametrize("is_recorded_late", [False, True])
def test_an_evaluation_in_the_grace_period_is_unstable(stocked, is_recorded_late):
    import_samples(stocked, [sample("hotel")], name="other")
    times = {
        "before": "2026-12-31T23:59Z",
        "at once": CHANGED_AT,
        "late": "2027-01-01T23:59Z",
        "after": "2027-01-02",
    }
    runs = [run(*pair) for pair in times.items()] + [run("untouched", CHANGED_AT, set_name="other")]
    runs += [run("straddling", "2026-12-31T23:00Z"), run("straddling", "2027-01-01T01:00Z", "taxi")]
    steps = [
        lambda: stocked.add_kb_change("Limit", changed="EXP-hotel", changed_at=CHANGED_AT),
        lambda: ingest(stocked, runs, eval_id=None),
    ]
    for step in reversed(steps) if is_recorded_late else steps:
        step()
    assert unstable(stocked) == dict.fromkeys(
        ["at once", "late", "straddling"], datetime(2027, 1, 2, tzinfo=UTC)
    )
    assert set(stocked.sql("from metrics_unstable")["eval_id"]) == {"at once", "late", "straddling"}
    assert set(stocked.sql("from metrics_overall")["eval_id"]) == {"before", "after", "untouched"}
    assert stocked.evals()["run_count"].sum() == len(runs)


def test_minor_changes_start_no_grace_period_and_overlapping_ones_extend_it(stocked):
    ingest(stocked, [run("v1", "2027-01-01T01:00Z")], eval_id=None)
    stocked.add_kb_change("Typo", changed="EXP-hotel", changed_at=CHANGED_AT, is_minor=True)
    stocked.add_kb_change("Elsewhere", changed="HR-leave", changed_at=CHANGED_AT)
    assert unstable(stocked) == {}
    stocked.add_kb_change("No typo", changed="EXP-hotel", changed_at=CHANGED_AT, replace=True)
    stocked.add_kb_change("More", changed="EXP-taxi", changed_at="2027-01-01T20:00Z")
    assert unstable(stocked) == {"v1": datetime(2027, 1, 2, 20, tzinfo=UTC)}
    configure(stocked, "[kb]\ngrace_hours = 1")
    stocked.run()
    assert unstable(stocked) == {}


def test_a_late_record_counts_a_sample_that_was_retired_in_the_meantime(stocked):
    ingest(stocked, [run("v1", "2027-01-01T01:00Z")], eval_id=None)
    import_samples(stocked, [SAMPLES[0] | {"status": "retired"}])
    stocked.add_kb_change("Gone", removed="EXP-hotel", changed_at=CHANGED_AT)
    assert list(unstable(stocked)) == ["v1"] and impacts(stocked, "state") == {"hotel": "retired"}


def test_the_gate_is_undecided_on_an_unstable_evaluation_which_is_no_baseline(stocked, cli):
    runs = [run("v1", "2027-01-01T01:00Z", each["sample_id"], grade="golden") for each in SAMPLES]
    earlier = [each | {"eval_id": "v0", "started_at": "2026-12-01"} for each in runs]
    ingest(stocked, earlier + runs, eval_id=None)
    stocked.add_kb_change("Limit", changed="EXP-hotel", changed_at=CHANGED_AT)
    gated = cli("gate", "v1", "--baseline", "v0")
    assert gated.status == 3 and "2027-01-02" in gated.out + gated.err
    assert cli("baseline", "set", "v1").status == 2


def test_landed_changes_load_once_and_a_set_imported_after_them_is_still_looked_at(workspace):
    change = {"changed_at": CHANGED_AT, "doc_id": "EXP-hotel", "action": "修改", "summary": "Limit"}
    land(workspace, "kb_changes/a.jsonl", [change, change, {"changed_at": CHANGED_AT, "summary": "Things"}])
    land(workspace, "kb_changes/b.jsonl", [change, change | {"is_minor": True}])
    loaded = workspace.run().load
    assert [(file.loaded, file.ignored, file.rejected) for file in loaded.files] == [(1, 1, 1), (0, 1, 1)]
    assert "no document" in reasons(loaded)[0] and "--replace" in reasons(loaded)[1]
    import_samples(workspace, SAMPLES)
    assert impacts(workspace, "change_id") == {"hotel": "kb-20270101-000000"}
    workspace.run()
    before = stored_state(workspace)
    at(workspace, "2028-01-01").run()
    assert stored_state(workspace) == before


def test_the_commands_list_open_items_and_refuse_what_they_cannot_place(stocked, cli):
    configure(stocked, 'timezone = "Asia/Shanghai"')
    added = cli("kb", "add", "Limit", "--changed", "EXP-hotel", "--at", "2027年1月1日 08:00")
    assert "Recorded kb-20270101-000000" in added.err and "source_doc" in cli("kb").out
    assert cli("kb", "keep", "kb-20270101-000000", "taxi").status == 2
    assert cli("kb", "keep", "kb-20270101-000000", "hotel").status == 0
    assert cli("kb").out == "" and "kept" in cli("kb", "show", "kb-20270101-000000").out
    assert "EXP-hotel" in cli("kb", "list").out
    for options in ({}, {"changed": "A", "changed_at": "soon"}, {"added": "A", "removed": "A"}):
        with pytest.raises(RefusedError):
            stocked.add_kb_change("Unclear", **options)
