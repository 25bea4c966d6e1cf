"""Small random samples and runs, drawn from so few tools and values that everything collides."""

from tests.scoring.judging import NOON

TOOLS = ["a", "b", "c", "d"]
VALUES = [1, 2, 2.0, "2", "x", "苏州", True, None, [1, 2], [2, "1"], {"k": 1, "j": [2]}, {"j": [2.0], "k": 1}]
PLACES = ["", ".v", ".v", ".items[*].id", ".items[0].id"]
RULES = [
    {"$in": [1, "x"]},
    {"$set": [2, 1]},
    {"$regex": "^[x苏]"},
    {"$min": 2},
    {"$min": 0, "$max": 1},
    {"$any": True},
    {"$absent": True},
]


def tangle(random):
    tools = TOOLS[: random.randint(1, 3)]
    sample = {
        "paths": [_path(random, tools) for _ in range(random.choice([1, 1, 2, 3]))],
        "tools": random.choice([[], [], TOOLS[:3], TOOLS[1:]]),
        "free_tools": random.sample(TOOLS, random.choice([0, 0, 1, 2])),
        "guarded_tools": random.sample(TOOLS, random.choice([0, 0, 1, 2])),
    }
    calls, round_number = [], 1
    for _ in range(random.randint(0, 6)):
        round_number += random.random() < 0.75
        is_repeat = calls and random.random() < 0.2
        calls.append({**(random.choice(calls) if is_repeat else _call(random, tools)), "round": round_number})
    if random.random() < 0.1:
        random.shuffle(calls)
    return sample, {"started_at": NOON, "calls": calls}


def _value(random):
    return random.choice(VALUES[:4] if random.random() < 0.6 else VALUES)


def _rule(random):
    return random.choice(RULES) if random.random() < 0.4 else _value(random)


def _path(random, tools):
    path = []
    for index in range(random.randint(0, 4 if len(tools) == 1 else 5)):
        earlier = [step["id"] for step in path]
        step = {"id": f"n{index}", "tool": random.choice(tools), "args": {}}
        if random.random() < 0.5:
            step["args"]["p"] = _rule(random)
        if earlier and random.random() < 0.4:
            step["args"]["q"] = {"$from": random.choice(earlier) + random.choice(PLACES)}
        if earlier and random.random() < 0.2:
            step["when"] = {random.choice(earlier) + random.choice(PLACES): _rule(random)}
        if random.random() < 0.35:
            step["after"] = random.sample(earlier, random.randint(0, min(2, index)))
        if random.random() < 0.15:
            step["max_age_s"] = 60
        for flag, share in {"optional": 0.25, "may_fail": 0.15, "strict": 0.1}.items():
            if random.random() < share:
                step[flag] = True
        path.append(step)
    return path


def _call(random, tools):
    args = {name: _value(random) for name in random.sample("pq", 2) if random.random() < 0.85}
    result = {"v": _value(random), "items": [{"id": _value(random)} for _ in range(random.randint(0, 2))]}
    call = {
        "tool": random.choice([*tools, *tools, *tools, "d"]),
        "args": random.choices([args, None, "{oops", [1]], [20, 1, 1, 1])[0],
        "result": random.choices([result, None, "got 2, x1 and 苏州", [1, 2]], [10, 1, 2, 1])[0],
        "status": random.choices(["ok", "empty", "error", "timeout"], [12, 1, 2, 2])[0],
    }
    if random.random() < 0.3:
        call["as_of"] = random.choice(["2026-12-01T11:59:00+00:00", "2026-12-01T11:00:00+00:00"])
    return call
