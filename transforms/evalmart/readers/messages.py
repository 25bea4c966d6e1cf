"""Chat messages of any provider or framework, as one list of events.

The dialects use different keys, so one reader takes them all: OpenAI chat and Responses, Anthropic, Gemini,
Bedrock, OpenTelemetry GenAI, LangChain, Vercel AI, Ragas and Inspect.
"""

from typing import Any, NamedTuple

from evalmart.readers.table import BadValueError, Record
from evalmart.readers.values import as_record, as_records, as_text, first_of


class Question(NamedTuple):
    text: str


class Say(NamedTuple):
    """Text from the assistant, which may be the answer."""

    text: str


class Call(NamedTuple):
    id: str | None
    tool: Any
    args: str | None
    # The calls of one message ran in parallel.
    starts_round: bool


class Result(NamedTuple):
    id: str | None
    tool: Any
    content: str | None
    is_error: bool
    passages: tuple[tuple[Any, Any], ...] | None = None


Event = Question | Say | Call | Result

_ROLES = {
    name: role
    for role, names in {
        "user": "user human usr customer humanmessage 用户 客户",
        "assistant": "assistant ai model gpt bot agent sys aimessage aimessagechunk 助手 客服 机器人",
        "tool": "tool function ipython tool-response toolmessage functionmessage 工具",
        "system": "system developer systemmessage 系统",
    }.items()
    for name in names.split()
} | {"tool-call": "assistant"}
_TEXT_PARTS = {"text", "input_text", "output_text", "refusal", None}
_CALL_PARTS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call"}
_CALL_ITEMS = {"function_call", "custom_tool_call"}
_RESULT_ENDINGS = ("tool_result", "tool-result", "tool_call_response", "_call_output")
_NOT_MESSAGES = "must be a list of messages, each with a role and content"


def events_of(messages: Any) -> list[Event]:
    if type(messages) is dict:
        messages = messages.get("messages", [messages])
    if type(messages) is not list:
        raise BadValueError(_NOT_MESSAGES)
    events: list[Event] = []
    for message in messages:
        if type(message) is not dict and not (message := as_record(message)):
            raise BadValueError(_NOT_MESSAGES)
        _add_message(message, events)
    return events


def role_of(message: Record) -> str | None:
    name = message.get("role") or message.get("from") or message.get("speaker") or message.get("type")
    return _ROLES.get(name) or _ROLES.get(name.strip().lower()) if type(name) is str else None


def unwrapped(message: Record) -> Record:
    """LangChain keeps a message's fields under kwargs or data, and its class beside them."""
    if type(fields := message.get("kwargs") or message.get("data")) is not dict:
        return message
    lineage = message.get("id")
    return {"type": lineage[-1] if type(lineage) is list and lineage else message.get("type")} | fields


def _add_message(message: Record, events: list[Event]) -> None:
    if "content" not in message:
        message = unwrapped(message)
    if (role := role_of(message)) is None:
        _add_item(message, events)
        return
    content = message.get("content")
    if content is None:
        content = first_of(message, "parts", "contents", "text", "value", "refusal")
    if role == "system" or message.get("requestor") == "user":
        return
    if role == "tool" and not (type(content) is list and any(map(_is_result, content))):
        events.append(_result(message, content))
        return
    before = len(events)
    text = content if content is None or type(content) is str else _add_parts(content, events, role)
    if role == "user":
        # Text beside tool results is a reminder from the harness, not a new question.
        if text and len(events) == before:
            events.append(Question(text))
    elif role == "assistant":
        if text and not text.isspace() and len(events) == before and message.get("phase") != "commentary":
            events.append(Say(text))
        # LangChain lists again the calls that are among the parts.
        if len(events) == before or type(events[-1]) is Say:
            _add_listed_calls(message, events)


def _add_listed_calls(message: Record, events: list[Event]) -> None:
    listed = message.get("tool_calls") or message.get("toolCalls") or message.get("function_call")
    if not listed and "additional_kwargs" in message:
        listed = as_record(message["additional_kwargs"]).get("tool_calls")
    if listed:
        for position, call in enumerate([listed] if type(listed) is dict else as_records(listed)):
            events.append(_call(call, starts_round=position == 0))


