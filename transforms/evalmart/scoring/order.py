"""The order rule, for one path and one pairing.

Time is counted in half rounds. A call in round r happens at 2r. A step's *threshold* is the earliest time
at which it is in order: 2r if it may share round r, and 2r + 1 if it must come later.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evalmart.scoring.arrays import NEVER, NONE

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


def may_come_first(steps: Sequence[StepOrder], is_required: Sequence[bool]) -> list[bool]:
    """Whether each step follows no required step, at any remove."""
    skippable: set[int] = set()
    allowed = []
    for at, step in enumerate(steps):
        allowed.append(skippable.issuperset(step.after))
        if allowed[at] and not is_required[at]:
            skippable.add(at)
    return allowed


class Timeline:
    """The steps of a path, with the time of each one's call, or UNPAIRED."""

    def __init__(self, steps: Sequence[StepOrder], times: Sequence[int]) -> None:
        self._steps, self._times = steps, times
        self._passed_on: list[int] = []
        # Negative for a step that follows no paired step.
        self.thresholds: list[int] = []
        # For a step that is out of order, the step that it should have waited for.
        self.ran_before = [NONE] * len(steps)
        for at, time in enumerate(times):
            earliest = threshold(steps[at], self._passed_on)
            self.thresholds.append(earliest)
            self._passed_on.append(earliest if time == UNPAIRED else time)
            if UNPAIRED < time < earliest:
                self.ran_before[at] = self._last_awaited(at)

    def _last_awaited(self, at: int) -> int:
        before = max(self._steps[at].after, key=self._passed_on.__getitem__)
        return self._last_awaited(before) if self._times[before] == UNPAIRED else before

    def runs_ahead_of_critical(self) -> bool:
        """Unlike wrong_order, this looks through paired steps too."""
        if max(self.ran_before, default=NONE) == NONE:
            return False
        passed_on: list[int] = []
        for step, time in zip(self._steps, self._times, strict=True):
            earliest = threshold(step, passed_on)
            if UNPAIRED < time < earliest:
                return True
            passed_on.append(max(earliest, time) if step.is_critical else earliest)
        return False

    def gaps(self) -> dict[int, tuple[int, int]]:
        """For each unpaired step, the times of the nearest paired steps before it and after it."""
        latest = [NEVER] * len(self._steps)
        for at in reversed(range(len(self._steps))):
            time = latest[at] if self._times[at] == UNPAIRED else self._times[at]
            for before in self._steps[at].after:
                latest[before] = min(latest[before], time)
        return {
            at: (self.thresholds[at] & ~1, latest[at])
            for at, time in enumerate(self._times)
            if time == UNPAIRED
        }
