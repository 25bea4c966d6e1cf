"""The least price of one tool's steps if order is ignored, which is a linear assignment problem."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from evalmart.scoring.arrays import Floats
from evalmart.scoring.table import Table


class Assignment:
    def __init__(self, table: Table, steps: list[int]) -> None:
        self.steps, self.unpaired = steps, len(table.times)
        self.calls = np.array(list(table.prices[steps[0]]))
        self.prices = np.array([list(table.prices[at].values()) for at in steps], np.float64)
        is_required = np.array([table.is_required[at] for at in steps])
        is_successful = ~np.array(table.is_failed)[self.calls]
        # The ways that the rules allow. Each says which calls must be taken, and which steps may go without.
        self._ways = []
        if len(self.calls) <= is_required.sum():
            self.prices[~is_required] = np.inf
            self._ways.append(
                (np.ones_like(is_successful), ~is_required | (len(self.calls) < is_required.sum()))
            )
        else:
            if len(self.calls) >= len(steps):
                self._ways.append((np.zeros_like(is_successful), np.zeros_like(is_required)))
            if is_successful.sum() < len(steps) and not is_required.all():
                self._ways.append((is_successful, ~is_required))
        self.must_take = np.all([must_take for must_take, _ in self._ways], axis=0)
        self.may_skip = np.any([may_skip for _, may_skip in self._ways], axis=0)
        # A bonus above any difference in price makes the solver take the calls that it must.
        self._bonus = 4 * (np.abs(self.prices[np.isfinite(self.prices)]).max(initial=0) + 1) * len(steps)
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
        """The same, for each call that the next open step might take, and lastly for its taking none."""
        made = [chosen[at] for at in self.steps if at < len(chosen)]
        row = len(made)
        is_left = np.ones(self.unpaired + 1, np.bool_)
        is_left[made] = False
        left = np.flatnonzero(is_left[self.calls])
        floors = np.full(len(self.calls) + 1, np.inf)
        for must_take, may_skip in self._ways:
            if any(call == self.unpaired and not may_skip[at] for at, call in enumerate(made)):
                continue
            skips = np.where(may_skip[row:], 0, np.inf)[:, None].repeat(may_skip[row:].sum(), axis=1)
            costs = np.hstack([self.prices[row:, left] - self._bonus * must_take[left], skips])
            totals = _totals_by_first_choice(costs) + self._bonus * must_take[left].sum()
            totals[totals > self._bonus / 2] = np.inf
            floors[left] = np.minimum(floors[left], totals[: len(left)])
            floors[-1] = min(floors[-1], totals[len(left) :].min(initial=np.inf))
        return floors


def _totals_by_first_choice(costs: Floats) -> Floats:
    """The cost of the best assignment of all rows, for each column that the first row might take."""
    rest = costs[1:]
    rows, columns = linear_sum_assignment(rest)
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
