"""What collecting adds to the agent's own time: these agents answer at once. Scoring is included."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from evalmart import Workspace
from tests.benchmarks.harness import timed, timed_cli
from tests.benchmarks.workload import write_workload

REPLY = {"answer": "已发货", "calls": [{"tool": "get_order", "args": {"key": "K1"}, "result": "shipped"}]}


def agent(request):
    return REPLY


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(REPLY).encode())

    def log_message(self, *_):
        pass


def run(size, seed, folder):
    sample_count = min(max(size // 100, 1), 1000)
    trials = max(size // 100 // sample_count, 1)
    runs = sample_count * trials
    workspace = Workspace.init(folder / "workspace")
    workspace.import_set("bench", write_workload(folder, sample_count, seed)[0])
    yield timed("collect from a function", runs, lambda: workspace.collect("bench", agent, trials=trials))

    (folder / "bench_agent.py").write_text(f"def agent(request):\n    return {REPLY!a}\n")
    collect = ["-C", workspace.path, "collect", "bench", "--trials", str(trials)]
    yield timed_cli("collect from workers", runs, *collect, "--python", f"{folder}/bench_agent.py:agent")
    yield timed_cli("collect from a command", runs, *collect, "--command", "echo ok")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield timed_cli("collect from an endpoint", runs, *collect, "--url", url)
        server.shutdown()
