import polars as pl
import pytest

import evalmart
from examples.tau_bench import convert
from tests.support import write_jsonl


def score(file, folder):
    samples, runs = convert(file)
    scores = evalmart.score(write_jsonl(folder / "s.jsonl", samples), write_jsonl(folder / "r.jsonl", runs))
    assert scores.run_scores.height == len(runs)
    return scores.run_scores


@pytest.mark.parametrize(
    ("files", "runs", "agreed"), [("tau-bench/*.gz", 200, 192), ("tau2-bench/airline*.gz", 190, 185)]
)
def test_the_process_verdict_mostly_agrees_with_the_benchmark(public_data, tmp_path, files, runs, agreed):
    scores = pl.concat(score(file, tmp_path) for file in public_data.glob(files))
    is_agreed = scores["is_process_ok"] == (scores["grade"] == "golden")
    assert (scores.height, is_agreed.sum(), scores["is_exact"].all()) == (runs, agreed, True)
    assert scores["is_lucky"].any()


def test_rewards_as_grades_give_the_published_pass_rates(public_data, tmp_path, workspace):
    samples, runs = convert(public_data / "tau-bench" / "gpt-4o-airline.json.gz")
    workspace.import_set(
        "airline", write_jsonl(tmp_path / "s.jsonl", [{**s, "paths": None} for s in samples])
    )
    workspace.ingest("runs", write_jsonl(tmp_path / "gpt-4o.jsonl", runs))
    [rates] = workspace.sql(
        "select pass_hat_1, pass_hat_2, pass_hat_3, pass_hat_4 from metrics_overall"
    ).rows()
    assert rates == pytest.approx((0.420, 0.273, 0.220, 0.200), abs=0.0005)
    assert workspace.sql("select count(*), count_if(status = 'error') from calls").rows() == [(1164, 73)]
