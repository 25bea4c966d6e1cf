"""Tight floors for large tables: the higher of an assignment that ignores order and a walk that keeps it."""

import math

import numpy as np

from evalmart.scoring.arrays import Floats
from evalmart.scoring.assignment import Assignment
from evalmart.scoring.order import threshold
from evalmart.scoring.table import Node, Table
from evalmart.scoring.walk import Forest, Walk

_WORK_PER_VISIT = 200
_WORK_PER_STEP_WALKED = 40
_CELLS_PER_WORK = 16
_FIRST_TOLL_UPDATES = 250
_LATER_TOLL_UPDATES = 25


class TightFloors:
    def __init__(self, table: Table) -> None:
        self._table, self._unpaired = table, len(table.times)
        self._assignments = {tool: Assignment(table, steps) for tool, steps in table.rivals().items()}
        self._forest = Forest(table, self._assignments.values())
        self._plain_walk = Walk(self._forest, np.zeros(self._unpaired), [])
        # Once tolling has started: the best tolls found, at the top and below each choice made.
        self._tolls: list[Floats] = []
        self._work_limit = 0
        self._visit_work = [
            _WORK_PER_VISIT + (self._assignments[tool].prices.size // _CELLS_PER_WORK if prices else 0)
            for tool, prices in zip(table.tools, table.prices, strict=True)
        ]
        self.work, self.descent_work = 0, sum(self._visit_work)

        # Any two pairings differ by a multiple of the unit, so a floor can be rounded up to the next.
        rows = [list(row.values()) for row in table.prices]
        bases = [0 if may_skip else row[0] for row, may_skip in zip(rows, self._forest.may_skip, strict=True)]
        gaps = {price - base for row, base in zip(rows, bases, strict=True) for price in row}
        self._base, self.unit = sum(bases), math.gcd(table.order_price, *gaps) or 1

        # Of calls that are alike in every way, only the first that is left need be tried.
        self._twin_before = np.full(self._unpaired + 1, self._unpaired)
        for assignment in self._assignments.values():
            last: dict[object, int] = {}
            for call, prices in zip(assignment.calls.tolist(), assignment.prices.T, strict=True):
                likeness = (table.times[call], table.is_failed[call], prices.tobytes())
                self._twin_before[call], last[likeness] = last.get(likeness, self._unpaired), call

    def start_tolling(self, ceiling: float, work_limit: int) -> float:
        """Returns a floor under the price of every pairing."""
        self._tolls, self._work_limit = [self._plain_walk.tolls], work_limit
        return min(self.options(Node([], [], threshold(self._table.steps[0], []), 0), ceiling))[0]

    def options(self, node: Node, ceiling: float) -> list[tuple[float, int]]:
        table, chosen, at = self._table, node.chosen, len(node.chosen)
        self.work += self._visit_work[at]
        own = self._assignments[table.tools[at]] if table.prices[at] else None
        floors = own.floors(chosen) if own else np.zeros(1)
        floors += sum(other.least(chosen) for other in self._assignments.values() if other is not own)
        floors[:-1] += table.order_price * (self._forest.times[at] < node.earliest)
        floors = np.maximum(floors, self._plain_walk.floors(node))

        calls = np.append(self._forest.calls[at], self._unpaired)
        is_gone = np.zeros(self._unpaired + 1, np.bool_)
        is_gone[[*chosen, self._unpaired]] = True
        floors[~is_gone[self._twin_before[calls]]] = np.inf
        if self._tolls:
            floors = self._with_tolls(node, floors, ceiling - node.spent)
        floors = np.ceil((node.spent + floors - self._base) / self.unit) * self.unit + self._base
        is_open = np.isfinite(floors) & (floors <= ceiling)
        return list(zip(floors[is_open].tolist(), calls[is_open].tolist(), strict=True))

    def _with_tolls(self, node: Node, floors: Floats, ceiling: float) -> Floats:
        """Raise the tolls of the calls that the walk reuses, to lift floors over the ceiling (Lagrange)."""
        forest, at = self._forest, len(node.chosen)
        best = tolls = self._tolls[at]
        least_gap, pace = np.inf, 1.5
        for _ in range(_LATER_TOLL_UPDATES if at else _FIRST_TOLL_UPDATES):
            self.work += (len(forest.calls) - at) * (_WORK_PER_STEP_WALKED + len(tolls) // _CELLS_PER_WORK)
            if self.work > self._work_limit:
                break
            walk = Walk(forest, tolls, node.chosen)
            walked = walk.floors(node)
            floors = np.maximum(floors, walked)
            gaps = np.where(floors <= ceiling, ceiling - walked, -np.inf)
            if (gap := gaps.max()) < 0:
                break
            if gap < least_gap:
                best, least_gap = tolls, gap
            else:
                pace *= 0.97
            excess = walk.excess(node, int(gaps.argmax()))
            if not excess.any():
                break
            tolls = tolls + pace * (gap + self.unit / 2) / (excess * excess).sum() * excess
            # Whole tolls keep every sum exact, so that the search goes the same way on every machine.
            tolls = np.where(forest.must_take, tolls, np.maximum(tolls, 0)).round()
        self._tolls[at:] = [self._tolls[at] if at else best, best]
        return floors
