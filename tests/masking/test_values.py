import polars as pl
import pytest

from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking import mask

# The ID number is the example of GB 11643; the cards are the networks' published test numbers.
MASKED = [
    ("我的手机号13812345678请回电", "我的手机号[PHONE_1]请回电"),
    ("电话１３８１２３４５６７８。", "电话[PHONE_1]。"),
    ("+86 138-1234-5678 or 138 1234 5678 or 8613812345678", "[PHONE_1] or [PHONE_1] or [PHONE_1]"),
    ("(+86)13812345678, 0086-13812345678", "[PHONE_1], [PHONE_1]"),
    ("13812345678 13987654321", "[PHONE_1] [PHONE_2]"),
    ("13812345678/13987654321or13712345678", "[PHONE_1]/[PHONE_2]or[PHONE_3]"),
    ("1 3 8 1 2 3 4 5 6 7 8", "[PHONE_1]"),
    ("2024-03-05 13812345678 2件", "2024-03-05 [PHONE_1] 2件"),
    ("张三(13812345678)", "张三([PHONE_1])"),
    ("加我wx13812345678，TEL13987654321", "加我wx[PHONE_1]，TEL[PHONE_2]"),
    ("user_13812345678", "user_[PHONE_1]"),
    ("It's 13812345678. 2 items", "It's [PHONE_1]. 2 items"),
    ("订单号202403051234，13812345678", "订单号202403051234，[PHONE_1]"),
    ("订单号 202403051234 13812345678", "订单号 202403051234 [PHONE_1]"),
    ("幺三八一二三四五六七八，13812345678一直不通", "[PHONE_1]，[PHONE_1]一直不通"),
    ("AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG", "AWS_SECRET_ACCESS_KEY=[SECRET_1]"),
    ("(the password is P@ss(w0rd)x, 密码123456)", "(the password is [SECRET_1], 密码[SECRET_2])"),
    ("13812345678.0", "[PHONE_1]"),
    ("帮我查下订单，13812345678", "帮我查下订单，[PHONE_1]"),
    ("座机010-62345678-801，（0755）86013388", "座机[PHONE_1]-801，[PHONE_2]"),
    ("(415) 555-2671, 415.555.2671, +1 415 555 2671", "[PHONE_1], [PHONE_1], [PHONE_1]"),
    ("try 555-123-4567", "try [PHONE_1]"),
    ("call me at 4155552671 (yes, it's 4155552671)", "call me at [PHONE_1] (yes, it's [PHONE_1])"),
    ("+44 20 7946 0958 / 020 7946 0958 / 07400 123456", "[PHONE_1] / [PHONE_1] / [PHONE_2]"),
    ("+852 5123 4567, +49 30 901820", "[PHONE_1], [PHONE_2]"),
    ("邮箱是Li.Wei+x@Example.com.cn谢谢 li.wei+x@example.com.cn.", "邮箱是[EMAIL_1]谢谢 [EMAIL_1]."),
    ("ｌｉ＠ｅｘａｍｐｌｅ．ｃｏｍ li%40example.com", "[EMAIL_1] [EMAIL_1]"),
    ("13812345678@163.com", "[EMAIL_1]"),
    ("'o'brien@example.ie'", "'[EMAIL_1]'"),
    ("是11010519491231002X吗 110105 19491231 002x", "是[ID_1]吗 [ID_1]"),
    ("身份证号：110105194912310021", "身份证号：[ID_1]"),
    ("it is 536-90-4399", "it is [ID_1]"),
    ("用4111111111111111付的, 4111 1111 1111 1111 123", "用[CARD_1]付的, [CARD_1] 123"),
    ("3782 822463 10005 and 5555-5555-5555-4444", "[CARD_1] and [CARD_2]"),
    ("转到6205500000000000004", "转到[CARD_1]"),
    ("银行卡号 6222 0212 3456 7890 123", "银行卡号 [CARD_1]"),
    ("to GB82 WEST 1234 5698 7654 32 NOW", "to [IBAN_1] NOW"),
    ("来自203.0.113.57:8080和2001:db8::8a2e:370:7334。", "来自[IP_1]:8080和[IP_2]。"),
    ("ip 1.2.3.4", "ip [IP_1]"),
    ("key sk-" + "a1B2" * 8 + " fails", "key [SECRET_1] fails"),
    ("Authorization: Bearer abc123def456ghi", "Authorization: Bearer [SECRET_1]"),
    ("my password is hunter2! Yes, hunter2!", "my password is [SECRET_1] Yes, [SECRET_1]"),
    ("密码是Abc@1234，验证码837201", "密码是[SECRET_1]，验证码[SECRET_2]"),
    ("postgres://app:swordfish@db.example.com/x", "postgres://app:[SECRET_1]@db.example.com/x"),
    ("/v1?api_key=abcd1234efgh&page=2", "/v1?api_key=[SECRET_1]&page=2"),
    ("-----BEGIN PRIVATE KEY-----\nMIIEvQ==\n-----END PRIVATE KEY----- ok", "[SECRET_1] ok"),
]
KEPT = [
    "订单号13812345678",
    "订单号：4111111111111111、5555555555554444",
    "order #4111111111111111",
    '{"orderId": 13812345678}',
    "订单202403051234567890，运单SF1381234567890，YT13812345678",
    "ORD-13812345678",
    "112-3456789-1234567 and 1Z999AA10123456784",
    "9400 1000 4111 1111 1111 11",
    "4111111111111112 and 110105194912310021",
    "¥13812345678, 13812345678元, $1,381,234.56, 0.13812345678, 1381234.5678",
    "2024-03-05 10:20:30.123456+08:00, 05.03.2024, 20240305, 2024年3月5日",
    "1709634030 1709634030123 1764928374650192837",
    "v10.2.33.4, version 12.10.3.44, 1.2.3.4, 10.0.19041.1, Chrome/120.0.0.0, 127.0.0.1",
    "550e8400-e29b-41d4-a716-446655440000 3fa13812345678bc9",
    "100 200 300 400 500 600",
    "116.397128, 39.916527",
    "热线400-820-8820, 1-800-555-0199, 10086",
    "logo@2x.png, std::vector, 10:20:30",
    "my password is wrong. Forgot password: how do I reset it? 密码是什么，密码8-16位",
    '{"input_tokens": 12345678, "password": null, "token": "hello"}',
    '{"text": "1709634030", "tool_call_id": "12345678", "card_id": 1764928374650192837}',
    "password 2024 policy, ibmcld_07578-373434-375",
    "pip install sk-learn-model-selection",
]


