"""Builders of OTLP/JSON."""

import json

START_NS = 1_774_420_200_000_000_000


def span(name, start, end, attributes=None, *, parent="root", trace=1, **fields):
    """Times are nanoseconds from `START_NS`, and ids are made from names."""
    return {
        "traceId": f"{trace:032x}",
        "spanId": name.encode().hex().rjust(16, "0"),
        "parentSpanId": "" if name == "root" else parent.encode().hex().rjust(16, "0"),
        "name": name,
        "startTimeUnixNano": str(START_NS + start),
        "endTimeUnixNano": str(START_NS + end),
        "attributes": pairs(attributes or {}),
        **fields,
    }


def pairs(attributes):
    def wrapped(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}

    return [{"key": key, "value": wrapped(value)} for key, value in attributes.items() if value is not None]


def root(query=None, answer=None, *, end=1000, trace=1, **attributes):
    own = {"gen_ai.operation.name": "invoke_agent", "input.value": query, "output.value": answer}
    return span("root", 0, end, own | attributes, trace=trace)


def tool(name, start, end, args=None, result=None, *, call_id=None, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name.rstrip("0123456789"),
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": args,
        "gen_ai.tool.call.result": result,
    }
    return span(name, start, end, attributes, **fields)


def model(name, start, end, sent=None, reply=None, *, tokens=None, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": sent,
        "gen_ai.output.messages": reply and [reply],
        "gen_ai.usage.input_tokens": tokens,
        "gen_ai.usage.output_tokens": tokens and 1,
    }
    return span(name, start, end, attributes, **fields)


def envelope(*spans, resource=None):
    return {
        "resourceSpans": [
            {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": spans}]}
        ]
    }
