"""A span's attributes, by what they mean."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from evalmart.readers.table import Record
from evalmart.readers.vocabulary import span_vocabulary

# Parts of a flattened key that only say what the list holds.
_WRAPPERS = {"message", "message_content", "tool_call", "document", "evaluation", "annotation"}
_NOT_RECORDED = (None, "", "__REDACTED__", "<not serializable>")
_MAX_KEY_PARTS = 20


class _Plan(NamedTuple):
    """Where to find things in every span that has these keys."""

    meanings: list[tuple[str, str]]
    fields: list[tuple[str, str]]
    listed: list[tuple[str, str, tuple[str | int, ...]]]


def meanings_of(attributes: Record) -> tuple[Record, Record]:
    """What the attributes say of the span, and what they say of its run."""
    plan = _plan(tuple(attributes))
    found = {name: value for name, key in plan.meanings if (value := attributes[key]) not in _NOT_RECORDED}
    if plan.listed:
        trees: Record = {}
        for name, key, path in plan.listed:
            if (value := attributes[key]) not in _NOT_RECORDED:
                node = trees.setdefault(name, {})
                for part in path[:-1]:
                    node = node.setdefault(part, {})
                node[path[-1]] = value
        found |= {f"listed {name}": _with_lists(tree) for name, tree in trees.items()}
    return found, {name: value for name, key in plan.fields if (value := attributes[key]) not in (None, "")}


def kind_of(name: Any) -> str | None:
    return _kinds().get(name) or _kinds().get(name.strip('"').lower()) if type(name) is str else None


def flattened(attributes: Record, prefix: str = "") -> Record:
    """Nested attributes, as Phoenix and some stores give them, under the dotted keys that were sent."""
    flat: Record = {}
    for key, value in attributes.items():
        key = f"{prefix}{key}"
        if type(value) is dict and key not in _ranks("attributes"):
            flat |= flattened(value, f"{key}.")
        elif type(value) is list and (key in _ranks("lists") or _list_path(key)):
            flat |= flattened(dict(enumerate(value)), f"{key}.")  # type: ignore[arg-type]
        elif value is not None:
            flat[key] = value
    return flat


@lru_cache(maxsize=2048)
def _plan(keys: tuple[str, ...]) -> _Plan:
    def worst_first(section: str) -> list[tuple[str, str]]:
        ranks = _ranks(section)
        return [
            (ranks[key][1], key)
            for key in sorted(filter(ranks.get, keys), key=ranks.__getitem__, reverse=True)
        ]

    listed = [(found[0], key, found[1]) for key in keys if (found := _list_path(key))]
    return _Plan(worst_first("attributes"), worst_first("fields"), listed)


@lru_cache(maxsize=65536)
def _list_path(key: str) -> tuple[str, tuple[str | int, ...]] | None:
    for prefix, (_, name) in _ranks("lists").items():
        if key.startswith(f"{prefix}."):
            parts = key[len(prefix) + 1 :].split(".", _MAX_KEY_PARTS)
            path = tuple(int(p) if p.isdecimal() and len(p) < 9 else p for p in parts if p not in _WRAPPERS)
            return (name, path) if len(path) > 1 and type(path[0]) is int else None
    return None


def _with_lists(node: Any) -> Any:
    if type(node) is not dict:
        return node
    if node and type(next(iter(node))) is int:
        return [_with_lists(node[index]) for index in sorted(node)]
    if "function_call_name" in node:
        node["function_call"] = {
            "name": node["function_call_name"],
            "arguments": node.get("function_call_arguments_json"),
        }
    return {key: _with_lists(value) if type(value) is dict else value for key, value in node.items()}


@cache
def _ranks(section: str) -> dict[str, tuple[int, str]]:
    return {
        key: (rank, name) for name, keys in span_vocabulary(section).items() for rank, key in enumerate(keys)
    }


@cache
def _kinds() -> dict[str, str]:
    return {word: kind for kind, words in span_vocabulary("kinds").items() for word in words}
