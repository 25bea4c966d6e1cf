"""Asking a judge about many cases: each distinct one once, a few at a time, within a budget."""

import logging
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from evalmart.core.canonical import fingerprint
from evalmart.core.errors import RefusedError
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging.cache import VerdictCache
from evalmart.judging.verdicts import Case, Judge, Outcome, Usage, Verdict

log = logging.getLogger(__name__)

# So many failures in a row mean that the endpoint is down, and the rest would only wait out their retries.
_OUTAGE = 10


def total(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages, strict=True)))


def cost_of(usage: Usage, settings: JudgeSettings) -> float:
    return (usage.input_tokens * settings.input_price + usage.output_tokens * settings.output_price) / 1e6


def _progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


class Job:
    def __init__(
        self,
        judge: Judge,
        cases: list[Case],
        cache: VerdictCache,
        settings: JudgeSettings,
        *,
        retry_failed: bool = False,
    ) -> None:
        self._judge, self._cache, self._settings, self._retry_failed = judge, cache, settings, retry_failed
        self._keys = [fingerprint(judge.name, judge.version, case.model_dump_json()) for case in cases]
        self._verdicts: dict[str, Verdict] = {}
        self._failures_in_a_row = 0
        self.due = self._unanswered(dict(zip(self._keys, cases, strict=True)))
        self.requests = 0
        self.spent = Usage()
        self.stop_reason: str | None = None

    @property
    def verdicts(self) -> list[Verdict | None]:
        """For each case in order; None if the job stopped before it."""
        return [self._verdicts.get(key) for key in self._keys]

    def estimate(self) -> Usage:
        return total(map(self._judge.estimate, self.due.values()))

    def run(self) -> None:
        lock = FileLock(self._cache.folder / "job.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("Another job is judging this workspace. Waiting, so that nothing is paid for twice.")
            lock.acquire()
        try:
            self.due = self._unanswered(self.due)
            with _progress_bar() as bar:
                self._ask_all(bar)
        finally:
            lock.release()

    def _unanswered(self, cases: dict[str, Case]) -> dict[str, Case]:
        limit = self._settings.max_input_characters
        for key, case in cases.items():
            if (size := len(case.model_dump_json(exclude_none=True))) > limit:
                problem = (
                    f"The run has {size:,} characters to judge; judge.max_input_characters is {limit:,}."
                )
                self._verdicts[key] = Verdict(error=problem)
            elif (cached := self._cache.get(key)) and not (cached.error and self._retry_failed):
                self._verdicts[key] = cached
        return {key: case for key, case in cases.items() if key not in self._verdicts}

    def _ask_all(self, bar: Progress) -> None:
        waiting, task = deque(self.due), bar.add_task("Judging", total=len(self.due))
        flying: dict[Future[Outcome], str] = {}
        with ThreadPoolExecutor(self._judge.concurrency) as pool:
            while flying or (waiting and not self.stop_reason):
                while waiting and not self.stop_reason and len(flying) < self._judge.concurrency:
                    if cap := self._cap_passed_by([*flying.values(), waiting[0]]):
                        self.stop_reason = None if flying else f"The next request could pass judge.{cap}."
                        break
                    flying[pool.submit(self._ask, waiting[0])] = waiting[0]
                    waiting.popleft()
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    self._settle(flying.pop(future), future)
                    bar.advance(task)

    def _ask(self, key: str) -> Outcome:
        # Cached in the worker, so that a reply that arrives after Ctrl-C is kept too.
        outcome = self._judge.judge(self.due[key])
        if not outcome.is_transient:
            self._cache.put(key, outcome.verdict)
        return outcome

    def _settle(self, key: str, future: Future[Outcome]) -> None:
        try:
            outcome = future.result()
        except RefusedError as error:
            self.stop_reason = str(error)
            return
        self._verdicts[key] = outcome.verdict
        self.requests += 1
        self.spent = total([self.spent, outcome.usage])
        self._failures_in_a_row = self._failures_in_a_row + 1 if outcome.is_transient else 0
        if self._failures_in_a_row >= _OUTAGE:
            self.stop_reason = f"{_OUTAGE} requests in a row failed. The last: {outcome.verdict.error}"

    def _cap_passed_by(self, keys: list[str]) -> str | None:
        """The cap that these requests would pass if each got the longest reply."""
        settings = self._settings
        estimates = [self._judge.estimate(self.due[key]) for key in keys]
        longest = [Usage(usage.input_tokens, settings.max_output_tokens) for usage in estimates if any(usage)]
        worst = total([self.spent, *longest])
        if sum(worst) > settings.max_job_tokens:
            return f"max_job_tokens ({settings.max_job_tokens:,})"
        if settings.max_cost and cost_of(worst, settings) > settings.max_cost:
            return f"max_cost ({settings.max_cost:g})"
        return None
