"""Tight floors for large tables: a linear assignment that ignores order, and a walk that allows reuse."""

import math
from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from evalmart.scoring.arrays import Floats, Ints
from evalmart.scoring.order import FREE
from evalmart.scoring.search import Search, Table

_FIRST_SHARE = 0.02
_TOLL_UPDATES = 150
_WORK_PER_NODE = 200


class TightFloors:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.unpaired = len(table.times)
        self.unit = math.gcd(table.order_price, *(p for row in table.prices for p in row.values())) or 1
        self.order_price = table.order_price // self.unit
        self.times = np.array(table.times, np.int64)
        members: dict[int, list[int]] = {}
        for at, tool in enumerate(table.tools):
            if table.prices[at]:
                members.setdefault(tool, []).append(at)
        self.groups = {tool: _Group(table, steps, self.unit) for tool, steps in members.items()}
        # For each step, the least price of each group's steps from there on, given the choices before it.
        self.walks = [_Walk(self, np.zeros(self.unpaired))]

    def drive(self, search: Search, work: int) -> bool:
        # One descent is always paid for, which is all that an unordered path needs.
        descent = sum(
            _WORK_PER_NODE + group.prices.size // 8
            for g in self.groups.values()
            for group in [g] * len(g.steps)
        )
        descent += _WORK_PER_NODE * len(self.table.steps)
        if search.run(self, descent + int(work * _FIRST_SHARE)):
            return True
        self.walks.append(self._tolled_walk(search.best_cost / self.unit))
        return search.run(self, descent + work)

    def __call__(self, search: Search, at: int, earliest: int) -> list[tuple[float, int]]:
        search.work -= _WORK_PER_NODE
        own = self.groups[self.table.tools[at]] if self.table.prices[at] else None
        others = sum(group.least(search.chosen) for group in self.groups.values() if group is not own)
        if own:
            search.work -= own.prices.size // 8
            calls, floors = own.options, own.floors(search.chosen) + others
            floors[:-1] += self.order_price * (self.times[own.calls] < earliest)
        else:
            calls, floors = np.array([self.unpaired]), np.array([float(others)])
        for walk in self.walks:
            floors = np.maximum(floors, walk.floors(search, at, earliest))
        floors = np.ceil(floors - 1e-6) * self.unit
        is_open = np.isfinite(floors) & (search.spent + floors <= search.best_cost)
        return list(zip(floors[is_open].tolist(), calls[is_open].tolist(), strict=True))

    def _tolled_walk(self, ceiling: float) -> "_Walk":
        """Charge for each use of a call, and raise the tolls of those that the walk reuses (Lagrange)."""
        best = walk = self.walks[0]
        pace, stalled = 1.0, 0
        for _ in range(_TOLL_UPDATES):
            excess = walk.uses() - 1.0
            excess[(excess < 0) & (walk.tolls <= 0) & ~self.must_be_used] = 0
            if best.value > ceiling - 1 + 1e-6 or not excess.any():
                break
            tolls = walk.tolls + pace * (ceiling - walk.value) / (excess @ excess) * excess
            walk = _Walk(self, np.where(self.must_be_used, tolls, np.maximum(tolls, 0)))
            if walk.value > best.value:
                best, stalled = walk, 0
            elif (stalled := stalled + 1) % 8 == 0:
                pace /= 2
        return best

    @property
    def must_be_used(self) -> np.typing.NDArray[np.bool_]:
        flags = np.zeros(self.unpaired, np.bool_)
        for group in self.groups.values():
            flags[group.calls] = group.is_used_up
        return flags


class _Group:
    """One tool's steps and calls as an assignment problem, in each of the ways that the rules allow."""

    def __init__(self, table: Table, steps: list[int], unit: int) -> None:
        self.steps, self.unpaired = steps, len(table.times)
        self.calls = np.array(list(table.prices[steps[0]]))
        self.options = np.append(self.calls, self.unpaired)
        self.column = {call: column for column, call in enumerate(self.calls.tolist())}
        self.prices = np.array([list(table.prices[at].values()) for at in steps], np.float64) / unit
        is_required = np.array([table.is_required[at] for at in steps])
        is_successful = ~np.array(table.is_failed)[self.calls]
        # Each way says which calls must be taken, and which steps may go without.
        if len(self.calls) <= is_required.sum():
            self.prices[~is_required] = np.inf
            ways = [(np.ones_like(is_successful), np.ones_like(is_required))]
        else:
            ways = [(np.zeros_like(is_successful), np.zeros_like(is_required))] * (
                len(self.calls) >= len(steps)
            )
            if is_successful.sum() < len(steps) and not is_required.all():
                ways.append((is_successful, ~is_required))
        self.ways = ways
        self.may_skip = np.any([may_skip for _, may_skip in ways], axis=0)
        self.is_used_up = np.all([must_take for must_take, _ in ways], axis=0)
        # A bonus above any difference in price makes the assignment take the calls that it must.
        self.bonus = 4 * (np.abs(self.prices[np.isfinite(self.prices)]).max(initial=0) + 1) * len(steps)
        self._least: dict[tuple[int, ...], float] = {}

    def least(self, chosen: list[int]) -> float:
        """The least price of the steps that are still open."""
        made = tuple(chosen[at] for at in self.steps if at < len(chosen))
        if len(made) == len(self.steps):
            return 0
        if made not in self._least:
            self._least[made] = self.floors(chosen).min()
        return self._least[made]

    def floors(self, chosen: list[int]) -> Floats:
        """For each option of the next open step, its price and the least price of the open steps after it."""
        made = [chosen[at] for at in self.steps if at < len(chosen)]
        row, width = len(made), len(self.calls)
        is_left = np.ones(width, np.bool_)
        is_left[[self.column[call] for call in made if call != self.unpaired]] = False
        left = np.flatnonzero(is_left)
        floors = np.full(width + 1, np.inf)
        for must_take, may_skip in self.ways:
            if any(call == self.unpaired and not may_skip[at] for at, call in enumerate(made)):
                continue
            skips = np.where(may_skip[row:], 0, np.inf)[:, None].repeat(may_skip[row:].sum(), axis=1)
            costs = np.hstack([self.prices[row:, left] - self.bonus * must_take[left], skips])
            totals = _totals_by_first_choice(costs) + self.bonus * must_take[left].sum()
            totals[totals > self.bonus / 2] = np.inf
            floors[left] = np.minimum(floors[left], totals[: len(left)])
            floors[-1] = min(floors[-1], totals[len(left) :].min(initial=np.inf))
        return floors


