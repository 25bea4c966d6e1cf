"""Puts requests to an agent, a few at a time, and hands on each run as it ends."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from datetime import datetime

from evalmart.collecting.agents import Agent
from evalmart.collecting.replies import AgentError, Request, Run, described

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 10
# Whatever the reply says, these are the request's.
STAMPED = ("eval_id", "set_name", "set_version", "sample_id", "variant", "trial", "query")


def run_all(
    agent: Agent, requests: Iterator[Request], concurrency: int, timeout: float, now: Callable[[], datetime]
) -> Generator[Run, None, None]:
    """Once the caller stops, nothing more is asked, and the runs under way are dropped, not failed."""
    ended: queue.SimpleQueue[Run | BaseException | None] = queue.SimpleQueue()
    turn, stopped = threading.Lock(), threading.Event()

    def work() -> None:
        try:
            while not stopped.is_set():
                with turn:
                    request = next(requests, None)
                if request is None:
                    break
                ended.put(_run(agent, request, timeout, now))
            ended.put(None)
        except BaseException as error:
            stopped.set()
            ended.put(error)

    try:
        for _ in range(concurrency):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(concurrency):
            while (outcome := ended.get()) is not None:
                if isinstance(outcome, BaseException):
                    raise outcome
                yield outcome
    finally:
        stopped.set()


def with_progress(runs: Iterator[Run], total: int) -> Iterator[Run]:
    told_at, failed = time.monotonic(), 0
    for done, run in enumerate(runs, 1):
        yield run
        failed += bool(run.get("error"))
        if time.monotonic() - told_at >= _PROGRESS_SECONDS:
            told_at = time.monotonic()
            log.info("%d of %d runs, %d with an error.", done, total, failed)


def _run(agent: Agent, request: Request, timeout: float, now: Callable[[], datetime]) -> Run:
    stamp = {name: request[name] for name in STAMPED}
    agent.prepare()
    started_at, start = now(), time.perf_counter()
    try:
        reply = agent.ask(request, timeout)
    except AgentError as error:
        reply = {"error": described(error)}
    measured = {
        "started_at": started_at.isoformat(),
        "latency_ms": round((time.perf_counter() - start) * 1000, 3),
    }
    return measured | {name: value for name, value in reply.items() if value is not None} | stamp
