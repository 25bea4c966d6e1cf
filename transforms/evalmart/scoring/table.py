"""One run against one path, reduced to the numbers that decide its pairing."""

from typing import NamedTuple

from evalmart.scoring.order import StepOrder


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

    def rivals(self) -> dict[int, list[int]]:
        """For each tool that was called, the steps that compete for its calls."""
        steps: dict[int, list[int]] = {}
        for at, tool in enumerate(self.tools):
            if self.prices[at]:
                steps.setdefault(tool, []).append(at)
        return steps


class Node(NamedTuple):
    """A pairing of the first steps."""

    chosen: list[int]
    # What each of them passes on to the steps that follow it, and so the next step's threshold.
    passed_on: list[int]
    earliest: int
    spent: int
