"""How the local judge uses its model, with a stand-in for it. test_real_models.py has the model itself."""

from hypothesis import given
from hypothesis import strategies as st

from evalmart.judging.local.claims import claims_of
from evalmart.judging.local.evidence import Evidence, sentences
from evalmart.judging.local.judge import LocalJudge
from evalmart.judging.local.nli import Inference
from evalmart.judging.verdicts import Case, KeyPoint


def judged(reading, **case):
    judge = LocalJudge("stand-in", [])
    judge.infer = lambda pairs: [Inference(*reading)] * len(pairs)
    return judge.judge(Case(metrics=["faithfulness", "completeness"], **case)).verdict


def test_claims_are_the_sentences_that_state_something():
    answer = "Sure! Steps:\n1. Pay **$2.50** to Dr. Lee [1].\n"
    answer += "- 七天可退。运费不知道谁出？I don't know more. Hope this helps!"
    assert claims_of(answer, []) == ["Pay $2.50 to Dr. Lee .", "七天可退。"]
    assert claims_of("Sorry, I don't know. Please contact support.", []) == []


@given(st.text("ab退货 ", min_size=1), st.integers(1, 300))
def test_long_text_is_cut_and_none_is_lost(unit, times):
    parts = sentences(unit * times)
    assert "".join(parts).replace(" ", "") == (unit * times).replace(" ", "")
    assert all(len(part) <= 401 for part in parts)


def test_a_claim_is_read_with_the_distant_sentences_that_cover_it():
    filler = " ".join(f"Filler number {n} is here." for n in range(200))
    evidence = Evidence([f"Returns close after a month. {filler} Shipping is free."])
    assert "Returns close after a month. Shipping is free." in evidence.premises(
        "Returns close, shipping is free"
    )


def test_shared_words_do_not_outweigh_a_new_figure_or_a_contradiction():
    def verdict(answer, reading):
        return (
            judged(reading, answer=answer, evidence=["Returns are accepted within 30 days."])
            .claims[0]
            .verdict
        )

    assert verdict("Returns are accepted within 30 days.", (1, 0)) == "supported"
    assert verdict("Returns are accepted within 60 days.", (1, 0)) == "unsupported"
    assert verdict("Returns are not accepted within 30 days.", (0, 1)) == "contradicted"


def test_evidence_in_another_language_can_support_a_claim():
    case = {"answer": "订单已经发货。", "evidence": ['track() returned {"status":"shipped"}']}
    assert [judged(reading, **case).claims[0].verdict for reading in [(0.95, 0), (0.6, 0)]] == [
        "supported",
        "unsupported",
    ]


def test_what_the_rules_are_sure_of_is_not_put_to_the_model():
    said = judged(
        (1, 0), answer="1200元", key_points=[KeyPoint(text="200元", is_hit=False), KeyPoint(text="要收费")]
    )
    assert [point.verdict for point in said.key_points] == ["missed", "hit"]
