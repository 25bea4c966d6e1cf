"""Everything that is wrong with a sample's paths, with the place and the fix."""

import difflib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import from_json

from evalmart.core.canonical import canonical_json
from evalmart.core.settings.scoring import is_pattern
from evalmart.scoring.paths import OPERATORS, earlier_steps_hint, has_operators, parse_reference, step_id

MAX_PATHS = 50
MAX_STEPS = 200

_Form = tuple[Callable[[Any], bool], str]


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_id(value: Any) -> bool:
    return _is_name(value) or type(value) is int


_FLAG: _Form = (lambda value: isinstance(value, bool), "true or false")
_STEP_FORMS: dict[str, _Form] = {
    "id": (_is_id, "a name"),
    "tool": (_is_name, "the name of a tool"),
    "args": (lambda value: isinstance(value, dict), "an object with a rule for each argument"),
    "strict": _FLAG,
    "after": (lambda value: isinstance(value, list) and all(map(_is_id, value)), "a list of step ids"),
    "optional": _FLAG,
    "may_fail": _FLAG,
    "max_age_s": (lambda value: _is_number(value) and 0 <= value < 1e12, "a number of seconds, 0 or more"),
    "critical": _FLAG,
    "when": (lambda value: isinstance(value, dict), 'an object such as {"stock.qty": {"$min": 1}}'),
}
_OPERAND_FORMS: dict[str, _Form] = {
    "$in": (lambda value: isinstance(value, list) and bool(value), "a list of one value or more"),
    "$set": (lambda value: isinstance(value, list), "a list"),
    "$regex": (lambda value: isinstance(value, str), "a pattern, as text"),
    "$min": (_is_number, "a number"),
    "$max": (_is_number, "a number"),
    "$any": (lambda value: value is True, "true, or left out"),
    "$absent": (lambda value: value is True, "true, or left out"),
    "$from": (_is_name, 'a reference such as "order.express_no"'),
}


def path_problems(paths_json: str) -> list[str]:
    try:
        paths = from_json(paths_json, allow_inf_nan=False)
    except ValueError as error:
        return [f'is not valid JSON ({error}); write a list of paths, such as [[{{"tool": "search"}}]]']
    if not isinstance(paths, list) or not all(isinstance(path, list) for path in paths):
        return ['must be a list of paths, each a list of steps; one path is [[{"tool": "search"}]]']
    if not paths:
        return ['has no path; write [[]] for "call nothing", or leave paths out not to judge the process']
    if len(paths) > MAX_PATHS:
        return [
            f"has {len(paths)} paths, and the limit is {MAX_PATHS}; merge some with optional, after or $in"
        ]
    return [
        f"path {number}{problem}" for number, path in enumerate(paths, 1) for problem in _path_problems(path)
    ]


def _path_problems(path: list[Any]) -> Iterator[str]:
    if len(path) > MAX_STEPS:
        yield f": has {len(path)} steps, and the limit is {MAX_STEPS}; split the sample"
        return
    earlier: dict[str, int] = {}
    for index, step in enumerate(path):
        place = f", step {index + 1}"
        if not isinstance(step, dict):
            yield f'{place}: must be an object such as {{"tool": "search"}}, not {_shown(step)}'
            continue
        for problem in _step_problems({k: v for k, v in step.items() if v is not None}, earlier):
            yield f"{place}: {problem}"
        name = step_id(step, index)
        if name in earlier:
            yield f"{place}: id {name} is already that of step {earlier[name] + 1}; give each step its own"
        earlier.setdefault(name, index)


def _step_problems(step: dict[str, Any], earlier: Mapping[str, int]) -> Iterator[str]:
    if "tool" not in step:
        yield 'has no tool; add "tool": "<name>"'
    sound, problems = _well_formed(step, _STEP_FORMS, "key")
    yield from problems
    for name in sound.get("after", ()):
        if str(name) not in earlier:
            yield f"after: {name} names no earlier step; {earlier_steps_hint(earlier)}"
    for name, rule in sound.get("args", {}).items():
        if name in OPERATORS:
            yield f'args: {name} stands where an argument name belongs; write {{"<name>": {{"{name}": …}}}}'
        for problem in _rule_problems(rule, earlier):
            yield f"argument {name}: {problem}"
    for text, rule in sound.get("when", {}).items():
        for problem in (*_reference_problems(text, earlier), *_rule_problems(rule, earlier)):
            yield f"when: {problem}"
        if has_operators(rule) and "$from" in rule:
            yield "when: $from is for arguments; use a literal or another operator"


def _rule_problems(rule: Any, earlier: Mapping[str, int]) -> Iterator[str]:
    if not has_operators(rule):
        return
    sound, problems = _well_formed(rule, _OPERAND_FORMS, "operator")
    yield from problems
    if "$absent" in sound and len(sound) > 1:
        yield "$absent can't hold together with another operator; keep one, or add a path"
    if sound.get("$min", -math.inf) > sound.get("$max", math.inf):
        yield f"$min {sound['$min']} is above $max {sound['$max']}; swap them"
    if "$regex" in sound and not is_pattern(sound["$regex"]):
        yield (
            f"$regex {sound['$regex']} is not a pattern that Polars accepts; "
            "escape brackets that are meant as text, and use no look-around or back-reference"
        )
    if "$from" in sound:
        yield from (f"$from {problem}" for problem in _reference_problems(sound["$from"], earlier))


def _well_formed(
    given: dict[str, Any], forms: dict[str, _Form], noun: str
) -> tuple[dict[str, Any], list[str]]:
    """The entries that have a known key and the right form, and what is wrong with the others."""
    sound, problems = {}, []
    for key, value in given.items():
        if key not in forms:
            problems.append(f"unknown {noun} {key}; {_suggestion(key, forms)}")
        elif forms[key][0](value):
            sound[key] = value
        else:
            problems.append(f"{key} must be {forms[key][1]}, not {_shown(value)}")
    return sound, problems


def _reference_problems(text: str, earlier: Mapping[str, int]) -> Iterator[str]:
    try:
        parse_reference(text, earlier)
    except ValueError as error:
        yield f"{text} {error}"


def _suggestion(key: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(key, known, n=1, cutoff=0.7)
    return f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"


def _shown(value: Any) -> str:
    text = canonical_json(value)
    return text if len(text) <= 60 else f"{text[:60]}…"
