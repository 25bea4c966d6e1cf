import asyncio
import json
import os
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock

from evalmart.collecting.agents import CallableAgent, EndpointAgent
from evalmart.collecting.processes import CommandAgent, PythonAgent
from evalmart.collecting.replies import AgentError, from_text
from evalmart.collecting.running import run_all
from evalmart.core.errors import RefusedError

# The child holds a lock for as long as it lives.
SCRIPT = """
import fcntl, json, os, subprocess, sys, time

def answer(request):
    query = request["query"]
    if query == "raise":
        raise ValueError("no index")
    if query == "die":
        os._exit(7)
    if query == "hang":
        lock = open("child.lock", "w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], pass_fds=[lock.fileno()])
        time.sleep(60)
    print("thinking")
    return {"answer": query, "sample_id": "forged", "pid": os.getpid()}

if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin.buffer))))
"""


def collected(agent, queries, concurrency=1, timeout=20):
    stamp = {"eval_id": "e", "set_name": "s", "set_version": 1, "variant": 0, "trial": 0}
    requests = (stamp | {"sample_id": n, "query": query} for n, query in enumerate(queries))
    with closing(agent):
        runs = run_all(agent, requests, concurrency, timeout, lambda: datetime.now(UTC))
        return sorted(runs, key=lambda run: run["sample_id"])


@pytest.fixture(params=["command", "python"])
def process_agent(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_agent.py").write_text(SCRIPT)
    if request.param == "command":
        return CommandAgent([sys.executable, "my_agent.py"])
    return PythonAgent("my_agent.py:answer")


def test_a_process_that_crashes_fails_its_run_and_no_other(process_agent, tmp_path):
    text = '报销"; touch made $(touch made)\n'
    runs = collected(process_agent, ["raise", "die", text])
    assert "ValueError: no index" in runs[0]["error"]
    assert runs[1]["error"] == "Exited with status 7."
    assert (runs[2]["answer"], runs[2]["sample_id"]) == (text, 2)
    assert not (tmp_path / "made").exists()


def test_a_hung_process_is_ended_with_its_children(process_agent, tmp_path):
    (run,) = collected(process_agent, ["hang"], timeout=2)
    assert run["error"] == "Timed out after 2 s."
    assert (tmp_path / "child.lock").exists()
    with FileLock(tmp_path / "child.lock", timeout=10) as lock:
        assert lock.is_locked


def test_a_python_agent_is_imported_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_agent.py").write_text(SCRIPT)
    pids = {run["pid"] for run in collected(PythonAgent("my_agent:answer"), "abc")}
    assert len(pids) == 1
    assert os.getpid() not in pids


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CommandAgent("./no-such-agent --fast"), "was not found"),
        (lambda: CommandAgent("python 'agent"), "can't be read"),
        (lambda: PythonAgent("json:no_such_function"), "can't be loaded"),
        (lambda: PythonAgent("agent"), "module:function"),
        (lambda: EndpointAgent("agent/chat", {}), "http://"),
    ],
)
def test_an_agent_that_cannot_be_started_is_refused(make, message):
    with pytest.raises(RefusedError, match=message):
        collected(make(), ["a"])


def test_no_more_calls_run_at_once_than_allowed():
    together, running, counts = threading.Barrier(3), set(), []

    def agent(request):
        running.add(request["sample_id"])
        together.wait(10)
        counts.append(len(running))
        together.wait(10)
        running.remove(request["sample_id"])
        return "ok"

    assert [run["answer"] for run in collected(CallableAgent(agent), range(9), 3)] == ["ok"] * 9
    assert max(counts) == 3


def test_a_callable_that_hangs_exits_or_returns_nothing_fails_its_run():
    release = threading.Event()
    actions = {"hang": release.wait, "exit": sys.exit, "none": lambda: None, "fine": lambda: "ok"}
    runs = collected(CallableAgent(lambda request: actions[request["query"]]()), actions, timeout=1)
    release.set()
    assert [run.get("error", "")[:10] for run in runs] == ["Timed out ", "SystemExit", "The reply ", ""]


def test_async_calls_share_one_loop_and_are_cancelled_when_late():
    async def agent(request):
        await asyncio.sleep(request["query"])
        return str(id(asyncio.get_running_loop()))

    late, first, second = collected(CallableAgent(agent), [60, 0, 0], 2, timeout=1)
    assert late["error"] == "Timed out after 1 s."
    assert first["answer"] == second["answer"]


@pytest.fixture
def endpoint():
    limited = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = json.loads(self.rfile.read(int(self.headers["content-length"])))["query"]
            is_limited = query == "limit" and not limited
            if is_limited:
                limited.append(query)
            self.send_response(429 if is_limited else {"crash": 500, "move": 307}.get(query, 200))
            self.send_header("retry-after", "0")
            self.send_header("location", "/elsewhere")
            self.end_headers()
            for _ in range(15 if query == "drip" else 0):
                self.wfile.write(b" ")
                time.sleep(0.1)
            self.wfile.write(f"{query} {self.headers['x-team']}".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/chat"
        server.shutdown()


def test_an_endpoint_is_asked_again_only_after_a_rate_limit(endpoint):
    runs = collected(EndpointAgent(endpoint, {"X-Team": "a"}), ["你好", "limit", "crash", "move"])
    assert [run.get("answer") or run["error"] for run in runs] == [
        "你好 a",
        "limit a",
        "HTTP 500 Internal Server Error. crash a",
        "HTTP 307 Temporary Redirect.",
    ]


def test_the_time_out_covers_the_whole_of_a_slow_reply(endpoint):
    assert (
        collected(EndpointAgent(endpoint, {}), ["drip"], timeout=0.5)[0]["error"] == "Timed out after 0.5 s."
    )


@pytest.mark.parametrize(
    ("output", "run"),
    [
        ("30 days\nat most\n", {"answer": "30 days\nat most"}),
        ("1.50", {"answer": "1.50"}),
        ('"30 days"', {"answer": "30 days"}),
        ('{\n"answer": "a",\n"calls": []\n}', {"answer": "a", "calls": []}),
        ('[{"role": "assistant", "content": "a"}]', {"messages": [{"role": "assistant", "content": "a"}]}),
    ],
)
def test_output_is_a_run_or_the_answer(output, run):
    assert from_text(output.encode()) == run


@pytest.mark.parametrize("output", [b" \n", b'{"answer": "cut of'])
def test_empty_or_broken_output_is_a_failure(output):
    with pytest.raises(AgentError):
        from_text(output)
