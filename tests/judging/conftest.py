import polars as pl
import pytest

from evalmart.contracts import input_contract
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging import check_answers
from tests.judging.fake_endpoint import FakeEndpoint


@pytest.fixture(scope="session")
def check():
    """The rules' rows for some answers, or whole runs, to one sample."""

    def check(sample, *runs, **settings):
        samples = input_contract("sample").of_rows([{"query": "?", **sample}])
        rows = [run if isinstance(run, dict) else {"answer": run} for run in runs]
        frame = input_contract("run").of_rows(rows).with_columns(sample_index=pl.lit(0, pl.UInt32))
        return check_answers(samples, frame, JudgeSettings(**settings))

    return check


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server
        server.shutdown()
