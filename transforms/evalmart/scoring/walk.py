"""The least price if each step followed just one other, and a call could serve several steps for a toll."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from evalmart.scoring.arrays import NONE, Floats, Ints
from evalmart.scoring.assignment import Assignment
from evalmart.scoring.order import FREE
from evalmart.scoring.table import Table

_TOLL_UPDATES = 200
_UPDATES_AT_ONE_PACE = 10


class Forest:
    """What walks with different tolls have in common."""

    def __init__(self, table: Table, assignments: Iterable[Assignment]) -> None:
        self.table, count = table, len(table.steps)
        self.calls: list[Ints] = [np.zeros(0, np.int64)] * count
        self.prices: list[Floats] = [np.zeros(0)] * count
        self.may_skip = [True] * count
        self.must_take = np.zeros(len(table.times), np.bool_)
        self.last_taker = np.full(len(table.times), NONE)
        for assignment in assignments:
            self.must_take[assignment.calls] = assignment.must_take
            self.last_taker[assignment.calls] = assignment.steps[-1]
            for row, at in enumerate(assignment.steps):
                self.calls[at], self.prices[at] = assignment.calls, assignment.prices[row]
                self.may_skip[at] = assignment.may_skip[row]

        times, sharing = np.array(table.times, np.int64), Counter(table.times)
        # What follows a call that is alone in its round must come in a later one.
        passes = times + np.array([sharing[time] == 1 for time in table.times], np.int64)
        self.times = [times[calls] for calls in self.calls]
        self.passes = [passes[calls] for calls in self.calls]
        self.span = np.arange(FREE, times.max(initial=0) + 2)
        # Of several steps to follow, the one whose best call comes last is the likeliest to matter.
        due = [t[p.argmin()] if len(p) else FREE for t, p in zip(self.times, self.prices, strict=True)]
        self.parents = [max(reversed(step.after), key=due.__getitem__, default=NONE) for step in table.steps]


class Walk:
    """Solved from the last step back, for every threshold that a step could have."""

    def __init__(self, forest: Forest, tolls: Floats) -> None:
        self.forest, self.tolls = forest, tolls
        steps, order_price = forest.table.steps, forest.table.order_price
        # By step and by what it passes on: the least price of the steps that hang from it.
        self._below = np.zeros((len(steps) + 1, len(forest.span)))
        # By step and by what it is passed: the same, with its own price.
        self._own = np.zeros((len(steps), len(forest.span)))
        self._taking = forest.prices.copy()
        for at in reversed(range(len(steps))):
            below, earliest = self._below[at], (forest.span | steps[at].is_written) - FREE
            self._taking[at] = forest.prices[at] + tolls[forest.calls[at]] + below[forest.passes[at] - FREE]
            least = np.full(len(forest.span), np.inf)
            np.minimum.at(least, forest.times[at] - FREE, self._taking[at])
            least = np.minimum.accumulate(least[::-1])[::-1]
            least = np.minimum(least[earliest], least[0] + order_price)
            self._own[at] = np.minimum(least, below[earliest]) if forest.may_skip[at] else least
            self._below[forest.parents[at]] += self._own[at]
        self.value = self._below[NONE, 0] - tolls.sum()

    def floors(self, chosen: list[int], passed_on: list[int], earliest: int) -> Floats:
        """The least price of the open steps, for each call that the next might take, and lastly for none."""
        forest, at = self.forest, len(chosen)
        is_left = np.append(forest.last_taker >= at, False)
        is_left[chosen] = False
        rest = -self.tolls[is_left[:-1]].sum()
        for later in range(at + 1, len(forest.parents)):
            if forest.parents[later] < at:
                known = [passed_on[step] for step in forest.table.steps[later].after if step < at]
                rest += self._own[later, max(known, default=FREE) - FREE]
        floors: Floats = self._options(at, earliest) + rest
        return floors

    def tightened(self, ceiling: float, enough: float) -> "Walk":
        """Raise the tolls of the calls that are reused, towards a value of `ceiling` (Lagrange's method)."""
        best = walk = self
        pace, stalled, must_take = 1.5, 0, self.forest.must_take
        for _ in range(_TOLL_UPDATES):
            excess = walk._uses() - 1.0
            excess[(excess < 0) & (walk.tolls <= 0) & ~must_take] = 0
            if not excess.any() or best.value >= enough:
                break
            tolls = walk.tolls + pace * (ceiling - walk.value) / (excess * excess).sum() * excess
            # Whole tolls keep every sum exact, so that the search goes the same way on every machine.
            walk = Walk(self.forest, np.where(must_take, tolls, np.maximum(tolls, 0)).round())
            if walk.value > best.value:
                best = walk
            elif (stalled := stalled + 1) % _UPDATES_AT_ONE_PACE == 0:
                pace *= 0.7
        return best

    def _uses(self) -> Ints:
        """How often the cheapest walk takes each call."""
        forest = self.forest
        uses = np.zeros(len(self.tolls), np.int64)
        passed_on: list[int] = []
        for at, (step, parent) in enumerate(zip(forest.table.steps, forest.parents, strict=True)):
            earliest = (FREE if parent == NONE else passed_on[parent]) | step.is_written
            choice = self._options(at, earliest).argmin()
            if choice == len(forest.calls[at]):
                passed_on.append(earliest)
            else:
                uses[forest.calls[at][choice]] += 1
                passed_on.append(int(forest.passes[at][choice]))
        return uses

    def _options(self, at: int, earliest: int) -> Floats:
        forest = self.forest
        skipping = self._below[at, earliest - FREE] if forest.may_skip[at] else np.inf
        return np.append(
            self._taking[at] + forest.table.order_price * (forest.times[at] < earliest), skipping
        )
