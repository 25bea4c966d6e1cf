"""What an agent hands back, as a run in the input format."""

import json
from collections.abc import Mapping
from typing import Any

Request = dict[str, Any]
Run = dict[str, Any]

MAX_REPLY_BYTES = 32 * 2**20
_MAX_ERROR_LENGTH = 2000


class AgentError(Exception):
    """The agent crashed, timed out or gave no usable reply. The run is kept, as a failure."""


def timed_out(seconds: float) -> AgentError:
    return AgentError(f"Timed out after {seconds:g} s.")


def too_large() -> AgentError:
    return AgentError(f"The reply is over {MAX_REPLY_BYTES // 2**20} MB.")


def described(error: BaseException) -> str:
    text = str(error) if isinstance(error, AgentError) else f"{type(error).__name__}: {error}"
    return text[:_MAX_ERROR_LENGTH]


def from_value(reply: object) -> Run:
    """What a callable returned: a run, a transcript or the answer."""
    try:
        text = json.dumps(reply, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise AgentError(f"The reply can't be written as JSON: {error}") from None
    if len(text) > MAX_REPLY_BYTES:
        raise too_large()
    value = json.loads(text)
    if isinstance(value, dict):
        return value
    if _is_transcript(value):
        return {"messages": value}
    if isinstance(value, str | int | float):
        return {"answer": str(value)}
    raise AgentError(
        f"The reply is {'None' if value is None else 'a list'}; give a dict or the answer's text."
    )


def from_text(output: bytes) -> Run:
    """What a command printed or an endpoint sent: JSON, also on a last line after logging, or the answer."""
    text = output.decode("utf-8-sig", errors="replace").strip()
    if not text:
        raise AgentError("The reply is empty.")
    for candidate in (text, text.rpartition("\n")[2]):
        try:
            value = json.loads(candidate)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict) or _is_transcript(value) or (isinstance(value, str) and candidate is text):
            return from_value(value)
    if text.startswith('{"'):
        raise AgentError("The reply starts as a JSON object but is not valid JSON.")
    return {"answer": text}


def _is_transcript(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "__next__"):
        raise TypeError("it is a stream; return the whole reply")
    return value.tolist() if hasattr(value, "tolist") else str(value)
