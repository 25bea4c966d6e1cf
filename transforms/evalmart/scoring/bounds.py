"""Tight floors for large tables: the higher of an assignment that ignores order and a walk that keeps it."""

import math

import numpy as np

from evalmart.scoring.assignment import Assignment
from evalmart.scoring.table import Table
from evalmart.scoring.walk import Forest, Walk

# A visit costs about as much as weighing this many options, and so do this many cells of an assignment.
_WORK_PER_VISIT = 200
_CELLS_PER_WORK = 16


class TightFloors:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._assignments = {tool: Assignment(table, steps) for tool, steps in table.rivals().items()}
        self._forest = forest = Forest(table, self._assignments.values())
        self._walks = [Walk(forest, np.zeros(len(table.times)))]
        self.work = [
            _WORK_PER_VISIT + (self._assignments[tool].prices.size // _CELLS_PER_WORK if prices else 0)
            for tool, prices in zip(table.tools, table.prices, strict=True)
        ]
        # Any two pairings differ by a multiple of the unit, so a floor can be rounded up to the next.
        bases = [
            0 if skips else min(row.values())
            for row, skips in zip(table.prices, forest.may_skip, strict=True)
        ]
        gaps = {price - base for row, base in zip(table.prices, bases, strict=True) for price in row.values()}
        self._base, self._unit = sum(bases), math.gcd(table.order_price, *gaps) or 1
        # Of calls that are alike in every way, only the first that is left need be tried.
        self._twin_before = np.full(len(table.times) + 1, len(table.times))
        for tool, assignment in self._assignments.items():
            last: dict[object, int] = {}
            for call, prices in zip(assignment.calls.tolist(), assignment.prices.T, strict=True):
                likeness = (tool, table.times[call], table.is_failed[call], prices.tobytes())
                self._twin_before[call], last[likeness] = last.get(likeness, len(table.times)), call

    def tighten(self, best_cost: float) -> None:
        self._walks[1:] = [self._walks[-1].tightened(best_cost, best_cost - self._unit // 8)]

    def options(
        self, chosen: list[int], passed_on: list[int], earliest: int, spent: int, ceiling: float
    ) -> list[tuple[float, int]]:
        table, at = self._table, len(chosen)
        own = self._assignments[table.tools[at]] if table.prices[at] else None
        floors = own.floors(chosen) if own else np.zeros(1)
        floors += sum(other.least(chosen) for other in self._assignments.values() if other is not own)
        floors[:-1] += table.order_price * (self._forest.times[at] < earliest)
        for walk in self._walks:
            floors = np.maximum(floors, walk.floors(chosen, passed_on, earliest))
        floors = np.ceil((spent + floors - self._base) / self._unit) * self._unit + self._base

        calls = np.append(self._forest.calls[at], len(table.times))
        is_gone = np.zeros(len(self._twin_before), np.bool_)
        is_gone[[*chosen, len(table.times)]] = True
        is_open = np.isfinite(floors) & (floors <= ceiling) & is_gone[self._twin_before[calls]]
        return list(zip(floors[is_open].tolist(), calls[is_open].tolist(), strict=True))
