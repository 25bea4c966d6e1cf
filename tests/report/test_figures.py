from tests.report.pages import card_rows, markup_of, text_of
from tests.support import call, import_samples, ingest

SAMPLES = [
    {
        "sample_id": f"s{n}",
        "query": f"Q{n}",
        "scenario": "orders",
        "paths": [[{"tool": "find", "args": {"id": n}}]],
    }
    for n in range(10)
]


def run(number, grade="golden", id=None):
    return {"sample_id": f"s{number}", "grade": grade, "calls": [call("find", {"id": id or number})]}


def test_the_figures_are_those_of_the_runs(workspace):
    import_samples(workspace, SAMPLES)
    ingest(workspace, [run(n) for n in range(9)] + [run(9, "wrong")], "v1")
    runs = [
        run(0, id=99),
        run(1, id=99),
        run(2, id=99),
        run(3, "wrong", id=99),
        run(4, "wrong"),
        run(5, None),
    ]
    ingest(workspace, runs + [run(n) for n in range(6, 10)], "v2")
    report = workspace.report("v2", baseline="v1")
    results = card_rows(report, "result_metrics")
    assert ["Acceptable rate", "90.0%", "77.8%", "−12.2 pt", "90.0%"] in results
    assert ["Faithfulness", "not measured", "not measured", "–", ""] in results
    tool = dict(zip(*card_rows(report, "tools"), strict=True))
    assert (tool["Tool-call accuracy"], tool["Change"], tool["Argument errors"]) == ("60.0%", "−40.0 pt", "4")
    text = text_of(report)
    assert (
        "Sound 4 44.4% Lucky 3 33.3%, counted as failed Answer wrong Misanswered 1 11.1% Both wrong 1" in text
    )
    assert "1 Argument error in find 4 runs of 4 samples, 1 severe. New since the baseline." in text
    assert "2 Wrong answer in orders 1 run of 1 sample, 1 severe. The baseline had 1." in text


def test_what_was_not_measured_is_left_out_and_never_shown_as_a_pass(workspace):
    import_samples(workspace, [{"sample_id": "s", "query": "Q"}, {"sample_id": "unrun", "query": "R"}])
    ingest(workspace, [{"sample_id": "s", "answer": "Something"}])
    report = workspace.report()
    text = text_of(report)
    assert "Result not measured" in text
    assert "1 run can't be called passed or failed until graded. 1 sample has no run." in text
    assert [name for name in ("trends", "tools", "failures") if f'id="{name}"' in markup_of(report)] == []


def test_production_traffic_is_judged_by_its_tools_and_its_users(workspace):
    failing = [call("quote", status="timeout"), call("quote")]
    runs = [
        {"query": "One", "calls": failing, "feedback": "thumbs_up", "cost": 1},
        {"query": "Two", "calls": failing[:1], "feedback": "thumbs_down", "cost": 3},
        {"query": "Three", "calls": [call("find"), call("find")]},
    ]
    ingest(workspace, runs, "live")
    report = workspace.report()
    text = text_of(report)
    assert "2 of 5 tool calls failed, and 1 repeated an earlier call." in text
    assert "recovered from 1 of 2 tool errors" in text
    assert "Users rated 2 of 3 runs, and complained about 1." in text
    assert "1 Failing calls to quote 2 of 3 calls failed, with 1 error never recovered." in text
    assert "Routing errors" not in card_rows(report, "tools")[0]


def test_input_that_was_set_aside_is_listed(workspace):
    import_samples(workspace, SAMPLES)
    ingest(workspace, [run(0), run(77)])
    heading, row = card_rows(workspace.report(), "rejected")
    assert dict(zip(heading, row, strict=True))["Row"] == "2"
