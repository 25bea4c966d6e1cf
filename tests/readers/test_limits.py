"""Input past a limit is refused, and input of any shape gets rows, reasons or a refusal, never a crash."""

import contextlib
import copy
import gzip
import io
import json
import random
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.core.errors import UnreadableFileError
from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers.files.json_stream import JsonStream
from evalmart.readers.table import MB
from tests.readers.traces import envelope, model, root, tool
from tests.readers.transcripts import answered, asks, assistant, user

SMALL = {"max_record_mb": 1, "max_unpacked_mb": 2, "max_calls": 3}
GOOD = json.dumps({"answer": "fine"})


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (json.dumps({"answer": "x" * MB}), "reading.max_record_mb"),
        ('{"answer": ' + "[" * 100_000 + "]" * 100_000 + "}", "200 levels"),
        (json.dumps({"calls": [{"tool": "t"}] * 4}), "reading.max_calls"),
    ],
    ids=["size", "nesting", "calls"],
)
def test_a_line_past_a_limit_is_set_aside(load, line, reason):
    loaded = load(f"{line}\n{GOOD}\n{line}\n{GOOD}", name="a.jsonl", settings=SMALL)
    assert loaded["source_row"] == [2, 4]
    assert [(row, reason in why) for row, _, why in loaded.rejected] == [(1, True), (3, True)]


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", content)
    return buffer.getvalue()


def many_calls():
    pl.select(calls=pl.struct(tool=pl.repeat("t", 200_000)).implode()).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def far_cell():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "answer")
        sheet.write(1_000_000, 16_000, "stray")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "limits", "reason"),
    [
        ("a.json", lambda: json.dumps([{"answer": "x" * 3 * MB}]), SMALL, "reading.max_record_mb"),
        ("deep.json", lambda: "[" * 100_000, SMALL, "200 levels"),
        ("a.csv", lambda: "answer\n" + "x" * 2 * MB, SMALL, "reading.max_record_mb"),
        ("a.jsonl.gz", lambda: gzip.compress(b"\n" * 3 * MB), SMALL, "reading.max_unpacked_mb"),
        ("a.zip", lambda: zipped(b"\n" * 3 * MB), SMALL, "reading.max_unpacked_mb"),
        ("bomb.gz", lambda: gzip.compress(b"\n" * MB) * 1000, {}, "500 times"),
        ("a.parquet", many_calls, SMALL, "reading.max_record_mb"),
        ("a.xlsx", far_cell, {}, "stray cells"),
        ("wide.jsonl", lambda: json.dumps(dict.fromkeys(map(str, range(1001)))), {}, "1,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused(load, name, content, limits, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        load(content(), name=name, settings=limits)


def test_an_export_larger_than_a_record_is_read_in_a_stream(load):
    spans = [root(f"question {n}", "答" * 4000, trace=n + 1) for n in range(200)]
    document = json.dumps(envelope(*spans, resource={"service.version": "v2"}), indent=1)
    loaded = load(document, name="spans.json", settings=SMALL)
    assert len(document) > 4 * MB
    assert loaded.frame.select("query", "system").rows() == [(f"question {n}", "v2") for n in range(200)]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('\\"[]{},: a中'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('\\"a'), inner),
    max_leaves=8,
)


class Trickle(io.BytesIO):
    """A stream whose reads end at every possible place."""

    def read(self, size=-1):
        return super().read(1)


@settings(max_examples=100)
@given(st.lists(JSON, max_size=4), st.sampled_from([None, 1]))
def test_the_stream_gives_the_items_that_a_whole_parse_gives(items, indent):
    text = json.dumps(items, indent=indent, ensure_ascii=False).encode()
    assert [json.loads(piece) for piece in JsonStream(Trickle(text), ReadingSettings()).pieces()] == items


MESSAGES = [
    user("q"),
    asks(("a", "t", {"n": 1})),
    answered("a", "r"),
    assistant([{"type": "text", "text": "a"}]),
]
CALL = {"tool": "t", "args": {"n": 1}, "result": "r", "status": "ok", "round": 1, "as_of": "2026-03-05 10:00"}
OBSERVATION = {
    "id": "o",
    "type": "GENERATION",
    "startTime": "2026-03-01T00:00:00Z",
    "input": MESSAGES,
    "output": "a",
}
SCORE = {"id": "s", "name": "feedback", "value": 1, "dataType": "BOOLEAN"}
SEEDS = [
    (
        "run",
        {
            "sample_id": "s",
            "calls": [CALL],
            "retrieved": [{"doc_id": "d"}],
            "cost": 1,
            "feedback": 1,
            "own": [1],
        },
    ),
    (
        "run",
        {
            "sample_id": "s",
            "messages": MESSAGES,
            "judgments": [{"metric": "m", "value": 1}],
            "extra": {"a": 1},
        },
    ),
    (
        "run",
        {
            "request": {"messages": MESSAGES},
            "response": {"id": "r", "choices": [{"message": assistant("a")}]},
        },
    ),
    (
        "run",
        envelope(
            root("q", "a", sample_id="s"),
            model("m", 1, 2, MESSAGES, MESSAGES[1], tokens=1),
            tool("t", 3, 4, {}),
        ),
    ),
    ("record", {"trace": {"id": "t", "input": "q", "scores": [SCORE]}, "observations": [OBSERVATION]}),
    ("run", {"id": "r", "run_type": "llm", "inputs": {"messages": [MESSAGES]}, "outputs": {"output": "a"}}),
    (
        "run",
        {
            "testCases": [
                {"input": "q", "toolsCalled": [{"name": "t"}], "metricsData": [{"name": "m", "score": 1}]}
            ]
        },
    ),
    (
        "run",
        {
            "eval": {"task": "t"},
            "samples": [{"id": 1, "messages": MESSAGES, "scores": {"m": {"value": "C"}}}],
        },
    ),
    (
        "run",
        {"testIdx": 0, "vars": {"query": "q"}, "response": {"output": "a"}, "gradingResult": {"score": 1}},
    ),
    ("run", {"user_input": "q", "response": "a", "retrieved_contexts": ["c"], "faithfulness": 1}),
    (
        "sample",
        {
            "query": "q",
            "tags": ["a"],
            "key_points": [{"text": "k", "any_of": ["k"]}],
            "paths": [[]],
            "tools": ["t"],
        },
    ),
    ("sample", {"query": "q", "expected_tool_use": [{"tool_name": "t", "tool_input": {}}], "reference": "r"}),
    (
        "record",
        {"session_id": "s", "role": "user", "content": "q", "created_at": "5 Mar 2026", "status": "open"},
    ),
    ("judgment", {"sample_id": "s", "trial": 0, "grade": "golden", "tone": 1}),
]
ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "x",
    "[{",
    "٣/٣/٢٠٢٦",
    "\0",
    [],
    [None],
    [[1]],
    ["x"],
    {},
    {"type": [1]},
]


