"""A metric beside its baseline: how far it moved, and whether that is good."""

import re
from collections.abc import Sequence

from evalmart.report.blocks import Figure, Row, Table, Tone, table
from evalmart.report.wording import Words, is_share, signed

_BAD_SHARES = {"severe_error_rate", "wrong_refusal_rate", "invalid_call_rate", "lucky_rate"}


def tone_of(metric: str, difference: float) -> Tone:
    is_more_better = is_share(metric) and metric not in _BAD_SHARES
    return "muted" if difference == 0 else "good" if (difference > 0) == is_more_better else "bad"


def change(words: Words, metric: str, now: Row, before: Row | None) -> Figure | None:
    """In points for a share, and in percent for an amount. None unless both sides measured it."""
    if before is None or now[metric] is None or before[metric] is None:
        return None
    difference = now[metric] - before[metric]
    if is_share(metric):
        return Figure(words.points(difference), tone_of(metric, round(difference * 100, 1)))
    if not before[metric]:
        return Figure(signed(difference, 2), tone_of(metric, round(difference, 2)))
    percent = round(100 * difference / before[metric], 1)
    return Figure(f"{signed(percent)}%", tone_of(metric, percent))


def value_of(words: Words, metric: str, row: Row) -> Figure:
    return Figure(words.figure(metric, row[metric]), "muted" if row[metric] is None else "")


def metric_table(
    words: Words, metrics: Sequence[str], now: Row, before: Row | None, names: Sequence[str]
) -> Table | None:
    rows = [
        {
            "metric": words(f"columns.{metric}"),
            "value": value_of(words, metric, now),
            "baseline": before and value_of(words, metric, before),
            "change": change(words, metric, now, before),
            "coverage": _coverage(words, metric, now),
        }
        for metric in metrics
    ]
    return table(words, rows, names)


def _coverage(words: Words, metric: str, row: Row) -> Figure:
    share = row.get(re.sub(r"^p\d+_", "avg_", metric) + "_coverage")
    return Figure(words.figure("coverage", share) if share else "", "muted")
