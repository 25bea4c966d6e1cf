"""The best pairing of every attempt. Attempts with the same table of prices are solved once."""

from array import array
from collections.abc import Iterator
from itertools import chain, pairwise, starmap
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalmart.scoring import order
from evalmart.scoring.arrays import NONE, Hashes, Ints, count_by, distinct, expand, mix, offsets
from evalmart.scoring.attempts import Attempts
from evalmart.scoring.order import UNPAIRED
from evalmart.scoring.prices import Prices
from evalmart.scoring.search import best_pairing
from evalmart.scoring.table import Table

# Solving is Python, so threads gain nothing by doing it at once, and in turn they share their solutions.
_SOLVING = Lock()


class Solution(NamedTuple):
    is_exact: bool
    runs_ahead_of_critical: bool
    # For each step: its call, the step that it ran before, the call of another tool that sits in its place,
    # its threshold, and whether it may come first. Packed, as many thousands of solutions are kept.
    steps: bytes


class Pairings:
    def __init__(self, attempts: Attempts, prices: Prices, known: dict[int, Solution]) -> None:
        """`known` holds the solutions of earlier batches, and gains those of this one."""
        tables = _Tables(attempts, prices)
        keys = tables.keys()
        examples, kind = distinct(keys)
        with _SOLVING:
            found = [known.get(key) for key in keys[examples].tolist()]
            solved = tables.solve(examples[[solution is None for solution in found]])
            solutions = [solution or next(solved) for solution in found]
            known.update(zip(keys[examples].tolist(), solutions, strict=True))

        rows = expand(offsets(np.diff(attempts.slots)[examples]), kind)[1]
        packed = np.frombuffer(b"".join(solution.steps for solution in solutions), np.intc)
        call, ran_before, stand_in, threshold, may_come_first = packed.reshape(-1, 5).T
        self.is_exact = np.array([solution.is_exact for solution in solutions], np.bool_)[kind]
        runs_ahead = [solution.runs_ahead_of_critical for solution in solutions]
        self.runs_ahead = np.array(runs_ahead, np.bool_)[kind]
        self.slot_move = _shifted(call[rows], attempts.moves, attempts.slot_attempt)
        self.slot_stand_in = _shifted(stand_in[rows], attempts.moves, attempts.slot_attempt)
        self.slot_ran_before = _shifted(ran_before[rows], attempts.slots, attempts.slot_attempt)
        self.may_come_first = (may_come_first > 0)[rows]

        self.is_slot_paired = self.slot_move != NONE
        self.has_step_to_follow = self.is_slot_paired & (threshold >= 0)[rows]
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

    def solve(self, chosen: Ints) -> Iterator[Solution]:
        attempts = self.attempts
        slots, moves, pairs = (
            expand(starts, chosen)[1] for starts in (attempts.slots, attempts.moves, self.pairs)
        )
        steps = [attempts.plan.orders[row] for row in self.step_order[slots].tolist()]
        is_required, tools = self.is_required[slots].tolist(), self.step_tool[slots].tolist()
        times, is_failed = self.time[moves].tolist(), self.is_failed[moves].tolist()
        may_stand_in = self.may_stand_in[moves].tolist()
        pair_step, pair_call = self.pair_step[pairs].tolist(), self.pair_call[pairs].tolist()
        pair_price = self.pair_price[pairs].tolist()
        spans = (_spans(starts, chosen) for starts in (attempts.slots, attempts.moves, self.pairs))
        for slot_span, move_span, pair_span in zip(*spans, strict=True):
            prices: list[dict[int, int]] = [{} for _ in steps[slot_span]]
            for pair in range(pair_span.start, pair_span.stop):
                prices[pair_step[pair]][pair_call[pair]] = pair_price[pair]
            table = Table(
                steps[slot_span],
                is_required[slot_span],
                tools[slot_span],
                prices,
                times[move_span],
                is_failed[move_span],
                self.order_price,
            )
            yield _solution(table, may_stand_in[move_span])


def _solution(table: Table, may_stand_in: list[bool]) -> Solution:
    steps, unpaired = table.steps, len(table.times)
    pairing = best_pairing(table)
    timeline = order.Timeline(
        steps, [UNPAIRED if call == unpaired else table.times[call] for call in pairing.calls]
    )
    stand_ins = [NONE] * len(steps)
    if unpaired in pairing.calls and True in may_stand_in:
        strays = {call: time for call, time in enumerate(table.times) if may_stand_in[call]}
        for at, (first, last) in timeline.gaps().items():
            if table.is_required[at]:
                stand_ins[at] = next((call for call, time in strays.items() if first <= time <= last), NONE)
                strays.pop(stand_ins[at], None)
    calls = [NONE if call == unpaired else call for call in pairing.calls]
    may_come_first = order.may_come_first(steps, table.is_required)
    by_step = zip(calls, timeline.ran_before, stand_ins, timeline.thresholds, may_come_first, strict=True)
    return Solution(
        pairing.is_exact, timeline.runs_ahead_of_critical(), array("i", chain(*by_step)).tobytes()
    )


def _shifted(indexes: NDArray[np.intc], starts: Ints, attempt: Ints) -> Ints:
    """Indexes within an attempt as rows of the whole table."""
    rows = np.flatnonzero(indexes != NONE)
    shifted = np.full(len(indexes), NONE)
    shifted[rows] = indexes[rows] + starts[attempt[rows]]
    return shifted


def _sums(hashes: Hashes, starts: Ints) -> Hashes:
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])[starts])


def _spans(starts: Ints, chosen: Ints) -> Iterator[slice]:
    return starmap(slice, pairwise(offsets(np.diff(starts)[chosen]).tolist()))
