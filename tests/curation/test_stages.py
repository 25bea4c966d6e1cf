import polars as pl
import pytest

from evalmart.core.errors import RefusedError
from tests.curation.sheets import at, cells, configure, export, fill, label, reasons, review, sample, stages
from tests.support import import_samples, rows_of

NO_SPOT_CHECK = "[review]\nmin_spot_check_rate = 0\nmax_spot_check_rate = 0\n"


def test_a_sample_needs_its_author_a_peer_and_for_hard_kinds_an_expert(workspace):
    configure(workspace, NO_SPOT_CHECK)
    import_samples(
        workspace,
        [
            sample("plain"),
            sample("hop", question_type="multi_hop"),
            sample("cross", paths=[[{"tool": "find"}, {"tool": "book"}]]),
            sample("either", paths=[[{"tool": "find"}, {"tool": "find"}], [{"tool": "search"}]]),
            sample("doubted"),
        ],
    )
    assert set(stages(workspace).values()) == {"author"}
    review(workspace, "author-a")
    assert set(stages(workspace).values()) == {"peer"}
    review(workspace, "peer-b", by_id={"doubted": {"verdict": "reject", "comment": "Out of date"}})
    assert dict(workspace.unreviewed("main")["sample_id", "expert_reason"].rows()) == {
        "hop": "multi_hop",
        "cross": "cross_tool",
        "doubted": "disagreement",
    }
    sheet = export(workspace, annotator="expert-e")
    assert "peer-b (peer): reject. Out of date" in cells(sheet)[1]["earlier_reviews"]
    workspace.import_review(fill(sheet, {"hop": {"verdict": "reject"}}, verdict="approve"))
    assert workspace.unreviewed("main")["sample_id", "next_stage", "is_rejected"].rows() == [
        ("hop", "author", True)
    ]


def test_no_one_reviews_their_own_sample_however_they_spell_their_name(workspace):
    import_samples(workspace, [sample("a")])
    review(workspace, "Author A")
    assert not export(workspace, annotator="author a").exists()
    sheet = export(workspace)
    assert "earlier_reviews" not in cells(sheet)[0]
    result = workspace.import_review(fill(sheet, verdict="approve", reviewer=" ＡＵＴＨＯＲ  a"))
    assert reasons(result) == ["is this sample's author; someone else must review it"]
    assert stages(workspace) == {"a": "peer"}


def test_a_peer_who_then_checks_it_as_author_is_no_longer_its_peer(workspace):
    import_samples(workspace, [sample("a")])
    label(workspace, [{"sample_id": "a", "stage": "peer"}], annotator="peer-b", label="approve")
    review(workspace, "peer-b", "author")
    assert stages(workspace) == {"a": "peer"}


def test_only_named_experts_rule_and_a_later_objection_goes_back_to_them(workspace):
    configure(workspace, NO_SPOT_CHECK + 'experts = ["Expert-E"]')
    import_samples(workspace, [sample("a", question_type="multi_hop")])
    steps = [("author-a", "author"), ("peer-b", "peer"), ("peer-c", "expert"), ("expert-e", "expert")]
    result = label(workspace, [{"annotator": n, "stage": s} for n, s in steps], sample_id="a", label="yes")
    assert reasons(result) == ["is not in the setting review.experts"]
    assert stages(workspace) == {"a": None}
    label(workspace, [{"sample_id": "a", "annotator": "peer-d", "label": "reject"}])
    assert stages(workspace) == {"a": "expert"}


def test_a_changed_sample_needs_review_again_and_a_set_can_insist(workspace):
    configure(workspace, NO_SPOT_CHECK + "[sets.main]\nrequires_review = true")
    import_samples(workspace, [sample("a"), sample("b"), sample("c")], draft=True)
    review(workspace, "author-a")
    review(workspace, "peer-b")
    assert workspace.publish_set("main")
    import_samples(workspace, [sample("a", golden_answer="New."), sample("b", tags=["x"])], draft=True)
    assert stages(workspace) == {"a": "author", "b": None, "c": None}
    with pytest.raises(RefusedError, match=r"unreviewed samples: a\b"):
        workspace.publish_set("main")


