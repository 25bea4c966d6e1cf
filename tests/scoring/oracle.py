"""The process rules in plain Python, trying every pairing. It shares no code with the engine."""

import json
import re
from collections import Counter
from datetime import datetime
from itertools import product

PENALTIES = {
    "missing_step": 3,
    "wrong_argument": 2,
    "wrong_source": 2,
    "stale_data": 2,
    "unrecovered_error": 2,
    "wrong_order": 1,
    "forbidden_call": 3,
    "redundant_call": 0.5,
}
MISSING = object()


def same(left, right):
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def is_number(value):
    return type(value) in (int, float)


def same_items(left, right):
    return all(sum(same(x, y) for y in left) == sum(same(x, y) for y in right) for x in left + right)


TESTS = {
    "$in": lambda value, options: any(same(value, option) for option in options),
    "$set": lambda value, items: isinstance(value, list) and same_items(value, items),
    "$regex": lambda value, pattern: isinstance(value, str) and re.search(pattern, value),
    "$min": lambda value, least: is_number(value) and value >= least,
    "$max": lambda value, most: is_number(value) and value <= most,
    "$any": lambda value, _: True,
    "$from": lambda value, _: True,
}


def operators(rule):
    return rule if isinstance(rule, dict) and all(key[0] == "$" for key in rule) else {}


def holds(rule, value):
    if not operators(rule):
        return same(rule, value)
    if value is MISSING or value is None or "$absent" in rule:
        return "$absent" in rule and (value is MISSING or value is None)
    return all(TESTS[name](value, operand) for name, operand in rule.items())


def values_at(reference, result):
    values = [result]
    for part in re.findall(r"\.\w+|\[.\]", reference):
        if part == "[*]":
            values = [item for value in values if isinstance(value, list) for item in value]
        elif part[0] == "[":
            values = [v[int(part[1])] for v in values if isinstance(v, list) and len(v) > int(part[1])]
        else:
            values = [value[part[1:]] for value in values if isinstance(value, dict) and part[1:] in value]
    return values


def as_number(value):
    is_decimal = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value)
    return json.loads(value) if is_decimal else value


def came_from(value, reference, results):
    for result in results:
        if not isinstance(result, str):
            if any(same(as_number(value), as_number(found)) for found in values_at(reference, result)):
                return True
        elif not isinstance(value, list):
            text = value if isinstance(value, str) else json.dumps(int(value) if same(value, 2) else value)
            if re.search(f"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])", result):
                return True
    return isinstance(value, list) and all(came_from(item, reference, results) for item in value)


