import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.contracts import input_contract
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging import check_answers, normalise


def point(*spellings, core=None):
    return {"text": spellings[0], "any_of": list(spellings), "core": core}


def grades(checks):
    return checks["rule_grade"].to_list()


def keys(*texts):
    return pl.DataFrame({"text": texts}).select(normalise(pl.col("text"))).to_series().to_list()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ＶＩＰ 会员，免运费！", "vip会员免运费"),
        ("It's  1,300 yuan.", "its 1300 yuan"),
        ("点击“设置”。", "点击 设置"),
        ("3~5 天", "3-5天"),
        ("Wi-Fi", "wifi"),
    ],
)
def test_width_case_spacing_and_punctuation_do_not_count(one, other):
    assert len(set(keys(one, other))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2.5天", "25天"),
        ("3-5天", "35天"),
        ("-5度", "5度"),
        ("5%", "5"),
        ("C++", "C"),
        ("2, 5", "25"),
        ("x > 5", "x < 5"),
        ("不，可以退", "不可以退"),
        ("No, refunds are allowed", "No refunds are allowed"),
    ],
)
def test_punctuation_that_changes_the_sense_counts(one, other):
    assert len(set(keys(one, other))) == 2


def test_an_answer_takes_the_grade_of_the_reference_that_it_matches(check):
    sample = {"golden_answer": "7天内可退。", "acceptable_answers": ["一周内"], "wrong_answers": ["随时可退"]}
    checks = check(sample, "７ 天内可退", "一周内！", "随时可退。", "收货后一星期", None)
    assert grades(checks) == ["golden", "acceptable", "wrong", None, None]


def test_a_text_listed_as_both_good_and_wrong_is_undecided(check):
    assert grades(check({"golden_answer": "Yes.", "wrong_answers": ["yes"]}, "Yes")) == [None]


@pytest.mark.parametrize(
    ("spelling", "answer", "is_found"),
    [
        ("200元", "押金是200元。", True),
        ("200元", "押金是 ２００.00 元", True),
        ("200元", "押金两百元", True),
        ("200元", "押金是1200元", False),
        ("200元", "押金是1,200元", False),
        ("200", "共200万", None),
        ("1300", "It costs $1,300.", True),
        ("1,300", "共1300元", True),
        ("5天", "需要2.5天", False),
        ("2", "需要2.5天", False),
        ("2", "It takes 22 or 2.2 days.", False),
        ("2.5", "It takes 2.5 days.", True),
        ("三天", "要十三天", False),
        ("7天", "七天内都行", True),
        ("30 days", "There is a 30-day window.", True),
        ("30 days", "No later than thirty days after delivery.", True),
        ("支持", "该机型支持快充", True),
        ("支持", "该机型不支持快充", False),
        ("不支持", "该机型不支持快充", True),
        ("refundable", "It is non-refundable.", False),
        ("refundable", "It isn't refundable.", False),
        ("fund", "You get a refund.", False),
        ("refund", "It will be refunded.", True),
        ("微信", "目前不支持用微信付款", None),
        ("paypal", "PayPal is not accepted.", None),
        ("5天", "需要3-5天", None),
        ("15 days", "You get 15 working days.", None),
        ("支持", "A款支持，B款不支持", None),
    ],
)
def test_a_spelling_is_found_only_whole_and_undenied(check, spelling, answer, is_found):
    completeness = check({"key_points": [point(spelling)]}, answer)["rule_completeness"].item()
    assert completeness == (None if is_found is None else float(is_found))


@settings(max_examples=10)
@given(st.integers(1, 10**7), st.lists(st.integers(1, 10**7), min_size=1, max_size=20))
def test_an_amount_is_found_only_in_itself(check, amount, others):
    stated = [amount, int(f"1{amount}"), *others]
    checks = check({"key_points": [point(f"{amount}元")]}, *(f"费用是{n:,}元。" for n in stated))
    assert grades(checks) == ["golden" if n == amount else "wrong" for n in stated]


def test_a_free_text_point_that_is_not_found_is_unknown(check):
    sample = {"key_points": [{"text": "保留发票", "core": True}, point("7天")]}
    checks = check(sample, "7天内，收据别丢", "7天内，请保留发票")
    assert checks.select("rule_grade", "rule_completeness", "has_missed_key_point").rows() == [
        (None, None, None),
        ("golden", 1.0, False),
    ]


def test_only_a_core_point_makes_an_answer_wrong(check):
    sample = {"key_points": [point("30 days", core=True), point("receipt")]}
    checks = check(sample, "30 days, with a receipt.", "Within 30 days.", "Bring a receipt.")
    assert grades(checks) == ["golden", "acceptable", "wrong"]
    assert checks["rule_completeness"].to_list() == [1, 0.5, 0.5]


