"""Where a command's time went."""

from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        """Put the time since the last lap down to this stage."""
        before, self._last = self._last, perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0) + self._last - before
