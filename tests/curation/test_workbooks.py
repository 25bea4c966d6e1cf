import json
import shutil
import subprocess
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.curation.review.cells import as_field, sample_cells
from tests.curation.sheets import cells, export, fill, label, reasons, review, sample, save, stages
from tests.support import call, import_samples, ingest, rows_of, stored_state

PATHS = [
    [
        {"id": "find", "tool": "find_order", "args": {"no": "A1"}},
        {"tool": "refund", "args": {"id": {"$from": "find.id"}, "sum": {"$max": 50}}, "critical": True},
    ]
]
AWKWARD = [
    sample("0042", query="=1+1", golden_answer="0012", variants=["+86 区号？", "a | b"], scenario="2027-01"),
    sample("1e5", golden_answer="Line one\r\n  two\tthree \x01 _x0041_ 😀", acceptable_answers=["a\nb", "c"]),
    sample("long", golden_answer="长" * 40_000, source_docs=["a,b"], question_type="multi_hop"),
    sample(
        "路径", paths=PATHS, key_points=[{"text": "30天", "any_of": ["30天", "三十天"], "core": True}, "x"]
    ),
    sample(
        "url", golden_answer="https://example.com/" + "a" * 3000, history=[{"role": "user", "content": "Hi"}]
    ),
]


def draft(workspace, columns):
    return rows_of(workspace, f"select {columns} from samples where set_version is null order by sample_id")


