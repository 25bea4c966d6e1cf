import polars as pl
import pytest

from evalmart.core.errors import RefusedError
from tests.support import import_samples, rows_of, stored_state, write_jsonl

ONE = [{"sample_id": "a", "query": "Why?"}]


def refused(workspace, action, *args, **options):
    before = stored_state(workspace)
    with pytest.raises(RefusedError) as error:
        action(*args, **options)
    assert stored_state(workspace) == before
    return str(error.value)


def refused_import(workspace, *args, **options):
    return refused(workspace, import_samples, workspace, *args, **options)


@pytest.mark.parametrize("name", ["黄金", "BadCase 问题库", "a-b_9", "x" * 50])
def test_good_names(workspace, name):
    workspace.create_set(name, description="长" * 200)
    assert workspace.sets()["set_name"].to_list() == [name]


@pytest.mark.parametrize("name", ["", "a", "x" * 51, " ab", "ab ", "a/b", "a@1", "ab\n", "😀😀"])
def test_bad_names(workspace, name):
    assert "2 to 50 characters" in refused_import(workspace, ONE, name)


def test_a_description_has_200_characters_at_most(workspace):
    assert "at most 200" in refused_import(workspace, ONE, description="x" * 201)


def test_the_row_cap(workspace):
    (workspace.path / "evalmart.toml").write_text("max_set_rows = 2")
    import_samples(workspace, [{"query": "A?"}, {"query": "B?"}])
    assert "3 samples, and the cap is 2" in refused_import(workspace, [{"query": "C?"}])


def test_the_column_cap_counts_all_imports(workspace):
    import_samples(workspace, [{"query": "A?", **{f"c{n}": n for n in range(50)}}])
    assert "limit is 50" in refused_import(workspace, [{"query": "B?", "more": 1}])


def test_a_columns_type_never_changes(workspace):
    import_samples(workspace, [{"query": "A?", "priority": 1}])
    assert "row 1, priority" in refused_import(workspace, [{"query": "B?", "priority": "high"}])
    message = refused(workspace, workspace.alter_set, "main", columns={"priority": "string"})
    assert "priority: its type is integer, not string" in message


def test_a_column_that_turns_to_text_late_in_a_file_is_text(workspace):
    frame = pl.DataFrame({"query": ["A?", "B?"], "code": ["1", "x"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evalmart.readers.table.BATCH_ROWS", 1)
        import_samples(workspace, [{"query": "A?", "code": 1}, {"query": "B?", "code": "x"}])
    assert workspace.sql("select query, code from samples order by 1").equals(frame)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"x": "date"}, "not a type"),
        ({"Query": "string"}, "evalmart's"),
        ({"x": "json", "X": "json"}, "spell it so"),
    ],
)
def test_bad_columns(workspace, columns, reason):
    assert reason in refused(workspace, workspace.create_set, "main", columns=columns)


def test_a_required_column_must_be_filled_by_active_samples(workspace):
    workspace.create_set("main", columns={"owner": "string"}, required=["owner", "golden_answer"])
    import_samples(workspace, [{"query": "A?", "owner": "li", "golden_answer": "Yes."}])
    import_samples(workspace, [{"sample_id": "old", "query": "B?", "status": "retired"}])

    assert "row 1, owner: is required" in refused_import(workspace, [{"query": "C?", "golden_answer": "No."}])
    assert "golden_answer: is required" in refused(workspace, workspace.reactivate_samples, "main", ["old"])
    workspace.alter_set("main", optional=["owner", "golden_answer"])
    assert workspace.reactivate_samples("main", ["old"]).change.updated == 1
    assert "(old)" in refused(workspace, workspace.alter_set, "main", required=["owner"])


def test_one_bad_sample_refuses_the_import_and_every_problem_is_listed(workspace):
    rows = [
        {"sample_id": "a", "query": "A?", "golden_answer": "x"},
        {"sample_id": "b", "query": "B?", "golden_answer": "x", "flow": "odd"},
        {"sample_id": "c", "query": "C?", "golden_answer": "x", "paths": [[{"tol": "t"}]]},
        {"sample_id": "a", "query": "D?", "golden_answer": "x"},
        {"sample_id": "e", "query": "E?"},
        {"sample_id": "f", "golden_answer": "x"},
    ]
    message = refused_import(workspace, rows, required=["golden_answer"])
    places = dict.fromkeys(line.split(":")[0].strip() for line in message.splitlines()[1:])
    assert [*places] == [
        "row 2, flow",
        "row 3, paths",
        "row 4, sample_id",
        "row 5, golden_answer",
        "row 6, query",
    ]


def test_an_update_keeps_what_the_file_lacks_and_says_so(workspace, cli, tmp_path):
    first = {"query": "Why?", "golden_answer": "Old.", "tags": ["t"], "status": "retired", "n": 1, "m": 2}
    import_samples(workspace, [{"sample_id": id, **first} for id in "ab"])
    update = [{"sample_id": "a", "golden_answer": "New."}, {"sample_id": "b", "n": 5}]

    done = cli("set", "import", "main", write_jsonl(tmp_path / "fix.jsonl", update))

    assert "0 added, 2 updated" in done.err
    assert workspace.diff_set("main", 1, 2).rows() == [
        ("a", "changed", "golden_answer", "Old.", "New."),
        ("b", "changed", "n", "1", "5"),
    ]
    assert "row 1, query: is required" in refused_import(workspace, [{"sample_id": "z", "n": 1}])


def test_a_row_with_no_id_updates_the_sample_that_asks_its_question(workspace):
    import_samples(workspace, ONE)
    import_samples(workspace, [{"query": "Why?", "golden_answer": "So."}])
    assert rows_of(workspace, "select sample_id, golden_answer from current_samples") == [("a", "So.")]


def test_a_file_with_no_questions_is_told_how_to_map_them(workspace, cli, tmp_path):
    import_samples(workspace, ONE)
    (file := tmp_path / "faq.csv").write_bytes("咨询,级别\n怎么报销,1\n".encode("gb18030"))

    assert "--map query=COLUMN" in cli("set", "import", "main", file).err
    done = cli(
        "set",
        "import",
        "main",
        file,
        "--map",
        "query=咨询",
        "--encoding",
        "gb18030",
        "--column",
        "级别:string",
    )

    assert done.status == 0
    assert ("怎么报销", "1") in rows_of(workspace, 'select query, "级别" from current_samples')


@pytest.mark.parametrize(
    "mix", ["{sides = {content = 1}}", "{flow = {odd = 1}}", "{flow = {normal = 0.9, abnormal = 0.2}}"]
)
def test_a_target_mix_is_checked(workspace, cli, mix):
    (workspace.path / "evalmart.toml").write_text(f"[sets.main]\ntarget_mix = {mix}")
    done = cli("set", "list")
    assert done.status == 2
    assert "sets.main.target_mix" in done.err


def test_a_set_that_requires_review_names_its_unreviewed_samples(workspace):
    (workspace.path / "evalmart.toml").write_text("[sets.main]\nrequires_review = true")
    import_samples(workspace, [*ONE, {"sample_id": "b", "query": "B?", "status": "retired"}], draft=True)

    assert "unreviewed samples: a. " in refused(workspace, workspace.publish_set, "main")
    assert workspace.show_set("main").unreviewed_count == 1
