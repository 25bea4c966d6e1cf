import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from evalmart import Workspace
from evalmart.api import demo as demo_module
from evalmart.cli import main
from evalmart.core.bundled import DATA
from tests.docs.generated import DOCS
from tests.support import rows_of


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert main(["demo", str(folder)]) == 0, err.getvalue()
    return SimpleNamespace(workspace=Workspace(folder), out=out.getvalue(), story=err.getvalue())


def test_it_prints_only_the_report_to_stdout_and_tells_a_short_story(demo):
    report = Path(demo.out.strip())
    assert report == demo.workspace.path / "reports" / "agent-v2.html"
    assert "Severe error rate rose" in report.read_text(encoding="utf-8")
    assert re.findall(r"^(\d)\. ", demo.story, flags=re.MULTILINE) == list("12345678")
    assert "Warning" not in demo.story and len(demo.story.splitlines()) < 20


def test_the_story_counts_the_reviews_that_the_warehouse_has(demo):
    reviewed = demo.workspace.sql("from sample_reviews where set_name = 'supply-chain' and is_reviewed")
    assert reviewed.height > 0 and f" {reviewed.height} samples have passed review" in demo.story


def test_only_the_newest_evaluations_get_a_page(demo):
    pages = {page.stem for page in (demo.workspace.path / "reports").iterdir()}
    assert pages >= {"index", "agent-v1", "production"} and "agent-v0.8" not in pages


def test_every_bundled_run_and_label_loads(demo):
    def line_count(file):
        return len(file.read_bytes().splitlines())

    runs = {file.stem: line_count(file) for file in (DATA / "demo" / "runs").iterdir()}
    assert dict(rows_of(demo.workspace, "select eval_id, count(*) from run_scores group by all")) == runs
    assert demo.workspace.sql("from annotations").height == line_count(DATA / "demo-labels.jsonl")
    assert rows_of(demo.workspace, "from rejected_rows") == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select set_name from current_samples", {"supply-chain", "golden", "bad-cases"}),
        ("select eval_id || ' ' || outcome from gate_results", {"agent-v2 blocked"}),
        ("select eval_id from unstable_evals", {"agent-v0.9"}),
        ("select state from incidents", {"new", "in_review"}),
        ("select annotator from annotators", {"reviewer-a", "reviewer-b", "reviewer-c"}),
        ("select is_reviewed from sample_reviews", {True, False}),
        ("select sample_id from kb_impacts where sample_id = 'policy-03'", {"policy-03"}),
        ("select count(*) from samples where set_version is null and sample_id like 'c-%'", {10}),
    ],
)
def test_it_walks_the_whole_loop(demo, query, expected):
    assert set(demo.workspace.sql(query).to_series()) == expected


def test_an_analyst_can_open_the_warehouse(demo):
    with duckdb.connect(demo.workspace.path / "warehouse.duckdb", read_only=True) as connection:
        assert connection.sql("select count(distinct eval_id) from run_details").fetchall() == [(5,)]


def test_the_questions_in_the_manual_have_answers(demo):
    page = (DOCS / "metrics.md").read_text(encoding="utf-8")
    queries = "".join(re.findall(r"```sql\n(.*?)```", page, flags=re.DOTALL)).split(";")[:-1]
    assert queries and [query for query in queries if demo.workspace.sql(query).is_empty()] == []


def test_it_leaves_nothing_for_run_to_do(demo, capsys):
    assert main(["-C", str(demo.workspace.path), "run", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["has_changed"], result["reports"]) == (False, [])


def test_a_second_demo_keeps_the_first_and_can_report_in_chinese(demo, capsys):
    before = rows_of(demo.workspace, "from builds")
    assert main(["demo", str(demo.workspace.path), "--lang", "zh"]) == 0
    out, err = capsys.readouterr()
    assert "already" in err and rows_of(demo.workspace, "from builds") == before
    assert "严重错误" in Path(out.strip()).read_text(encoding="utf-8")


def test_a_folder_with_other_files_is_refused(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["demo", str(tmp_path)]) == main(["demo", str(tmp_path / "notes.txt")]) == 2
    assert "not empty" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_an_interrupted_demo_leaves_nothing_in_the_way(tmp_path):
    def interrupt(step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        demo_module.make_demo(tmp_path, tell=interrupt)
    assert list(tmp_path.iterdir()) == []