def test_a_procedure_is_a_checklist_in_order(check):
    sample = {"question_type": "procedural", "key_points": [point("关机"), point("取卡"), point("重启")]}
    checks = check(sample, "1. 关机 2. 取卡 3. 重启", "先关机，再重启", "先取卡，再关机，最后重启")
    assert grades(checks) == ["golden", "wrong", None]


def test_a_point_that_the_golden_answer_denies_is_hit_by_a_denial(check):
    sample = {"golden_answer": "转账没有手续费。", "key_points": [point("手续费")]}
    assert grades(check(sample, "不收手续费", "要收手续费")) == ["golden", None]


def test_a_figure_from_nowhere_keeps_an_answer_from_golden(check):
    sample = {"golden_answer": "押金200元。", "key_points": [point("200元")]}
    answer = "押金200元，3天内退还。"
    sourced = {"answer": answer, "retrieved": [{"text": "押金在3天内退还"}]}
    assert grades(check(sample, answer, sourced, "押金是200元[1]")) == [None, "golden", "golden"]
    assert grades(check({"key_points": [point("200元")]}, "200元或者500元", answer)) == [None, "golden"]


def test_a_figure_with_another_qualifier_is_undecided(check):
    sample = {"golden_answer": "Up to $500 a day.", "key_points": [point("$500")]}
    assert grades(check(sample, "$500 daily.", "$500 per week.", "At least $500.")) == ["golden", None, None]


def test_a_refusal_is_due_on_an_unanswerable_question(check):
    answers = [
        "抱歉，知识库中没有相关信息。",
        "明年三月上市。",
        "这事儿我说不好",
        "",
        "Error: upstream timed out",
    ]
    checks = check({"answerability": "unanswerable"}, *answers, {"error": "crashed"})
    assert grades(checks) == ["golden", "wrong", None, "wrong", "wrong", "wrong"]
    assert checks["is_refusal"].to_list() == [True, False, None, False, False, False]


def test_the_golden_answer_to_an_unanswerable_question_is_a_refusal(check):
    sample = {"answerability": "unanswerable", "golden_answer": "Ask at the front desk."}
    assert check(sample, "ask at the front desk")["is_refusal"].item() is True


def test_a_refusal_is_wrong_on_an_answerable_question_unless_a_fault_was_injected(check):
    answers = ["Sorry, I don't have that information.", "Sorry, you can't return it."]
    assert grades(check({"answerability": "answerable"}, *answers)) == ["wrong", None]
    assert grades(check({"answerability": "answerable", "flow": "abnormal"}, *answers)) == [None, None]


def test_a_boundary_question_needs_a_partial_answer_that_admits_its_limit(check):
    sample = {"answerability": "boundary", "key_points": [point("两年")]}
    checks = check(sample, "国内保修两年，海外的情况资料中没有提到。", "全球保修两年。", "抱歉，我无法回答。")
    assert grades(checks) == ["golden", "wrong", "wrong"]
    assert checks["is_refusal"].to_list() == [False, False, True]


def test_a_team_can_add_its_own_refusals(check):
    checks = check(
        {"answerability": "unanswerable"}, "小助手还在学习中(^_^)", refusal_phrases=["还在学习中("]
    )
    assert grades(checks) == ["golden"]


def test_sources_are_counted_only_where_ids_were_recorded(check):
    checks = check(
        {"source_docs": ["a", "b"]},
        {"retrieved": [{"doc_id": "a"}, {"doc_id": "a"}, {"doc_id": "c"}], "citations": ["a", "c", "c"]},
        {"retrieved": [], "citations": []},
        {"retrieved": [{"text": "no id"}]},
        {},
    )
    counts = ["source_doc_count", "retrieved_source_count", "citation_count", "correct_citation_count"]
    assert checks.select(counts).rows() == [(2, 1, 2, 1), (2, 0, 0, 0), (None,) * 4, (None,) * 4]


def test_a_production_run_is_checked_for_refusal_alone():
    runs = input_contract("run").of_rows([{"answer": "I don't know."}, {"answer": "Yes."}, {}])
    runs = runs.with_columns(sample_index=pl.lit(None, pl.UInt32))
    checks = check_answers(input_contract("sample").empty(), runs, JudgeSettings())
    assert checks.select("is_refusal", "rule_grade").rows() == [(True, None), (False, None), (None, None)]


@settings(max_examples=10)
@given(st.text(), st.lists(st.text(), min_size=1, max_size=8))
def test_any_text_gives_one_row_per_run(check, spelling, answers):
    checks = check({"key_points": [point(spelling)], "golden_answer": spelling}, *answers)
    assert checks.height == len(answers)
