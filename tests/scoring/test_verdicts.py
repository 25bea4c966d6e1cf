import pytest

from tests.scoring.judging import call, failed, judge

CHAIN = [{"tool": "auth"}, {"tool": "order"}, {"tool": "track"}]
LIVE = [{"tool": "quote", "max_age_s": 300}]


def calls(tools):
    return [call(tool, {"n": n}) for n, tool in enumerate(tools.split())]


@pytest.mark.parametrize(
    ("made", "failure_types"),
    [
        ("auth order track web", []),
        ("auth order", ["broken_chain"]),
        ("auth track", ["wrong_route"]),
        ("", ["wrong_route"]),
        ("auth order web", ["wrong_route"]),
        ("track auth", ["wrong_route", "wrong_order"]),
        ("auth drop", ["forbidden_call", "broken_chain"]),
        ("auth order track" + " web" * 10, []),
        ("auth order track" + " web" * 11, ["loop"]),
    ],
)
def test_failure_types_come_most_serious_first(made, failure_types):
    run = judge(CHAIN, calls(made), guarded_tools=["drop"])
    assert (run.process_failure_types, run.is_process_ok) == (failure_types, not failure_types)


def test_an_empty_path_allows_only_free_tools():
    assert judge([], calls("search"), free_tools=["search"]).is_process_ok
    assert judge([], calls("search")).process_failure_types == ["wrong_route"]
    assert judge([{"tool": "a", "optional": True}], calls("search")).is_process_ok


@pytest.mark.parametrize(
    ("made", "kinds"),
    [
        ("auth web track", ["wrong_tool"]),
        ("web auth track", ["missing_step", "redundant_call"]),
        ("auth track web", ["missing_step", "redundant_call"]),
        ("auth auth track", ["missing_step", "redundant_call"]),
        ("auth free track", ["missing_step"]),
        ("auth web", ["wrong_tool", "missing_step"]),
        ("auth web web track", ["wrong_tool", "redundant_call"]),
    ],
)
def test_a_wrong_tool_sits_where_the_step_belonged(made, kinds):
    assert judge(CHAIN, calls(made), free_tools=["free"]).kinds == kinds


def test_a_deviation_names_its_step_call_and_tools():
    assert judge(CHAIN, calls("auth web track")).deviations.drop("run_index").rows() == [
        ("wrong_tool", "s2", 2, "order", "web", 3.5, "expected a call of order for step s2, got web")
    ]


def test_order_details_name_the_step_that_was_not_awaited():
    assert judge(CHAIN, calls("track auth")).details == [
        "expected a call of order for step s2, got none",
        "expected track after step s1 (auth, call 2), got it before",
    ]
    beside = judge([{"tool": "a"}, {"tool": "b", "after": ["s1"]}], [call("a", round=1), call("b", round=1)])
    assert beside.details == ["expected b after step s1 (a, call 1), got it in the same round"]


def test_the_score_is_the_penalty_as_a_share_of_missing_every_step():
    assert judge(CHAIN, calls("auth track")).process_score == pytest.approx(1 - 3 / 9)
    assert judge([], calls("web")).process_score == pytest.approx(1 - 0.5 / 3)
    assert judge(LIVE, calls("a b c")).process_score == 0
    dearer = judge(CHAIN, calls("auth track order"), {"penalties": {"missing_step": 10, "wrong_order": 6}})
    assert (dearer.penalty, dearer.process_score) == (6, pytest.approx(0.8))


def test_a_deviation_that_costs_nothing_still_fails_the_process():
    run = judge(CHAIN, calls("auth track order"), {"penalties": {"wrong_order": 0}})
    assert (run.penalty, run.is_process_ok) == (0, False)


