"""The demo's files, by name."""

import csv
import io
import json
from datetime import UTC, datetime

from examples.demo_data import traffic
from examples.demo_data.agents import V0_8, V0_9, V1, V2
from examples.demo_data.cases import all_cases
from examples.demo_data.runs import evaluation
from examples.demo_data.wording import text

# The agent, its day in December 2026, and its trials.
EVALUATIONS = [(V0_8, 1, 2), (V0_9, 8, 2), (V1, 15, 3), (V2, 29, 3)]


def demo_files():
    cases = all_cases()
    files = {
        "samples.jsonl": _json_lines(case.sample for case in cases),
        "runs/production.jsonl": _json_lines(traffic.production_runs(cases, 200)),
        "logs.jsonl": _json_lines(traffic.logs(300)),
        "tickets.csv": _csv(list(traffic.tickets(50))),
        "kb_changes.jsonl": _json_lines(text("traffic")["kb_change"]),
        "incidents.jsonl": _json_lines(text("traffic")["incident"]),
    }
    for agent, day, trials in EVALUATIONS:
        runs = evaluation(agent, cases, datetime(2026, 12, day, 2, tzinfo=UTC), trials)
        files[f"runs/agent-{agent.system}.jsonl"] = _json_lines(runs)
    return files


def _json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)


def _csv(rows):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()
