"""Builders of OpenAI chat messages, and short views of a run."""

import json


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def asks(*calls, content=None):
    listed = [
        {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        for call_id, tool, args in calls
    ]
    return assistant(content) | {"tool_calls": listed}


def answered(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def calls_of(run):
    return [(c["round"], c["tool"], c["args"] and json.loads(c["args"]), c["result"]) for c in run["calls"]]


def scores(run):
    return {judgment["metric"]: judgment["value"] for judgment in run["judgments"]}
