"""The process in which a Python agent runs. It sends a run for each request, or the text of an error."""

import os
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from evalmart.collecting.agents import CallableAgent
from evalmart.collecting.replies import AgentError, Request, described


def main() -> None:
    target, descriptor = sys.argv[1], int(sys.argv[2])
    del sys.argv[1:]
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as channel, suppress(EOFError, OSError):
        try:
            agent = CallableAgent(_imported(target))
        except BaseException as error:
            channel.send(described(error))
            return
        channel.send({})
        while True:
            request = channel.recv()
            try:
                reply: object = agent.call(request)
            except BaseException as error:
                reply = described(error)
            sys.stdout.flush()
            channel.send(reply)


def _imported(target: str) -> Callable[[Request], object]:
    module, _, name = target.rpartition(":")
    if not module:
        raise AgentError("Name it as module:function or file.py:function.")
    sys.path.insert(0, str(Path.cwd()))
    if module.endswith(".py"):
        path = Path(module).resolve(strict=True)
        sys.path.insert(0, str(path.parent))
        module = path.stem
    function: Callable[[Request], object] = pkgutil.resolve_name(f"{module}:{name}")
    if not callable(function):
        raise AgentError(f"{name} is not a function.")
    return function