class Attempt:
    """One run against one path. Every call has a round and a status, and every step an id."""

    def __init__(self, sample, path, run, penalties):
        self.sample, self.path, self.run, self.calls = sample, path, run, run["calls"]
        self.penalties = penalties
        self.index = {step["id"]: at for at, step in enumerate(path)}
        self.states, self.sources = [], []
        for step in path:
            self.states.append(self.state(step))
            made = [c for c in self.calls if c["tool"] == step["tool"] and not self.failed(c)]
            made = [] if self.states[-1] == "dropped" else made
            good = [c for c in made if not self.breaks_rules(step, c) and not self.is_stale(step, c)]
            self.sources.append(good or made)
        self.tools = [
            None if s == "dropped" else step["tool"] for step, s in zip(path, self.states, strict=True)
        ]
        self.pairing = min(self.pairings(), key=lambda pairing: (self.penalty(pairing), pairing))
        self.found = self.deviations(self.pairing)

    def source(self, reference):
        return self.index[re.match(r"\w+", reference)[0]]

    def state(self, step):
        state = "optional" if step.get("optional") else "required"
        for reference, rule in step.get("when", {}).items():
            sources = self.sources[self.source(reference)]
            if not sources or sources[-1]["result"] is None:
                state = "optional"
            elif not any(holds(rule, v) for v in values_at(reference, sources[-1]["result"]) or [MISSING]):
                return "dropped"
        return state

    @staticmethod
    def failed(call):
        return call["status"] in ("error", "timeout", "malformed")

    def breaks_rules(self, step, call):
        args, rules = call["args"], step.get("args", {})
        if not isinstance(args, dict):
            return args is not None
        has_extra = any(name not in rules and value is not None for name, value in args.items())
        is_broken = not all(holds(rule, args.get(name, MISSING)) for name, rule in rules.items())
        return is_broken or (step.get("strict", False) and has_extra)

    def is_stale(self, step, call):
        if "max_age_s" not in step or "as_of" not in call:
            return False
        started_at = datetime.fromisoformat(call.get("started_at", self.run["started_at"]))
        return (started_at - datetime.fromisoformat(call["as_of"])).total_seconds() > step["max_age_s"]

    def has_wrong_source(self, step, call):
        for name, rule in step.get("args", {}).items():
            value = call["args"].get(name) if isinstance(call["args"], dict) else None
            if "$from" not in operators(rule) or value is None:
                continue
            source = self.source(rule["$from"])
            results = [c["result"] for c in self.sources[source] if c["round"] < call["round"]]
            if None in results or (self.states[source] != "required" and not self.sources[source]):
                continue
            if not came_from(value, rule["$from"], results):
                return True
        return False

    def pairings(self):
        none = len(self.calls)
        options = [[*(c for c in range(none) if self.calls[c]["tool"] == tool), none] for tool in self.tools]
        for pairing in product(*options):
            taken = [c for c in pairing if c != none]
            if len(taken) == len(set(taken)) and all(
                self.is_full(pairing, t) for t in set(self.tools) - {None}
            ):
                yield pairing

    def is_full(self, pairing, tool):
        steps = [at for at, own in enumerate(self.tools) if own == tool]
        calls = [c for c, call in enumerate(self.calls) if call["tool"] == tool]
        required = [at for at in steps if self.states[at] == "required"]
        if sum(pairing[at] in calls for at in required) != min(len(required), len(calls)):
            return False
        has_spare = any(c not in pairing and not self.failed(self.calls[c]) for c in calls)
        return not (has_spare and any(pairing[at] not in calls for at in steps if at not in required))

    def must_follow(self, pairing, at, is_strict=False):
        step = self.path[at]
        is_strict = is_strict or "after" in step
        for before in [self.index[name] for name in step["after"]] if "after" in step else range(at)[-1:]:
            if pairing[before] < len(self.calls):
                yield self.calls[pairing[before]], is_strict
            else:
                yield from self.must_follow(pairing, before, is_strict)

    def is_retried(self, at):
        tool = self.calls[at]["tool"]
        history = "".join("F" if self.failed(c) else "S" for c in self.calls[: at + 1] if c["tool"] == tool)
        return 1 <= len(history.split("S")[-1]) <= 2 and any(c["tool"] == tool for c in self.calls[at + 1 :])

    def is_duplicate(self, at):
        call = self.calls[at]
        return any(
            other_at != at
            and not (self.failed(call) or self.failed(other) or call["args"] is None)
            and all(same(call[key], other[key]) for key in ("tool", "args", "result"))
            and (other_at < at or call["tool"] in self.tools)
            for other_at, other in enumerate(self.calls)
        )

    def unpaired_kind(self, at):
        call, sample = self.calls[at], self.sample
        tool = call["tool"]
        if sample["tools"] and tool not in sample["tools"]:
            return "forbidden_call"
        if tool in sample["guarded_tools"] and not (self.failed(call) and tool in self.tools):
            return "forbidden_call"
        is_free = self.is_retried(at) or (tool in sample["free_tools"] and not self.is_duplicate(at))
        return None if is_free else "redundant_call"

    def deviations(self, pairing):
        """Each as its kind, step id and call position."""
        found = [(self.unpaired_kind(c), None, c + 1) for c in range(len(self.calls)) if c not in pairing]
        for at, step in enumerate(self.path):
            if pairing[at] == len(self.calls):
                found.append(("missing_step" if self.states[at] == "required" else None, step["id"], None))
                continue
            call = self.calls[pairing[at]]
            applies = {
                "wrong_argument": self.breaks_rules(step, call),
                "wrong_source": self.has_wrong_source(step, call),
                "stale_data": self.is_stale(step, call),
                "unrecovered_error": self.failed(call) and not step.get("may_fail"),
                "wrong_order": any(
                    call["round"] < c["round"] + gap for c, gap in self.must_follow(pairing, at)
                ),
            }
            found += [(kind, step["id"], pairing[at] + 1) for kind, has in applies.items() if has]
        return [deviation for deviation in found if deviation[0]]

    def penalty(self, pairing):
        return round(sum(self.penalties[kind] for kind, _, _ in self.deviations(pairing)), 6)

    def is_ok(self):
        kinds = Counter(kind for kind, _, _ in self.found)
        is_undue = not self.path and any(call["tool"] not in self.sample["free_tools"] for call in self.calls)
        return kinds["redundant_call"] == kinds.total() <= 10 and not is_undue


def verdict(sample, run, penalties=PENALTIES):
    attempts = [Attempt(sample, path, run, penalties) for path in sample["paths"]]
    best = min(attempts, key=lambda attempt: (not attempt.is_ok(), attempt.penalty(attempt.pairing)))
    ids = {c: step["id"] for c, step in zip(best.pairing, best.path, strict=True)}
    paired = [at for at, c in enumerate(best.pairing) if c < len(best.calls)]
    faulty = {step for kind, step, _ in best.found if kind != "wrong_order"}
    required = [step["id"] for step, state in zip(best.path, best.states, strict=True) if state == "required"]
    return {
        "path_number": attempts.index(best) + 1,
        "penalty": best.penalty(best.pairing),
        "is_process_ok": best.is_ok(),
        "paired_steps": [ids.get(c) for c in range(len(best.calls))],
        "required_step_count": len(required),
        "correct_step_count": len(set(required) - faulty),
        "order_checked_step_count": sum(any(best.must_follow(best.pairing, at)) for at in paired),
        "duplicate_call_count": sum(best.is_duplicate(c) for c in range(len(best.calls)) if c not in ids),
        "deviations": Counter(best.found),
    }
