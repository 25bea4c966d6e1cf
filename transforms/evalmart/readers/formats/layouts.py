"""JSON files that keep their records somewhere other than at the top."""

from collections.abc import Callable, Iterable
from functools import partial

from evalmart.readers.files.json_stream import ENVELOPES
from evalmart.readers.table import Record, Table, keys_of
from evalmart.readers.vocabulary import fold_name, known_names

Unwrap = Callable[[Record], Iterable[Record]]

_INHERITED = ("eval_id", "system", "set_name", "set_version")
OWN_CONTENT = {"query", "question", "answer", "calls", "messages", "metric", "changed_at"}


def unwrapper(table: Table, kind: str) -> Unwrap | None:
    """How to get at the records, if the table's first record only holds them."""
    if not isinstance(table.content, list) or not table.content:
        return None
    first, known = table.content[0], known_names(kind)
    is_alone = table.is_document and len(table.content) == 1
    if is_alone and (unwrap := _frame_layout(first, known)):
        return unwrap
    if not OWN_CONTENT.isdisjoint(first):
        return None
    lists = {
        key: len(known.intersection(map(fold_name, keys_of(value[:20]))))
        for key, value in first.items()
        if _is_records(value) and fold_name(key) not in known and (is_alone or key in ENVELOPES)
    }
    own_count = len(known.intersection(map(fold_name, first)))
    key = max(lists, key=lambda key: (key in ENVELOPES, lists[key]), default=None)
    if key is None or (key not in ENVELOPES and lists[key] < own_count):
        return None
    return partial(_listed_under, key)


def _is_records(value: object) -> bool:
    return type(value) is list and bool(value) and all(type(item) is dict for item in value[:20])


def _listed_under(key: str, holder: Record) -> Iterable[Record]:
    shared = {name: holder[name] for name in _INHERITED if name in holder}
    return [shared | record for record in holder.get(key) or []]


def _frame_layout(whole: Record, known: frozenset[str]) -> Unwrap | None:
    """The ways in which pandas writes a frame, and an object of records by their ids."""
    values = list(whole.values())
    if not values:
        return None
    if type(whole.get("columns")) is list and type(whole.get("data")) is list:
        return lambda split: [
            dict(zip(map(str, split["columns"]), row, strict=True)) for row in split["data"]
        ]
    if all(type(value) is dict for value in values):
        if known.isdisjoint(map(fold_name, whole)):
            is_by_id = not known.isdisjoint(map(fold_name, values[0]))
            return (
                (lambda by_id: [{"id": key} | record for key, record in by_id.items()]) if is_by_id else None
            )
        if all(value.keys() == values[0].keys() for value in values) and all(map(str.isdigit, values[0])):
            return lambda columns: _rows({name: list(cells.values()) for name, cells in columns.items()})
    is_columns = all(type(value) is list and len(value) == len(values[0]) for value in values)
    return _rows if is_columns and not {"query", "question"}.isdisjoint(whole) else None


def _rows(columns: Record) -> list[Record]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
