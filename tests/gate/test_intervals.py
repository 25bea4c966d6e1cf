import numpy as np
import polars as pl
import pytest
from scipy import stats

from evalmart.gate.differences import Measure, difference_in

RATE = Measure.ratio("x", worst=0)


def wordings(sample_ids, before, after, trials):
    counts = {
        f"{name}_{side}": float(trials) for name in ("x_denominator", "run_count", "trials") for side in "bc"
    }
    return pl.DataFrame({"sample_id": sample_ids, "x_numerator_b": before, "x_numerator_c": after, **counts})


@pytest.mark.parametrize(("sample_count", "variants", "trials"), [(30, 1, 1), (100, 3, 4)])
def test_the_interval_covers_the_true_difference_95_times_in_100(sample_count, variants, trials):
    random = np.random.default_rng(7)
    # A fifth of the samples break for the candidate, in all of their trials and wordings together.
    true_difference = -0.2 * 0.8
    covered = 0
    for _ in range(300):
        ease = random.beta(4, 1, sample_count)
        broken = random.random(sample_count) < 0.2
        before, after = (random.binomial(trials, np.repeat(p, variants)) for p in (ease, ease * ~broken))
        found = difference_in(RATE, wordings(np.repeat(range(sample_count), variants), before, after, trials))
        covered += found.low <= true_difference <= found.high
    assert 0.92 <= covered / 300 <= 0.99


def test_a_mean_gets_the_paired_t_interval():
    before, after = [3, 5, 2, 8, 4], [4, 5, 5, 9, 3]
    found = difference_in(
        Measure.ratio("x", worst=None, is_share=False), wordings(list("abcde"), before, after, 1)
    )

    assert (found.low, found.high) == pytest.approx(
        tuple(stats.ttest_rel(after, before).confidence_interval())
    )
