"""Metrics across evaluations, and live traffic by day."""

from collections.abc import Sequence

import polars as pl

from evalmart.report.blocks import Card, Chart, Row, Section, card, runs_link, section, series
from evalmart.report.source import Subject
from evalmart.report.wording import Words, is_share

_MAX_POINTS = 30
_CHARTS = {
    "result_trend": {"acceptable_rate": "accent", "faithfulness": "teal", "severe_error_rate": "bad"},
    "process_trend": {"tool_call_accuracy": "accent", "process_ok_rate": "teal", "lucky_rate": "amber"},
    "traffic_trend": {"praise_rate": "accent", "recovery_rate": "teal", "invalid_call_rate": "bad"},
    "rounds_trend": {"avg_rounds": "accent"},
    "latency_trend": {"p50_latency_ms": "accent", "p95_latency_ms": "baseline"},
    "cost_trend": {"avg_cost": "accent"},
}


def trend_chart(words: Words, history: Sequence[Row], colours: dict[str, str]) -> Chart | None:
    """Lines over evaluations, oldest first. A metric that none measured is left out."""
    history = history[-_MAX_POINTS:]
    lines = [
        series(words, metric, (row[metric] for row in history), colour)
        for metric, colour in colours.items()
        if any(row[metric] is not None for row in history)
    ]
    if len(history) < 2 or not lines:
        return None
    return Chart("lines", [row["eval_id"] for row in history], lines, is_rate=all(map(is_share, colours)))


def trends_section(subject: Subject, stable: pl.LazyFrame) -> Section:
    """The set's evaluations up to this one, so that a report stays true when later ones arrive."""
    now = subject.overall
    history = (
        stable.filter(
            pl.col("set_name").eq_missing(now["set_name"]),
            (pl.col("evaluated_at") < now["evaluated_at"])
            | ((pl.col("evaluated_at") == now["evaluated_at"]) & (pl.col("eval_id") <= subject.eval_id)),
        )
        .sort("evaluated_at", "eval_id")
        .select("eval_id", *(metric for colours in _CHARTS.values() for metric in colours))
        .collect()
        .to_dicts()
    )
    rates = ["traffic_trend"] if subject.is_production else ["result_trend", "process_trend"]
    cards = [_days_card(subject)] if subject.is_production else []
    for name in [*rates, "rounds_trend", "latency_trend", "cost_trend"]:
        chart = trend_chart(subject.words, history, _CHARTS[name])
        cards.append(card(subject.words, name, chart, "half" if name in rates else "third"))
    return section("trends", cards)


def _days_card(subject: Subject) -> Card | None:
    words, days = subject.words, subject.query("days")
    if days.height < 2:
        return None
    stacks = [
        series(
            words,
            "run_count",
            days[sentiment],
            colour,
            name=words.code(sentiment),
            links=[runs_link(day=day, sentiment=sentiment) for day in days["day"]],
        )
        for sentiment, colour in {"negative": "bad", "positive": "accent", "no_feedback": "baseline"}.items()
    ]
    return card(words, "days", Chart("columns", days["day"].to_list(), stacks))
