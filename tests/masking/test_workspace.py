"""No personal value planted in production data reaches any file outside landing/."""

import json

import polars as pl

from tests.masking.leaks import places_of
from tests.readers.traces import envelope, root, tool
from tests.support import call, import_samples, ingest, land, rows_of

PHONE, EMAIL, RESIDENT, CARD = "13812345678", "li.wei@example.com", "11010519491231002X", "4111111111111111"
ADDRESS, KEY, STAFF, NAME = "203.0.113.57", "sk-" + "a1B2" * 8, "EMP-004211", "欧阳娜娜"
PLANTED = [PHONE, EMAIL, RESIDENT, CARD, ADDRESS, KEY, STAFF, NAME]
ORDER = "202403051234567890"
TEXT = (
    f"我是{NAME}，手机１３８１２３４５６７８，邮箱{EMAIL}，证件{RESIDENT}，"
    f"4111 1111 1111 1111，{ADDRESS}，{KEY}，{STAFF}"
)


def _land_traffic(workspace):
    own = {"客户姓名": NAME, "contact": int(PHONE), EMAIL: "a column named after someone"}
    record = {
        "query": f"订单{ORDER}怎么退款？{TEXT}",
        "answer": TEXT,
        "feedback": TEXT,
        "is_resolved": True,
    } | own
    land(
        workspace,
        "logs/app.jsonl",
        [record | {"id": PHONE, "session_id": EMAIL}, record | {"created_at": TEXT}],
    )
    land(workspace, "faq/faq.jsonl", [record | {"doc_ids": [EMAIL]}])
    land(workspace, "incidents/week.jsonl", [record | {"is_severe": True}])
    pl.DataFrame([record]).write_excel(workspace.path / "landing/tickets/export.xlsx")
    (workspace.path / "landing/tickets/no_header.csv").write_text(f"{PHONE},{EMAIL},退款\n1,2,3\n", "utf-8")

    calls = [call("find", {"phone": int(PHONE)}, json.dumps({"body": json.dumps({"text": f"\n{TEXT}"})}))]
    calls += [call("refund", {"card": CARD}, f"Error: {TEXT}")]
    run = record | {"calls": calls, "retrieved": [{"doc_id": "d1", "text": TEXT}], "feedback": "positive"}
    function = {"name": "find", "arguments": json.dumps({"text": TEXT})}
    messages = [
        {"role": "system", "content": TEXT},
        {"role": "user", "content": f"怎么开发票？{TEXT}"},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": TEXT},
        {"role": "assistant", "content": TEXT},
    ]
    land(
        workspace, "runs/live/native.jsonl", [run | {"run_id": EMAIL}, run | {"run_id": "r2", "error": TEXT}]
    )
    land(workspace, "runs/live/chats.jsonl", [{"messages": messages, "feedback": "negative"} | own])
    trace = envelope(
        root(f"怎么改地址？{TEXT}".replace(NAME, ""), EMAIL, **{"session.id": PHONE, "user.id": EMAIL}),
        tool("find", 1, 2, {"phone": int(PHONE)}, TEXT.replace(NAME, "")),
    )
    land(workspace, "runs/live/traces.jsonl", [trace])
    score = {"sample_id": "r2", "metric": "tone", "label": PHONE, "reason": f"gave out {EMAIL}"}
    land(workspace, "judgments/live.jsonl", [score, score | {"sample_id": EMAIL}])


def test_planted_values_are_nowhere_outside_landing(workspace, cli):
    settings = '[masking]\ncolumns = ["客户姓名"]\npatterns = ["EMP-[0-9]{6}"]\n'
    (workspace.path / "evalmart.toml").write_text(settings, "utf-8")
    _land_traffic(workspace)
    assert cli("run").status == 4
    for command in (
        ["mine"],
        ["mine", "accept", "--to", "mined", "--pick", "5", "--publish"],
        ["backflow", "live", "--to", "cases", "--publish"],
        ["report", "live"],
    ):
        assert cli(*command).status == 0

    tables = ["logs", "tickets", "faq", "incident_reports", "runs", "calls", "judgments"]
    counts = ", ".join(f"(select count(*) from {table})" for table in tables)
    assert rows_of(workspace, f"select {counts}") == [(1, 1, 1, 1, 4, 6, 2)]
    assert places_of(PLANTED, workspace) == []
    assert any(place.startswith("warehouse/samples/") for _, place in places_of([ORDER], workspace))


def test_offline_runs_are_stored_as_given_and_masked_on_their_way_into_a_set_or_report(workspace, cli):
    paths = [[{"tool": "find", "args": {"phone": "10086"}}]]
    import_samples(
        workspace, [{"sample_id": "a", "query": "查订单", "golden_answer": "已发货", "paths": paths}]
    )
    calls = [call("find", {"phone": int(PHONE)}, EMAIL)]
    ingest(workspace, [{"sample_id": "a", "answer": f"请打{PHONE}", "calls": calls, "grade": "wrong"}])
    assert cli("backflow", "v1", "--to", "bad", "--publish").status == 0
    assert cli("report", "v1").status == 0
    places = {place.rpartition("/")[0] for _, place in places_of([PHONE, EMAIL], workspace)}
    assert "warehouse/runs" in places
    assert not places & {"reports", "warehouse/samples"}
