"""Agents that are reached from this process: a callable, or an HTTP endpoint."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from evalmart.collecting import replies
from evalmart.collecting.replies import AgentError, Request, Run
from evalmart.core.errors import RefusedError

if TYPE_CHECKING:
    import httpx


class Agent:
    """Several threads ask at once. Each call ends within its time-out, whatever the agent does."""

    # Tells one collection from another, so that only the same one is resumed.
    identity: str

    def prepare(self) -> None:
        """Get ready for this thread's next question, outside its time-out and latency."""

    def ask(self, request: Request, timeout: float) -> Run:
        raise NotImplementedError

    def close(self) -> None:
        """End whatever is still running."""


class CallableAgent(Agent):
    def __init__(self, function: Callable[[Request], object]) -> None:
        self.identity = f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"
        self._function = function
        # One loop for all calls, since an async client is bound to the loop that first used it.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, daemon=True).start()

    def ask(self, request: Request, timeout: float) -> Run:
        return _within(timeout, lambda: self.call(request, timeout))

    def call(self, request: Request, timeout: float | None = None) -> Run:
        reply = self._function(request)
        if inspect.isawaitable(reply):
            reply = asyncio.run_coroutine_threadsafe(_awaited(reply, timeout), self._loop).result()
        return replies.from_value(reply)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run_loop(self) -> None:
        self._loop.run_forever()
        self._loop.close()


async def _awaited(reply: Awaitable[object], timeout: float | None) -> object:
    try:
        async with asyncio.timeout(timeout) as limit:
            return await reply
    except SystemExit as error:
        # Left to rise, it would stop the loop under every other call.
        raise AgentError(replies.described(error)) from None
    except TimeoutError:
        if timeout and limit.expired():
            raise replies.timed_out(timeout) from None
        raise


class EndpointAgent(Agent):
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        import httpx

        self.identity = self._url = url
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise RefusedError("The agent's URL must start with http:// or https:// and name a host.")
        for name, value in headers.items():
            if not all(text.isascii() and text.isprintable() for text in (name, value)):
                raise RefusedError(f"The header {name!r} must be one line of ASCII text.")
        self._client = httpx.Client(headers=dict(headers), limits=httpx.Limits(max_connections=None))

    def ask(self, request: Request, timeout: float) -> Run:
        return _within(timeout, lambda: self._post(request, timeout))

    def close(self) -> None:
        self._client.close()

    def _post(self, request: Request, timeout: float) -> Run:
        import httpx

        deadline, pause = time.monotonic() + timeout, 1.0
        while True:
            try:
                with self._client.stream("POST", self._url, json=request, timeout=timeout) as response:
                    body = _body(response, deadline)
            except httpx.TimeoutException:
                raise replies.timed_out(timeout) from None
            with suppress(ValueError):
                pause = max(0.1, float(response.headers.get("retry-after", "")))
            # A rate limit says nothing about the agent, and the question was not put to it.
            if response.status_code != 429 or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
            pause *= 2
        if not response.is_success:
            detail = body[:500].decode(errors="replace").strip() if response.is_server_error else ""
            raise AgentError(f"HTTP {response.status_code} {response.reason_phrase}. {detail}".strip())
        if response.headers.get("content-type", "").startswith(("text/event-stream", "text/html")):
            raise AgentError(
                "The reply is an event stream or a web page; send one JSON object or plain text."
            )
        return replies.from_text(body)


def _body(response: "httpx.Response", deadline: float) -> bytes:
    import httpx

    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > replies.MAX_REPLY_BYTES:
            raise replies.too_large()
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("")
    return bytes(body)


def _within(timeout: float, call: Callable[[], Run]) -> Run:
    """A thread can't be killed, so a call that overruns is left behind, and never blocks the exit."""
    outcome: Future[Run] = Future()

    def settle() -> None:
        try:
            outcome.set_result(call())
        except KeyboardInterrupt as interruption:
            outcome.set_exception(interruption)
        except BaseException as error:
            outcome.set_exception(AgentError(replies.described(error)))

    threading.Thread(target=settle, daemon=True).start()
    if not wait([outcome], timeout).done:
        raise replies.timed_out(timeout)
    return outcome.result()
