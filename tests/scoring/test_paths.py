import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.scoring import parse_paths, path_problems
from tests.scoring.judging import call, judge


def second_step(**keys):
    return json.dumps([[{"id": "order", "tool": "a"}, {"tool": "b", **keys}]])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"optinal": True}, "unknown key optinal; did you mean optional?"),
        ({"tool": None}, "has no tool"),
        ({"tool": " "}, "tool must be the name of a tool"),
        ({"id": "order"}, "id order is already that of step 1"),
        ({"optional": "yes"}, 'optional must be true or false, not "yes"'),
        ({"max_age_s": -1}, "max_age_s must be a number of seconds"),
        ({"after": "order"}, "after must be a list of step ids"),
        ({"after": ["s2"]}, "after: s2 names no earlier step; use one of order"),
        ({"args": [1]}, "args must be an object"),
        ({"args": {"$any": True}}, "$any stands where an argument name belongs"),
        ({"args": {"x": {"$form": "order"}}}, "argument x: unknown operator $form; did you mean $from?"),
        ({"args": {"x": {"$in": [1], "y": 2}}}, "unknown operator y"),
        ({"args": {"x": {"$any": False}}}, "$any must be true"),
        ({"args": {"x": {"$absent": False}}}, "$absent must be true"),
        ({"args": {"x": {"$absent": True, "$min": 1}}}, "$absent can't hold together"),
        ({"args": {"x": {"$in": "zh"}}}, "$in must be a list"),
        ({"args": {"x": {"$min": True}}}, "$min must be a number"),
        ({"args": {"x": {"$min": 2, "$max": 1}}}, "$min 2 is above $max 1"),
        ({"args": {"x": {"$regex": "(?<=a)b"}}}, "is not a pattern that Polars accepts"),
        ({"args": {"x": {"$from": "orders.no"}}}, "$from orders.no names no earlier step"),
        ({"args": {"x": {"$from": "order.items[a]"}}}, "is not a reference"),
        ({"args": {"x": {"$from": "order."}}}, "is not a reference"),
        ({"when": {"s2.qty": 1}}, "when: s2.qty names no earlier step"),
        ({"when": {"order.qty": {"$from": "order"}}}, "$from is for arguments"),
    ],
)
def test_a_problem_says_where_it_is_and_what_to_do(keys, words):
    [problem] = path_problems(second_step(**keys))
    assert problem.startswith("path 1, step 2: ") and words in problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[{", "is not valid JSON"),
        ('[[{"tool": "a", "args": {"x": NaN}}]]', "is not valid JSON"),
        ("[" * 5000 + "]" * 5000, "is not valid JSON"),
        ('[{"tool": "a"}]', "must be a list of paths"),
        ("[]", "has no path"),
        ('[["a"]]', "path 1, step 1: must be an object"),
        (json.dumps([[]] * 51), "the limit is 50"),
        (json.dumps([[{"tool": "a"}] * 201]), "the limit is 200"),
    ],
    ids=lambda text: text[:30],
)
def test_paths_of_the_wrong_shape_or_size_are_refused(text, words):
    [problem] = path_problems(text)
    assert words in problem


def test_every_problem_is_listed():
    paths = [[{"tool": "a", "x": 1}, {"after": ["z"]}], [{"tool": "a", "id": "s2"}, {"tool": "b"}]]
    assert len(path_problems(json.dumps(paths))) == 4


def test_null_keys_are_absent_and_ids_are_filled_in():
    text = second_step(id=None, after=None, args=None, when=None, optional=None, unknown=None)
    assert path_problems(text) == []
    [[_, step]] = parse_paths(text)
    assert (step.id, step.after, step.is_after_written, step.optional) == ("s2", (0,), False, False)


def test_an_id_may_hold_dots():
    path = [
        {"id": "a", "tool": "a"},
        {"id": "a.b", "tool": "b"},
        {"tool": "c", "args": {"x": {"$from": "a.b.c"}}},
    ]
    reference = parse_paths(json.dumps([path]))[0][2].args["x"].source
    assert (reference.step, reference.selectors) == (1, ("c",))


def test_rules_are_described_in_words():
    args = {"a": "苏州", "b": {"$min": 1, "$max": 5}, "c": {"$from": "order.no"}, "d": {"$set": [1, 2]}}
    assert [rule.describe() for rule in parse_paths(second_step(args=args))[0][1].args.values()] == [
        '"苏州"',
        "at least 1 and at most 5",
        "a value from order.no",
        "the items [1,2] in any order",
    ]


WORDS = st.sampled_from(
    ["a", "x", "order", "order.x", "order[*]", "(", "$in", "$set", "$min", "$from", "$regex"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(["id", "after", "max_age_s", "when"]), VALUES, max_size=1), VALUES, VALUES
)
def test_a_step_is_either_refused_or_can_be_scored(keys, rule, value):
    text = second_step(args={"x": rule}, **keys)
    if not path_problems(text):
        run = judge(None, [call("a", {}, {"x": value}), call("b", {"x": value})], paths=text)
        assert run.is_exact and None not in run.details
