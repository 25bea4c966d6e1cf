"""Values as people and programs spell them."""

from datetime import UTC, date, datetime

import polars as pl
import pytest


@pytest.fixture
def cells(load):
    """Read cells as one column of a CSV file, beside what its kind requires."""

    def cells(name, values, kind="record", **options):
        frame = pl.DataFrame({name: values}).with_columns(query=pl.lit("q"), answer=pl.lit("a"))
        return load(frame.drop("answer" if kind == "sample" else []).write_csv(), kind, **options)

    return cells


def test_common_spellings_of_one_time_agree(cells):
    local = [
        *("2026-03-25 14:30:00", "2026-03-25T14:30", "2026/3/25 14:30", "2026.03.25 14:30:00.000"),
        *(
            "2026年3月25日 14时30分",
            "2026年03月25日 星期三 下午2:30",
            "２０２６－０３－２５ １４：３０",
            "20260325143000",
        ),
        *("25/03/2026 14:30", "25.03.26 14:30", "25-Mar-2026 14:30", "25 March 2026, 2:30 p.m."),
        *("March 25th, 2026 at 2:30 PM", "Wed Mar 25 14:30:00 2026", "46106.6041666667"),
    ]
    zoned = [
        *("2026-03-25T06:30:00Z", "2026-03-25 14:30:00+08", "2026-03-25T01:30:00-0500", "20260325T063000Z"),
        *("2026-03-25 06:30:00 UTC", "Wed, 25 Mar 2026 06:30:00 GMT", "2026-03-25 12:00 +05:30"),
        *("Wed Mar 25 2026 14:30:00 GMT+0800 (China Standard Time)", "2026-03-24 11:30 PM PDT"),
        *("1774420200", "1774420200000", "1774420200000000000"),
    ]
    loaded = cells("created_at", local + zoned, timezone="Asia/Shanghai")
    assert [(local + zoned)[row - 2] for row, _, _ in loaded.rejected] == []
    assert set(loaded["created_at"]) == {datetime(2026, 3, 25, 6, 30, tzinfo=UTC)}


def test_midnight_and_noon_on_a_twelve_hour_clock(cells):
    loaded = cells(
        "created_at", ["2026-03-05 12:10 AM", "2026-03-05 12:10 PM", "2026/3/5 上午12:10", "2026-03-05 3pm"]
    )
    assert [time.hour for time in loaded["created_at"]] == [0, 12, 0, 15]


def test_typed_times_with_no_zone_are_in_the_workspaces(load):
    for value in (date(2026, 3, 5), datetime(2026, 3, 5), 20260305):
        loaded = load(
            pl.DataFrame({"query": ["q"], "created_at": [value]}), "record", timezone="Asia/Shanghai"
        )
        assert loaded["created_at"] == [datetime(2026, 3, 4, 16, tzinfo=UTC)]


def test_a_date_that_could_be_read_two_ways_is_never_guessed(cells):
    def days(*values, **options):
        return [(time.month, time.day) for time in cells("created_at", values, **options)["created_at"]]

    loaded = cells("created_at", ["03/04/2026", "05/05/2026"])
    assert [(row, "reading.day_order" in reason) for row, _, reason in loaded.rejected] == [(2, True)]
    assert days("03/04/2026", "25/04/2026") == [(4, 3), (4, 25)]
    assert days("03/04/2026", "04/25/2026") == [(3, 4), (4, 25)]
    assert days("03/04/2026", "25/04/2026", "04/26/2026") == [(4, 25), (4, 26)]
    assert days("03/04/2026", settings={"day_order": "month_first"}) == [(3, 4)]


def test_what_is_no_date_is_set_aside_and_a_blank_is_no_date(cells):
    bad = [
        "yesterday",
        "2026-02-30",
        "3月5日",
        "2026-03-05 10:00 CST",
        "2026-03-05 25:00",
        "0001-01-01",
        "12",
        "March 2026",
    ]
    loaded = cells("created_at", [*bad, "N/A", "-"])
    assert (loaded["created_at"], len(loaded.rejected)) == ([None, None], len(bad))


@pytest.mark.parametrize(
    ("name", "values", "numbers"),
    [
        ("cost", ["1,234.5", "$2", "1,234", "１２", "1e-3", "N/A"], [1234.5, 2, 1234, 12, 0.001, None]),
        ("cost", ["0,5", "1.234,5", "1,234", "1.234", "1 200,00 €"], [0.5, 1234.5, 1.234, 1234, 1200]),
        ("faithfulness", ["85%", "0.5", "NaN"], [0.85, 0.5, None]),
        ("input_tokens", ["1,200", "3.0", " 7 ", "1 200", "1.2E+03", "null"], [1200, 3, 7, 1200, 1200, None]),
    ],
)
def test_numbers_as_people_write_them(cells, name, values, numbers):
    assert cells(name, values, "run")[name] == numbers


