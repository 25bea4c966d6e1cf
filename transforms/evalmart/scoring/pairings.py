"""The best pairing of every attempt. Attempts with the same table of prices are solved once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evalmart.scoring import order
from evalmart.scoring.arrays import NONE, Hashes, Ints, count_by, distinct, expand, mix, offsets
from evalmart.scoring.attempts import Attempts
from evalmart.scoring.prices import Prices
from evalmart.scoring.search import best_pairing
from evalmart.scoring.table import Table


class StepOutcome(NamedTuple):
    """Calls and steps are indexes within the attempt, or NONE."""

    call: int
    has_step_to_follow: bool
    ran_before_step: int
    # For a missing step, the call of another tool that sits in its place.
    stand_in: int
    may_come_first: bool


class Solution(NamedTuple):
    steps: Ints
    is_exact: bool
    runs_ahead_of_critical: bool


class Pairings:
    def __init__(self, attempts: Attempts, prices: Prices, known: dict[int, Solution]) -> None:
        """`known` holds the solutions of earlier batches, and gains those of this one."""
        tables = _Tables(attempts, prices)
        keys = tables.keys()
        examples, kind = distinct(keys)
        unsolved = examples[[key not in known for key in keys[examples].tolist()]]
        known.update(zip(keys[unsolved].tolist(), tables.solve(unsolved), strict=True))
        solutions = [known[key] for key in keys[examples].tolist()]

        self.is_exact = np.array([solution.is_exact for solution in solutions], np.bool_)[kind]
        self.runs_ahead = np.array([solution.runs_ahead_of_critical for solution in solutions], np.bool_)[
            kind
        ]
        outcomes = np.concatenate([_outcomes([]), *(solution.steps for solution in solutions)])
        rows = expand(offsets(np.diff(attempts.slots)[examples]), kind)[1]
        call, has_step_to_follow, ran_before, stand_in, may_come_first = outcomes.T
        first_slot, first_move = attempts.slots[attempts.slot_attempt], attempts.moves[attempts.slot_attempt]
        self.slot_move = _shifted(call[rows], first_move)
        self.slot_stand_in = _shifted(stand_in[rows], first_move)
        self.slot_ran_before = _shifted(ran_before[rows], first_slot)
        self.has_step_to_follow = has_step_to_follow.astype(np.bool_)[rows]
        self.may_come_first = may_come_first.astype(np.bool_)[rows]

        self.is_slot_paired = self.slot_move != NONE
        self.is_pair_taken = self.slot_move[attempts.pair_slot] == attempts.pair_move
        self.move_slot = np.full(attempts.move_count, NONE)
        self.move_slot[self.slot_move[self.is_slot_paired]] = np.flatnonzero(self.is_slot_paired)


class _Tables:
    """All that a pairing depends on, with names left out, so that different samples share a table."""

    def __init__(self, attempts: Attempts, prices: Prices) -> None:
        self.attempts, self.order_price = attempts, prices.of_kind["wrong_order"]
        calls = attempts.calls
        self.is_required = prices.conditions.is_required
        self.step_order = attempts.plan.step_order[attempts.slot_step]
        self.step_tool = attempts.plan.step_lead[attempts.slot_step]
        self.time = 2 * calls.round[attempts.move_call]
        self.may_stand_in = prices.is_redundant & ~prices.has_step

        pairs = np.flatnonzero(prices.is_pair_open)
        slot, move = attempts.pair_slot[pairs], attempts.pair_move[pairs]
        self.pair_attempt = attempts.pair_attempt[pairs]
        self.pairs = offsets(count_by(self.pair_attempt, attempts.size))
        self.pair_step = attempts.plan.step_index[attempts.pair_step[pairs]]
        self.pair_call = calls.position[attempts.pair_call[pairs]] - 1
        # A required step and the only call of its tool are paired at any price.
        lead = attempts.slot_lead[slot]
        is_contested = (count_by(lead, attempts.slot_count)[lead] > 1) | ~self.is_required[slot]
        self.pair_price = (prices.of_pair[pairs] - prices.of_unpaired[move]) * is_contested
        self.is_failed = np.zeros(attempts.move_count, np.bool_)
        self.is_failed[move] = calls.is_failed[attempts.pair_call[pairs]] & is_contested

    def keys(self) -> Hashes:
        attempts = self.attempts
        index = attempts.plan.step_index[attempts.slot_step]
        position = attempts.calls.position[attempts.move_call]
        # Small numbers share a word. The lowest two bits tell the three kinds of row apart.
        steps = self.step_order << 23 | index << 13 | self.step_tool << 3 | self.is_required << 2
        moves = position << 34 | self.time << 4 | self.is_failed << 3 | self.may_stand_in << 2 | 1
        pairs = mix(self.pair_call << 12 | self.pair_step << 2 | 2, self.pair_price)
        return (
            _sums(mix(steps), attempts.slots) + _sums(mix(moves), attempts.moves) + _sums(pairs, self.pairs)
        )

    def solve(self, chosen: Ints) -> list[Solution]:
        attempts = self.attempts
        slots, moves, pairs = (
            expand(starts, chosen)[1] for starts in (attempts.slots, attempts.moves, self.pairs)
        )
        steps = [attempts.plan.orders[row] for row in self.step_order[slots].tolist()]
        is_required, tools = self.is_required[slots].tolist(), self.step_tool[slots].tolist()
        times, is_failed = self.time[moves].tolist(), self.is_failed[moves].tolist()
        may_stand_in = self.may_stand_in[moves].tolist()
        cells = np.stack(
            [self.pair_step[pairs], self.pair_call[pairs], self.pair_price[pairs]], axis=1
        ).tolist()
        solutions = []
        spans = (_spans(starts, chosen) for starts in (attempts.slots, attempts.moves, self.pairs))
        for slot_span, move_span, pair_span in zip(*spans, strict=True):
            prices: list[dict[int, int]] = [{} for _ in steps[slot_span]]
            for step, call, price in cells[pair_span]:
                prices[step][call] = price
            table = Table(
                steps[slot_span],
                is_required[slot_span],
                tools[slot_span],
                prices,
                times[move_span],
                is_failed[move_span],
                self.order_price,
            )
            solutions.append(_solution(table, may_stand_in[move_span]))
        return solutions


def _solution(table: Table, may_stand_in: list[bool]) -> Solution:
    steps = table.steps
    pairing = best_pairing(table)
    calls = [call if call < len(table.times) else NONE for call in pairing.calls]
    times = [order.UNPAIRED if call == NONE else table.times[call] for call in calls]
    earliest, passed_on = order.thresholds(steps, times)
    strays = [call for call, may in enumerate(may_stand_in) if may]
    latest = order.deadlines(steps, times, max(table.times)) if strays else []
    outcomes = []
    for at, may_come_first in enumerate(order.may_come_first(steps, table.is_required)):
        is_paired, ran_before, stand_in = calls[at] != NONE, NONE, NONE
        if is_paired and times[at] < earliest[at]:
            ran_before = order.blocking_step(steps, times, passed_on, at)
        elif strays and not is_paired and table.is_required[at]:
            fitting = (call for call in strays if earliest[at] <= table.times[call] | 1 <= latest[at] | 1)
            if (stand_in := next(fitting, NONE)) != NONE:
                strays.remove(stand_in)
        outcomes.append(
            StepOutcome(calls[at], is_paired and earliest[at] >= 0, ran_before, stand_in, may_come_first)
        )
    return Solution(_outcomes(outcomes), pairing.is_exact, order.runs_ahead_of_critical(steps, times))


def _outcomes(outcomes: list[StepOutcome]) -> Ints:
    return np.array(outcomes, np.int64).reshape(-1, len(StepOutcome._fields))


def _shifted(indexes: Ints, first: Ints) -> Ints:
    return np.where(indexes == NONE, NONE, indexes + first)


def _sums(hashes: Hashes, starts: Ints) -> Hashes:
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])[starts])


def _spans(starts: Ints, chosen: Ints) -> list[slice]:
    return [slice(*span) for span in pairwise(offsets(np.diff(starts)[chosen]).tolist())]
