"""Metrics across evaluations, and live traffic by day."""

import polars as pl

from evalmart.report.blocks import Card, Chart, Link, Section, card, runs_link, section, series
from evalmart.report.listing import listing
from evalmart.report.source import Subject
from evalmart.report.wording import Words, is_share
from evalmart.warehouse import Snapshot

_MAX_POINTS = 30
_CHARTS = {
    "result_trend": {"acceptable_rate": "accent", "faithfulness": "teal", "severe_error_rate": "bad"},
    "process_trend": {"tool_call_accuracy": "accent", "process_ok_rate": "teal", "lucky_rate": "amber"},
    "traffic_trend": {"praise_rate": "accent", "recovery_rate": "teal", "invalid_call_rate": "bad"},
    "rounds_trend": {"avg_rounds": "accent"},
    "latency_trend": {"p50_latency_ms": "accent", "p95_latency_ms": "baseline"},
    "cost_trend": {"avg_cost": "accent"},
}


def trend_chart(words: Words, evals: pl.DataFrame, colours: dict[str, str]) -> Chart | None:
    """Lines over evaluations, oldest first. A metric that none measured is left out."""
    history = evals.tail(_MAX_POINTS).select("eval_id", *colours)
    lines = [
        series(words, metric, history[metric], colour)
        for metric, colour in colours.items()
        if history[metric].count()
    ]
    if len(history) < 2 or not lines:
        return None
    return Chart("lines", history["eval_id"].to_list(), lines, is_rate=all(map(is_share, colours)))


def stable_evals(snapshot: Snapshot) -> pl.DataFrame:
    """The rows of metrics_overall that belong in a trend, oldest first."""
    evals = snapshot.read("metrics_overall").join(snapshot.read("unstable_evals"), on="eval_id", how="anti")
    return evals.sort("evaluated_at", "eval_id")


def unstable_card(
    snapshot: Snapshot, words: Words, where: pl.Expr | bool = True, link: Link | None = None
) -> Card | None:
    rows = snapshot.read("metrics_unstable").filter(where).sort("evaluated_at", "eval_id", descending=True)
    names = ["eval_id", "evaluated_at", "summary", "stable_after", "pass_rate", "severe_error_rate"]
    return card(
        words,
        "unstable",
        listing(snapshot, words, "metrics_unstable", rows, names, masked=["summary"], link=link),
    )


def trends_section(subject: Subject) -> Section:
    """The set's evaluations up to this one, so that a report stays true when later ones arrive."""
    now, time = subject.overall, pl.col("evaluated_at")
    is_in_history = pl.col("set_name").eq_missing(now["set_name"]) & (
        (time < now["evaluated_at"])
        | ((time == now["evaluated_at"]) & (pl.col("eval_id") <= subject.eval_id))
    )
    history = stable_evals(subject.snapshot).filter(is_in_history)
    rates = ["traffic_trend"] if subject.is_production else ["result_trend", "process_trend"]
    cards = [_days_card(subject)] if subject.is_production else []
    for name in [*rates, "rounds_trend", "latency_trend", "cost_trend"]:
        chart = trend_chart(subject.words, history, _CHARTS[name])
        cards.append(card(subject.words, name, chart, "half" if name in rates else "third"))
    return section("trends", [*cards, unstable_card(subject.snapshot, subject.words, is_in_history)])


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
