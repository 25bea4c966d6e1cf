"""A small OpenAI-compatible server on loopback, whose replies a test chooses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop"):
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})


def verdict(record, **changes):
    points = [{"number": p["number"], "reason": "r", "verdict": "hit"} for p in record.get("key_points", [])]
    return {
        "claims": [{"text": record["answer"], "reason": "stated", "verdict": "supported"}],
        "key_points": points,
        "is_refusal": False,
        "invents_fact": False,
        "drops_condition": False,
        "reason": "Right.",
        "grade": "golden",
    } | changes


class FakeEndpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.headers = []
        self.reply = lambda record: completion(verdict(record))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def records(self):
        return [json.loads(request["messages"][1]["content"]) for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        status, body = self.server.reply(json.loads(request["messages"][1]["content"]))
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
