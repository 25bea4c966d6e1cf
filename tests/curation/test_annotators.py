import gzip
import json
import random
from collections import defaultdict
from itertools import combinations

import pytest

from tests.curation.sheets import at, cells, configure, export, fill, label, reasons, review, sample, stages
from tests.support import import_samples, ingest, rows_of

IDS = [f"s{number}" for number in range(10)]


@pytest.fixture
def keyed(workspace):
    """A set whose first three samples are known to be bad."""
    import_samples(workspace, map(sample, IDS))
    review(workspace, "owner", "answer_key", {id: {"verdict": "reject"} for id in IDS[:3]})
    return workspace


def calibrate(workspace, name, mistakes):
    return review(workspace, name, "calibration", {id: {"verdict": "reject"} for id in IDS[mistakes:3]})


def statuses(workspace):
    return {
        row[0]: row[1:]
        for row in workspace.annotators()["annotator", "status", "calibration_accuracy"].rows()
    }


def test_admission_takes_nine_in_ten_of_the_whole_batch(keyed):
    calibrate(keyed, "author-a", mistakes=1)
    calibrate(keyed, "peer-b", mistakes=2)
    review(keyed, "peer-c", "calibration", {"s9": {"verdict": "approve"}}, verdict=None)
    assert statuses(keyed) == {
        "author-a": ("admitted", 0.9),
        "peer-b": ("retraining", 0.8),
        "peer-c": ("untested", None),
        "owner": ("untested", None),
    }
    assert keyed.disputes(annotator="PEER-B")["kind", "sample_id", "labels"].rows() == [
        ("calibration", id, ["approve", "reject"]) for id in IDS[:2]
    ]
    assert set(stages(keyed).values()) == {"author"}


def test_a_failed_annotators_work_counts_nowhere_until_they_pass(keyed):
    ingest(keyed, [{"sample_id": "s0", "answer": "Answer s0."}])
    review(keyed, "author-a", limit=3)
    review(keyed, "peer-b", "peer")
    label(keyed, [{"eval_id": "v1", "sample_id": "s0", "annotator": "peer-b", "label": "wrong"}])

    def effects():
        peered = rows_of(keyed, "select count(peers) from sample_reviews")[0][0]
        return peered, keyed.agreement().height, rows_of(keyed, "select pass_rate from metrics_overall")[0][0]

    assert effects() == (3, 1, 0)
    calibrate(at(keyed, "2027-01-03"), "peer-b", mistakes=3)
    assert effects() == (0, 0, 1)
    result = review(keyed, "peer-b", "author", {"s0": {"query": "Mine?"}}, verdict=None, everything=True)
    assert reasons(result) == ["has not passed a calibration batch, and so can't change a set"]
    calibrate(at(keyed, "2027-01-04"), "peer-b", mistakes=0)
    assert statuses(keyed)["peer-b"] == ("admitted", 1) and effects() == (0, 0, 1)
    review(at(keyed, "2027-01-05"), "peer-b", "peer")
    assert effects() == (3, 1, 1)


def test_a_team_can_require_admission_of_everyone(keyed):
    review(keyed, "author-a")
    configure(keyed, "[review]\nrequires_admission = true")
    keyed.run()
    assert set(stages(keyed).values()) == {"author"}
    calibrate(keyed, "author-a", mistakes=0)
    assert set(stages(keyed).values()) == {"peer"}


def test_a_trial_round_is_held_against_each_sides_target_and_lists_where_people_differ(workspace):
    ids = [f"c{number}" for number in range(10)] + [f"p{number}" for number in range(10)]
    import_samples(workspace, [sample(id, paths=[[{"tool": "t"}]] if id[0] == "p" else None) for id in ids])
    rejected = {"author-a": ["c0", "p0"], "peer-b": ["c0", "c1", "p0", "p1"]}
    for name, theirs in rejected.items():
        review(
            workspace,
            name,
            "trial",
            {id: {"verdict": "reject", "comment": name} for id in theirs},
            batch="r1",
        )
    figures = workspace.agreement()
    assert figures[
        "batch", "side", "item_count", "agreement_rate", "target_rate", "is_target_met"
    ].rows() == [
        ("r1", "content", 10, 0.9, 0.95, False),
        ("r1", "process", 10, 0.9, 0.85, True),
    ]
    chance = 0.1 * 0.2 + 0.9 * 0.8
    assert figures["kappa"].to_list() == pytest.approx([(0.9 - chance) / (1 - chance)] * 2)
    assert workspace.disputes(batch="r1")["sample_id", "labels", "comments"].rows() == [
        (id, ["approve", "reject"], [None, "peer-b"]) for id in ("c1", "p1")
    ]
    assert set(stages(workspace).values()) == {"author"}