@pytest.mark.parametrize(
    ("name", "value"), [("cost", "1,234"), ("trial", "1.000"), ("trial", "1.5"), ("cost", "1e400x")]
)
def test_a_number_that_is_unclear_is_set_aside(cells, name, value):
    assert [column for _, column, _ in cells(name, [value], "run").rejected] == [name]


def test_choices_and_flags_in_either_language(load):
    loaded = load(
        "问题,问题类型,可答性,必过,状态\nq,多跳推理型,不可答,是,停用\nr,Multi-Hop,BOUNDARY.,No,\ns,other,,,\n",
        "sample",
    )
    assert loaded.frame.select("question_type", "answerability", "must_pass", "status").rows() == [
        ("multi_hop", "unanswerable", True, "retired"),
        ("multi_hop", "boundary", False, None),
    ]
    assert loaded.rejected == [
        (4, "question_type", "must be one of factual, comparison, procedural, multi_hop (column 问题类型)")
    ]


def test_a_ticket_status_is_kept_and_read_only_where_it_is_clear(cells):
    loaded = cells("状态", ["已解决", "Open", "pending", "1"])
    assert (loaded["is_resolved"], loaded["extra"][2]) == ([True, False, None, None], '{"状态":"pending"}')


def test_lists_as_programs_print_them_and_people_type_them(cells):
    spellings = [
        '["a", "b"]',
        "['a', 'b']",
        "['a' 'b']",
        "a, b",
        "a；b",
        "a、b",
        "a|b",
        "a\nb",
        "[a, b]",
        "1. a\n2. b",
    ]
    assert cells("tags", spellings, "sample")["tags"] == [["a", "b"]] * len(spellings)
    answers = cells("acceptable_answers", ["Yes, at once; no fee", "one\ntwo", "[1] says so"], "sample")
    assert answers["acceptable_answers"] == [["Yes, at once; no fee"], ["one", "two"], ["[1] says so"]]
    assert cells("tools", ["a, b"], "sample")["tools"] == ['["a","b"]']
    assert "cut off" in cells("tags", ['["a", "b'], "sample").rejected[0][2]
    assert cells("paths", ["[[{'tool': 't', 'optional': True}]]"], "sample")["paths"] == [
        '[[{"tool":"t","optional":true}]]'
    ]


@pytest.mark.parametrize(
    ("values", "signs"),
    [
        (["Thumbs Up", "点踩", "👍🏽", "👎", "TRUE", "不满意", "so-so", "not good at all"], "+-+-+-??"),
        (["5 stars", "1星", "★★★★☆", "2/5", "9/10", "三星"], "+-+-+?"),
        (["1", "5", "3", "0"], "-+??"),
        (["1", "0"], "+-"),
        (["1", "0", "-1"], "+?-"),
        (["1", "4", "9"], "--+"),
        (["4"] * 10 + ["7", "NaN"], "+" * 10 + "??"),
        (["1", "1"], "??"),
        (["1", "2"], "?-"),
    ],
)
def test_feedback_is_praise_only_where_that_is_sure(cells, values, signs):
    loaded = cells("feedback", values)
    assert loaded["sentiment"] == [{"+": "positive", "-": "negative", "?": None}[sign] for sign in signs]
    assert loaded["feedback"] == values


def test_a_lone_one_is_read_by_the_scale_that_is_set(cells):
    for scale, sentiment in (("thumbs", "positive"), ("five", "negative")):
        assert cells("feedback", ["1"], settings={"rating_scale": scale})["sentiment"] == [sentiment]


def test_judgments_are_the_same_long_or_wide(load):
    long = "sample_id,metric,value\na,Grade,黄金\na,忠实度,0.5\na,tone,4\nb,grade,wrong\nb,refusal,true\n"
    wide = "sample_id,answer,latency_ms,grade,Faithfulness,tone,refusal\n"
    wide += "a,x,9,golden,50%,4,\nb,y,9,错误,NaN,,TRUE\n"
    for text in (long, wide):
        assert load(text, "judgment").frame.select("sample_id", "metric", "value").rows() == [
            *[("a", "grade", None), ("a", "faithfulness", 0.5), ("a", "tone", 4)],
            *[("b", "grade", None), ("b", "refusal", 1)],
        ]
        assert load(text, "judgment").frame.filter(metric="grade")["label"].to_list() == ["golden", "wrong"]


def test_ids_that_pandas_made_floats_of_are_whole_again(cells):
    assert cells("id", ["1.0", None, "20.0"])["id"] == ["1", None, "20"]
    assert cells("id", ["1.0", "1.1"])["id"] == ["1.0", "1.1"]


def test_a_teams_own_sentiment_column_costs_no_rows(cells):
    assert cells("sentiment", ["Negative", "neutral", "正面"])["sentiment"] == ["negative", None, "positive"]
