import random
from collections import Counter
from itertools import accumulate

import pytest

from evalmart.scoring import engine, search
from evalmart.scoring.order import StepOrder
from evalmart.scoring.table import Table
from tests.scoring import oracle
from tests.scoring.judging import score_cases
from tests.scoring.tangles import tangle

ODD_PENALTIES = {
    "missing_step": 0.7,
    "wrong_argument": 0.3,
    "wrong_source": 0.1,
    "stale_data": 0,
    "unrecovered_error": 5,
    "wrong_order": 0.4,
    "forbidden_call": 0.2,
    "redundant_call": 1.1,
}


def unnamed(deviations):
    """A wrong_tool is only a name for two deviations."""
    for kind, step, position in deviations.select("kind", "step_id", "call_position").rows():
        if kind == "wrong_tool":
            yield from [("missing_step", step, None), ("redundant_call", None, position)]
        else:
            yield kind, step, position


def check(seed, count, penalties=oracle.PENALTIES):
    generator = random.Random(seed)
    cases = [tangle(generator) for _ in range(count)]
    scores = score_cases(cases, penalties=penalties)
    deviations = scores.deviations.partition_by("run_index", as_dict=True)
    for index, (case, run) in enumerate(zip(cases, scores.runs.to_dicts(), strict=True)):
        rows = deviations.get((index,), scores.deviations.clear())
        expected = oracle.verdict(*case, penalties)
        found = {**run, "deviations": Counter(unnamed(rows))}
        assert {name: found[name] for name in expected} == expected, case
        assert run["is_exact"]
        assert run["deviation_count"] == rows.height
        assert run["penalty"] == pytest.approx(sum(rows["penalty"]))
        assert run["is_process_ok"] == (run["process_failure_types"] == [])
        assert not rows["detail"].has_nulls()


def test_tangled_runs_get_the_least_penalty_and_the_first_such_pairing():
    check(1, 1200)


def test_penalties_from_the_settings_steer_the_pairing():
    check(2, 600, ODD_PENALTIES)


@pytest.mark.parametrize("penalties", [oracle.PENALTIES, ODD_PENALTIES])
def test_the_bounds_for_large_tables_never_cut_off_the_best_pairing(monkeypatch, penalties):
    monkeypatch.setattr(search, "QUICK_WORK", -1)
    check(3, 300, penalties)


def crowded_table(generator):
    """Too large for the oracle, and awkward enough that the first pairing tried is seldom the best."""
    steps, calls = generator.randint(4, 6), generator.randint(3, 8)
    after = [
        generator.sample(range(at), generator.randint(0, min(at, 2))) if generator.random() < 0.3 else None
        for at in range(steps)
    ]
    return Table(
        [
            StepOrder(tuple(a if a is not None else range(at)[-1:]), a is not None, False)
            for at, a in enumerate(after)
        ],
        [generator.random() < 0.8 for _ in range(steps)],
        [0] * steps,
        [{call: generator.choice([-3000, -500, -500, 1500]) for call in range(calls)} for _ in range(steps)],
        list(accumulate(generator.choice([0, 2, 2]) for _ in range(calls))),
        [generator.random() < 0.25 for _ in range(calls)],
        generator.choice([1000, 2500]),
    )


def test_tolls_lead_to_the_same_pairing_as_the_plain_search(monkeypatch):
    generator = random.Random(5)
    tables = [crowded_table(generator) for _ in range(150)]
    monkeypatch.setattr(search, "QUICK_WORK", 10**9)
    plain = [search.best_pairing(table) for table in tables]
    monkeypatch.setattr(search, "QUICK_WORK", -1)
    monkeypatch.setattr(search, "TIGHT_WORK", 0)
    assert [search.best_pairing(table) for table in tables] == plain


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    monkeypatch.setattr(engine, "_BATCH_ROWS", 800)
    check(4, 300)