def test_self_consistency_counts_only_labels_a_week_apart(workspace):
    import_samples(workspace, map(sample, "abcd"))
    review(workspace, "author-a")
    too_soon, later = at(workspace, "2027-01-09T07:59Z"), at(workspace, "2027-01-09T08:00Z")
    assert not export(too_soon, stage="retest", annotator="author-a").exists()
    label(too_soon, [{"sample_id": "d", "annotator": "author-a", "label": "reject", "stage": "retest"}])
    sheet = export(later, stage="retest", annotator="author-a")
    assert "earlier_reviews" not in cells(sheet)[0]
    later.import_review(fill(sheet, {"b": {"verdict": "reject"}}, verdict="approve"))
    assert workspace.annotators()["retested_count", "consistent_count"].row(0) == (3, 2)
    assert workspace.disputes()["kind", "sample_id", "labels"].rows() == [
        ("consistency", "b", ["approve", "reject"])
    ]
    assert set(stages(workspace).values()) == {"peer"}


def assert_equal_to_the_libraries(workspace, ratings):
    """`ratings` has, by metric and item, each rater's label."""
    from sklearn.metrics import accuracy_score, cohen_kappa_score
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    expected = {}
    for metric, items in ratings.items():
        for one, other in combinations(sorted({rater for labels in items.values() for rater in labels}), 2):
            if both := [
                (given[one], given[other]) for given in items.values() if {one, other} <= given.keys()
            ]:
                columns = list(zip(*both, strict=True))
                kappa = cohen_kappa_score(*columns) if len({*columns[0], *columns[1]}) > 1 else None
                expected[metric, one, other] = pytest.approx((len(both), accuracy_score(*columns), kappa))
    pairs = workspace.agreement(by_pair=True)
    found = pairs["metric", "annotator", "other_annotator", "item_count", "agreement_rate", "kappa"].rows()
    assert {row[:3]: row[3:] for row in found} == expected
    overall = workspace.agreement()[
        "metric", "item_count", "disputed_count", "agreement_rate", "kappa"
    ].rows()
    assert len(overall) == len(ratings)
    for metric, *figures in overall:
        labels = [list(given.values()) for given in ratings[metric].values()]
        alike = accuracy_score(*zip(*(pair for row in labels for pair in combinations(row, 2)), strict=True))
        kappa = fleiss_kappa(aggregate_raters(labels)[0])
        assert figures == pytest.approx([len(labels), sum(len(set(row)) > 1 for row in labels), alike, kappa])


def test_agreement_on_mtrags_three_raters_equals_scikit_learns_and_statsmodels(workspace, public_data):
    path = public_data / "mtrag" / "reference_subset_with_human_evaluations.json.gz"
    answers = json.loads(gzip.decompress(path.read_bytes()))["evaluations"]
    import_samples(workspace, map(sample, {answer["task_id"] for answer in answers}))
    runs = [
        {"eval_id": a["model_id"], "sample_id": a["task_id"], "answer": a["model_response"]} for a in answers
    ]
    ingest(workspace, runs, eval_id=None)
    ratings, rows = defaultdict(dict), []
    for answer, run in zip(answers, runs, strict=True):
        for metric in ("faithfulness", "completeness", "appropriateness", "naturalness"):
            given = {rater: said["value"] for rater, said in answer["annotations"][metric].items()}
            # statsmodels needs the same number of raters for every item.
            if len(given) == 3:
                ratings[metric][run["eval_id"], run["sample_id"]] = given
                item = {"eval_id": run["eval_id"], "sample_id": run["sample_id"], "metric": metric}
                rows += [item | {"annotator": rater, "label": value} for rater, value in given.items()]
    assert label(workspace, rows).loaded == len(rows) > 5000
    assert_equal_to_the_libraries(workspace, ratings)


def test_agreement_on_random_labels_equals_scikit_learns_and_statsmodels(workspace):
    choice = random.Random(7)
    ids = [f"s{number}" for number in range(25)]
    import_samples(workspace, map(sample, ids))
    ratings = {}
    for number in range(12):
        raters, labels = choice.randint(2, 5), "wxyz"[: choice.randint(2, 4)]
        weights = [choice.random() for _ in labels]
        ratings[f"m{number}"] = {
            id: {rater: choice.choices(labels, weights)[0] for rater in choice.sample("abcdef", raters)}
            for id in ids
        }
    rows = [
        {"metric": metric, "sample_id": id, "annotator": rater, "label": value}
        for metric, items in ratings.items()
        for id, given in items.items()
        for rater, value in given.items()
    ]
    label(workspace, rows)
    assert_equal_to_the_libraries(workspace, ratings)