def _totals_by_first_choice(costs: Floats) -> Floats:
    """The cost of the best assignment of all rows, for each column that the first row might take."""
    rest = costs[1:]
    try:
        rows, columns = linear_sum_assignment(rest)
    except ValueError:
        return np.full(costs.shape[1], np.inf)
    taken = rest[rows, columns]
    # What it costs to free each column: its row moves on, perhaps pushing another, until a free one is met.
    freeing = np.zeros(costs.shape[1])
    freeing[columns] = np.inf
    moves = rest - taken[:, None]
    least = (moves + freeing).min(axis=1, initial=np.inf)
    among_taken = moves[:, columns]
    while not np.array_equal(pushed := (among_taken + least).min(axis=1, initial=np.inf), least):
        least = pushed
    freeing[columns] = least
    totals: Floats = costs[0] + taken.sum() + freeing
    return totals


class _Walk:
    """The least price if each step followed only its last predecessor, and calls could be used again."""

    def __init__(self, floors: TightFloors, tolls: Floats) -> None:
        table = floors.table
        self.tolls, self.order_price, self.steps = tolls, floors.order_price, table.steps
        self.times = floors.times
        # No other call shares the round of a call that is alone in it, so what follows must come later.
        shared = Counter(table.times)
        self.passes = self.times + [shared[time] == 1 for time in table.times]
        self.is_live = np.zeros((len(table.steps) + 1, len(tolls)), np.bool_)
        span = np.arange(FREE, max(table.times, default=0) + 2)
        count = len(table.steps)
        self.calls: list[Ints] = [np.zeros(0, np.int64)] * count
        self.taking: list[Floats] = [np.zeros(0)] * count
        self.may_skip = [True] * count
        # By step and by what it passes on: the least price of all the steps that hang from it.
        self.below = np.zeros((count, len(span)))
        self.own = np.zeros((count, len(span)))
        for at in reversed(range(count)):
            step = table.steps[at]
            earliest = span | step.is_written
            least = np.full(len(span), np.inf)
            self.is_live[at] = self.is_live[at + 1]
            if table.prices[at]:
                group = floors.groups[table.tools[at]]
                row, calls = group.steps.index(at), group.calls
                self.is_live[at, calls] = True
                self.calls[at], self.may_skip[at] = calls, group.may_skip[row]
                self.taking[at] = group.prices[row] + tolls[calls] + self.below[at, self.passes[calls] - FREE]
                np.minimum.at(least, self.times[calls] - FREE, self.taking[at])
                least = np.minimum.accumulate(least[::-1])[::-1]
                least = np.minimum(least[earliest - FREE], least[0] + self.order_price)
            if self.may_skip[at]:
                least = np.minimum(least, self.below[at, earliest - FREE])
            self.own[at] = least
            if step.after:
                self.below[step.after[-1]] += least
        self.value = (
            sum(self.own[at, 0] for at, step in enumerate(self.steps) if not step.after) - tolls.sum()
        )

    def floors(self, search: Search, at: int, earliest: int) -> Floats:
        is_left = self.is_live[at].copy()
        is_left[[call for call in search.chosen if call != search.unpaired]] = False
        rest = -self.tolls[is_left].sum()
        for later in range(at + 1, len(self.steps)):
            after = self.steps[later].after
            if not after or after[-1] < at:
                rest += self.own[later, max((search.passed_on[step] for step in after), default=FREE) - FREE]
        floors: Floats = self._options(at, earliest) + rest
        return floors

    def uses(self) -> Ints:
        """How often the cheapest walk takes each call."""
        uses = np.zeros(len(self.tolls), np.int64)
        passed_on: list[int] = []
        for at, step in enumerate(self.steps):
            earliest = (passed_on[step.after[-1]] if step.after else FREE) | step.is_written
            choice = int(self._options(at, earliest).argmin())
            if choice == len(self.calls[at]):
                passed_on.append(earliest)
            else:
                uses[self.calls[at][choice]] += 1
                passed_on.append(int(self.passes[self.calls[at][choice]]))
        return uses

    def _options(self, at: int, earliest: int) -> Floats:
        skipping = self.below[at, earliest - FREE] if self.may_skip[at] else np.inf
        return np.append(
            self.taking[at] + self.order_price * (self.times[self.calls[at]] < earliest), skipping
        )