def masked(text, **settings):
    return mask(pl.DataFrame({"text": [text]}), ["text"], MaskingSettings(**settings)).item()


@pytest.fixture(scope="module")
def results():
    texts = [text for pair in MASKED for text in pair] + KEPT
    return dict(
        zip(texts, mask(pl.DataFrame({"text": texts}), ["text"], MaskingSettings())["text"], strict=True)
    )


@pytest.mark.parametrize(("text", "expected"), MASKED)
def test_a_personal_value_is_masked_once_and_for_all(results, text, expected):
    assert results[text] == expected
    assert results[expected] == expected


@pytest.mark.parametrize("text", KEPT)
def test_other_numbers_and_words_survive(results, text):
    assert results[text] == text


def test_a_kept_value_stays_in_any_spelling():
    text = "HELP@example.com, +86 10 6234 5678, me@example.com"
    assert masked(text, keep=["help@example.com", "010-62345678"]) == text.replace(
        "me@example.com", "[EMAIL_1]"
    )


def test_national_numbers_are_read_for_the_chosen_regions():
    assert masked("au 06 12 34 56 78") == "au 06 12 34 56 78"
    assert masked("au 06 12 34 56 78", phone_regions=["fr"]) == "au [PHONE_1]"


def test_own_patterns_mask_the_match_or_its_value_group():
    patterns = ["EMP-[0-9]{6}", "姓名(?P<value>.{2})"]
    once = masked("EMP-004211的姓名张三，张三说", patterns=patterns)
    assert once == "[PRIVATE_1]的姓名[PRIVATE_2]，[PRIVATE_2]说"
    assert masked(once, patterns=patterns) == once


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"patterns": ["(?<=a)b"]}, "look-around"),
        ({"patterns": ["a*"]}, "empty text"),
        ({"phone_regions": ["China"]}, "two-letter code"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        MaskingSettings(**settings)
