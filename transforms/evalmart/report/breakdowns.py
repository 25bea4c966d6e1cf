"""An evaluation by slice, by tool and by failure type."""

from collections.abc import Sequence

from evalmart.report.blocks import (
    Card,
    Chart,
    Grid,
    Row,
    Section,
    Square,
    Tone,
    card,
    runs_link,
    section,
    series,
    table,
)
from evalmart.report.changes import change
from evalmart.report.source import Subject

_MAX_BARS = 12
_DIMENSIONS = ["scenario", "question_type", "answerability", "flow", "side", "tag"]
_FREE_TEXT_DIMENSIONS = {"scenario", "tag"}
_SLICE_COLUMNS = [
    *("slice", "dimension", "sample_count", "run_count", "pass_rate", "change", "acceptable_rate"),
    *("faithfulness", "tool_call_accuracy", "severe_error_rate", "avg_rounds"),
]
_TOOL_COLUMNS = [
    *("tool", "call_count", "tool_call_accuracy", "change", "routing_error_count", "argument_error_count"),
    *("source_error_count", "failed_call_count", "recovery_rate", "duplicate_call_count", "p50_duration_ms"),
    *("p95_duration_ms", "penalty"),
]
_NEEDS_PATHS = ("routing_error_count", "argument_error_count", "source_error_count")
# The mart's column, the mistake that it counts, and its colour.
_TOOL_MISTAKES = [
    ("routing_error_count", "routing_error", "accent"),
    ("argument_error_count", "wrong_argument", "teal"),
    ("source_error_count", "wrong_source", "violet"),
    ("stale_count", "stale_data", "amber"),
    ("order_error_count", "wrong_order", "soft"),
    ("forbidden_count", "forbidden_call", "bad"),
    ("redundant_count", "redundant_call", "baseline"),
]
_OUTCOMES: list[tuple[str, str, str, Tone]] = [
    ("sound", "right", "process_ok", "good"),
    ("lucky", "right", "process_wrong", "warn"),
    ("misanswered", "not_right", "process_ok", "muted"),
    ("broken", "not_right", "process_wrong", "muted"),
]


def slices_section(subject: Subject) -> Section:
    words = subject.words
    before = {(row["dimension"], row["value"]): row for row in subject.baseline_mart("metrics_by_scenario")}
    slices: dict[str, list[Row]] = {dimension: [] for dimension in _DIMENSIONS}
    for row in sorted(
        subject.mart("metrics_by_scenario"), key=lambda row: (_or_last(row["pass_rate"]), row["value"])
    ):
        dimension, value = key = row["dimension"], row["value"]
        is_coded = dimension not in _FREE_TEXT_DIMENSIONS or value == "unspecified"
        slices[dimension].append(
            {
                **row,
                "slice": words.code(value) if is_coded else value,
                "dimension": words(f"columns.{dimension}"),
                "before": before.get(key, {}).get("pass_rate"),
                "change": change(words, "pass_rate", row, before.get(key)),
                "href": runs_link(**{dimension: value}),
            }
        )
    slices = {
        name: rows for name, rows in slices.items() if any(row["value"] != "unspecified" for row in rows)
    }
    charts = [
        card(words, f"by_{name}", _compared(subject, rows, "slice", "pass_rate"), "half")
        for name, rows in slices.items()
        if name in _DIMENSIONS[:4] and any(row["pass_rate"] is not None for row in rows)
    ]
    # Dimensions with few slices go first, so that they survive the cut.
    listed = [row for rows in sorted(slices.values(), key=lambda rows: len(rows) > _MAX_BARS) for row in rows]
    figures = table(words, listed, _SLICE_COLUMNS, link=_href, source="metrics_by_scenario")
    return section("slices", [*charts, card(words, "slices", figures, is_folded=bool(charts))])


def tools_section(subject: Subject) -> Section:
    words = subject.words
    before = {row["tool"]: row for row in subject.baseline_mart("metrics_by_tool")}
    tools = [
        {
            **row,
            **(dict.fromkeys(_NEEDS_PATHS) if row["penalty"] is None else {}),
            "change": change(words, "tool_call_accuracy", row, before.get(row["tool"])),
            "href": runs_link(tool=row["tool"]),
        }
        for row in subject.mart("metrics_by_tool")
    ]
    tools.sort(key=lambda row: (-(row["penalty"] or 0), -row["invalid_call_count"], -row["call_count"]))
    figures = table(words, tools, _TOOL_COLUMNS, link=_href, source="metrics_by_tool")
    chart = _mistakes_card(subject, tools) or _calls_card(subject, tools)
    return section("tools", [chart, card(words, "tools", figures)])


