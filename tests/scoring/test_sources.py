import pytest

from tests.scoring.judging import call, failed, judge

LONG = 12345678901234567890123


def path(reference="order.no", **source):
    return [
        {"id": "order", "tool": "order", **source},
        {"tool": "track", "args": {"no": {"$from": reference}}},
    ]


def track(value, **fields):
    return call("track", {"no": value}, **fields)


@pytest.mark.parametrize(
    ("reference", "result", "value", "passes"),
    [
        ("order.no", {"no": "12"}, 12, True),
        ("order.no", {"no": 12.5}, "12.50", True),
        ("order.no", {"no": -3}, "-3", True),
        ("order.no", {"no": 7}, "007", False),
        ("order.no", {"no": 100}, "1e2", False),
        ("order.no", {"no": LONG}, str(LONG), True),
        ("order.no", {"no": LONG}, LONG + 1, False),
        ("order.no", {"no": True}, 1, False),
        ("order.no", {"other": "A"}, "A", False),
        ("order.no", {"no": [1, 2]}, [1, 2], True),
        ("order.no", {"no": {"b": 1, "a": 2}}, {"a": 2, "b": 1.0}, True),
        ("order.no", '"{\\"no\\": \\"A\\"}"', "A", True),
        ("order.items[1].id", {"items": [{"id": 1}, {"id": 2}]}, 2, True),
        ("order.items[1].id", {"items": [{"id": 1}, {"id": 2}]}, 1, False),
        ("order.items[*].id", {"items": [{"id": 1}, {}, {"id": 2}]}, [2, "1", 2], True),
        ("order.items[*].id", {"items": [{"id": 1}, {"id": 2}]}, [2, 3], False),
        ("order[*].legs[*]", [{"legs": ["a"]}, {"legs": ["b", "c"]}], "c", True),
        ("order.运单.号", {"运单": {"号": "A"}}, "A", True),
        ('order["a.b"]', {"a.b": "A", "a": {"b": "B"}}, "A", True),
        ("order", {"no": 1}, {"no": 1}, True),
        ("order", 42, "42", True),
        ("order", 12.5, 12, False),
        ("order", "SF88", "SF88", True),
        ("order.no", "运单号SF88，已发出", "SF88", True),
        ("order.no", '"\\u8fd0\\u5355SF88"', "运单SF88", True),
        ("order.no", "SF889 and XSF88", "SF88", False),
        ("order.no", "SF889, then SF88", "SF88", True),
        ("order.no", "11-1-1", "1-1", True),
        ("order.no", "A苏州", "苏州", False),
        ("order.no", "a+b (c)", "+b (", False),
        ("order.no", "[note] total 1300.", 1300.0, True),
        ("order.no", "total 13000", 1300, False),
        ("order.no", "take A1 and B2", ["B2", "A1"], True),
        ("order.no", "take A1 and B2", ["B2", "C3"], False),
    ],
)
def test_a_value_must_be_one_that_the_source_returned(reference, result, value, passes):
    run = judge(path(reference), [call("order", {}, result), track(value)])
    assert run.kinds == ([] if passes else ["wrong_source"])


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"no": "SF88"}, "SF88 from step order"),
        ("it is SF88", "a value in the text that step order returned"),
        ({}, "a value from order.no (no call in an earlier round returned one)"),
    ],
)
def test_the_detail_says_what_the_source_had(result, expected):
    run = judge(path(), [call("order", {}, result), track("SF-88")])
    assert run.details == [f"no: expected {expected}, got SF-88"]


def test_the_detail_shows_a_few_of_many_values():
    run = judge(path("order[*]"), [call("order", {}, [1, 1, 2, 3, 4, 5]), track(9)])
    assert run.details == ["no: expected 1 or 2 or 3 or another from step order, got 9"]


@pytest.mark.parametrize("args", [{}, {"no": None}])
def test_a_missing_value_is_a_wrong_argument_alone(args):
    assert judge(path(), [call("order", {}, {"no": "A"}), call("track", args)]).kinds == ["wrong_argument"]


