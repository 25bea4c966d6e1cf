"""Tables with a message in each row, as a chat product's database has."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from evalmart.readers.fields.naming import name_columns
from evalmart.readers.formats.conversion import without
from evalmart.readers.formats.layouts import OWN_CONTENT
from evalmart.readers.messages import role_of
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import BATCH_ROWS, Problem, Record, Table, values_of
from evalmart.readers.values import as_text
from evalmart.readers.vocabulary import fold_name

_SPELLINGS = dict.fromkeys(("role", "speaker", "sender", "角色", "发送方"), "role")
_SPELLINGS |= dict.fromkeys(("content", "text", "message", "内容", "消息", "消息内容"), "content")
_MESSAGE_KEYS = ("role", "type", "content", "parts", "tool_calls", "tool_call_id")


def is_message(record: Record) -> bool:
    message = _respelled(record)
    has_role = "role" in message or message.get("type") in ("human", "ai")
    has_content = "content" in message or "parts" in message
    return has_role and has_content and role_of(message) is not None and OWN_CONTENT.isdisjoint(record)


def _respelled(record: Record) -> Record:
    if "role" in record and "content" in record:
        return record
    return {_SPELLINGS.get(fold_name(key), key): value for key, value in record.items()}


def message_rows(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    """Messages with the same session or sample are one transcript, and so is a file that names neither."""
    keys = ["session_id", "sample_id", "variant", "trial"]
    started: dict[tuple[Any, ...], tuple[int, Record]] = {}
    for table in tables:
        named = name_columns(table.columns(), keys, kind, options.mapping)
        ids = [map(as_text, values_of(cells)) for cells in named.fields.values()]
        going_on = set()
        problems = list(table.problems)
        for (row, record), *parts in zip(table.numbered(), *ids, strict=True):
            message = _respelled(record)
            going_on.add(key := tuple(parts))
            if key not in started:
                started[key] = row, without(message, _MESSAGE_KEYS) | {"messages": []}
            if len(messages := started[key][1]["messages"]) < BATCH_ROWS:
                messages.append(message)
            else:
                problems.append(
                    Problem(row, None, f"is past the limit of {BATCH_ROWS:,} messages; map a session_id")
                )
        ended = [started.pop(key) for key in list(started) if key not in going_on]
        yield replace(table, rows=[row for row, _ in ended], content=[r for _, r in ended], problems=problems)
    yield Table([row for row, _ in started.values()], [record for _, record in started.values()])
