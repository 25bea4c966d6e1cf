"""The least price if each step followed just one other, and a call could serve several steps for a toll."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from evalmart.scoring.arrays import NONE, Bools, Floats, Ints
from evalmart.scoring.assignment import Assignment
from evalmart.scoring.order import FREE
from evalmart.scoring.table import Node, Table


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
    """Solved from the last step back to the first open one, for every threshold that a step could have."""

    def __init__(self, forest: Forest, tolls: Floats, chosen: list[int]) -> None:
        self.forest, self.tolls = forest, tolls
        steps, order_price = forest.table.steps, forest.table.order_price
        charges = np.append(tolls, 0)
        charges[chosen] = np.inf
        # By step and by what it passes on: the least price of the steps that hang from it.
        self._below = np.zeros((len(steps) + 1, len(forest.span)))
        # By step and by what it is passed: the same, with its own price.
        self._own = np.zeros((len(steps), len(forest.span)))
        self._taking = forest.prices.copy()
        for at in reversed(range(len(chosen), len(steps))):
            below, earliest = self._below[at], (forest.span | steps[at].is_written) - FREE
            self._taking[at] = forest.prices[at] + charges[forest.calls[at]] + below[forest.passes[at] - FREE]
            least = np.full(len(forest.span), np.inf)
            np.minimum.at(least, forest.times[at] - FREE, self._taking[at])
            least = np.minimum.accumulate(least[::-1])[::-1]
            least = np.minimum(least[earliest], least[0] + order_price)
            self._own[at] = np.minimum(least, below[earliest]) if forest.may_skip[at] else least
            self._below[forest.parents[at]] += self._own[at]

    def floors(self, node: Node) -> Floats:
        """The least price of the open steps, for each call that the next might take, and lastly for none."""
        at, passed_on = len(node.chosen), node.passed_on
        rest = -self.tolls[self._is_left(node.chosen)].sum()
        for later in range(at + 1, len(self._own)):
            if self.forest.parents[later] < at:
                rest += self._own[later, self._known_threshold(later, passed_on) - FREE]
        floors: Floats = self._options(at, node.earliest) + rest
        return floors

    def excess(self, node: Node, first: int) -> Floats:
        """How much too often the cheapest walk through option `first` takes each call."""
        forest, chosen, passed_on = self.forest, node.chosen, node.passed_on
        excess, passes = -self._is_left(chosen).astype(np.float64), passed_on.copy()
        for at in range(len(chosen), len(self._own)):
            if forest.parents[at] < len(chosen):
                earliest = self._known_threshold(at, passed_on)
            else:
                earliest = passes[forest.parents[at]] | forest.table.steps[at].is_written
            choice = first if at == len(chosen) else int(self._options(at, earliest).argmin())
            if choice == len(forest.calls[at]):
                passes.append(earliest)
            else:
                excess[forest.calls[at][choice]] += 1
                passes.append(int(forest.passes[at][choice]))
        excess[(excess < 0) & (self.tolls <= 0) & ~forest.must_take] = 0
        return excess

    def _is_left(self, chosen: list[int]) -> Bools:
        is_left = np.append(self.forest.last_taker >= len(chosen), False)
        is_left[chosen] = False
        return is_left[:-1]

    def _known_threshold(self, at: int, passed_on: list[int]) -> int:
        step = self.forest.table.steps[at]
        known = [passed_on[before] for before in step.after if before < len(passed_on)]
        return max(known, default=FREE) | step.is_written

    def _options(self, at: int, earliest: int) -> Floats:
        forest = self.forest
        skipping = self._below[at, earliest - FREE] if forest.may_skip[at] else np.inf
        return np.append(
            self._taking[at] + forest.table.order_price * (forest.times[at] < earliest), skipping
        )