def mutated(value, rng):
    value = copy.deepcopy(value)
    holder = value
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if isinstance(holder[key], tuple):
            holder[key] = list(holder[key])
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.8):
            holder[key] = rng.choice(ODD)
            return value
        holder = holder[key]


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_records_of_any_shape_never_crash_or_harm_their_neighbours(load, seed):
    rng = random.Random(seed)
    kind, record = SEEDS[seed]
    assert load([record] * 5 + [mutated(record, rng) for _ in range(300)], kind).rows
    for _ in range(8):
        with contextlib.suppress(UnreadableFileError):
            load([mutated(record, rng)], kind)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.zip"])
def test_damaged_bytes_never_crash(load, name):
    rng = random.Random(name)
    records = [{"query": "问题", "created_at": "2026-03-05 10:00", "doc_ids": ["a"]}] * 3
    lines = "\n".join(map(json.dumps, records))
    whole = {
        "a.csv": 'query,created_at,doc_ids\n"问题,",25/3/2026 2pm,"[\'a\']"\n'.encode() * 3,
        "a.json": json.dumps({"data": records}, indent=1).encode(),
        "a.jsonl": lines.encode(),
        "a.zip": zipped(lines),
    }[name]
    assert len(load(whole, "record", name=name).rows) == 3
    for _ in range(30):
        at = rng.randrange(len(whole))
        damaged = whole[:at] + rng.randbytes(rng.randrange(3)) + whole[at + rng.choice([0, 1, 9, 999]) :]
        with contextlib.suppress(UnreadableFileError):
            load(damaged, "record", name=name)