def test_paths_and_key_points_are_shown_in_words(workspace):
    import_samples(workspace, AWKWARD)
    row = cells(export(workspace))[-1]
    assert row["steps"].splitlines() == [
        'find: find_order(no = "A1")',
        "s2: refund(id = a value from find.id, sum = at most 50); critical",
    ]
    assert row["key_points"] == "30天 [core] [any of: 30天 | 三十天]\nx"


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_workbook_survives_libreoffice(workspace, tmp_path):
    import_samples(workspace, AWKWARD)
    english, chinese = export(workspace), export(workspace, lang="zh")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += [
        "--convert-to",
        "xlsx:Calc MS Excel 2007 XML",
        "--outdir",
        tmp_path / "saved",
        english,
        chinese,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    english, chinese = tmp_path / "saved" / english.name, tmp_path / "saved" / chinese.name
    with zipfile.ZipFile(english) as saved:
        assert b"LibreOffice" in saved.read("docProps/app.xml")
        assert b"approve,reject" in saved.read("xl/worksheets/sheet1.xml")
    untouched = workspace.import_review([english, chinese], annotator="author-a")
    assert (untouched.loaded, untouched.rejected) == (0, 0)
    result = workspace.import_review(
        fill(chinese, {"url": {"问题类型": "对比型"}}, 结论="通过", 审核人="author-a")
    )
    assert (result.loaded, result.rejected, set(stages(workspace).values())) == (5, 0, {"peer"})
    changed = "from (from samples where set_version is null) anti join current_samples using (sample_hash)"
    assert rows_of(workspace, f"select sample_id, question_type {changed}") == [("url", "comparison")]


def test_a_correction_changes_only_its_cells_and_makes_its_writer_the_author(workspace):
    import_samples(workspace, [AWKWARD[1] | {"owner": "tax"}, sample("b", wrong_answers=["No."])])
    review(workspace, "author-a")
    edits = {
        "1e5": {
            "key_points": "5 days [core] [any of: 5 days | five days]\n\nby post",
            "source_docs": "D1，D2",
        },
        "b": {"wrong_answers": None, "paths": json.dumps(PATHS), "verdict": None},
    }
    assert review(workspace, "peer-b", by_id=edits).loaded == 2
    points = [
        {"text": "5 days", "any_of": ["5 days", "five days"], "core": True},
        {"text": "by post", "any_of": None, "core": None},
    ]
    assert draft(
        workspace, "golden_answer, owner, key_points, source_docs, wrong_answers, paths is null"
    ) == [
        (AWKWARD[1]["golden_answer"], "tax", points, ["D1", "D2"], None, True),
        ("Answer b.", None, None, None, None, False),
    ]
    assert rows_of(workspace, "select distinct next_stage, authors from sample_reviews") == [
        ("peer", ["peer-b"])
    ]
    assert workspace.review_history("b")["annotator", "stage", "label", "corrected_fields"].rows()[1:] == [
        ("peer-b", "peer", "reject", ["wrong_answers", "paths"]),
        ("peer-b", "author", "approve", ["wrong_answers", "paths"]),
    ]


def test_a_sheet_of_a_sample_that_has_changed_since_is_a_conflict(workspace, cli):
    import_samples(workspace, map(sample, "abcd"))
    edits = {"a": {"golden_answer": "Mine."}, "c": {"scenario": "mine"}, "d": {"golden_answer": "Mine."}}
    sheet = fill(export(workspace, annotator="author-a"), edits, verdict="approve")
    theirs = [sample(id, golden_answer="Theirs.") for id in "ab"] + [
        sample(id, scenario="theirs") for id in "cd"
    ]
    import_samples(workspace, theirs)
    done = cli("review", "import", sheet)
    assert done.status == 4 and "conflict" in done.err
    assert rows_of(workspace, "select row from rejected_rows where reason like 'conflict%'") == [
        (2,),
        (3,),
        (4,),
    ]
    assert draft(workspace, "golden_answer, scenario") == [
        ("Theirs.", None),
        ("Theirs.", None),
        ("Answer c.", "theirs"),
        ("Mine.", "theirs"),
    ]


def test_a_sheet_without_its_hidden_columns_still_cannot_approve_other_text(workspace):
    import_samples(workspace, map(sample, "ab"))
    sheet = export(workspace)
    visible = [{name: row[name] for name in ("sample_id", "query", "golden_answer")} for row in cells(sheet)]
    import_samples(workspace, [sample("a", golden_answer="Theirs.")])
    result = workspace.import_review(fill(save(sheet, visible), verdict="OK"), annotator="peer-b")
    assert result.loaded == 1 and reasons(result)[0].startswith("conflict")


def test_bad_rows_are_set_aside_with_their_cell_and_the_rest_load(workspace):
    import_samples(workspace, [*map(sample, "abcdeg"), sample("f", paths=PATHS), AWKWARD[2]])
    mistakes = {
        "a": {"verdict": "maybe"},
        "b": {"verdict": None, "comment": "Hmm"},
        "c": {"paths": '[[{"tool": "x", "after": ["nope"]}]]'},
        "d": {"query": None},
        "e": {"paths": "[[oops"},
        "f": {"steps": "Call the other tool first"},
        "long": {"golden_answer": "短 […cut]"},
    }
    result = review(workspace, "author-a", by_id=mistakes)
    assert result.files[0].problems["source_row", "column"].rows() == [
        *[(2, "label"), (3, "label"), (4, "paths"), (5, "query"), (6, "paths"), (7, "steps")],
        (9, "golden_answer"),
    ]
    assert result.loaded == 1 and draft(workspace, "sample_id") == []
    unlabelled = label(workspace, [{"sample_id": "a", "annotator": "author-a", "opinion": "approve"}])
    assert "No column holds the label" in reasons(unlabelled)[0]


def test_a_landed_workbook_is_read_once_and_again_as_it_is_filled_in(workspace):
    import_samples(workspace, map(sample, "abc"))
    sheet = workspace.path / "landing" / "annotations" / "author-a.xlsx"
    workspace.export_review(sheet)
    fill(sheet, {"a": {"verdict": "Approve ", "golden_answer": "Better."}, "c": {"reviewer": "author-a"}})
    assert workspace.run().load.loaded == 1
    before = stored_state(workspace)
    assert not workspace.run().has_changed and workspace.import_review(sheet).loaded == 0
    assert stored_state(workspace) == before
    for verdict, stage in [("approve", "peer"), ("reject", "author"), ("approve", "peer")]:
        fill(sheet, {"b": {"verdict": verdict}})
        loaded = workspace.run().load
        assert (loaded.loaded, loaded.rejected) == (1, 0)
        assert stages(workspace) == {"a": "peer", "b": stage, "c": "author"}


def test_a_sorted_sheet_with_columns_deleted_and_saved_as_csv_changes_nothing_else(workspace, tmp_path):
    import_samples(workspace, AWKWARD[2:])
    rows = (
        pl.DataFrame(cells(export(workspace, annotator="author-a"))).reverse().drop("golden_answer", "paths")
    )
    rows.with_columns(verdict=pl.lit("approve")).write_csv(tmp_path / "author-a.csv", separator=";")
    assert workspace.import_review(tmp_path / "author-a.csv").loaded == 3
    assert draft(workspace, "sample_id") == []


def test_a_workbook_is_never_written_over_and_a_wrong_call_is_refused(workspace):
    import_samples(workspace, [sample("a")])
    sheet = export(workspace)
    for arguments, options, message in [
        ((sheet,), {}, "may hold someone's work"),
        ((sheet.with_suffix(".csv"),), {}, "ends in .xlsx"),
        ((sheet.with_stem("x"), "nope"), {}, "no set 'nope'"),
        ((sheet.with_stem("x"),), {"stage": "boss"}, "not a stage"),
        ((sheet.with_stem("x"),), {"where": "nope = 1"}, "query failed"),
        ((sheet.with_stem("x"),), {"stage": "calibration"}, "answer_key"),
    ]:
        with pytest.raises(RefusedError, match=message):
            workspace.export_review(*arguments, **options)


def test_candidates_are_accepted_corrected_or_turned_down(workspace):
    questions = [
        "How do I reset my password?",
        "Where is the canteen?",
        "What is the hotel limit?",
        "Who won?",
    ]
    ingest(
        workspace,
        [{"query": query, "answer": "So.", "is_resolved": True} for query in questions],
        kind="logs",
    )
    workspace.mine()
    sheet = export(workspace, "main", candidates=True, annotator="author-a")
    ids = {row["query"]: row["sample_id"] for row in cells(sheet)}
    said = [{"verdict": "approve"}, {"golden_answer": "Floor 2."}, {"verdict": "reject"}]
    result = workspace.import_review(
        fill(sheet, {ids[query]: row for query, row in zip(questions, said, strict=False)})
    )
    assert (result.loaded, result.rejected) == (3, 0)
    assert sorted(draft(workspace, "query, golden_answer")) == [
        (questions[0], "So."),
        (questions[1], "Floor 2."),
    ]
    assert set(stages(workspace).values()) == {"peer"}
    assert workspace.candidates()["query"].to_list() == [questions[3]]
    assert workspace.import_review(sheet).files[0].ignored == 3


def test_a_persons_grade_replaces_the_machines_and_an_experts_a_peers(workspace):
    import_samples(workspace, map(sample, "ab"))
    calls = [call("find", {"phone": "13800138000"}, "Call 13800138000")]
    ingest(
        workspace,
        [{"sample_id": id, "answer": "Ring 13800138000", "grade": "golden", "calls": calls} for id in "ab"],
    )
    sheet = export(workspace, eval_id="v1", annotator="peer-b")
    row = cells(sheet)[0]
    assert "13800138000" not in str(row) and row["grade"] is None
    assert row["calls"] == '1. find {"phone":"[PHONE_1]"} → ok Call [PHONE_1]'
    workspace.import_review(fill(sheet, {"a": {"grade": "wrong", "comment": "Made up"}}))
    grades = "select grade, grade_source, grade_judge from run_scores order by sample_id"
    assert rows_of(workspace, grades) == [("wrong", "person", "peer-b"), ("golden", "imported", None)]
    assert rows_of(workspace, "select pass_rate from metrics_overall") == [(0.5,)]
    assert [row["sample_id"] for row in cells(export(workspace, eval_id="v1"))] == ["b"]

    label(workspace, [{"sample_id": "a", "eval_id": "v1", "annotator": "peer-c", "label": "golden"}])
    workspace.import_review(
        fill(export(workspace, eval_id="v1", stage="expert"), grade="acceptable", reviewer="expert-e")
    )
    label(workspace, [{"sample_id": "a", "eval_id": "v1", "annotator": "peer-d", "label": "wrong"}])
    assert rows_of(workspace, grades) == [("acceptable", "person", "expert-e"), ("golden", "imported", None)]


def test_production_runs_are_graded_too(workspace):
    ingest(workspace, [{"run_id": id, "query": "Hi?", "answer": "Bye."} for id in "ab"], "live")
    workspace.import_review(
        fill(export(workspace, eval_id="live", annotator="peer-b"), {"a": {"grade": "错误"}})
    )
    assert rows_of(workspace, "select sample_id from run_scores where is_severe") == [("a",)]
    assert [row["sample_id"] for row in cells(export(workspace, eval_id="live"))] == ["b"]


def test_a_grade_is_of_the_run_as_it_was_shown(workspace):
    import_samples(workspace, map(sample, "ab"))
    runs = [{"sample_id": id, "trial": 0, "answer": "Perhaps"} for id in "ab"]
    ingest(workspace, runs)
    sheet = fill(export(workspace, eval_id="v1", annotator="peer-b"), grade="wrong")
    ingest(workspace, [runs[0] | {"answer": "Another"}], replace=True)
    assert [reason[:8] for reason in reasons(workspace.import_review(sheet))] == ["conflict"]
    workspace.drop_eval("v1")
    ingest(workspace, runs)
    assert rows_of(workspace, "select sample_id from run_scores where grade_source = 'person'") == [("b",)]


texts = st.text('ab 中[]{}"|\n:', min_size=1, max_size=8) | st.sampled_from(["x [core]", "[any of: y]"])
points = st.fixed_dictionaries(
    {"text": texts, "any_of": st.none() | st.lists(texts, min_size=1), "core": st.none() | st.booleans()}
)


@settings(max_examples=60)
@given(variants=st.lists(texts, min_size=1), key_points=st.lists(points, min_size=1))
def test_any_list_reads_back_from_its_cell(variants, key_points):
    shown = sample_cells(contract("samples").of_rows([{"variants": variants, "key_points": key_points}]))
    assert json.loads(as_field("variants", shown["variants"].item())) == variants
    assert json.loads(as_field("key_points", shown["key_points"].item())) == key_points