def test_an_experts_correction_needs_a_peer_but_no_second_expert(workspace):
    import_samples(workspace, [sample("a", question_type="multi_hop")])
    review(workspace, "author-a")
    review(workspace, "peer-b")
    review(workspace, "expert-e", by_id={"a": {"golden_answer": "Better."}})
    assert stages(workspace) == {"a": "peer"}
    review(workspace, "peer-b")
    assert rows_of(workspace, "select is_reviewed, authors, expert from sample_reviews") == [
        (True, ["expert-e"], "expert-e")
    ]


def approve(workspace, ids):
    steps = [{"annotator": "author-a", "stage": "author"}, {"annotator": "peer-b", "stage": "peer"}]
    label(workspace, [step | {"sample_id": id} for id in ids for step in steps], label="approve")
    return sorted(id for id, stage in stages(workspace).items() if stage == "expert")


def test_the_spot_check_takes_a_tenth_rises_with_faults_and_falls_without(workspace):
    ids = [f"s{number:03}" for number in range(400)]
    import_samples(workspace, map(sample, ids))

    def check(day, drawn, faults):
        verdicts = [
            {"sample_id": id, "label": "reject" if n < faults else "approve"} for n, id in enumerate(drawn)
        ]
        label(at(workspace, f"2027-01-{day}"), verdicts, annotator="expert-e", stage="expert")
        return workspace.review_status()["spot_check_rate"].item()

    drawn = approve(workspace, ids[:100])
    assert (len(drawn), check(10, drawn, faults=2)) == (10, 0.15)
    drawn = approve(workspace, ids[100:200])
    assert (len(drawn), check(11, drawn, faults=5)) == (15, 0.2)
    assert workspace.review_status()["reviewed"].item() == 200 - 7
    drawn = approve(workspace, ids[200:300])
    assert (len(drawn), check(12, drawn, faults=0)) == (20, 0.1)
    assert len(approve(workspace, ids[300:])) == 10


def test_the_spot_check_is_seeded_and_keeps_its_rate_in_small_batches(workspace, tmp_path):
    ids = [f"s{number:02}" for number in range(30)]
    others = [type(workspace).init(tmp_path / name / "workspace") for name in ("same", "reseeded")]
    configure(others[1], "[review]\nseed = 7")
    for each in (workspace, *others):
        import_samples(each, map(sample, ids))
    first, same, reseeded = (approve(each, ids[:20]) for each in (workspace, *others))
    assert first == same != reseeded
    assert [len(approve(workspace, ids[start : start + 5])) for start in (20, 25)] == [3, 3]


def test_who_said_what_and_when_is_kept_with_the_guides_version(workspace):
    import_samples(workspace, [sample("a")])
    review(workspace, "author-a", by_id={"a": {"comment": "Asked by 13800138000"}})
    guide = workspace.path / "guides" / "labelling.zh.md"
    sheet = fill(export(workspace), verdict="reject", reviewer="peer-b")
    guide.write_text(guide.read_text("utf-8") + "\n新规则\n", "utf-8")
    at(workspace, "2027-01-05T00:00Z").import_review(sheet)
    label(
        workspace, [{"sample_id": "a", "annotator": "peer-c", "label": "通过", "annotated_at": "2027-01-06"}]
    )
    history = workspace.review_history("a")
    assert history.select("annotator", "label", "comment", pl.col("annotated_at").dt.day()).rows() == [
        ("author-a", "approve", "Asked by [PHONE_1]", 2),
        ("peer-b", "reject", None, 5),
        ("peer-c", "approve", None, 6),
    ]
    first, at_export, edited = history["guide_version"]
    assert first == at_export != edited and edited.startswith("1-")
    type(workspace).init(workspace.path)
    assert "新规则" in guide.read_text("utf-8")
