"""promptfoo results."""

from collections.abc import Iterable, Iterator

from evalmart.readers.exchange import input_events, output_events
from evalmart.readers.formats.conversion import converted, expanded, judgment
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import Record, Table
from evalmart.readers.transcript import transcript_of
from evalmart.readers.values import as_record, as_records, as_text, dig, first_of

_EXECUTION_ERROR = 2


def is_promptfoo(record: Record) -> bool:
    summary = as_record(record.get("results")) or record
    is_summary = "results" in summary and ("evalId" in record or {"version", "stats"} <= summary.keys())
    return is_summary or "gradingResult" in record or {"testIdx", "promptIdx"} <= record.keys()


def promptfoo_rows(tables: Iterable[Table], kind: str, options: ReadOptions) -> Iterator[Table]:
    return converted(expanded(tables, _results), _run)


def _results(record: Record) -> list[Record]:
    summary = as_record(record.get("results")) or record
    return as_records(summary["results"]) if "results" in summary else [record]


def _run(result: Record) -> Record:
    response, grading = as_record(result.get("response")), as_record(result.get("gradingResult"))
    variables = as_record(result.get("vars") or dig(result, "testCase.vars"))
    # `error` also holds the reason that an assertion failed, which is a wrong answer and not a broken run.
    is_broken = result.get("failureReason") == _EXECUTION_ERROR or not (
        grading or result.get("failureReason")
    )
    error = response.get("error") or (result.get("error") if is_broken else None)
    output = response.get("output")
    said = transcript_of(output_events(_as_message(output)))
    usage = {} if response.get("cached") else as_record(response.get("tokenUsage"))
    question = first_of(variables, "query", "question", "user_input", "input", "prompt", "message")
    return {
        "sample_id": variables.get("sample_id") or dig(result, "testCase.metadata.sample_id"),
        "run_id": result.get("id"),
        "system": dig(result, "provider.label") or dig(result, "provider.id"),
        "query": as_text(question) or transcript_of(input_events(dig(result, "prompt.raw"))).query,
        "answer": said.answer if said.calls else as_text(output),
        "calls": said.calls or None,
        "error": error,
        "retrieved": variables.get("context"),
        # The time of a cached response is the cache's.
        "latency_ms": None if response.get("cached") else result.get("latencyMs"),
        "input_tokens": usage.get("prompt"),
        "output_tokens": usage.get("completion"),
        "cost": result.get("cost"),
        "judgments": [] if error else _judgments(result, grading),
        "vars": variables or None,
        "prompt_label": dig(result, "prompt.label"),
        "test_description": dig(result, "testCase.description"),
    }


def _as_message(output: object) -> object:
    """A model that calls tools gives the list of its calls as its output."""
    calls = as_records(output)
    return {"tool_calls": calls} if calls and "function" in calls[0] else output


def _judgments(result: Record, grading: Record) -> list[Record]:
    """With no assertion nothing was measured, though promptfoo calls that a pass."""
    assertions = _assertions(grading)
    named = as_record(result.get("namedScores") or grading.get("namedScores"))
    if not assertions and not named and grading.get("reason", "No assertions") == "No assertions":
        return []
    scores = {"score": _judgment("score", grading)}
    for check in assertions:
        name = first_of(check["assertion"], "metric", "type")
        # Of several assertions of one type, the worst stands for them all.
        if name not in scores or check.get("pass") is False:
            scores[name] = _judgment(name, check)
    for name, score in named.items():
        scores[name] = scores.get(name, {}) | judgment(name, score, "promptfoo")
    return list(scores.values())


def _assertions(grading: Record) -> list[Record]:
    parts = [inner for part in as_records(grading.get("componentResults")) for inner in _assertions(part)]
    return parts or ([grading] if as_record(grading.get("assertion")) else [])


def _judgment(name: object, check: Record) -> Record:
    label = "pass" if check.get("pass") else "fail"
    return judgment(name, check.get("score"), "promptfoo", label=label, reason=check.get("reason"))
