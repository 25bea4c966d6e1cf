import polars as pl
import pytest

from evalmart.judging import is_refusal
from tests.accuracy.rules import mtrag_refusals


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I'm sorry, but I don't have information on fees, limits, or rates. Please contact support.", True),
        ("Based on the documents, I cannot answer that.", True),
        ("很抱歉，知识库中没有找到相关信息，建议您联系人工客服。", True),
        ("不知道。", True),
        ("The documents don't mention fees. According to them, returns take a week.", False),
        ("根据资料退货期限是7天，运费没有找到相关说明。", False),
        ("I can't predict prices, but I recommend buying now.", False),
        ("Sorry, we can't provide refunds on sale items.", False),
        ("I couldn't find any direct flights.", False),
        ("抱歉，该商品不支持退货。", False),
        ("Error: I can't answer, upstream timed out", False),
        ("", False),
        (None, None),
    ],
)
def test_a_refusal_admits_a_limit_and_answers_nothing(text, refuses):
    assert pl.select(is_refusal(pl.lit(text, pl.String))).item() is refuses


def test_no_real_answer_in_mtrag_is_taken_for_a_refusal(public_data):
    answers = mtrag_refusals(public_data)
    assert not answers.filter(~pl.col("declines"))["is_refusal"].any()
    assert answers.filter("declines", answerability="UNANSWERABLE")["is_refusal"].all()
