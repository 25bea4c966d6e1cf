"""A column of chat messages, in place of the question, the calls and the answer."""

from typing import Any

from evalmart.readers.fields.lists import each_cell
from evalmart.readers.fields.text import flat
from evalmart.readers.fields.typed import Context, Fault
from evalmart.readers.messages import events_of
from evalmart.readers.table import Cells, values_of
from evalmart.readers.transcript import Transcript, transcript_of
from evalmart.readers.values import parse_nested


def fill_from_messages(fields: dict[str, Cells], context: Context) -> list[Fault]:
    """What a row gives in a column of its own wins over what its transcript says."""
    messages = fields.pop("messages")
    # By way of JSON, since that drops the nulls that pad Parquet structs.
    cells = messages if isinstance(messages, list) else flat(messages).to_list()
    queries = values_of(fields.get("query", [None] * len(cells)))

    def read(pair: tuple[Any, Any]) -> Transcript | None:
        value, query = pair
        if type(value) is str:
            if not value.lstrip().startswith(("[", "{")) and (query or not value.strip()):
                return None
            value = parse_nested(value)
        if value is None or value != value:
            return None
        events = events_of(value)
        return transcript_of(events, query) if events else None

    transcripts, faults = each_cell(list(zip(cells, queries, strict=True)), "messages", read)
    for name in ("query", "answer", *(("calls", "retrieved") if context.kind == "run" else ("doc_ids",))):
        found = [transcript and getattr(transcript, name) for transcript in transcripts]
        if name in fields:
            found = [
                new if own is None else own for own, new in zip(values_of(fields[name]), found, strict=True)
            ]
        if name in ("query", "answer", "calls") or any(value is not None for value in found):
            fields[name] = found
    return faults
