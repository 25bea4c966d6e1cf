"""A sample's paths as typed steps, and their rules in words."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from evalmart.core.canonical import canonical_json

_SELECTOR = re.compile(r"""\.([^.\[\]]+)|\[(\d+|\*)\]|\[("(?:[^"\\]|\\.)*")\]""")
_WORDING = {
    "$in": "one of {}",
    "$set": "the items {} in any order",
    "$regex": "text matching {}",
    "$min": "at least {}",
    "$max": "at most {}",
    "$any": "any value",
    "$absent": "no value",
    "$from": "a value from {}",
}
OPERATORS = tuple(_WORDING)


class Reference(NamedTuple):
    """A place in the result of an earlier step."""

    text: str
    step: int
    # Field names and list indexes from the top down. None stands for every item of a list.
    selectors: tuple[str | None, ...]


class Rule(NamedTuple):
    """What one value must be: equal to `literal`, or, if there are `operators`, as they all say."""

    literal: Any
    operators: Mapping[str, Any]
    source: Reference | None = None

    def describe(self) -> str:
        if not self.operators:
            return canonical_json(self.literal)
        return " and ".join(
            _WORDING[name].format(operand if isinstance(operand, str) else canonical_json(operand))
            for name, operand in self.operators.items()
        )


class Step(NamedTuple):
    id: str
    tool: str
    args: Mapping[str, Rule]
    strict: bool
    # Indexes of the steps to follow. A written `after` asks for a strictly later round.
    after: tuple[int, ...]
    is_after_written: bool
    optional: bool
    may_fail: bool
    max_age_s: float | None
    critical: bool
    when: Mapping[Reference, Rule]


Path = list[Step]


def parse_paths(paths_json: str) -> list[Path]:
    """Read paths in which `path_problems` finds nothing wrong."""
    return [_parse_path(steps) for steps in from_json(paths_json)]


def step_id(step: Mapping[str, Any], index: int) -> str:
    return f"s{index + 1}" if step.get("id") is None else str(step["id"])


def has_operators(rule: object) -> bool:
    return isinstance(rule, dict) and any(key.startswith("$") for key in rule)


def parse_reference(text: str, earlier: Mapping[str, int]) -> Reference:
    """Raises ValueError, with the fix, if the text is no reference to one of the `earlier` steps."""
    # An id may itself hold dots, so the longest one that fits is meant.
    end = len(text)
    while end > 0 and text[:end] not in earlier:
        end = max(text.rfind(".", 0, end), text.rfind("[", 0, end))
    if end <= 0:
        raise ValueError(f"names no earlier step; {earlier_steps_hint(earlier)}")
    return Reference(text, earlier[text[:end]], _parse_selectors(text[end:]))


@lru_cache(maxsize=4096)
def _parse_selectors(text: str) -> tuple[str | None, ...]:
    selectors: list[str | None] = []
    position = 0
    while position < len(text):
        found = _SELECTOR.match(text, position)
        if not found:
            raise ValueError('is not a reference; write step, step.field, step.items[0].id or step["a.b"]')
        name, index, quoted = found.groups()
        selectors.append(name or (from_json(quoted) if quoted else None if index == "*" else str(int(index))))
        position = found.end()
    return tuple(selectors)


def earlier_steps_hint(earlier: Mapping[str, int]) -> str:
    return f"use one of {', '.join(earlier)}" if earlier else "no step comes before this one"


def _parse_path(steps: list[dict[str, Any]]) -> Path:
    path: Path = []
    earlier: dict[str, int] = {}
    for index, step in enumerate(steps):
        after, when = step.get("after"), step.get("when") or {}
        previous = (index - 1,) if index else ()
        path.append(
            Step(
                step_id(step, index),
                step["tool"],
                {name: _parse_rule(rule, earlier) for name, rule in (step.get("args") or {}).items()},
                bool(step.get("strict")),
                previous if after is None else tuple(sorted({earlier[str(name)] for name in after})),
                after is not None,
                bool(step.get("optional")),
                bool(step.get("may_fail")),
                step.get("max_age_s"),
                bool(step.get("critical")),
                {parse_reference(text, earlier): _parse_rule(rule, earlier) for text, rule in when.items()},
            )
        )
        earlier[path[-1].id] = index
    return path


def _parse_rule(rule: Any, earlier: Mapping[str, int]) -> Rule:
    if not has_operators(rule):
        return Rule(rule, {})
    return Rule(None, rule, parse_reference(rule["$from"], earlier) if "$from" in rule else None)
