import pytest

from tests.scoring.judging import Judged, call, failed, judge, score_cases


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"error": "denied"}, "error"),
        ({"error": {"code": 5}}, "error"),
        ({"error": True}, "error"),
        *(({"error": nothing, "rows": 1}, "ok") for nothing in (None, "", [], {}, False, 0)),
        ({"data": {"error": "inner"}}, "ok"),
        ([{"error": "in a list"}], "ok"),
        ("Error: denied", "error"),
        ('"Error: quoted"', "error"),
        ("No Error here", "ok"),
        *((empty, "empty") for empty in ("", '""', [], {}, "[ ]")),
        (0, "ok"),
        (None, "ok"),
    ],
)
def test_a_missing_status_is_read_from_the_result(result, status):
    run = judge(None, [call("t", {}, result)])
    assert (run.failed_call_count, run.invalid_call_count) == (status == "error", status != "ok")


def test_a_given_status_wins():
    run = judge(None, [call("a", {}, "Error: x", status="ok"), call("b", status="malformed")])
    assert run.calls["is_failed"].to_list() == [False, True]


def test_the_error_pattern_is_a_setting_and_applies_to_text_alone():
    results = ["查询失败", "[E5] 失败", {"失败": 0}, "Error"]
    run = judge(None, [call("t", {}, result) for result in results], {"error_pattern": "失败"})
    assert run.calls["is_failed"].to_list() == [True, True, False, False]


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        (('{"a":1,"b":"苏"}', '{"x": [2]}'), ('{"b": "\\u82cf", "a": 1.0}', '{"x":[2.0]}'), True),
        (("", "done"), ({}, '"done"'), True),
        (({}, None), ({}, None), True),
        (("not json", "a"), ("not json", "a"), True),
        (({}, None), ({}, {}), False),
        (({}, "a"), ({}, "b"), False),
        ((None, "a"), (None, "a"), False),
        (({"n": 10**22}, "a"), ({"n": 10**22 + 1}, "a"), False),
    ],
)
def test_a_duplicate_has_equal_arguments_and_result(first, second, is_duplicate):
    run = judge([], [call("t", *first), call("t", *second)], free_tools=["t"])
    assert run.calls["is_duplicate"].to_list() == [False, is_duplicate]
    assert run.kinds == ["redundant_call"] * is_duplicate


def test_an_earlier_call_is_the_duplicate_if_the_later_one_is_paired():
    run = judge([{"tool": "a"}, {"tool": "b"}], [call("b"), call("a"), call("b")], free_tools=["b"])
    assert run.calls["is_duplicate"].to_list() == [True, False, False]


def test_an_empty_result_is_invalid_only_if_no_step_asked_for_the_call():
    run = judge([{"tool": "a"}], [call("a", {}, []), call("b", {}, [])])
    assert run.calls["is_invalid"].to_list() == [False, True]


@pytest.mark.parametrize(
    ("failures", "max_attempts", "redundant"), [(2, 3, 0), (3, 3, 1), (3, 4, 0), (1, 1, 1)]
)
def test_an_episode_is_recovered_within_the_attempts_allowed(failures, max_attempts, redundant):
    calls = [*[failed("a")] * failures, call("other"), call("a")]
    run = judge([{"tool": "a"}], calls, {"max_attempts": max_attempts}, free_tools=["other"])
    assert run.kinds == ["redundant_call"] * redundant
    assert (run.episode_count, run.recovered_episode_count) == (1, redundant == 0)
    assert run.repair_round_count == failures


def test_an_expected_fault_is_recovered_only_if_the_process_is_ok():
    path = [{"tool": "a", "may_fail": True}, {"tool": "hand_off"}]
    handled = judge(path, [failed("a"), failed("a"), call("hand_off")])
    assert (handled.kinds, handled.calls["is_recovered"].to_list()) == ([], [True, False, False])
    assert judge(path, [failed("a")]).recovered_episode_count == 0


def test_each_tool_has_its_own_episodes():
    run = judge(None, [failed("a"), failed("b"), call("a"), failed("a"), failed("b")])
    assert run.calls["is_episode_start"].to_list() == [True, True, False, True, False]
    assert run.calls["is_recovered"].to_list() == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("rounds", "count"), [([None] * 3, 3), ([5, 5, 9], 2), ([None, 1, 1, None], 3), ([0, None, None, 1], 4)]
)
def test_a_call_that_names_no_round_has_its_own(rounds, count):
    path = [{"tool": f"t{n}"} for n in range(len(rounds))]
    run = judge(path, [call(f"t{n}", round=number) for n, number in enumerate(rounds)])
    assert (run.round_count, run.kinds) == (count, [])


def test_a_round_that_repairs_two_tools_counts_once():
    calls = [failed("a", round=1), failed("b", round=1), call("a", round=2), call("b", round=2)]
    assert judge(None, calls).repair_round_count == 1


@pytest.mark.parametrize("sample", [None, {}], ids=["production", "no paths"])
def test_a_run_with_no_path_has_call_counts_and_no_verdict(sample):
    run = Judged(score_cases([(sample, {"calls": [failed("a"), call("a"), call("a")]})]))
    assert (run.call_count, run.failed_call_count, run.duplicate_call_count, run.invalid_call_count) == (
        3,
        1,
        1,
        2,
    )
    assert {run.is_process_ok, run.penalty, run.required_step_count, run.paired_steps} == {None}


def test_calls_that_were_not_recorded_differ_from_no_calls():
    sample = {"paths": [[{"tool": "a"}]]}
    runs = [{"calls": None}, {"calls": []}, {"calls": [call("a")]}]
    scores = score_cases([(sample, run) for run in runs]).runs
    assert set(scores.row(0)) == {None}
    assert scores["penalty"].to_list() == [None, 3, 0]
    assert scores["paired_steps"].to_list() == [None, [], ["s1"]]


def test_no_runs_give_empty_tables():
    assert all(table.is_empty() and table.width for table in score_cases([]))
