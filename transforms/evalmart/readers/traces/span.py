"""One span of any format, reduced to what a run or a log needs: a row of `contracts/inputs/span.toml`."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from evalmart.readers.exchange import count, input_events, output_events, usage_of
from evalmart.readers.fields.naming import ORIGINAL
from evalmart.readers.formats.conversion import judgment, number
from evalmart.readers.messages import Question, Result, unwrapped
from evalmart.readers.table import BadValueError, Record
from evalmart.readers.traces.attributes import kind_of, meanings_of
from evalmart.readers.transcript import transcript_of
from evalmart.readers.values import (
    as_record,
    as_records,
    as_text,
    decoded,
    dig,
    first_of,
    json_text,
    unquoted,
)

SCOPE = "otel.scope.name"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NANOSECOND_DIGITS = re.compile(r"[.,][0-9]{6}([0-9]{1,3})")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}


class Span(NamedTuple):
    trace_id: Any
    span_id: Any
    parent_id: Any
    name: Any
    start: Any
    end: Any
    attributes: Record
    error: str | None = None
    # Each a name and its attributes.
    events: Sequence[tuple[Any, Record]] = ()
    updated: Any = None


def span_row(span: Span, original: Record, mapping: Mapping[str, str]) -> Record:
    if not span.trace_id or not span.span_id:
        raise BadValueError("has no trace id or no span id")
    found, fields = meanings_of(span.attributes)
    row: Record = {
        "trace_id": span.trace_id,
        "span_id": span.span_id,
        "parent_id": span.parent_id or None,
        "name": as_text(span.name),
        "start_ns": nanoseconds(span.start),
        "end_ns": nanoseconds(span.end),
        "error": span.error or as_text(found.get("error")),
        # The mapping is applied here, so the record needn't be kept for it.
        ORIGINAL: None,
    }
    if span.updated:
        row["updated_ns"] = nanoseconds(span.updated)
    scores = [_score(score, "") for score in found["listed scores"]] if "listed scores" in found else []
    if span.events:
        _add_events(span.events, found, row, scores)
    row["kind"] = kind = kind_of(found.get("kind")) or _implied_kind(found)
    if kind == "tool":
        _add_call(found, row, is_langchain="langchain" in str(span.attributes.get(SCOPE)))
    elif kind == "retrieval":
        _add_passages(found, row)
    elif kind not in ("embedding", "score"):
        _add_exchange(found, row)
    if scores:
        row["judgments"] = scores
    if "metadata" in found:
        fields = meanings_of(as_record(found["metadata"]))[1] | fields
    for target, source in mapping.items():
        fields.pop(target := target.removeprefix("extra."), None)
        for holder in (span.attributes, found.get("metadata"), original) if source else ():
            if (value := dig(holder, source.removeprefix("attributes."))) is not None:
                fields[target] = value
                break
    if fields:
        row["session_id"] = as_text(fields.pop("session_id", None))
        row["fields"] = fields or None
    return row


def nanoseconds(time: Any) -> int | None:
    """From Unix time in any unit, or ISO text. The trace stores all write UTC where they name no zone."""
    if not time:
        return None
    if type(time) is str and len(time) == 19 and time.isdecimal():
        return int(time)
    extra = 0
    if type(time) is str and not time.isdecimal():
        if (digits := _NANOSECOND_DIGITS.search(time)) is not None:
            extra = int(digits[1].ljust(3, "0"))
        try:
            time = float(time) if time[4:5] != "-" else datetime.fromisoformat(time.removesuffix(" UTC"))
        except ValueError:
            raise BadValueError("has a time that is neither ISO 8601 nor Unix time") from None
    if isinstance(time, datetime):
        return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // _MICROSECOND * 1000 + extra
    if type(time) is list:
        return int(time[0]) * 10**9 + int(time[1])
    time = int(time) if type(time) is str else time
    # Times that are far too small to be dates, as made-up traces have, count as nanoseconds.
    scale = 1 if time > 1e17 or time < 1e9 else 10**3 if time > 1e14 else 10**6 if time > 1e11 else 10**9
    return int(time * scale) or None


def _implied_kind(found: Record) -> str | None:
    if "kind" in found and "tool" not in found:
        return None
    if "tool" in found and ("kind" not in found or "call_id" in found):
        return "tool"
    return "model" if "model" in found else None


def _add_events(
    events: Sequence[tuple[Any, Record]], found: Record, row: Record, scores: list[Record]
) -> None:
    """Some instrumentations put content and scores in events, not in attributes."""
    messages = []
    for name, attributes in events:
        if name == "exception":
            if row["error"]:
                row["error"] = as_text(attributes.get("exception.message")) or row["error"]
        elif name == "gen_ai.evaluation.result":
            scores.append(_score(attributes, "gen_ai.evaluation."))
        elif name in _MESSAGE_EVENTS:
            messages.append(
                attributes | {"role": _MESSAGE_EVENTS[name], "content": _parts(attributes.get("content"))}
            )
        elif name == "gen_ai.choice":
            message = _parts(attributes.get("message"))
            is_whole = type(message) is dict
            found.setdefault("choice", message)
            found.setdefault(
                "output", [{"role": "assistant"} | (message if is_whole else {"content": message})]
            )
        else:
            for meaning, value in meanings_of(attributes)[0].items():
                found.setdefault(meaning, value)
    if messages and kind_of(found.get("kind")) == "tool":
        found.setdefault("args", messages[-1]["content"])
    elif messages:
        found.setdefault("input", messages)


def _parts(content: Any) -> Any:
    return as_records(content) or content


def _score(score: Record, prefix: str) -> Record:
    return judgment(
        score[f"{prefix}name"],
        first_of(score, f"{prefix}score.value", "score"),
        score.get("annotator_kind") or "trace",
        label=first_of(score, f"{prefix}score.label", "label"),
        reason=score.get(f"{prefix}explanation"),
        error=score.get("error.type"),
    )


def _add_call(found: Record, row: Record, *, is_langchain: bool) -> None:
    row["tool"], row["call_id"] = as_text(found.get("tool")), as_text(found.get("call_id"))
    if "args" in found:
        row["args"] = as_text(found["args"])
    elif "input" in found:
        row["args"] = _arguments(found["input"], found.get("parameters"), is_langchain)
    if "result" in found:
        row["result"] = as_text(unquoted(found["result"]))
    elif "choice" in found:
        texts = [part.get("text") for part in as_records(found["choice"])]
        row["result"] = as_text(texts[0] if len(texts) == 1 and texts[0] else found["choice"])
    elif "output" in found:
        add_tool_output(found["output"], row, is_langchain)


def _arguments(given: Any, parameters: Any, is_langchain: bool) -> str | None:
    """A tool span's input, without the wrapping of the function call that was traced."""
    args = decoded(given)
    if type(args) is not dict:
        return as_text(given)
    if is_langchain and args.keys() == {"input"} and type(inner := decoded(args["input"])) is dict:
        args = inner
    if args.get("type") == "tool_call" and "args" in args:
        args = args["args"]
    elif type(args.get("kwargs")) is dict and type(positional := args.get("args") or []) is list:
        names = as_record(parameters)
        names = as_record(names.get("properties")) or names
        if len(positional) <= len(names):
            args = dict(zip(names, positional, strict=False)) | args["kwargs"]
    return json_text(args)


