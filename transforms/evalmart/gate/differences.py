"""One metric on both sides: as measured, with its interval, and with what is missing at its worst.

Every wording counts once, as the mean of its trials, so the sides may have different numbers of trials.
"""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Measure:
    """Columns of `wording_measures`."""

    numerator: str
    # None for a number, which is a sum and not a ratio.
    denominator: str | None
    # The runs that it could be measured on.
    measured: str
    # What a run adds at worst, for each unit of its denominator. None if there is no worst.
    worst: int | None
    is_share: bool = True

    @classmethod
    def ratio(
        cls, metric: str, *, worst: int | None, measured: str | None = None, is_share: bool = True
    ) -> "Measure":
        return cls(
            f"{metric}_numerator",
            f"{metric}_denominator",
            measured or f"{metric}_denominator",
            worst,
            is_share,
        )

    @property
    def columns(self) -> list[str]:
        return [self.numerator, self.denominator or self.measured, self.measured]

    def missing(self) -> pl.Expr:
        """For a wording, the scores that the candidate lacks to be as well covered as the baseline."""
        due = (
            pl.col(f"{self.measured}_b") * pl.col("trials_c") / pl.col("trials_b").clip(lower_bound=1)
        ).ceil()
        return (due - pl.col(f"{self.measured}_c")).clip(lower_bound=0)


@dataclass(frozen=True)
class Difference:
    baseline: float | None
    candidate: float | None
    difference: float | None
    low: float | None
    high: float | None
    missing_count: int
    worst_difference: float | None


def difference_in(measure: Measure, wordings: pl.DataFrame) -> Difference:
    has_before, has_after = (pl.col(f"{measure.measured}_{side}") > 0 for side in "bc")
    # A ratio needs both sides. A number of errors also rises where only the candidate's runs were judged.
    comparable = wordings.filter(has_before if measure.denominator else has_before.any())
    measured = comparable.filter(has_after)
    before, after = (
        _shares(measure, measured, "b", "trials_b"),
        _shares(measure, measured, "c", "run_count_c"),
    )
    baseline, candidate = _value(measure, before), _value(measure, after)
    missing_count = int(comparable.select(measure.missing().sum()).item())
    worst = _worst_difference(measure, comparable) if missing_count and measure.worst is not None else None
    if baseline is None or candidate is None:
        lone_baseline = _value(measure, _shares(measure, comparable.filter(has_before), "b", "trials_b"))
        lone_candidate = _value(measure, _shares(measure, wordings.filter(has_after), "c", "run_count_c"))
        return Difference(
            lone_baseline, None if missing_count else lone_candidate, None, None, None, missing_count, worst
        )
    difference = round(candidate - baseline, 12)
    margin = _margin(measure, measured["sample_id"], before, after)
    if margin is None:
        return Difference(baseline, candidate, difference, None, None, missing_count, worst)
    limit = 1 if measure.is_share and measure.denominator else float("inf")
    low, high = max(difference - margin, -limit), min(difference + margin, limit)
    return Difference(baseline, candidate, difference, low, high, missing_count, worst)


def _shares(measure: Measure, wordings: pl.DataFrame, side: str, trials: str) -> pl.DataFrame:
    """Each wording's numerator and denominator, per trial."""
    per_trial = pl.col(trials).clip(lower_bound=1)
    return wordings.select(
        top=pl.col(f"{measure.numerator}_{side}") / per_trial,
        bottom=pl.col(f"{measure.denominator or measure.measured}_{side}") / per_trial,
    )


def _value(measure: Measure, shares: pl.DataFrame) -> float | None:
    top, bottom = shares.sum().row(0)
    if measure.denominator is None:
        return round(top, 12) if shares.height else None
    return round(top / bottom, 12) if bottom else None


def _worst_difference(measure: Measure, wordings: pl.DataFrame) -> float | None:
    """A missing run is given the size of the baseline's, such as its number of required steps."""
    size = pl.col(f"{measure.denominator or measure.measured}_b") / pl.col(f"{measure.measured}_b").clip(
        lower_bound=1
    )
    added = measure.missing() * size
    after = wordings.select(
        top=(pl.col(f"{measure.numerator}_c") + added * measure.worst) / pl.col("trials_c"),
        bottom=(pl.col(f"{measure.denominator or measure.measured}_c") + added) / pl.col("trials_c"),
    )
    baseline, candidate = _value(measure, _shares(measure, wordings, "b", "trials_b")), _value(measure, after)
    return None if baseline is None or candidate is None else round(candidate - baseline, 12)


def _margin(
    measure: Measure, sample_ids: pl.Series, before: pl.DataFrame, after: pl.DataFrame
) -> float | None:
    """Half of a paired 95% interval, by the delta method, with a sample's runs as one cluster."""
    from scipy.special import stdtrit

    top, bottom = pl.col("top"), pl.col("bottom")
    influence = (top - top.sum() / bottom.sum() * bottom) / bottom.sum() if measure.denominator else top
    changes = after.select(influence).to_series() - before.select(influence).to_series()
    clusters = (
        pl.DataFrame({"id": sample_ids, "change": changes})
        .group_by("id", maintain_order=True)
        .sum()["change"]
    )
    count = len(clusters)
    if count < 2:
        return None
    variance = count * clusters.to_numpy().var(ddof=1)
    if measure.is_share:
        # As if one more sample had flipped, or a few flips would claim far too much certainty.
        variance += 1 / count**2 if measure.denominator else 1
    return round(float(stdtrit(count - 1, 0.975) * variance**0.5), 12)
