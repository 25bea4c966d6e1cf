import re
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalmart.contracts import contract
from evalmart.report.changes import change
from evalmart.report.wording import Words, phrases
from tests.report.pages import text_of

ENGLISH = Words("en", "UTC")


def fields(tree, prefix=""):
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, {name for _, name, _, _ in Formatter().parse(value) if name}


def test_both_languages_have_the_same_phrases_with_the_same_fields():
    assert dict(fields(phrases("zh"))) == dict(fields(phrases("en")))


@pytest.mark.parametrize(
    ("table", "column"),
    [
        *(("run_scores", name) for name in ("failure_type", "grade", "grade_source", "question_type")),
        *(("run_scores", name) for name in ("answerability", "flow", "side", "sentiment")),
        ("deviations", "kind"),
    ],
)
def test_every_code_has_a_name(table, column):
    assert set(contract(table).columns[column].values) <= phrases("en")["values"].keys()


def test_every_failure_type_has_advice():
    assert phrases("en")["advice"].keys() == set(contract("run_scores").columns["failure_type"].values)


@pytest.mark.parametrize("name", ["agent-v2", "production", "index"])
def test_no_page_shows_a_key_in_place_of_a_phrase(demo, name):
    groups = "|".join(phrases("en"))
    assert re.findall(rf"\b(?:{groups})\.[a-z_]+", text_of(demo.path / "reports" / f"{name}.html")) == []


@given(st.floats(0, 1))
def test_a_share_reads_as_none_or_all_only_when_it_is(share):
    text = ENGLISH.figure("pass_rate", share)
    assert (text in ("0%", "0.0%"), text in ("100%", "100.0%")) == (share == 0, share == 1)


@pytest.mark.parametrize(
    ("metric", "before", "now", "text", "tone"),
    [
        ("pass_rate", 0.5, 0.625, "+12.5 pt", "good"),
        ("severe_error_rate", 0.01, 0.02, "+1.0 pt", "bad"),
        ("faithfulness", 0.9, 0.8999, "0.0 pt", "muted"),
        ("avg_cost", 2.0, 1.0, "−50.0%", "good"),
        ("avg_repair_rounds", 0.0, 0.25, "+0.25", "bad"),
    ],
)
def test_a_change_is_coloured_by_what_is_better_for_its_metric(metric, before, now, text, tone):
    moved = change(ENGLISH, metric, {metric: now}, {metric: before})
    assert (moved.text, moved.tone) == (text, tone)
