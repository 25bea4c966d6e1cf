import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.core.errors import RefusedError
from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking.erasure import erase, essence, recognised, trace_of


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("+86 138 1234 5678", "打１３８-1234-5678或SF13812345678", "打[PURGED_1]或SF[PURGED_1]"),
        ("13812345678", '{"to": [13812345678]}', '{"to": ["[PURGED_1]"]}'),
        ("张三", json.dumps({"a": "我是张 三"}), '{"a": "我是[PURGED_1]"}'),
        ("Ann", "ann,ANN Annual\\nAnn", "[PURGED_1],[PURGED_1] Annual\\n[PURGED_1]"),
        ("Li.Wei@example.com", "li.wei%40EXAMPLE.com.", "[PURGED_1]."),
        ('Bob "B" O\'Hara', json.dumps(['Bob "B"\nO\'Hara']), '["[PURGED_1]"]'),
        ("Phone", "phone [PHONE_1]", "[PURGED_1] [PHONE_1]"),
    ],
)
def test_a_value_is_recognised_from_its_trace_and_erased_in_any_spelling(value, text, expected):
    frame = pl.DataFrame({"texts": [[text, None], None]})
    value = essence(value, MaskingSettings())
    trace = trace_of(value, "salt")
    assert recognised(frame, [trace, trace_of("absent", "salt")], "salt") == {trace: value}
    assert erase(frame, value, "[PURGED_1]")["texts"].to_list() == [[expected, None], None]


@pytest.mark.parametrize("value", ["", " - ", "张", "ab", "12345", "[PHONE_1]", "null"])
def test_a_value_that_would_erase_other_text_is_refused(value):
    with pytest.raises(RefusedError, match="can't be told from other text"):
        essence(value, MaskingSettings())


@settings(max_examples=20)
@given(st.text("ab中1", min_size=2, max_size=12), st.integers(2**20 - 20, 2**20 + 5))
def test_a_value_is_recognised_at_any_place_in_a_long_text(value, place):
    trace = trace_of(value, "")
    assert recognised(pl.DataFrame({"text": ["x" * place + value]}), [trace], "") == {trace: value}
