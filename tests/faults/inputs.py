"""The synthetic input of the story in `story.py`."""

from tests.readers.traces import envelope, root, tool
from tests.support import call

PHONE, NAME = "13812345678", "Zhang Wei"
NUMBERS = range(8)
# v2 looks up the wrong order for these.
MISTAKEN = range(2, 8)

SAMPLES = [
    {
        "sample_id": f"q{n}",
        "query": f"When does order {n} ship?" if n else "订单0什么时候发货？",
        "golden_answer": f"On day {n + 10}.",
        "wrong_answers": ["On day 99."],
        "key_points": [f"day {n + 10}"],
        "scenario": "orders" if n % 2 else "shipping",
        "source_docs": [f"doc-{n}"],
        "paths": [[{"tool": "get_order", "args": {"id": n}}]],
        "priority": n,
    }
    for n in NUMBERS
]


def runs(day, mistaken=()):
    return [
        {
            "sample_id": f"q{n}",
            "answer": f"On day {n + 10}.",
            "calls": [call("get_order", {"id": 99 if n in mistaken else n}, {"day": n + 10})],
            "retrieved": [{"doc_id": f"doc-{n}", "text": f"It ships on day {n + 10}."}],
            "started_at": f"2026-12-{day:02d}T09:00:00Z",
            "latency_ms": 100 + n,
            "region": "north",
        }
        for n in NUMBERS
    ]


def _record(id, query, **fields):
    return {
        "id": id,
        "query": query,
        "answer": "See the policy.",
        "created_at": "2026-12-03T10:00:00Z",
    } | fields


_TOPICS = ["How do I return a damaged pallet?", "Who approves a new supplier?", "差旅住宿标准是多少？"]
_TOPICS += ["What is the warranty on bearings?", "Can invoices be paid in euros?", "发票抬头怎么填写？"]

LANDED = {
    "runs/v2.jsonl": [run | {"set_name": "support"} for run in runs(2, MISTAKEN)],
    "runs/traced.jsonl": [
        envelope(
            root("Where is my parcel?", "In transit.", eval_id="traced"),
            tool("track", 1, 2, {"id": 7}, "sent"),
        )
    ],
    "judgments/tone.jsonl": [{"eval_id": "v1", "sample_id": "q0", "metric": "tone", "score": 0.5}],
    "logs/december.jsonl": [
        *(_record(f"log-{n}", query) for n, query in enumerate(_TOPICS * 2)),
        _record("log-own", f"Has {NAME} signed the contract? Call {PHONE}."),
        {"id": "no-question"},
    ],
    "logs/mistake.jsonl": [_record("log-wrong", "Was this file meant for another team?")],
    "tickets/desk.jsonl": [_record("t-1", _TOPICS[0], is_resolved=False)],
    "faq/site.jsonl": [_record("f-1", _TOPICS[1])],
    "incidents/severe.jsonl": [_record("INC-1", "Can I prepay half?", scenario="orders")],
    "kb_changes/week.jsonl": [
        {"changed_at": "2026-11-01T00:00:00Z", "doc_id": "doc-1", "summary": "Reworded"}
    ],
    "annotations/grades.jsonl": [
        {"eval_id": "v1", "sample_id": "q1", "annotator": "reviewer-a", "label": "golden"},
        {"eval_id": "v1", "sample_id": "q1", "annotator": "reviewer-b", "label": "acceptable"},
        *(
            {"set_name": "support", "sample_id": "q0", "annotator": name, "stage": stage, "label": "approve"}
            for name, stage in [("reviewer-a", "author"), ("reviewer-b", "peer")]
        ),
    ],
}
