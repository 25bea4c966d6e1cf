import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking import has_placeholder, mask, pseudonym

DEFAULTS = MaskingSettings()


def masked_json(text, column="args", **options):
    return json.loads(mask(pl.DataFrame({column: [text]}), [column], MaskingSettings(**options)).item())


def test_a_value_has_one_placeholder_across_nested_columns_and_rows_count_apart():
    call = {"tool": "find", "args": '{"to":13987654321}', "result": "13812345678", "round": 1}
    frame = pl.DataFrame(
        {
            "query": ["138 1234 5678", None, "13987654321", "none"],
            "variants": [["１３９８７６５４３２１", None], [], None, ["x"]],
            "calls": [[call, None], None, [], [call | {"args": None, "result": "ok"}]],
            "untouched": ["13812345678"] * 4,
        }
    )
    result = mask(frame, ["query", "variants", "calls", "absent"], DEFAULTS)
    assert result.schema == frame.schema
    assert result.to_dict(as_series=False) == {
        "query": ["[PHONE_1]", None, "[PHONE_1]", "none"],
        "variants": [["[PHONE_2]", None], [], None, ["x"]],
        "calls": [
            [call | {"args": '{"to":"[PHONE_2]"}', "result": '"[PHONE_1]"'}, None],
            None,
            [],
            [call | {"args": None, "result": "ok"}],
        ],
        "untouched": ["13812345678"] * 4,
    }


def test_a_partly_masked_record_gets_new_numbers():
    frame = pl.DataFrame({"query": ["[PHONE_2] [EMAIL_1]"], "answer": ["13812345678"]})
    assert mask(frame, ["answer"], DEFAULTS)["answer"].item() == "[PHONE_3]"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": [13812345678, -13987654321, 13812345678.0]}, {"a": ["[PHONE_1]", "-[PHONE_2]", "[PHONE_1]"]}),
        ({"a": "号１３８１２３４５６７８号13812345678"}, {"a": "号[PHONE_1]号[PHONE_1]"}),
        (
            {"a": "x\nli@example.com\t13812345678\x01li@example.com"},
            {"a": "x\n[EMAIL_1]\t[PHONE_1]\x01[EMAIL_1]"},
        ),
        ({"a": "to: 13812345678, 13987654321]"}, {"a": "to: [PHONE_1], [PHONE_2]]"}),
        ({"password": "password"}, {"password": "[SECRET_1]"}),
        ({"token": "to li@example.com"}, {"token": "to [EMAIL_1]"}),
        ({"password": 'a "b" c', "pin": 4821}, {"password": "[SECRET_1]", "pin": "[SECRET_2]"}),
        (
            {"note": "my password is", "next1234": "password:"},
            {"note": "my password is", "next1234": "password:"},
        ),
    ],
)
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_json_stays_valid_at_any_depth(value, expected, depth):
    text = json.dumps(value)
    for _ in range(depth):
        text = json.dumps({"body": text})
    result = masked_json(text)
    for _ in range(depth):
        result = json.loads(result["body"])
    assert result == expected


def test_own_columns_are_masked_wholly_and_where_the_record_repeats_them():
    extra = {
        "Customer Name": "张三",
        "address": {"city": "Leeds", "tel": 13812345678},
        "age": 41,
        "plan": "pro",
    }
    frame = pl.DataFrame(
        {
            "query": ["我是张三, Ann, Annual 41"],
            "extra": [json.dumps(extra)],
            "agent": ["Ann"],
            "session_id": ["s1"],
        }
    )
    own = MaskingSettings(columns=["customer_name", "address", "age", "agent", "session_id"])
    result = mask(frame, ["query", "extra"], own)
    assert result["query"].item() == "我是[PRIVATE_2], [PRIVATE_1], Annual 41"
    assert json.loads(result["extra"].item()) == {
        "Customer Name": "[PRIVATE_2]",
        "address": "[PRIVATE_3]",
        "age": "[PRIVATE_4]",
        "plan": "pro",
    }
    assert result["session_id"].item().startswith("anon-")
    assert mask(result, ["query", "extra"], own).equals(result)


def test_a_repeat_is_found_in_any_width_among_many_own_values():
    extra = {f"c{n}": f"value{n}" for n in range(9)} | {"home": "朝阳区(东)1号"}
    frame = pl.DataFrame({"query": ["寄到朝阳区（东）１号，好吗"], "extra": [json.dumps(extra)]})
    result = mask(frame, frame.columns, MaskingSettings(columns=list(extra)))
    assert result["query"].item() == "寄到[PRIVATE_10]，好吗"


def test_own_keys_are_masked_in_tool_results():
    text = json.dumps({"user": {"dob": "1990-01-02"}, "body": json.dumps({"dob": [1990, 1, 2]})})
    assert masked_json(text, "result", keys=["dob"]) == {
        "user": {"dob": "[PRIVATE_1]"},
        "body": '{"dob": "[PRIVATE_2]"}',
    }


def test_a_greedy_pattern_stops_at_the_end_of_a_json_string():
    text = json.dumps({"a": "地址：朝阳区1号", "b": 2})
    assert masked_json(text, patterns=["地址：(?P<value>.+)"]) == {"a": "地址：[PRIVATE_1]", "b": 2}


def test_personal_ids_become_distinct_pseudonyms_and_others_stay():
    ids = pl.DataFrame({"id": ["13812345678", "13987654321", "li@example.com", "13812345678", "T-1", None]})
    result = ids.select(pseudonym(pl.col("id"), DEFAULTS))
    first, second, third, again, *others = result["id"]
    assert first == again
    assert len({first, second, third} - set(ids["id"])) == 3
    assert others == ["T-1", None]
    assert result.select(pseudonym(pl.col("id"), DEFAULTS)).equals(result)
    assert ids.select(pseudonym(pl.col("id"), MaskingSettings(salt="pepper")))["id"][0] != first


def test_a_citation_mark_is_no_placeholder():
    texts = pl.DataFrame({"text": ["call [PHONE_12]", "see [DOC_1]", None]})
    assert texts.select(has_placeholder(pl.col("text")))["text"].to_list() == [True, False, False]


PLANTED = ["13812345678", "li@example.com", "11010519491231002X", "4111111111111111", "203.0.113.57"]
NOISE = [
    '"',
    "\\",
    "\n",
    "中",
    "😀",
    ":",
    ",",
    "[",
    "}",
    "'",
    "\\u0041",
    "password",
    "pwd=",
    "dob",
    "://",
    "n",
    "1",
]
words = st.lists(st.sampled_from([f" {value} ;" for value in PLANTED] + NOISE), max_size=6).map("".join)
documents = st.recursive(
    words | st.sampled_from([13812345678, 4111111111111111, 1.5, None]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "password", "dob", "pin"]), inner, max_size=3)
        | st.lists(inner, max_size=2).map(json.dumps)
    ),
    max_leaves=8,
)


@settings(max_examples=25)
@given(st.lists(documents, min_size=20, max_size=20), st.booleans(), st.sampled_from([[], ["dob"]]))
def test_any_json_stays_valid_loses_its_values_and_is_masked_only_once(values, is_ascii, keys):
    frame = pl.DataFrame({"args": [json.dumps([value], ensure_ascii=is_ascii) for value in values]})
    options = MaskingSettings(keys=keys)
    once = mask(frame, ["args"], options)
    for text in once["args"]:
        assert isinstance(json.loads(text), list)
        assert not any(value in text for value in PLANTED)
    assert mask(once, ["args"], options)["args"].to_list() == once["args"].to_list()
