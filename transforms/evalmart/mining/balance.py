"""Choosing candidates so that a set comes closest to its target mix."""

from collections import Counter, deque
from collections.abc import Mapping

import polars as pl

# Each dimension of a mix, and the column of `candidates` that has its value.
DIMENSIONS = {
    "side": "side",
    "question_type": "suggested_question_type",
    "answerability": "suggested_answerability",
    "flow": "suggested_flow",
}

Mix = Mapping[str, Mapping[str, float]]


def pick(candidates: pl.DataFrame, count: int, target: Mix, samples: pl.DataFrame) -> list[str]:
    """Ids of `count` candidates, each in turn the first of those that do most to fill the set's gaps.

    `candidates` come best first. `samples` are those that the set has, with a column for each dimension.
    """
    dimensions = [name for name in DIMENSIONS if target.get(name)]
    if not dimensions:
        return candidates["candidate_id"].head(count).to_list()
    count = min(count, candidates.height)
    size = samples.height + count
    # Values with no target of their own count as one, None, which has what the others leave.
    held: Counter[tuple[str, str | None]] = Counter()
    wanted: dict[tuple[str, str | None], float] = {}
    for name in dimensions:
        wanted |= {(name, value): share * size for value, share in target[name].items()}
        wanted[name, None] = max(0, 1 - sum(target[name].values())) * size
        held.update((name, value) for value in samples.select(_targeted(name, target[name])).to_series())
    cells = (
        candidates.select(_targeted(DIMENSIONS[name], target[name]) for name in dimensions)
        .with_row_index("place")
        .group_by(pl.exclude("place"))
        .agg(pl.col("place").head(count))
    )
    queues = {tuple(zip(dimensions, values, strict=True)): deque(places) for *values, places in cells.rows()}

    def need(cell: tuple[tuple[str, str | None], ...]) -> tuple[float, int]:
        # A share of each target, so that a rare kind is served before the room runs out.
        return sum((wanted[key] - held[key] - 0.5) / max(wanted[key], 1) for key in cell), -queues[cell][0]

    places = []
    for _ in range(count):
        cell = max((cell for cell, queue in queues.items() if queue), key=need)
        places.append(queues[cell].popleft())
        held.update(cell)
    return candidates["candidate_id"].gather(pl.Series(places, dtype=pl.UInt32)).to_list()


def _targeted(column: str, shares: Mapping[str, float]) -> pl.Expr:
    return pl.when(pl.col(column).is_in(list(shares))).then(column)


def traffic_mix(candidates: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """How often each value of each dimension was asked. Only recorded calls can show a side or a flow."""
    asked = candidates.filter(pl.col("source").is_in(["logs", "tickets"]))
    called = runs.with_columns(
        side=pl.when("has_calls").then(pl.lit("process")).otherwise(pl.lit("content")),
        suggested_flow=pl.when("has_fault").then(pl.lit("abnormal")).otherwise(pl.lit("normal")),
    )
    return pl.concat(
        (called if column in called else asked)
        .group_by(value=column)
        .agg(question_count=pl.col("frequency").sum().cast(pl.Int64))
        .select(pl.lit(name).alias("dimension"), "value", "question_count")
        .drop_nulls()
        for name, column in DIMENSIONS.items()
    ).sort("dimension", "value")
