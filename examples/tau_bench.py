"""Convert a result file of Sierra's tau-bench or tau2-bench into samples and runs.

    python examples/tau_bench.py gpt-4o-airline.json out/
    evalmart set import airline out/samples.jsonl
    evalmart ingest runs out/runs.jsonl --set airline --eval gpt-4o

The benchmarks judge the state of a database, so the expected write actions become unordered steps, tools that
write are guarded, and look-ups are free. The benchmark's reward becomes the run's grade.
"""

import argparse
import gzip
import json
from pathlib import Path

LOOK_UPS = ("get_", "search_", "list_", "find_", "think", "calculate", "transfer_to_human_agents")


def convert(file):
    """The samples and runs of one file, gzipped or not, as two lists of dicts."""
    data = Path(file).read_bytes()
    document = json.loads(gzip.decompress(data) if str(file).endswith(".gz") else data)
    tasks, runs = _tau(document) if isinstance(document, list) else _tau2(document)
    tools = {call["tool"] for run in runs for call in run["calls"]}
    tools |= {name for _, actions in tasks.values() for name, _ in actions}
    free = sorted(tool for tool in tools if tool.startswith(LOOK_UPS))
    samples = [
        {
            "sample_id": task_id,
            "query": query,
            "paths": [
                [{"tool": name, "args": args, "after": []} for name, args in actions if name not in free]
            ],
            "free_tools": free,
            "guarded_tools": sorted(tools - set(free)),
        }
        for task_id, (query, actions) in tasks.items()
    ]
    return samples, runs


def _tau(records):
    tasks = {}
    for record in records:
        task = record["info"]["task"]
        actions = [(action["name"], action["kwargs"]) for action in task["actions"]]
        tasks[str(record["task_id"])] = (task["instruction"], actions)
    return tasks, [_run(record, record["traj"], record["reward"]) for record in records]


def _tau2(document):
    tasks = {}
    for task in document["tasks"]:
        # In the telecom domain the customer has tools too. Those actions are not the agent's.
        actions = [
            (action["name"], action["arguments"])
            for action in task["evaluation_criteria"]["actions"] or []
            if action["requestor"] == "assistant"
        ]
        tasks[task["id"]] = (task["user_scenario"]["instructions"]["reason_for_call"], actions)
    runs = [
        {
            **_run(simulation, simulation["messages"], simulation["reward_info"]["reward"]),
            "system": document["info"]["agent_info"]["llm"],
            "started_at": simulation["start_time"],
            "latency_ms": simulation["duration"] * 1000,
            "cost": simulation["agent_cost"] or None,
        }
        for simulation in document["simulations"]
    ]
    return tasks, runs


def _run(record, messages, reward):
    answers = [message["content"] for message in messages if message["role"] == "assistant"]
    return {
        "sample_id": str(record["task_id"]),
        "trial": record["trial"],
        "answer": next(filter(None, reversed(answers)), None),
        "calls": _calls(messages),
        "grade": "golden" if reward == 1 else "wrong",
    }


def _calls(messages):
    """Ids repeat within a run, so a result goes to the oldest call that still waits under its id."""
    calls, waiting = [], {}
    for turn, message in enumerate(messages):
        if message["role"] == "assistant":
            for request in message.get("tool_calls") or []:
                function = request.get("function", request)
                calls.append({"tool": function["name"], "args": function["arguments"], "round": turn})
                waiting.setdefault(request["id"], []).append(calls[-1])
        elif message["role"] == "tool" and message.get("requestor") != "user":
            call = waiting[message.get("tool_call_id", message.get("id"))].pop(0)
            call["result"] = message["content"]
            if message.get("error"):
                call["status"] = "error"
    return calls


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, rows in zip(("samples", "runs"), convert(options.file), strict=True):
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (options.folder / f"{name}.jsonl").write_text(lines, encoding="utf-8")
        print(f"Wrote {len(rows)} {name} to {options.folder / name}.jsonl")
