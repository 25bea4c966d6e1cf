"""Masking and mining a synthetic log in which most lines are distinct questions."""

import numpy as np
import polars as pl

from evalmart import Workspace
from tests.benchmarks.harness import timed_cli

_ENGLISH = ["how do I get a {} for {}", "why was the {} of {} declined?", "Can I change my {} to {} please"]
_CHINESE = ["请问{}的{}怎么申请", "{}和{}有什么区别？", "为什么{}不能{}，麻烦查一下"]


def log_lines(size, seed):
    """Words follow Zipf's law. A line in twenty has a phone number or an e-mail address."""
    random = np.random.default_rng(seed)

    def words(first, letters, length):
        codes = random.integers(first, first + letters, (20_000, length))
        vocabulary = pl.Series(["".join(map(chr, word)) for word in codes])
        return [vocabulary.gather((20_000 ** random.random(size)).astype(int) - 1) for _ in range(2)]

    frame = pl.DataFrame(
        dict(zip("abcd", [*words(ord("a"), 26, 7), *words(0x4E00, 3000, 3)], strict=True))
        | {"form": random.integers(0, 6, size), "dice": random.integers(0, 40, size), "n": np.arange(size)}
    )
    forms = [pl.format(form, "a", "b") for form in _ENGLISH] + [
        pl.format(form, "c", "d") for form in _CHINESE
    ]
    question = pl.coalesce(pl.when(pl.col("form") == number).then(form) for number, form in enumerate(forms))
    dice, n = pl.col("dice"), pl.col("n")
    return frame.select(
        id=pl.format("log-{}", n),
        session_id=pl.format("chat-{}", n // 3),
        created_at=pl.from_epoch(1_790_000_000 + n),
        query=pl.when(dice == 0)
        .then(pl.format("{}，电话{}", question, 13_800_000_000 + n))
        .when(dice == 1)
        .then(pl.format("{}, write to user{}@example.com", question, n))
        .when(dice == 2)
        .then(pl.lit("thanks"))
        .otherwise(question),
        answer=pl.when(dice == 3)
        .then(pl.lit("Sorry, I don't have that information."))
        .otherwise(
            pl.format("For {}, fill in form {} and send it to your manager within 30 days.", "a", "b")
        ),
        feedback=pl.when(dice % 4 == 0).then(pl.lit("up")),
    )


def run(size, seed, folder):
    workspace = Workspace.init(folder / "mining").path
    log_lines(size, seed).write_parquet(file := folder / "logs.parquet")
    yield timed_cli("mask and load logs", size, "-C", workspace, "ingest", "logs", file)
    yield timed_cli("mine", size, "-C", workspace, "mine")
    yield timed_cli(
        "pick and accept 100", size, "-C", workspace, "mine", "accept", "--to", "mined", "--pick", "100"
    )