@pytest.mark.parametrize(
    ("times", "is_fresh"),
    [
        ({}, True),
        ({"as_of": "2026-12-01T11:55:00+00:00"}, True),
        ({"as_of": "2026-12-01T11:54:59+00:00"}, False),
        ({"as_of": "2026-12-01T11:59:00+00:00", "started_at": "2026-12-01T12:10:00+00:00"}, False),
    ],
)
def test_age_counts_from_the_start_of_the_call_or_else_the_run(times, is_fresh):
    run = judge(LIVE, [call("quote", **times)])
    assert (run.is_fresh, run.is_process_severe) == (is_fresh, not is_fresh)


def test_freshness_needs_the_live_step_and_is_unmeasured_without_one():
    assert judge(LIVE, []).process_failure_types == ["stale_data", "wrong_route"]
    assert judge(CHAIN, []).is_fresh is None
    stale = judge(LIVE, [call("quote", as_of="2026-12-01T11:00:00+00:00")])
    assert stale.details == ["expected data at most 300 s old, got data 3600 s old"]


def test_a_forbidden_call_is_severe_unless_it_failed():
    assert judge([], [call("drop")], guarded_tools=["drop"]).is_process_severe
    blocked = judge([], [failed("drop")], guarded_tools=["drop"])
    assert (blocked.kinds, blocked.is_process_severe) == (["forbidden_call"], False)


def test_tools_may_be_listed_with_their_descriptions():
    run = judge([], calls("a b"), tools=[{"name": "a", "description": "…"}], free_tools=["a", "b"])
    assert run.deviations.select("kind", "tool").rows() == [("forbidden_call", "b")]


@pytest.mark.parametrize(
    ("made", "is_severe"),
    [
        ("auth order track", False),
        ("auth track order", False),
        ("auth order", False),
        ("order track", True),
        ("order auth track", True),
        ("track auth order", True),
    ],
)
def test_breaking_or_overtaking_a_critical_step_is_severe(made, is_severe):
    assert judge([{"tool": "auth", "critical": True}, *CHAIN[1:]], calls(made)).is_process_severe is is_severe


@pytest.mark.parametrize(
    ("made", "is_ok"),
    [
        ("hello", True),
        ("auth", True),
        ("order", False),
        ("faq", True),
        ("think auth", True),
        ("web auth", False),
        ("", False),
    ],
)
def test_the_first_call_must_be_of_a_step_that_may_come_first_in_some_path(made, is_ok):
    paths = [[{"tool": "hello", "optional": True}, *CHAIN], [{"tool": "x"}, {"tool": "faq", "after": []}]]
    assert judge(None, calls(made), paths=paths, free_tools=["think", "order"]).is_first_route_ok is is_ok


def test_no_call_is_the_right_start_if_a_path_needs_none():
    assert judge(None, calls("think"), paths=[CHAIN, []], free_tools=["think"]).is_first_route_ok


def test_step_counts_are_the_parts_of_the_process_metrics():
    path = [
        {"tool": "a"},
        {"tool": "b", "args": {"x": 1}},
        {"tool": "c"},
        {"tool": "d"},
        {"tool": "e", "optional": True},
        {"tool": "f"},
    ]
    run = judge(path, [call("a", None), call("b", {"x": 2}), failed("c"), call("f"), call("e")])
    assert (run.required_step_count, run.routed_step_count, run.correct_step_count) == (5, 4, 2)
    assert (run.order_checked_step_count, run.order_ok_step_count) == (4, 3)
    assert (run.argument_checked_step_count, run.argument_ok_step_count) == (4, 3)
    assert run.calls["is_required_step"].to_list() == [True, True, True, True, False]
    assert run.process_failure_types == ["unrecovered_error", "wrong_route", "argument_error", "wrong_order"]


def test_details_say_why_a_call_counted_against_the_run():
    made = [failed("auth"), call("web", {"q": 1}), call("web", {"q": 1}), call("drop", None)]
    assert judge(CHAIN[:1], made, guarded_tools=["drop"]).details == [
        "expected auth to succeed, got status timeout and the result timed out",
        'web has no step in the path; its arguments were {"q": 1}',
        'web repeats another call, with the same arguments and result; its arguments were {"q": 1}',
        "drop is guarded, and the path has no step for it",
    ]
