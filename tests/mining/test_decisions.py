from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalmart.core.errors import RefusedError
from evalmart.mining.balance import pick
from tests.support import import_samples, ingest, rows_of, stored_state


def test_an_id_outlasts_a_change_of_the_usual_wording(mined):
    before = mined(logs=["报销时限多久"])["报销时限多久"]
    after = mined(logs=["报销截止日期"] * 3)["报销截止日期"]
    assert (after["candidate_id"], after["frequency"]) == (before["candidate_id"], 4)


def test_no_wording_of_what_a_set_has_or_someone_refused_is_offered(workspace, mined):
    import_samples(
        workspace, [{"query": "anything", "variants": ["如何修改密码", "call 13800138000"]}], draft=True
    )
    first = mined(logs=["怎么更改密码", "call 13900139000", "报销时限多久", "order status", "per diem"])
    assert set(first) == {"报销时限多久", "order status", "per diem"}
    workspace.reject_candidates(first["报销时限多久"]["candidate_id"], note="too easy")
    workspace.accept_candidates("golden", first["order status"]["candidate_id"])
    assert workspace.candidates()["query"].to_list() == ["per diem"]
    assert set(mined(logs=["报销截止日期", "what is the status of my order"])) == {"per diem"}
    workspace.restore_candidates(first["报销时限多久"]["candidate_id"])
    assert workspace.candidates()["frequency"].to_list() == [2, 1]


def test_a_question_that_a_set_gained_after_mining_is_not_added_twice(workspace, mined):
    mined(logs=["order status", "per diem"])
    import_samples(workspace, [{"query": "What's the per diem?"}])
    assert workspace.accept_candidates("main", pick=2).samples["query"].to_list() == ["order status"]


def test_an_accepted_suggestion_lasts_until_it_is_undone(workspace, mined):
    logs = [
        {"query": "Beijing hotel limit", "answer": "600.", "is_resolved": True},
        *[{"query": "hotel allowance for Beijing trips", "answer": "Ask HR.", "is_resolved": True}] * 2,
        "where is the canteen",
    ]
    keep = mined(logs=logs)["Beijing hotel limit"]["candidate_id"]
    other, query = workspace.merge_suggestions(keep).select("suggested_id", "suggested_query").row(0)
    assert query == "hotel allowance for Beijing trips"
    workspace.merge_candidates(keep, other)
    at_once = workspace.candidates()
    assert at_once.select("candidate_id", "query", "variants", "frequency", "golden_answer").row(0) == (
        (keep, "Beijing hotel limit", [query], 3, "600.")
    )
    assert workspace.mine().candidates.equals(at_once)
    workspace.restore_candidates(other)
    assert workspace.candidates().height == 3


def test_a_suggestion_names_a_telling_difference(workspace, mined):
    mined(logs=["30天能退款吗", "60天能退款吗", "is tea taxed", "is tea not taxed", "A级账期", "B级账期"])
    first = rows_of(workspace, "select differs_in from candidate_suggestions where rank = 1")
    assert Counter(first) == {("number",): 2, ("negation",): 2, ("name",): 2}


def test_one_unknown_id_refuses_them_all(workspace, mined):
    id = mined(logs=["per diem"])["per diem"]["candidate_id"]
    before = stored_state(workspace)
    for action in (
        lambda: workspace.accept_candidates("golden", [id, "c-1"]),
        lambda: workspace.reject_candidates([id, "c-1"]),
        lambda: workspace.merge_candidates(id, "c-1"),
        lambda: workspace.restore_candidates("c-1"),
    ):
        with pytest.raises(RefusedError, match="c-1"):
            action()
    assert stored_state(workspace) == before


def test_picking_fills_the_gaps_of_the_set_first(workspace, mined):
    import_samples(workspace, [{"query": f"old {n}", "answerability": "answerable"} for n in range(6)])
    answered = [{"query": f"fee {n}", "answer": "5."} for n in range(10)] * 3
    refused = [{"query": f"moon {n}", "answer": "I don't know."} for n in range(10)]
    mined("sets.main.target_mix.answerability = {unanswerable = 0.3}", logs=answered + refused)
    accepted = workspace.accept_candidates("main", pick=4)
    assert Counter(accepted.samples["answerability"]) == {"unanswerable": 3, "answerable": 1}
    assert rows_of(
        workspace,
        "select set_version, share, target_share, shortfall_count, traffic_share, is_missing "
        "from set_balance where value = 'unanswerable' order by set_version",
    ) == [(1, 0, 0.3, 2, 0.25, True), (None, 0.3, 0.3, 0, 0.25, False)]
    # Logs record no calls, so they say nothing of the flow.
    assert rows_of(workspace, "select distinct traffic_share from set_balance where dimension = 'flow'") == [
        (None,)
    ]


@given(st.lists(st.sampled_from(["normal", "abnormal"]), max_size=40), st.integers(0, 4), st.integers(1, 3))
def test_picking_meets_the_target_as_far_as_the_candidates_allow(flows, fifths, size):
    candidates = pl.DataFrame({"suggested_flow": flows}, {"suggested_flow": pl.String})
    candidates = candidates.with_columns(candidate_id=pl.int_range(pl.len()).cast(pl.String))
    target = {"flow": {"abnormal": fifths / 5, "normal": 1 - fifths / 5}}
    chosen = pick(candidates, size * 5, target, pl.DataFrame(schema={"flow": pl.String}))
    assert len(set(chosen)) == min(size * 5, len(flows))
    if flows.count("abnormal") >= fifths * size and flows.count("normal") >= (5 - fifths) * size:
        assert [flows[int(id)] for id in chosen].count("abnormal") == fifths * size


def test_the_mart_shows_samples_that_fail_in_one_wording(workspace):
    samples = [
        {"sample_id": id, "query": f"{id}?", "variants": [f"{id}!"], "golden_answer": "x"} for id in "abc"
    ]
    import_samples(workspace, samples)
    grades = {"a": ["golden", "wrong"], "b": ["golden", "golden"], "c": ["wrong", "wrong"]}
    runs = [
        {"sample_id": id, "variant": n, "grade": grade} for id in grades for n, grade in enumerate(grades[id])
    ]
    ingest(workspace, runs)
    gaps = rows_of(workspace, "select sample_id, passing_wordings, failing_wordings from variant_gaps")
    assert gaps == [("a", ["a?"], ["a!"])]
