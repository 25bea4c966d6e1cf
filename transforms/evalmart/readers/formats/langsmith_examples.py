"""The examples of a LangSmith dataset."""

from collections.abc import Iterable, Iterator

from evalmart.readers.exchange import input_events, output_events
from evalmart.readers.formats.conversion import converted, path_of
from evalmart.readers.messages import Question
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import Record, Table
from evalmart.readers.transcript import transcript_of
from evalmart.readers.values import as_record, first_of


def is_example(record: Record) -> bool:
    return bool(as_record(record.get("inputs"))) and "query" not in record and "run_type" not in record


def example_rows(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    return converted(tables, _sample)


def _sample(example: Record) -> Record:
    outputs = as_record(example.get("outputs"))
    questions = [event.text for event in input_events(example["inputs"]) if type(event) is Question]
    tools = first_of(outputs, "expected_trajectory", "trajectory", "expected_tools")
    return {
        "sample_id": first_of(example, "sample_id", "id"),
        "query": questions[-1] if questions else None,
        "golden_answer": transcript_of(output_events(outputs)).answer,
        "paths": path_of((tool, None) for tool in tools) if type(tools) is list else None,
        "metadata": example.get("metadata") or None,
    }
