"""Simulated runs: one agent's attempt at one case, and whole evaluations."""

from datetime import timedelta
from random import Random

from examples.demo_data.cases import GUARDED_TOOLS
from examples.demo_data.tool_calls import make_calls, repeated
from examples.demo_data.wording import REFUSALS, passages, stamp, text

# These spoil the process and leave the answer right.
LUCKY_SLIPS = {"unverified", "hasty", "guesses", "loops", "cached"}
OPENINGS = {"zh": ["", "", "您好，", "查到了："], "en": ["", "", "Here is what I found. "]}
TOOL_MS = {"get_quote": 620, "get_tracking": 840, "search_docs": 210, "create_order": 450}


def evaluation(agent, cases, started_at, trials):
    for case in cases:
        sample_id = case.sample["sample_id"]
        # The team's grader skips a few samples, which leaves them to the rules.
        is_graded = Random(f"graded {sample_id}").random() < 0.92
        for variant in range(1 + len(case.sample.get("variants", []))):
            for trial in range(trials):
                rng = Random(f"{agent.system} {sample_id} {variant} {trial}")
                run = attempt(agent, case, rng, started_at, variant)
                if not is_graded:
                    del run["grade"], run["faithfulness"]
                yield {"sample_id": sample_id, "variant": variant, "trial": trial} | run
                started_at += timedelta(seconds=6)


def attempt(agent, case, rng, started_at, variant=0):
    slip = agent.slip(case, variant, rng)
    is_task = case.paths is not None
    run = {"calls": make_calls(case, slip, rng, started_at)} if is_task else _look_up(case, slip)
    calls = run["calls"]
    can_repeat = calls and "status" not in calls[-1] and calls[-1]["tool"] not in GUARDED_TOOLS
    if can_repeat and not slip and rng.random() < agent.repeat_rate:
        calls = repeated(calls, 1)
    run["calls"] = [call | {"duration_ms": _duration_ms(call, rng)} for call in calls]
    if slip == "cached" and rng.random() < 0.3:
        slip = "outdated"
        for call in run["calls"]:
            if call["result"].get("unit_price") == case.facts["price"]:
                call["result"] = call["result"] | {"unit_price": case.facts["old_price"]}
    return _answer(case, slip, rng) | run | _usage(agent, run["calls"], rng, started_at)


def _look_up(case, slip):
    sources = case.sample.get("source_docs", [])
    found = sources[:-1] if slip == "misses_doc" or (slip == "misses_hop" and sources[1:]) else sources
    others = [doc for doc in text("documents") if doc not in sources]
    found = [*found, Random(case.sample["sample_id"]).choice(others)]
    cited = found[: max(1, len(sources))] if slip != "declines" and (sources or slip) else []
    return {"retrieved": passages(found, case.lang), "citations": cited, "calls": []}


def _answer(case, slip, rng):
    sample = case.sample
    if slip == "declines":
        return {"answer": REFUSALS[case.lang], "grade": "wrong", "faithfulness": 1.0}
    if slip and slip not in LUCKY_SLIPS:
        faithfulness = 1.0 if slip == "outdated" else rng.choice([0.0, 0.33, 0.5])
        return {"answer": sample["wrong_answers"][0], "grade": "wrong", "faithfulness": faithfulness}
    if "acceptable_answers" in sample and rng.random() < 0.45:
        return {"answer": sample["acceptable_answers"][0], "grade": "acceptable", "faithfulness": 1.0}
    opening = rng.choice(OPENINGS[case.lang]) if sample["answerability"] == "answerable" else ""
    return {"answer": opening + sample["golden_answer"], "grade": "golden", "faithfulness": 1.0}


def _duration_ms(call, rng):
    if call.get("status") == "timeout":
        return 5000
    return round(8 if "as_of" in call else TOOL_MS.get(call["tool"], 140) * rng.uniform(0.6, 1.8))


def _usage(agent, calls, rng, started_at):
    turns = 1 + len({call["round"] for call in calls})
    input_tokens, output_tokens = round(turns * rng.uniform(900, 1300)), round(turns * rng.uniform(45, 90))
    thinking_ms = turns * agent.ms_per_round * rng.uniform(0.8, 1.3)
    return {
        "system": agent.system,
        "started_at": stamp(started_at),
        "latency_ms": round(thinking_ms + sum(call["duration_ms"] for call in calls)),
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "cost": round((input_tokens + 3 * output_tokens) / 1000 * agent.cost_per_1k_tokens, 4),
    }
