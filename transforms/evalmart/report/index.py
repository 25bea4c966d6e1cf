"""The index page, across evaluations."""

from collections.abc import Collection
from urllib.parse import quote

import polars as pl

from evalmart.report.blocks import Row, Width, card, section, table
from evalmart.report.eval_set import mining_section, sets_section
from evalmart.report.names import file_name
from evalmart.report.page import render
from evalmart.report.quality import rejections_card
from evalmart.report.trends import trend_chart
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot

_TREND = {
    "pass_rate": "accent",
    "acceptable_rate": "teal",
    "tool_call_accuracy": "violet",
    "severe_error_rate": "bad",
}
_MAX_TRENDS = 6
_OFFLINE = [
    "run_count",
    "pass_rate",
    "result_score",
    "process_score",
    "efficiency_score",
    "severe_error_rate",
]
_PRODUCTION = ["run_count", "praise_rate", "invalid_call_rate", "recovery_rate", "p95_latency_ms", "avg_cost"]


def index_page(snapshot: Snapshot, words: Words, reported: Collection[str], *, stamp: str) -> str:
    """Links to the evaluations whose file is among the reported names."""

    def link(row: Row) -> str | None:
        return quote(name) if (name := file_name(row["eval_id"])) in reported else None

    evals = snapshot.read("metrics_overall").sort("evaluated_at", "eval_id", descending=True)
    offline = evals.filter(kind="offline").with_columns(set=pl.format("{}@{}", "set_name", "set_version"))
    sets = offline.partition_by("set_name", as_dict=True)
    charts = {name: trend_chart(words, rows.reverse().to_dicts(), _TREND) for (name,), rows in sets.items()}
    trends = [(name, chart) for name, chart in charts.items() if chart][:_MAX_TRENDS]
    names = ["eval_id", "evaluated_at", "system"]
    offline_table, production_table = (
        table(words, rows.to_dicts(), columns, link=link, source="metrics_overall")
        for rows, columns in (
            (offline, [*names, "set", *_OFFLINE]),
            (evals.filter(kind="production"), [*names, *_PRODUCTION]),
        )
    )
    width: Width = "half" if len(trends) > 1 else "full"
    sections = [
        section("offline", [card(words, "evaluations", offline_table)]),
        section("trends", (card(words, "set_trend", chart, width, set_name=name) for name, chart in trends)),
        section("production", [card(words, "traffic", production_table)]),
        sets_section(snapshot, words),
        mining_section(snapshot, words),
        section("quality", [rejections_card(snapshot, words, pl.lit(True))]),
    ]
    facts = {"eval_count": evals.height, "run_count": evals["run_count"].sum()}
    return render(
        "index.html",
        words,
        sections,
        stamp=stamp,
        home=None,
        title=words("index_title"),
        facts={name: words.figure(name, value) for name, value in facts.items()},
        is_empty=evals.is_empty(),
    )
