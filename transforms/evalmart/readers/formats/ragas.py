"""Ragas datasets and results."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from evalmart.readers.formats.conversion import converted, judgment, number, path_of, without
from evalmart.readers.messages import events_of
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import Record, Table
from evalmart.readers.transcript import transcript_of
from evalmart.readers.values import as_records, decoded, first_of
from evalmart.readers.vocabulary import blanks, fold_name, known_names

_RETRIEVED = ("retrieved_contexts", "contexts", "retrieved_context_ids")
_OF_SAMPLES = (
    *("reference", "ground_truth", "reference_contexts", "reference_context_ids", "reference_tool_calls"),
    *("reference_topics", "multi_responses", "rubrics"),
)


def is_ragas(record: Record) -> bool:
    if "query" in record:
        return False
    if "user_input" in record:
        return bool(as_records(record["user_input"])) or any(
            key in record for key in ("response", *_RETRIEVED, *_OF_SAMPLES)
        )
    return "question" in record and "contexts" in record


def ragas_rows(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    for table in tables:
        convert = _sample if kind == "sample" else partial(_run, _metrics(table, options))
        yield from converted([table], convert)


def _metrics(table: Table, options: ReadOptions) -> list[str]:
    """Each column of numbers that is no field of ours. One that is empty throughout failed every time."""
    fields = known_names("run") - {"faithfulness", "completeness"}
    records = table.records()
    return [
        name
        for name in table.names()
        if fold_name(name) not in fields
        and name not in (*_RETRIEVED, *_OF_SAMPLES, *options.mapping.values())
        and not name.lower().endswith(("_id", "index"))
        and all(_is_score(record.get(name)) for record in records)
    ]


def _is_score(value: Any) -> bool:
    if type(value) is str:
        return number(value.replace(",", ".")) is not None or value.lower() in blanks()
    return value is None or type(value) in (int, float)


def _run(metrics: list[str], record: Record) -> Record:
    row = without(record, [*metrics, *_RETRIEVED, "user_input"])
    if "user_input" in record:
        row["messages" if as_records(record["user_input"]) else "query"] = record["user_input"]
    texts, ids = (
        _listed(first_of(record, "retrieved_contexts", "contexts")),
        _listed(record.get("retrieved_context_ids")),
    )
    if texts is not None or ids is not None:
        pairs = zip_longest(ids or [], texts or [])
        row["retrieved"] = [{"doc_id": doc, "text": text} for doc, text in pairs if text or doc is not None]
    row["judgments"] = [judgment(name, str(record.get(name)).replace(",", "."), "ragas") for name in metrics]
    return row


def _listed(value: Any) -> list[Any] | None:
    value = decoded(value)
    return value if value is None or type(value) is list else [value]


def _sample(record: Record) -> Record:
    """What one run answered and retrieved is no part of a sample."""
    row = without(record, [*_RETRIEVED, "user_input", "response", "answer", "reference_tool_calls"])
    if "user_input" in record:
        turns = as_records(record["user_input"])
        row["query"] = transcript_of(events_of(turns)).query if turns else record["user_input"]
    if (expected := record.get("reference_tool_calls")) is not None:
        row["paths"] = path_of((call["name"], call.get("args")) for call in decoded(expected))
    return row