def _add_parts(content: Any, events: list[Event], role: str) -> str | None:
    """Add the calls and results among a message's parts, and return its text."""
    if type(content) is not list:
        is_part = type(content) is dict and ("parts" in content or content.get("type") == "text")
        return _add_parts(content.get("parts") or [content], events, role) if is_part else as_text(content)
    texts: list[str] = []
    before = len(events)
    for part in content:
        if type(part) is not dict:
            texts.append(as_text(part) or "")
        elif call := _call_in(part):
            if role == "assistant":
                _add_text(texts, events)
                is_first = not any(type(event) is Call for event in events[max(before, len(events) - 2) :])
                events.append(_call(call, starts_round=is_first or type(events[-1]) is Result))
        elif _is_result(part):
            inner = as_record(first_of(part, "function_response", "functionResponse", "toolResult")) or part
            keys = ("content", "response", "result", "output", "server_tool_call_response")
            events.append(_result(inner, first_of(inner, *keys)))
        elif as_text(part.get("type")) in _TEXT_PARTS and not part.get("thought"):
            texts.append(as_text(first_of(part, "text", "content", "refusal")) or "")
    if role == "assistant" and len(events) > before:
        _add_text(texts, events)
    return _joined(texts)


def _add_text(texts: list[str], events: list[Event]) -> None:
    if text := _joined(texts):
        events.append(Say(text))
    texts.clear()


def _joined(texts: list[str]) -> str:
    """Citations cut a sentence into parts, which keep their own spaces. Other parts are paragraphs."""
    parts: list[str] = []
    for text in filter(None, texts):
        is_apart = parts and not (parts[-1][-1].isspace() or text[0].isspace() or text[0] in ".,;:，。；")
        parts.append(f"\n{text}" if is_apart else text)
    return "".join(parts).strip()


def _call_in(part: Record) -> Record | None:
    if as_text(part.get("type")) in _CALL_PARTS:
        return part
    return as_record(first_of(part, "function_call", "functionCall", "toolUse")) or None


def _is_result(part: Any) -> bool:
    if type(part) is not dict:
        return False
    kind = part.get("type")
    if type(kind) is str:
        return kind.endswith(_RESULT_ENDINGS)
    return first_of(part, "function_response", "functionResponse", "toolResult") is not None


def _add_item(item: Record, events: list[Event]) -> None:
    """An item of the Responses API that isn't a message. Calls that follow one another share a round."""
    kind = item.get("type")
    if type(kind) is not str or "role" in item:
        raise BadValueError("has a message with no known role; use user, assistant, tool or system")
    starts_round = not events or type(events[-1]) is not Call
    if kind in _CALL_ITEMS:
        events.append(_call(item, starts_round))
    elif kind.endswith("_output"):
        events.append(_result(item, item.get("output")))
    elif kind.endswith("_call"):
        # The provider ran this tool itself, and the item holds the outcome too.
        inputs = {key: item[key] for key in ("queries", "code") if item.get(key) is not None}
        args = as_text(first_of(item, "arguments", "action") or inputs or None)
        call = Call(
            _id(item, "call_id", "id"), item.get("name") or kind.removesuffix("_call"), args, starts_round
        )
        events.append(call)
        if "call_id" not in item:
            hits = item.get("results") if kind == "file_search_call" else None
            found = tuple((first_of(hit, "filename", "file_id"), hit.get("text")) for hit in as_records(hits))
            outcome = as_text(first_of(item, "error", "output", "outputs", "results", "result"))
            failed = bool(item.get("error")) or item.get("status") == "failed"
            events.append(Result(call.id, call.tool, outcome, failed, None if hits is None else found))


def _call(call: Record, starts_round: bool) -> Call:
    inner = call.get("function") or call.get("custom") or call
    if type(inner) is not dict:
        tool, inner = inner, call
    else:
        tool = inner.get("name") or first_of(inner, "toolName", "tool_name", "tool")
    args = inner.get("arguments")
    if args is None:
        args = first_of(inner, "input", "args", "parameters", "server_tool_call")
    return Call(_id(call, "call_id", "id", "toolCallId", "toolUseId"), tool, as_text(args), starts_round)


def _result(holder: Record, content: Any) -> Result:
    error = holder.get("is_error") or holder.get("error") or holder.get("isError")
    failed = bool(error) or holder.get("status") == "error"
    if type(content) is dict and as_text(content.get("type")) in ("text", "json", "error-text", "error-json"):
        failed = failed or content["type"].startswith("error")
        content = content.get("value", content)
    if type(content) is list and content and all(map(_is_text_block, content)):
        content = "\n".join(as_text(first_of(block, "text", "json")) or "" for block in content)
    if not content and type(error) in (str, dict):
        content = as_record(error).get("message", error)
    call_id = _id(holder, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
    tool = holder.get("name") or holder.get("toolName") or holder.get("function")
    return Result(call_id, as_text(tool), as_text(content), failed)


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict:
        return False
    return block.keys() in ({"text"}, {"json"}) or (
        "text" in block and block.get("type") in ("text", "input_text")
    )


def _id(holder: Record, *keys: str) -> str | None:
    for key in keys:
        if key in holder and holder[key] is not None:
            return str(holder[key]).strip() or None
    return None
