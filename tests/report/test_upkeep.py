from tests.report.pages import card_rows, data_of, markup_of, text_of
from tests.support import import_samples, ingest

SAMPLES = [
    {"sample_id": "hotel", "query": "Hotel limit?", "variants": ["住宿标准"], "source_docs": ["rates"]},
    {"sample_id": "meals", "query": "Meal allowance?"},
]


def evaluate(workspace, eval_id, day):
    runs = [("hotel", 0, "golden"), ("hotel", 1, "wrong"), ("meals", 0, "golden")]
    rows = [
        {"sample_id": sample, "variant": variant, "grade": grade, "started_at": f"2026-12-{day:02}T12:00:00Z"}
        for sample, variant, grade in runs
    ]
    ingest(workspace, rows, eval_id)


def first_row(report, card):
    return dict(zip(*card_rows(report, card)[:2], strict=True))


def test_a_set_shows_its_gaps_and_sections_with_no_data_are_left_out(workspace):
    import_samples(workspace, SAMPLES)
    evaluate(workspace, "v1", 1)
    report = workspace.report()
    assert card_rows(report, "variant_gaps")[1] == ["hotel", "Hotel limit?", "住宿标准"]
    assert [row[0] for row in card_rows(report, "balance") if row[-1] == "None: add some"] == [
        "Unanswerable",
        "Abnormal flow",
    ]
    assert (first_row(report, "review")["Reviewed"], first_row(report, "review")["Awaiting author"]) == (
        "0",
        "2",
    )
    absent = ("gate", "judges", "incidents", "knowledge", "annotators", "mining")
    assert [name for name in absent if f'id="{name}"' in markup_of(report)] == []


def test_an_unstable_evaluation_stands_apart_from_the_trend(workspace):
    import_samples(workspace, SAMPLES)
    for day in (1, 8, 15):
        evaluate(workspace, f"day{day}", day)
    change = {
        "changed_at": "2026-12-08T00:00:00Z",
        "doc_id": "rates",
        "action": "changed",
        "summary": "New rates",
    }
    ingest(workspace, [change], None, "kb_changes")
    report = workspace.report()
    assert '"labels":["day1","day15"]' in report.read_text(encoding="utf-8")
    unstable = first_row(report, "unstable")
    assert (unstable["Evaluation"], unstable["Run again after"]) == ("day8", "2026-12-09 00:00")
    assert first_row(report, "kb_changes")["Open"] == "1"
    assert first_row(report, "kb_impacts")["Question"] == "Hotel limit?"
    assert "Unstable Kept out of trends day8 ran too soon" in text_of(workspace.report("day8"))


def test_labels_show_on_their_run_and_hold_the_judges_and_annotators_to_account(workspace):
    import_samples(workspace, SAMPLES)
    evaluate(workspace, "v1", 1)
    labels = [("first", "meals", "wrong"), ("first", "hotel", "golden"), ("second", "hotel", "acceptable")]
    rows = [
        {"annotator": who, "sample_id": sample, "label": label, "comment": "Why"}
        for who, sample, label in labels
    ]
    ingest(workspace, rows, "v1", "annotations")
    report = workspace.report()
    [meals] = [run for run in data_of(report)["runs"] if run["sample_id"] == "meals"]
    assert [(each["judge"], each["label"], each["reason"]) for each in meals["judgments"]] == [
        ("first", "wrong", "Why")
    ]
    assert first_row(report, "grade_calibration")["On right or wrong"] == "50.0%"
    assert first_row(report, "agreement")["Agreement"] == "0%"
    assert first_row(report, "disputes")["Labels"] == "Golden, Acceptable"


def test_the_index_shows_mining_and_incidents_before_any_evaluation(workspace):
    ingest(
        workspace, [{"query": query} for query in ("报销时限多久", "报销时限多久？", "你好")], None, "logs"
    )
    ingest(workspace, [{"query": "Prepay 50%?", "created_at": "2026-12-23T00:00:00Z"}], None, "incidents")
    workspace.mine()
    index = workspace.report()
    assert "What became of 3 rows" in text_of(index)
    assert first_row(index, "candidates")["Asked"] == "2"
    incident = first_row(index, "incidents")
    assert (incident["State"], incident["Age in days"]) == ("To triage", "10")
