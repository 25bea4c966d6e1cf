import random

import pytest

from evalmart.scoring import search
from tests.scoring.judging import call, judge


def steps(numbers, **keys):
    return [{"tool": "get", "args": {"n": n}, **keys} for n in numbers]


def calls(numbers):
    return [call("get", {"n": n}) for n in numbers]


def positions(run):
    return [run.paired_steps.index(f"s{n + 1}") + 1 for n in range(run.required_step_count)]


def test_a_stuck_agent_is_scored_exactly():
    run = judge(steps(range(20)), calls([7] * 100))
    assert (run.is_exact, run.penalty, positions(run)) == (True, 19 * 2 + 80 * 0.5, list(range(1, 21)))


@pytest.mark.parametrize("period", [2, 3, 7, 20])
def test_a_cycling_agent_is_scored_exactly(period):
    run = judge(steps(range(20)), calls(n % period for n in range(100)))
    assert (run.is_exact, run.penalty) == (True, (20 - period) * 2 + 80 * 0.5)


def test_an_agent_that_cycles_backwards_is_scored_exactly():
    # Steps in order need a pass each, so five passes hold 20 steps only if they start over three times.
    run = judge(steps(range(20)), calls(19 - n % 20 for n in range(100)))
    assert (run.is_exact, run.penalty) == (True, 3 + 80 * 0.5)


def test_an_agent_stuck_in_parallel_rounds_is_scored_exactly():
    path = [{**step, "after": [f"s{n}"] if n else []} for n, step in enumerate(steps([0] * 20))]
    run = judge(path, [call("get", {"n": 0}, round=n // 4) for n in range(24)])
    # Six rounds hold six steps in order, so 20 steps go back three times.
    assert (run.is_exact, run.penalty) == (True, 3 + 4 * 0.5)


def test_a_long_unordered_path_is_scored_exactly():
    made = random.Random(1).sample(range(10, 400), 390)
    run = judge(steps(range(150), after=[]), calls(made))
    assert (run.is_exact, run.penalty) == (True, 10 * 2 + 240 * 0.5)
    assert positions(run)[:10] == [at + 1 for at, n in enumerate(made) if n >= 150][:10]


def test_optional_steps_take_up_the_calls_that_are_left_over():
    run = judge(steps(range(30), after=[], optional=True), calls(range(25, 40)))
    assert (run.is_exact, run.kinds) == (True, ["wrong_argument"] * 10)


def test_thousands_of_calls_are_scored_exactly():
    run = judge(steps(range(20)), calls(n % 1000 for n in range(5000)))
    assert (run.is_exact, run.penalty, run.process_failure_types) == (True, 4980 * 0.5, ["loop"])


def test_past_the_work_limit_a_full_pairing_is_kept_and_flagged(monkeypatch):
    monkeypatch.setattr(search, "TOLLED_WORK", 1000)
    generator = random.Random(3)
    case = steps(generator.choices(range(5), k=40)), calls(generator.choices(range(5), k=45))
    first, again = judge(*case), judge(*case, free_tools=["unused"])
    assert (first.is_exact, first.routed_step_count) == (False, 40)
    assert first.paired_steps == again.paired_steps
