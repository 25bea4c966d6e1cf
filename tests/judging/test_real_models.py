"""Needs the local-judge extra. EVALMART_TEST_ENDPOINT names a chat server; docs/judging.md shows how."""

import json
import os

import pytest

from tests.support import import_samples, ingest, rows_of

pytestmark = pytest.mark.model

POLICY = [{"text": "Returns are accepted within 30 days. Shipping is free.\n定制商品不支持退货。"}]
SAMPLE = {"sample_id": "a", "query": "Can I return it?", "key_points": ["Items can be returned"]}


def load(workspace, answers):
    import_samples(workspace, [SAMPLE])
    ingest(workspace, [{"sample_id": "a", "answer": answer, "retrieved": POLICY} for answer in answers])


def test_the_local_judge_tells_faithful_answers_from_others(workspace, cli):
    answers = {
        "You can return it within 30 days.": 1,
        "Shipping is free. Every order comes with a gift card.": 0.5,
        "Shipping is not free.": 0,
        "定制的商品不能退货。": 1,
        "定制商品支持退货。": 0,
        "运费是免费的。": 1,
    }
    load(workspace, answers)
    assert cli("judge", "--local").status == 0
    scores = rows_of(workspace, "select faithfulness, completeness from run_scores order by trial")
    assert [faithfulness for faithfulness, _ in scores] == list(answers.values())
    assert [completeness for _, completeness in scores[:3]] == [1, 0, 0]


def test_a_real_server_gives_verdicts_and_cut_off_replies_give_errors(workspace):
    url = os.environ.get("EVALMART_TEST_ENDPOINT") or pytest.skip("EVALMART_TEST_ENDPOINT is not set")
    load(workspace, ["You can return it within 30 days.", "No.", "Shipping is free."])
    settings = f'[judge]\nendpoint = "{url}"\nmodel = "test"\nresponse_format = "json_schema"\n'
    settings += "timeout_s = 900\n"

    (workspace.path / "evalmart.toml").write_text(settings + "max_output_tokens = 5")
    assert workspace.judge().failed == 3
    assert rows_of(workspace, "select distinct error like '%cut off%' from judgments") == [(True,)]

    # A tiny model repeats itself unless it is pushed not to.
    (workspace.path / "evalmart.toml").write_text(
        settings + "max_output_tokens = 600\nextra_body = {frequency_penalty = 1.0}"
    )
    result = workspace.judge(retry_failed=True)
    assert result.judged > 0
    assert result.input_tokens > 0
    assert rows_of(workspace, "select count(grade) from run_scores") == [(result.judged,)]
    for (details,) in rows_of(
        workspace, "select details from judgments where metric = 'completeness' and error is null"
    ):
        assert json.loads(details)["key_points"][0]["text"] == "Items can be returned"