def failures_section(subject: Subject) -> Section:
    words, baseline = subject.words, subject.baseline
    now = {row["failure_type"]: row for row in subject.mart("metrics_by_failure")}
    before = {row["failure_type"]: row["run_count"] for row in subject.baseline_mart("metrics_by_failure")}
    # As shares of all runs, since the two sides may have different numbers of trials.
    bars = [
        {
            "failure": words.code(failure),
            "share": now.get(failure, {}).get("run_count", 0) / subject.overall["run_count"],
            "before": baseline and before.get(failure, 0) / baseline["run_count"],
            "href": runs_link(failure=failure),
        }
        for failure in before | now
    ]
    bars = sorted((bar for bar in bars if bar["share"] or bar["before"]), key=lambda bar: -bar["share"])
    rows = [
        {**row, "failure": words.code(failure), "href": runs_link(failure=failure)}
        for failure, row in sorted(now.items(), key=lambda item: -item[1]["run_count"])
    ]
    names = ["failure", "run_count", "share", "severe_count", "lucky_count", "involved_run_count"]
    return section(
        "failures",
        [
            card(words, "failure_types", _compared(subject, bars, "failure", "share"), "half"),
            card(words, "outcomes", _outcome_grid(subject), "half"),
            card(words, "failures", table(words, rows, names, link=_href), is_folded=True),
        ],
    )


def _compared(subject: Subject, rows: Sequence[Row], label: str, metric: str) -> Chart | None:
    if not rows:
        return None
    words, total, rows = subject.words, len(rows), rows[:_MAX_BARS]
    links = [row["href"] for row in rows]
    rest = words("worst", shown=len(rows), total=total) if total > len(rows) else None
    bars = [series(words, metric, (row[metric] for row in rows), "accent", name=subject.eval_id, links=links)]
    if subject.baseline_id:
        name = words("baseline_named", name=subject.baseline_id)
        bars.append(
            series(words, metric, (row["before"] for row in rows), "baseline", name=name, links=links)
        )
    return Chart("bars", [row[label] for row in rows], bars, is_rate=metric == "pass_rate", rest=rest)


def _mistakes_card(subject: Subject, tools: Sequence[Row]) -> Card | None:
    words, tools = subject.words, [row for row in tools if row["deviation_count"]][:_MAX_BARS]
    stacks = [
        series(
            words,
            column,
            (row[column] for row in tools),
            colour,
            name=words.code(mistake),
            links=[runs_link(mistake=f"{row['tool']} · {mistake}") for row in tools],
        )
        for column, mistake, colour in _TOOL_MISTAKES
        if any(row[column] for row in tools)
    ]
    return card(
        words, "tool_mistakes", Chart("stacks", [row["tool"] for row in tools], stacks) if stacks else None
    )


def _calls_card(subject: Subject, tools: Sequence[Row]) -> Card | None:
    if not (tools := [row for row in tools if row["call_count"]][:_MAX_BARS]):
        return None
    words, called = subject.words, [row["href"] for row in tools]
    failing = [runs_link(failed_tool=row["tool"]) for row in tools]
    wasted = (row["invalid_call_count"] - row["failed_call_count"] for row in tools)
    useful = (row["call_count"] - row["invalid_call_count"] for row in tools)
    stacks = [
        series(words, "failed_call_count", (row["failed_call_count"] for row in tools), "bad", links=failing),
        series(words, "wasted_call_count", wasted, "amber", links=called),
        series(words, "useful_call_count", useful, "baseline", links=called),
    ]
    return card(words, "tool_calls", Chart("stacks", [row["tool"] for row in tools], stacks))


def _outcome_grid(subject: Subject) -> Grid | None:
    words = subject.words
    counts = {(answer, process): count for answer, process, count in subject.query("outcomes").rows()}
    if not counts:
        return None
    squares = []
    for name, answer, process, tone in _OUTCOMES:
        count = counts.get((answer == "right", process == "process_ok"), 0)
        note = words(f"outcomes.{name}.note", share=words.figure("share", count / sum(counts.values())))
        title, href = words(f"outcomes.{name}.title"), runs_link(answer=answer, process=process)
        squares.append(
            Square(words.code(answer), title, f"{count:,}", note, tone if count else "muted", href)
        )
    return Grid(squares)


def _href(row: Row) -> str:
    return str(row["href"])


def _or_last(rate: float | None) -> float:
    return 2 if rate is None else rate