def test_a_source_in_the_same_round_is_too_late_but_adds_no_order():
    run = judge(path(), [call("order", {}, {"no": "A"}, round=1), track("A", round=1)])
    assert run.kinds == ["wrong_source"]


def test_a_failed_call_is_no_source():
    run = judge(path(may_fail=True), [call("order", {}, {"no": "A"}, status="error"), track("A")])
    assert run.kinds == ["wrong_source"]


def test_a_call_with_wrong_arguments_is_no_source_if_a_right_one_was_made_even_later():
    calls = [call("order", {"id": 2}, {"no": "B"}), track("B"), call("order", {"id": 1}, {"no": "A"})]
    assert "wrong_source" in judge(path(args={"id": 1}), calls).kinds


def test_the_check_is_skipped_if_an_optional_source_was_not_called():
    run = judge(path(optional=True), [track("A")])
    assert (run.kinds, run.unchecked_count) == ([], 0)


def test_an_unrecorded_result_excuses_only_the_calls_after_it():
    run = judge(path(), [call("order", {}, None), track("A")])
    assert (run.kinds, run.unchecked_count) == ([], 1)
    assert judge(path(), [track("A"), call("order", {}, None)]).kinds == ["wrong_source", "wrong_order"]


@pytest.mark.parametrize("result", [lambda n: {"no": f"N{n}"}, lambda n: f"see N{n}."], ids=["json", "text"])
def test_thousands_of_calls_find_their_sources(result):
    calls = [made for n in range(2000) for made in (call("order", {"n": n}, result(n)), track(f"N{n + 1}"))]
    run = judge(path(), [*calls, track("N0")], free_tools=["order", "track"])
    assert run.kinds == []
    assert run.paired_steps[-1] == "s2"


@pytest.mark.parametrize(("last", "passes"), [("单N7", True), ("N12", False), ("州", False)])
def test_many_values_are_found_in_one_text_by_the_same_rule(last, passes):
    values = [f"货N{n}" for n in range(100)]
    result = "，".join(values[:12] + values[13:]) + "；运单N7，N120，A州"
    run = judge(path(), [call("order", {}, result), track([*values[:12], *values[13:], last])])
    assert run.is_process_ok is passes


BRANCHES = [
    {"id": "stock", "tool": "stock"},
    {"id": "buy", "tool": "buy", "when": {"stock.qty": {"$min": 1}}},
    {"id": "pay", "tool": "pay", "when": {"buy.ok": True}},
]


def test_when_looks_at_the_last_source_call():
    calls = [call("stock", {}, {"qty": 3}), call("stock", {}, {"qty": 0}), failed("stock")]
    assert judge(BRANCHES, calls).required_step_count == 1


def test_a_step_is_optional_if_there_is_no_result_to_look_at():
    assert judge(BRANCHES, [call("stock", {}, None), call("buy"), call("pay")]).kinds == []
    unmade = judge(BRANCHES, [call("stock", {}, None)])
    assert (unmade.kinds, unmade.unchecked_count) == ([], 1)


def test_a_dropped_step_has_no_tool_and_no_result():
    run = judge(BRANCHES, [call("stock", {}, {"qty": 0}), call("buy", {}, {"ok": False}), call("pay")])
    assert (run.kinds, run.paired_steps) == (["redundant_call"], ["stock", None, "pay"])


@pytest.mark.parametrize(
    ("when", "result", "is_required"),
    [
        ({"s1": {"$regex": "缺货"}}, "已缺货", True),
        ({"s1": "none"}, "none", True),
        ({"s1.qty": 0}, "qty 0", False),
        ({"s1.qty": {"$absent": True}}, {}, True),
        ({"s1[*].qty": {"$min": 1}}, [{"qty": 0}, {"qty": 2}], True),
        ({"s1[*].qty": {"$min": 1}}, [], False),
        ({"s1.a": 1, "s1.b": 1}, {"a": 1, "b": 2}, False),
    ],
)
def test_when_reads_text_missing_fields_and_lists(when, result, is_required):
    run = judge([{"tool": "stock"}, {"tool": "next", "when": when}], [call("stock", {}, result)])
    assert run.kinds == ["missing_step"] * is_required
