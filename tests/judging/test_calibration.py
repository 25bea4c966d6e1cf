import pytest

from evalmart.contracts import contract
from evalmart.warehouse.judgments import add_judgments
from tests.support import import_samples, ingest

PERSON = ["golden", "golden", "acceptable", "wrong", "wrong", "wrong"]
MODEL = ["golden", "wrong", "golden", "wrong", "wrong", None]
SCORES = [1, 0.5, 0.9, 0.5, 0.2, 1]


def test_each_judge_is_held_against_people_on_the_same_runs(workspace):
    import_samples(workspace, [{"sample_id": "a", "query": "q", "golden_answer": "yes"}])
    answers = ["yes", "b", "c", "d", "e", "f", "never reviewed"]
    scored = zip(answers, [*SCORES, 0], strict=True)
    ingest(
        workspace,
        [{"sample_id": "a", "trial": n, "answer": a, "faithfulness": s} for n, (a, s) in enumerate(scored)],
    )
    assert workspace.sql("from judge_calibration").is_empty()
    key = {"eval_id": "v1", "sample_id": "a", "variant": 0, "metric": "grade"}
    rows = [
        key | {"trial": trial, "label": label, "source": source, "judge": source}
        for source, labels in {"person": PERSON, "model": [*MODEL, "wrong"]}.items()
        for trial, label in enumerate(labels)
    ]
    with workspace._change("test") as transaction:
        add_judgments(transaction, contract("judgments").of_rows(rows))

    imported, model, rules = workspace.sql("from judge_calibration order by judge").to_dicts()
    assert (rules["compared_count"], rules["agreement_rate"], rules["kappa"]) == (1, 1, None)
    assert rules["false_wrong_rate"] is None
    # Chance agreement is (2·2 + 0·1 + 3·2) / 25.
    expected = {"coverage": 5 / 6, "agreement_rate": 0.6, "pass_agreement_rate": 0.8, "kappa": 0.2 / 0.6}
    expected |= {"false_wrong_rate": 1 / 3, "false_golden_rate": 0.5, "auc": None}
    assert {name: model[name] for name in expected} == pytest.approx(expected)
    # Of nine pairs of a passed and a wrong run, five are in order and two are tied.
    assert (imported["auc"], imported["passed_mean"]) == pytest.approx((6 / 9, 0.8))
    assert imported["agreement_count"] is None
