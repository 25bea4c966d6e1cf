"""OpenTelemetry spans: in OTLP/JSON, as a plain list, or as the columns of a Phoenix export."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from evalmart.readers.formats.conversion import converted, expanded
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import Record, Table
from evalmart.readers.traces.attributes import flattened, kind_of
from evalmart.readers.traces.span import SCOPE, Span, span_row
from evalmart.readers.values import as_record, as_records, as_text, decoded, first_of

_ENVELOPES = ("resourceSpans", "resource_spans", "batches", "resourceLogs")
_SPAN_IDS = ("span_id", "spanId", "context.span_id", "SpanId", "spanID")
_ERROR_CODES = (2, "2", "ERROR", "STATUS_CODE_ERROR")


def is_otlp(record: Record) -> bool:
    return any(key in record for key in _ENVELOPES)


def is_phoenix(record: Record) -> bool:
    return "context.trace_id" in record


def is_span(record: Record) -> bool:
    has_id = any(key in record for key in _SPAN_IDS) or "span_id" in as_record(record.get("context"))
    return has_id and any("attributes" in key.lower() for key in record)


def otlp_spans(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    return listed_spans(expanded(tables, _spans_in), kind, options)


def listed_spans(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    mapping = options.mapping
    return converted(map(_with_nanoseconds, tables), lambda record: span_row(_span(record), record, mapping))


def _spans_in(envelope: Record) -> Iterator[Record]:
    """Each span, with the attributes of its resource and the name of its scope beside it."""
    for resource in first_of(envelope, *_ENVELOPES) or []:
        shared = _attributes(as_record(resource.get("resource")).get("attributes"))
        scopes = first_of(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs")
        for scope in scopes or []:
            context = shared | {SCOPE: as_record(scope.get("scope")).get("name")}
            for span in scope.get("spans") or _logged_spans(scope.get("logRecords") or []):
                span["shared"] = context
                yield span


def _logged_spans(records: list[Record]) -> list[Record]:
    """Log records as the events of their spans, which come in a file of their own."""
    spans: dict[tuple[str, str], Record] = {}
    for record in records:
        attributes = _attributes(record.get("attributes"))
        name = record.get("eventName") or attributes.get("event.name") or ""
        if record.get("traceId") and name.startswith("gen_ai."):
            # A score has a row of its own, so that a later one doesn't take its place.
            span_id = record.get("spanId", "") + attributes.get("gen_ai.evaluation.name", "")
            key = record["traceId"], span_id
            span = spans.setdefault(key, {"traceId": key[0], "spanId": key[1], "events": []})
            span["events"].append(
                {"name": name, "attributes": attributes | as_record(_value(record.get("body")))}
            )
    return list(spans.values())


def _span(record: Record) -> Span:
    if "traceId" in record and "startTimeUnixNano" in record:
        ids = record["traceId"], record.get("spanId"), record.get("parentSpanId")
        times = record["startTimeUnixNano"], record.get("endTimeUnixNano")
        attributes = _attributes(record.get("attributes"))
    else:
        ids, times, attributes = _loose_parts(record)
    status = record.get("status") or first_of(record, "status_code", "StatusCode")
    events = record.get("events")
    return Span(
        _hex(ids[0], 32),
        _hex(ids[1], 16),
        _hex(ids[2], 16),
        record.get("name") or record.get("SpanName"),
        *times,
        record["shared"] | attributes if "shared" in record else attributes,
        _error(status, record) if status else None,
        [(event.get("name"), _attributes(event.get("attributes"))) for event in as_records(events)]
        if events
        else (),
    )


def _loose_parts(record: Record) -> tuple[tuple[Any, Any, Any], tuple[Any, Any], Record]:
    """The ids, times and attributes of a span as the SDKs and the stores print it."""
    context = as_record(record.get("context") or record.get("spanContext")) | record
    parent = first_of(record, "parent_span_id", "parent_id", "parentSpanId", "parentId", "ParentSpanId")
    parent = parent or first_of(
        as_record(first_of(record, "parent", "parentSpanContext")), "span_id", "spanId"
    )
    trace = first_of(context, "trace_id", "traceId", "context.trace_id", "TraceId", "traceID")
    start = first_of(record, "start_time", "startTime", "start_time_unix_nano", "start_time_ns")
    end = first_of(record, "end_time", "endTime", "end_time_unix_nano", "end_time_ns")
    resource = as_record(first_of(record, "resource", "resource_attributes", "ResourceAttributes"))
    attributes = {SCOPE: as_record(first_of(record, "scope", "instrumentation_scope")).get("name")}
    attributes |= _attributes(resource.get("attributes", resource))
    if kind_of(record.get("span_kind")):
        attributes["openinference.span.kind"] = record["span_kind"]
    attributes |= _attributes(first_of(record, "attributes", "SpanAttributes"))
    if columns := {key[11:]: cell for key, cell in record.items() if key.startswith("attributes.")}:
        lists = {
            key: decoded(cell) for key, cell in columns.items() if key.endswith(("_messages", "documents"))
        }
        attributes |= flattened(columns | lists)
    return (trace, first_of(context, *_SPAN_IDS), parent), (start, end), attributes


def _error(status: Any, record: Record) -> str | None:
    status = decoded(status)
    details = status if type(status) is dict else {"code": status, "message": record.get("status_message")}
    code = first_of(details, "code", "status_code")
    if (code.upper() if type(code) is str else code) not in _ERROR_CODES:
        return None
    return as_text(details.get("message") or details.get("description")) or "error"


def _attributes(given: Any) -> Record:
    if type(given) is not list:
        given = decoded(given)
        if type(given) is not list:
            return flattened(given) if given else {}
    attributes = {}
    for pair in given:
        value = pair.get("value")
        text = value.get("stringValue") if type(value) is dict else None
        attributes[pair["key"]] = _value(value) if text is None else text
    return attributes


def _value(wrapped: Any) -> Any:
    if type(wrapped) is not dict:
        return wrapped
    for kind, value in wrapped.items():
        if value is None:
            continue
        if kind.startswith("int"):
            return int(value)
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values") or []]
        if kind.startswith("kvlist"):
            return {pair["key"]: _value(pair.get("value")) for pair in value.get("values") or []}
        return value
    return None


def _hex(given: Any, digits: int) -> str | None:
    """Ids come as hex in either case, as base64 and as numbers. All zeros is no id."""
    if not given:
        return None
    if type(given) is not str:
        text = given.hex() if type(given) is bytes else f"{given:0{digits}x}"
    elif len(given) == digits:
        text = given.lower()
    elif given.endswith("="):
        text = base64.urlsafe_b64decode(given).hex()
    elif given.isdecimal() and digits < len(given) < 40:
        text = f"{int(given):0{digits}x}"
    else:
        text = given[2:].lower() if given.startswith("0x") else given
    return text if len(text) < digits or text.strip("0") else None


def _with_nanoseconds(table: Table) -> Table:
    """Python's own times would drop them."""
    if isinstance(table.content, list):
        return table
    times = {
        name: cells.dt.epoch("ns")
        for name, cells in table.content.items()
        if isinstance(cells, pl.Series) and cells.dtype == pl.Datetime
    }
    return replace(table, content=table.content | times)
