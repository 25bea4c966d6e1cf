"""Where in an earlier result each argument of a run came from."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import from_json

from evalmart.core.canonical import canonical_json
from evalmart.masking import PLACEHOLDER

# A shorter value may well be in a result by chance, so its field must have a like name too.
_TELLING_LENGTH = 5


@dataclass
class Call:
    tool: str
    args: str | None
    result: str | None
    status: str
    round: int

    @property
    def is_failed(self) -> bool:
        return self.status in ("error", "timeout", "malformed")

    @cached_property
    def arguments(self) -> dict[str, Any]:
        parsed = _parsed(self.args)
        given = parsed.items() if isinstance(parsed, dict) else ()
        return {name: value for name, value in given if value is not None and not name.startswith("$")}

    @cached_property
    def given(self) -> set[str]:
        return {value for _, value in _leaves(self.arguments)}

    @cached_property
    def places(self) -> dict[str, set[str]]:
        """Each value of the result, with the places that hold it."""
        places = defaultdict(set)
        for place, value in _leaves(_parsed(self.result)):
            places[value].add(place)
        return places

    def places_of(self, value: str) -> set[str]:
        text = self.result or ""
        is_id_in_prose = not text.lstrip().startswith(("{", "[")) and re.fullmatch(r"(?=.*\d)\S{5,}", value)
        return {""} if is_id_in_prose and _stands_in(value, text) else self.places.get(value, set())


class Origin(NamedTuple):
    """Sorts the likeliest first."""

    unlikeness: float
    step: int
    place: str


def origins(name: str, position: int, calls: list[Call], question: str) -> set[Origin]:
    """The places that could have given this argument of `calls[position]`. A list's items share one."""
    call = calls[position]
    value = call.arguments[name]
    items = value if isinstance(value, list) else [value]
    if not items or any(isinstance(item, bool | dict | list) or item in (None, "") for item in items):
        return set()
    spelt = [_spelling(item) for item in items]
    if all(item in ("0", "1") or _stands_in(item.casefold(), question.casefold()) for item in spelt):
        return set()
    found: set[Origin] = set()
    for step, source in enumerate(calls[:position]):
        if source.given.issuperset(spelt):
            # A result only echoes what its call was given. If none had it before, the agent knew it already.
            if not found:
                break
        elif source.round < call.round and not source.is_failed:
            places = set.intersection(*(source.places_of(item) for item in spelt))
            found |= {Origin(-_likeness(name, place), step, place) for place in places}
    is_telling = all(len(item.encode()) >= _TELLING_LENGTH for item in spelt)
    return {
        origin
        for origin in found
        if (is_telling or origin.unlikeness < 0 or not origin.place)
        and not re.search(PLACEHOLDER, origin.place)
    }


def _parsed(text: str | None) -> Any:
    try:
        return from_json(text or "null")
    except ValueError:
        return text


def _spelling(value: object) -> str:
    """As `$from` compares them: 7, 7.0 and "7" are one value."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _leaves(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            selector = f".{key}" if re.fullmatch(r"[\w-]+", key) else f"[{canonical_json(key)}]"
            yield from _leaves(inner, place + selector)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, f"{place}[*]")
    elif value is not None and not isinstance(value, bool):
        yield place, _spelling(value)


def _stands_in(value: str, text: str) -> bool:
    return value in text and bool(re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text))


def name_words(name: str) -> list[str]:
    """The words of snake_case, camelCase or Chinese."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[一-鿿]", name)]


def _likeness(argument: str, place: str) -> float:
    wanted = {word.removesuffix("s") for word in name_words(argument)}
    field = {word.removesuffix("s") for word in name_words(place.rpartition(".")[2])}
    return len(wanted & field) / max(len(wanted | field), 1)
