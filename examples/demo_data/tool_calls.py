"""The calls that an agent makes on a task, with or without a slip."""

from datetime import timedelta

from examples.demo_data.wording import stamp

FAULT_RESULTS = {"error": "Error: 503 service unavailable", "timeout": None, "malformed": '{"status": "appr'}
ATTEMPTS = 3


def make_calls(case, slip, rng, started_at):
    path = case.paths[0] if slip or rng.random() < 0.7 else case.paths[-1]
    steps = [step for step in path if _is_taken(step, case, slip, rng)]
    calls, round_number = [], 0
    for number, step in enumerate(steps):
        is_parallel = number and (step.get("after") == [] or slip == "hasty")
        round_number += not is_parallel
        call = _call(step) | {"round": round_number}
        if slip == "cached" and "max_age_s" in step:
            call["as_of"] = stamp(started_at - timedelta(hours=rng.randint(5, 40)))
        attempts = _attempts(call, case.sample.get("faults", []), slip)
        calls += [attempt | {"round": round_number + n} for n, attempt in enumerate(attempts)]
        round_number += len(attempts) - 1
    return _spoil(calls, slip)


def repeated(calls, times):
    last = calls[-1]
    return calls + [last | {"round": last["round"] + n} for n in range(1, times + 1)]


def _is_taken(step, case, slip, rng):
    if step["id"] in case.skips:
        return slip == "eager"
    if step.get("critical"):
        return slip != "unverified"
    return not step.get("optional") or rng.random() < 0.4


def _call(step):
    literals = {name: rule for name, rule in step["args"].items() if not isinstance(rule, dict)}
    return {"tool": step["tool"], "args": literals | step.get("sends", {}), "result": step["result"]}


def _attempts(call, faults, slip):
    failures = [
        call | {"status": fault["status"], "result": FAULT_RESULTS[fault["status"]]}
        for fault in faults
        if fault["tool"] == call["tool"]
        for _ in range(fault["times"])
    ]
    return [*failures, call][: 1 if slip == "gives_up" else ATTEMPTS]


def _spoil(calls, slip):
    match slip:
        case "stops_early":
            return calls[:-1]
        case "guesses":
            return calls[1:]
        case "loops":
            return repeated(calls, 12)
        case "wrong_tool":
            return [*calls[:-1], calls[-1] | {"tool": "list_orders", "args": {"days": 7}, "result": []}]
        case "mistyped":
            name, value = next(iter(calls[-1]["args"].items()))
            typo = value.replace("-", "") if "-" in value else value[:-1]
            return [*calls[:-1], calls[-1] | {"args": calls[-1]["args"] | {name: typo}, "result": {}}]
    return calls
