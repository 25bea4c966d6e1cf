"""Masking of log lines, of tool calls, and of long and odd text; and purging."""

import json
import random

import polars as pl

from evalmart import Workspace
from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking import mask
from tests.benchmarks.harness import timed, timed_cli, timed_python

MASK_FILE = """
import sys, polars as pl
from evalmart import Workspace
from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking import mask
frame = pl.read_parquet(sys.argv[1])
mask(frame, frame.columns, MaskingSettings())
"""
ODD_UNITS = ["1", "1 ", "1234-", "+1 ", "a@", "a.", "\\", '"', "password:", "13812345678,", "[PHONE_1]", "1:"]


def personal(rng):
    return rng.choice(
        [
            f"我的手机号是138{rng.randrange(10**8):08}",
            f"call +1 415 555 {rng.randrange(10**4):04}",
            f"电话010-6{rng.randrange(10**7):07}",
            f"mail user{rng.randrange(10**6)}@example.com",
            f"卡号6222{rng.randrange(10**12):012}",
            f"from 203.0.{rng.randrange(256)}.{rng.randrange(256)}",
            f"password is pw{rng.randrange(10**6)}",
        ]
    )


def line(rng):
    """A tenth hold a personal value, and a fifth an order number that must be judged and left."""
    text = f"{rng.choice(['怎么申请退款', 'Where is my parcel?', '报销时限多久'])} {rng.randrange(10**5)} "
    draw = rng.random()
    if draw < 0.1:
        return text + personal(rng)
    return text + (f"2024{rng.randrange(10**12):012}" if draw < 0.3 else "")


def run(size, seed, folder):
    rng = random.Random(seed)
    answer = "退款会在3到5个工作日内原路退回。Refunds take 3 to 5 working days from 2024-03-05."
    logs = pl.DataFrame({"query": [line(rng) for _ in range(size)], "answer": answer})
    logs.write_parquet(folder / "logs.parquet")
    yield timed_python("mask log lines", size, "-c", MASK_FILE, folder / "logs.parquet")

    workspace = Workspace.init(folder / "workspace").path
    load = ["-C", workspace, "ingest", "logs", folder / "logs.parquet"]
    yield timed_cli("load and mask log lines", size, *load)
    yield timed_cli("purge a value that every line holds", size, "-C", workspace, "purge", "原路退回")
    yield timed_cli("purge a file", size, "-C", workspace, "purge", "--file", "logs.parquet")
    yield timed_cli("load log lines that hold a purged value", size, *load)

    def call():
        result = {"at": "2024-03-05T10:20:30Z", "note": line(rng), "total": rng.randrange(10**5) / 100}
        return {"tool": "find", "args": json.dumps({"q": line(rng)}), "result": json.dumps(result)}

    runs = pl.DataFrame({"calls": [[call(), call(), call()] for _ in range(size // 10)]})
    runs.write_parquet(folder / "runs.parquet")
    yield timed_python("mask runs of three calls", runs.height, "-c", MASK_FILE, folder / "runs.parquet")

    odd = pl.DataFrame({"text": [unit * (size // 10 // len(unit)) for unit in ODD_UNITS]})
    characters = odd["text"].str.len_chars().sum()
    yield timed("mask odd text, in characters", characters, lambda: mask(odd, ["text"], MaskingSettings()))
