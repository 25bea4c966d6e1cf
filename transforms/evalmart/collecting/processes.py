"""Agents in processes of their own: a command, or a Python function given by name."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from evalmart.collecting import replies
from evalmart.collecting.agents import Agent
from evalmart.collecting.replies import AgentError, Request, Run
from evalmart.core.errors import RefusedError

_IMPORT_SECONDS = 300
_STDERR_SHOWN = 1000
_START_WORKER = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "from evalmart.collecting.worker import main; main()"
)


class _ProcessAgent(Agent):
    """Each process leads a group of its own, so that its children end with it."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for process in list(self._running):
            self._end(process)

    def _start(self, arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise KeyboardInterrupt
            try:
                process = subprocess.Popen(arguments, start_new_session=True, **options)
            except OSError as error:
                raise RefusedError(f"{arguments[0]} can't be started: {error.strerror}.") from None
            self._running.add(process)
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            if process in self._running:
                self._running.remove(process)
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class CommandAgent(_ProcessAgent):
    """One process a question, with the request on its standard input and no shell."""

    def __init__(self, command: str | Sequence[str]) -> None:
        super().__init__()
        try:
            self._arguments = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        except ValueError as error:
            raise RefusedError(f"The command can't be read: {error}.") from None
        if not self._arguments or not shutil.which(self._arguments[0]):
            raise RefusedError(
                f"The command {shlex.join(self._arguments[:1])} was not found, or is not executable. "
                "It runs without a shell, as in: --command 'python agent.py'."
            )
        self.identity = shlex.join(self._arguments)

    def ask(self, request: Request, timeout: float) -> Run:
        # Files, since a pipe stays open for as long as any child holds it.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            stdin.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
            stdin.seek(0)
            process = self._start(self._arguments, stdin=stdin, stdout=out, stderr=err)
            try:
                _wait(process, timeout, out, err)
            finally:
                self._end(process)
            if process.returncode:
                err.seek(max(0, _size(err) - _STDERR_SHOWN))
                raise AgentError(f"{_ending(process)} {err.read().decode(errors='replace')}".strip())
            out.seek(0)
            return replies.from_text(out.read(replies.MAX_REPLY_BYTES))


def _wait(process: subprocess.Popen[bytes], timeout: float, *outputs: IO[bytes]) -> None:
    deadline = time.monotonic() + timeout
    # A blocking wait sees the exit at once; `wait(timeout)` polls, and would add to the latency.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while True:
        waiter.join(min(0.1, max(0, deadline - time.monotonic())))
        if max(map(_size, outputs)) > replies.MAX_REPLY_BYTES:
            raise replies.too_large()
        if not waiter.is_alive():
            return
        if time.monotonic() >= deadline:
            raise replies.timed_out(timeout)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _ending(process: subprocess.Popen[bytes]) -> str:
    status = process.returncode
    return f"Ended by signal {-status}." if status < 0 else f"Exited with status {status}."


class PythonAgent(_ProcessAgent):
    """`module:function` or `file.py:function`, imported once in each worker, which a failure replaces."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self.identity = target
        self._workers: dict[int, tuple[subprocess.Popen[bytes], Connection]] = {}

    def prepare(self) -> None:
        if threading.get_ident() in self._workers:
            return
        ours, theirs = Pipe()
        with theirs:
            arguments = [sys.executable, "-P", "-c", _START_WORKER, self.identity, str(theirs.fileno())]
            # What the agent prints is a message, not data.
            process = self._start(arguments, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[theirs.fileno()])
        self._workers[threading.get_ident()] = process, ours
        try:
            self._exchange(None, _IMPORT_SECONDS)
        except AgentError as error:
            raise RefusedError(f"The agent {self.identity} can't be loaded. {error}") from None

    def ask(self, request: Request, timeout: float) -> Run:
        return self._exchange(request, timeout)

    def _exchange(self, request: Request | None, timeout: float) -> Run:
        process, channel = self._workers[threading.get_ident()]
        try:
            if request is not None:
                channel.send(request)
            if is_in_time := channel.poll(timeout):
                reply: Run | str = channel.recv()
                if isinstance(reply, str):
                    raise AgentError(reply)
                return reply
        except (EOFError, OSError):
            is_in_time = True
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        del self._workers[threading.get_ident()]
        channel.close()
        self._end(process)
        raise AgentError(_ending(process)) if is_in_time else replies.timed_out(timeout)
