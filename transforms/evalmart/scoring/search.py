"""The least-penalty pairing of one table of prices, by branch and bound over the steps in order."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from evalmart.scoring.order import StepOrder, threshold

# Work is counted in options weighed, never timed, so that results repeat.
QUICK_WORK = 1500
FULL_WORK = 1_000_000


class Table(NamedTuple):
    """Steps and calls are indexes. A step that takes "call" `len(times)` is unpaired."""

    steps: list[StepOrder]
    is_required: list[bool]
    # The steps of one tool share a number.
    tools: list[int]
    # For each step, the calls that it may take in order, and what taking one costs more than leaving it.
    prices: list[dict[int, int]]
    times: list[int]
    is_failed: list[bool]
    order_price: int


class Pairing(NamedTuple):
    calls: list[int]
    is_exact: bool


# For a step and its threshold: each option, with a floor under its price and that of all later steps.
Floors = Callable[["Search", int, int], Iterable[tuple[float, int]]]


def best_pairing(table: Table) -> Pairing:
    search = Search(table)
    if not search.run(_quick_floors(table), QUICK_WORK):
        from evalmart.scoring.bounds import TightFloors

        is_exact = TightFloors(table).drive(search, FULL_WORK)
        return Pairing(search.best, is_exact)
    return Pairing(search.best, True)


class _OutOfWorkError(Exception):
    pass


class Search:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.unpaired = len(table.times)
        self.best: list[int] = []
        self.best_cost = math.inf
        self.work = 0
        # The choices so far, and what each of those steps passes on to the steps that follow it.
        self.chosen: list[int] = []
        self.passed_on: list[int] = []
        self.spent = 0

    def run(self, floors: Floors, work: int) -> bool:
        """Whether the search ended within its work. Either way `best` is the best pairing found."""
        self._floors, self.work = floors, work
        self.chosen, self.passed_on = [], []
        try:
            self._descend(0, -math.inf)
        except _OutOfWorkError:
            return False
        return True

    def _descend(self, spent: int, floor: float) -> None:
        table, chosen, passed_on = self.table, self.chosen, self.passed_on
        at = len(chosen)
        if at == len(table.steps):
            self.best, self.best_cost = chosen.copy(), spent
            return
        if self.work < 0:
            raise _OutOfWorkError
        earliest = threshold(table.steps[at], passed_on)
        self.spent = spent
        options = sorted(
            [(max(floor, spent + rest), call) for rest, call in self._floors(self, at, earliest)]
        )
        for least, call in options:
            if least > self.best_cost or (least == self.best_cost and [*chosen, call] > self.best):
                break
            chosen.append(call)
            if call == self.unpaired:
                passed_on.append(earliest)
                self._descend(spent, least)
            else:
                time = table.times[call]
                passed_on.append(time)
                self._descend(spent + table.prices[at][call] + table.order_price * (time < earliest), least)
            chosen.pop()
            passed_on.pop()


def _quick_floors(table: Table) -> Floors:
    """Each later step at its lowest price. Weak, but enough for the small tables that nearly all are."""
    unpaired, times, order_price = len(table.times), table.times, table.order_price
    groups: dict[int, list[int]] = {}
    for at, tool in enumerate(table.tools):
        if table.prices[at]:
            groups.setdefault(tool, []).append(at)
    required = {tool: [at for at in steps if table.is_required[at]] for tool, steps in groups.items()}
    later = [0] * (len(table.steps) + 1)
    for at in reversed(range(len(table.steps))):
        prices = table.prices[at]
        least = min(prices.values(), default=0)
        is_sure = prices and table.is_required[at] and len(required[table.tools[at]]) <= len(prices)
        later[at] = later[at + 1] + (least if is_sure else min(least, 0))

    def floors(search: Search, at: int, earliest: int) -> list[tuple[float, int]]:
        prices, chosen, rest = table.prices[at], search.chosen, later[at + 1]
        search.work -= len(prices) + 1
        if not prices:
            return [(rest, unpaired)]
        left = [call for call in prices if call not in chosen]
        group = groups[table.tools[at]]
        waiting = sum(step > at for step in required[table.tools[at]])
        options = left if table.is_required[at] or len(left) > waiting else []
        if not table.is_required[at] or len(left) <= waiting:
            options = [*options, unpaired]
        if at == group[-1] and len(required[table.tools[at]]) < len(group):
            # An optional step stays unpaired only if no successful call is left over.
            spare = [call for call in left if not table.is_failed[call]]
            has_gap = any(chosen[step] == unpaired and not table.is_required[step] for step in group[:-1])
            options = [call for call in options if spare in ([], [call]) or not (has_gap or call == unpaired)]
        return [
            (rest if call == unpaired else rest + prices[call] + order_price * (times[call] < earliest), call)
            for call in options
        ]

    return floors
