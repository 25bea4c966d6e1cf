import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.mining import neighbours
from evalmart.mining.grouping import group_ids, resolved
from evalmart.mining.question_types import question_type

SAME = [
    ["报销时限多久", "报销截止日期", "多久之内可以报销"],
    ["请问怎么修改密码？", "如何更改密码", "密码 怎么改"],
    ["把客厅的灯关掉", "关闭客厅灯"],
    ["登录不了", "无法登陆"],
    [
        "How do I change my PIN?",
        "how can i update the pin",
        "Hi, please tell me how to change my PIN. Thanks",
    ],
    ["What's the per diem?", "whats the per diem", "ＷＨＡＴ ＩＳ ＴＨＥ ＰＥＲ ＤＩＥＭ"],
    ["order status", "What is the status of my order?"],
    ["Why doesn't the app work?", "why does the app not work"],
]

DIFFERENT = [
    # Numbers
    ("报销超过90天还能报吗", "报销超过60天还能报吗"),
    ("订十一个", "订十个"),
    ("一等座能报吗", "二等座能报吗"),
    ("音量提高20", "音量提高到20"),
    ("is it -5 degrees", "is it 5 degrees"),
    ("1.5 days of leave", "15 days of leave"),
    ("order 12 and 3", "order 1 and 23"),
    ("$5 fee", "€5 fee"),
    ("alarm at 7 am", "alarm at 7"),
    # Names
    ("北京到上海的航班", "上海到北京的航班"),
    ("A级供应商账期", "级供应商账期"),
    ("IT部门电话", "部门电话"),
    ("plan a price", "plan price"),
    ("C++ course", "C# course"),
    ("holidays in May", "holidays"),
    ("flights to austria", "flights to australia"),
    ("Does Alice manage Bob?", "Does Bob manage Alice?"),
    ("transfer from card to account", "transfer from account to card"),
    ("what is my name", "what is your name"),
    # Negations and opposites
    ("可以报销吗", "不可以报销吗"),
    ("有发票没合同能报吗", "没发票有合同能报吗"),
    ("不，要退款", "不要退款"),
    ("打开灯关闭空调", "关闭灯打开空调"),
    ("I can't log in", "I can log in"),
    ("refund with receipt", "refund without receipt"),
    ("turn the lights on", "turn the lights off"),
    ("check in time", "check out time"),
    # Asking about a thing, asking for it, and reporting it
    ("灯打开了吗", "打开灯"),
    ("cancel my order", "how do I cancel my order"),
    ("cancel my order", "I cancelled my order"),
    ("I need a refund", "I got a refund"),
    ("what is it", "what is that for"),
]


def ids(*texts):
    return group_ids(pl.Series(texts)).to_list()


@pytest.mark.parametrize("wordings", SAME)
def test_wordings_of_one_question_are_merged(wordings):
    assert len(set(ids(*wordings))) == 1


def test_different_questions_are_never_merged():
    first, second = (ids(*side) for side in zip(*DIFFERENT, strict=True))
    assert [pair for pair, a, b in zip(DIFFERENT, first, second, strict=True) if a == b] == []


@settings(max_examples=10)
@given(st.lists(st.integers(0, 10**12), min_size=2, max_size=20, unique=True), st.sampled_from(SAME))
def test_no_two_numbers_share_a_candidate(numbers, wordings):
    assert len(set(ids(*(f"{wordings[0]} {number}" for number in numbers)))) == len(numbers)


@settings(max_examples=10)
@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=2, max_size=8))
def test_an_id_does_not_depend_on_the_other_questions(texts):
    assert ids(*texts)[-1] == ids(texts[-1])[0]


def test_merges_chain_and_never_loop():
    assert resolved({"b": "a"}, [("a", "c"), ("c", "b"), ("d", "b")]) == {"a": "c", "b": "c", "d": "c"}


def test_cells_find_a_planted_twin_among_many_vectors():
    random = np.random.default_rng(1)
    originals = random.normal(size=(1500, 16))
    vectors = np.vstack([originals, originals + random.normal(scale=0.01, size=originals.shape)])
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    nearest = neighbours.nearest_by_meaning(vectors, 1)
    assert nearest["other"].to_list() == [*range(1500, 3000), *range(1500)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("差旅住宿标准是多少", "factual"),
        ("天气怎么样", "factual"),
        ("怎么申请备用金", "procedural"),
        ("A级和B级供应商有什么区别", "comparison"),
        ("8万的订单需要几家报价吗，最后谁批？", "multi_hop"),
        ("How long is the warranty?", "factual"),
        ("How do I reset my password?", "procedural"),
        ("Which plan is cheaper?", "comparison"),
        ("Who supplies PO-1, and what is their rating?", "multi_hop"),
    ],
)
def test_the_wording_suggests_a_type(query, expected):
    assert pl.select(question_type(pl.lit(query))).item() == expected