def add_tool_output(output: Any, row: Record, is_langchain: bool) -> None:
    result = unquoted(output)
    holder = as_record(result)
    inner = holder["output"] if holder.keys() == {"output"} else holder
    message = unwrapped(as_record(inner))
    if "content" in message and ("tool_call_id" in message or "raw_output" in message):
        result = message["content"]
        row["call_id"] = as_text(message.get("tool_call_id")) or row.get("call_id")
        if message.get("status") == "error" or message.get("is_error"):
            row["error"] = row["error"] or "error"
    elif holder.keys() == {"id", "name", "response"}:
        result = holder["response"]
    elif is_langchain and inner is not holder:
        result = inner
    row["result"] = as_text(result)


def _add_passages(found: Record, row: Record) -> None:
    if asked := input_events(found.get("input")):
        row["query"] = transcript_of(asked).query
    documents = decoded(first_of(found, "listed documents", "documents", "output"))
    if type(documents) is dict:
        documents = first_of(documents, "documents", "output", "docs", "results", "nodes")
    if type(documents) is list:
        row["retrieved"] = [_passage(document) for document in documents]


def _passage(document: Any) -> Record:
    if type(document) is not dict:
        return {"text": as_text(document)}
    document = unwrapped(document)
    metadata = as_record(document.get("metadata"))
    doc_id = first_of(document, "doc_id", "id")
    return {
        "doc_id": as_text(first_of(metadata, "doc_id", "id", "source") if doc_id is None else doc_id),
        "text": as_text(first_of(document, "content", "page_content", "pageContent", "text")),
    }


def _add_exchange(found: Record, row: Record) -> None:
    if "input" in found or "listed input" in found:
        sent = input_events(found["listed input"]) if "listed input" in found else []
        sent = sent or input_events(unquoted(found.get("input")))
        for event in reversed(sent):
            if type(event) is Question:
                row["query"] = event.text
                break
        # Results further back are history, and were new to an earlier span.
        new = len(sent)
        while new and type(sent[new - 1]) is Result:
            new -= 1
        if new < len(sent):
            row["replies"] = [
                {
                    "call_id": r.id,
                    "tool": r.tool,
                    "result": r.content,
                    "status": "error" if r.is_error else None,
                }
                for r in sent[new:]
                if type(r) is Result
            ]
    if "output" in found or "listed output" in found:
        _add_output(found, row)
    read, written = count(found.get("input_tokens")), count(found.get("output_tokens"))
    if read is None and written is None and row["kind"] in ("model", None) and "output" in found:
        read, written = usage_of(as_record(found["output"]))
    if read or written:
        row["input_tokens"], row["output_tokens"] = read, written
    if "cost" in found or "input_cost" in found:
        parts = number(found.get("input_cost")) or 0, number(found.get("output_cost")) or 0
        row["cost"] = max(number(found.get("cost")) or sum(parts), 0) or None


def _add_output(found: Record, row: Record) -> None:
    output = unquoted(found.get("output"))
    listed = [{"role": "assistant"} | message for message in found.get("listed output", ())]
    events = (listed and output_events(listed)) or output_events(output)
    if not events:
        # An answer in the team's own JSON. Inside a chain, such a value is only the state passed along.
        is_whole = row["kind"] == "model" or not row["parent_id"]
        if is_whole and "listed output" not in found and decoded(output) and not _is_reply(output):
            row["answer"] = as_text(output)
        return
    # A graph's output is its whole state, earlier turns included.
    asked = [at for at, event in enumerate(events) if type(event) is Question]
    said = transcript_of(events[asked[-1] :] if asked else events)
    row["answer"] = said.answer
    if said.calls:
        row["requests"] = [call for call in said.calls if type(call["tool"]) is str]


def _is_reply(output: Any) -> bool:
    """Whether this is a model's reply with nothing in it, which is no answer."""
    reply = (as_records(output) or [as_record(output)])[0]
    return not reply.keys().isdisjoint(("role", "choices", "generations", "messages", "object", "usage"))
