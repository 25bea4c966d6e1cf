import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evalmart.core.errors import RefusedError
from tests.accuracy import mining as accuracy

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Endpoint(BaseHTTPRequestHandler):
    """Takes every question about money for the same, and all others for another."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.requests.append((texts, self.headers["Authorization"]))
        data = [
            {"index": index, "embedding": [3, 0] if "money" in text or "钱" in text else [0, 2]}
            for index, text in enumerate(texts)
        ]
        status, body = self.server.reply or (200, {"data": data[::-1]})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.reply = [], None
        server.settings = (
            f'[mining.embeddings]\nmodel = "m"\nbase_url = "http://127.0.0.1:{server.server_port}"\n'
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_likeness_merges_a_manner_of_asking_and_nothing_that_matters(endpoint, mined):
    apart = [
        *("how do I send money to Bob", "how do I send money to Ann", "how do I send 5 money"),
        *(
            "how do I not send money",
            "how do I get money",
            "money from card to account",
            "money from account to card",
        ),
    ]
    candidates = mined(endpoint.settings, logs=[*["how do I send money"] * 2, "can I send money", *apart])
    assert set(candidates) == {"how do I send money", *apart}
    assert candidates["how do I send money"]["variants"] == ["can I send money"]


def test_an_earlier_candidate_keeps_its_id_when_a_commoner_wording_joins_it(endpoint, mined):
    before = mined(endpoint.settings, logs=["can I send money", "canteen"])["can I send money"]
    after = mined(logs=["how do I send money"] * 3)["how do I send money"]
    assert after["candidate_id"] == before["candidate_id"]


def test_suggestions_cross_languages(endpoint, workspace, mined):
    id = mined(endpoint.settings, logs=["money back", "退钱到账", "back door"])["money back"]["candidate_id"]
    assert workspace.merge_suggestions(id)["suggested_query"][0] == "退钱到账"


def test_only_new_masked_questions_are_sent_and_no_unnamed_key(endpoint, mined, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-endpoint")
    mined(endpoint.settings, logs=["money for li@example.com", *["canteen"] * 2])
    mined(logs=["parking"])
    assert endpoint.requests == [
        (["canteen", "money for [EMAIL_1]"], "Bearer none"),
        (["parking"], "Bearer none"),
    ]


@pytest.mark.parametrize("reply", [(401, {"error": "bad key"}), (200, {"data": []}), (200, "<html>")])
def test_a_bad_reply_is_refused(endpoint, mined, reply):
    endpoint.reply = reply
    with pytest.raises(RefusedError, match="embedding endpoint"):
        mined(endpoint.settings, logs=["money", "canteen"])


@pytest.mark.model
def test_a_local_model_merges_safely_and_suggests_well(public_data, tmp_path):
    pytest.importorskip("sentence_transformers")
    measured = accuracy.grouping(accuracy.banking77(public_data, "test.csv"), tmp_path, MODEL)
    assert measured["precision"] >= 0.95
    assert measured["right_in_top_five"] >= 0.9
