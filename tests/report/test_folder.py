from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalmart.report.names import file_name
from tests.report.pages import markup_of, text_of
from tests.support import import_samples, land


@pytest.fixture
def evaluate(workspace):
    import_samples(workspace, [{"sample_id": "s", "query": "Q", "golden_answer": "A"}])

    def run(eval_id, day):
        started_at = f"2026-12-{day:02}T00:00:00Z"
        land(
            workspace, f"runs/{eval_id}.jsonl", [{"sample_id": "s", "answer": "A", "started_at": started_at}]
        )
        return names(workspace.run().reports)

    return run


def names(paths):
    return sorted(path.name for path in paths)


def test_run_writes_only_the_reports_that_are_out_of_date(workspace, evaluate):
    assert evaluate("v1", 1) == ["index.html", "v1.html"]
    assert workspace.run().reports == []
    evaluate("v2", 2)
    assert evaluate("v3", 3) == ["index.html", "v2.html", "v3.html"]
    land(
        workspace,
        "judgments/late.jsonl",
        [{"eval_id": "v1", "sample_id": "s", "metric": "grade", "label": "wrong"}],
    )
    assert "v1.html" in names(workspace.run().reports)
    (workspace.path / "reports" / "v2.html").unlink()
    assert names(workspace.run().reports) == ["index.html", "v2.html"]


def test_a_dropped_evaluation_loses_its_reports_and_the_users_files_stay(workspace, evaluate):
    evaluate("v1", 1)
    workspace.report("v1", lang="zh")
    (workspace.path / "reports" / "notes.html").write_text("<!doctype html>\nMine")
    workspace.drop_eval("v1")
    workspace.run()
    assert names((workspace.path / "reports").iterdir()) == ["index.html", "notes.html"]


def test_settings_choose_the_language_and_how_many_reports_are_kept_fresh(workspace, evaluate):
    (workspace.path / "evalmart.toml").write_text("[report]\nmax_evals = 0\nlang = 'zh'")
    assert evaluate("v1", 1) == ["index.html"]
    index = workspace.path / "reports" / "index.html"
    assert "评测总览" in text_of(index)
    assert 'href="v1.html"' not in markup_of(index)
    workspace.report("v1")
    assert 'href="v1.html"' in markup_of(index)


def test_the_command_prints_the_path_and_refuses_what_it_cannot_find(workspace, evaluate, cli, tmp_path):
    assert "No evaluations yet" in text_of(Path(cli("report").out.strip()))
    evaluate("v1", 1)
    assert Path(cli("report").out.strip()) == workspace.path / "reports" / "v1.html"
    assert cli("report", "v1", "--lang", "zh", "-o", tmp_path / "out" / "报告.html").status == 0
    assert "可接受率" in text_of(tmp_path / "out" / "报告.html")
    for arguments in (["v9"], ["v1", "--baseline", "v9"]):
        refused = cli("report", *arguments)
        assert refused.status == 2
        assert "'v9'" in refused.err


@given(st.sets(st.text() | st.sampled_from(["index", "v1", "V1", "../v1", "v1.", "评" * 200]), min_size=1))
def test_any_names_get_different_safe_files(eval_ids):
    files = {file_name(eval_id).lower() for eval_id in eval_ids}
    assert len(files - {"index.html"}) == len(eval_ids)
    assert all(Path(name).name == name and name[0] != "." and len(name.encode()) < 240 for name in files)
