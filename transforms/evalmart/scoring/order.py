"""The order rule, for one path and one pairing.

Time is counted in half rounds. A call in round r happens at 2r. A step's *threshold* is the earliest time
at which it is in order: 2r if it may share round r, and 2r + 1 if it must come later.
"""

from collections.abc import Sequence
from typing import NamedTuple

FREE = -2
UNPAIRED = -1


class StepOrder(NamedTuple):
    after: tuple[int, ...]
    is_written: bool
    is_critical: bool


def threshold(step: StepOrder, passed_on: Sequence[int]) -> int:
    """`passed_on` has, for each earlier step, its call's time, or its own threshold if it is unpaired."""
    latest = FREE
    for before in step.after:
        if passed_on[before] > latest:
            latest = passed_on[before]
    return latest | step.is_written


def blocking_step(steps: Sequence[StepOrder], times: Sequence[int], passed_on: Sequence[int], at: int) -> int:
    """The paired step that sets the threshold of step `at`."""
    while True:
        at = max(steps[at].after, key=passed_on.__getitem__)
        if times[at] != UNPAIRED:
            return at


def thresholds(steps: Sequence[StepOrder], times: Sequence[int]) -> tuple[list[int], list[int]]:
    """Each step's threshold, which is negative if it follows no paired step, and what it passes on."""
    own: list[int] = []
    passed_on: list[int] = []
    for step, time in zip(steps, times, strict=True):
        own.append(threshold(step, passed_on))
        passed_on.append(own[-1] if time == UNPAIRED else time)
    return own, passed_on


def runs_ahead_of_critical(steps: Sequence[StepOrder], times: Sequence[int]) -> bool:
    """Unlike wrong_order, this looks through paired steps too."""
    passed_on: list[int] = []
    for step, time in zip(steps, times, strict=True):
        earliest = threshold(step, passed_on)
        if UNPAIRED < time < earliest:
            return True
        passed_on.append(max(earliest, time) if step.is_critical else earliest)
    return False


def deadlines(steps: Sequence[StepOrder], times: Sequence[int], end: int) -> list[int]:
    """For each step, the time of the first of the nearest paired steps that must follow it."""
    latest = [end] * len(steps)
    for at in reversed(range(len(steps))):
        time = latest[at] if times[at] == UNPAIRED else times[at]
        for before in steps[at].after:
            latest[before] = min(latest[before], time)
    return latest


def may_come_first(steps: Sequence[StepOrder], is_required: Sequence[bool]) -> list[bool]:
    allowed: list[bool] = []
    for step in steps:
        allowed.append(all(allowed[before] and not is_required[before] for before in step.after))
    return allowed
