"""Each pair's call against its step's argument rules and its need for live data."""

import numpy as np
import polars as pl

from evalmart.scoring import json_text
from evalmart.scoring.arrays import expand, marked
from evalmart.scoring.attempts import Attempts


class Arguments:
    """A *check* is a pair and one of its step's rules."""

    def __init__(self, attempts: Attempts) -> None:
        plan, calls = attempts.plan, attempts.calls
        call, step = attempts.pair_call, attempts.pair_step
        is_readable = (calls.has_args & ~calls.has_bad_args)[call]

        readable = np.flatnonzero(is_readable)
        owner, self.check_rule = expand(plan.step_arguments, step[readable])
        self.check_pair = readable[owner]
        self.values = json_text.extract(
            calls.args.gather(call[self.check_pair]), plan.argument_pointers.gather(self.check_rule)
        )
        self.broken_checks = np.flatnonzero(~plan.argument_rules.hold(self.check_rule, self.values))

        strict = readable[plan.is_strict[step[readable]]]
        owner, names = json_text.filled_keys(calls.args.gather(call[strict]))
        expected_owner, rule = expand(plan.step_arguments, step[strict])
        expected = pl.DataFrame({"pair": strict[expected_owner], "name": plan.argument_names.gather(rule)})
        self.extras = pl.DataFrame({"pair": strict[owner], "name": names}).join(
            expected, on=["pair", "name"], how="anti", maintain_order="left"
        )

        wrong = np.concatenate([self.check_pair[self.broken_checks], self.extras["pair"].to_numpy()])
        self.is_wrong = calls.has_bad_args[call] | marked(wrong, attempts.pair_count)
        self.is_stale = calls.age_s[call] > plan.max_age_s[step]
        rule_count = np.diff(plan.step_arguments) + plan.is_strict
        self.unchecked = rule_count[step] * ~calls.has_args[call] + (
            plan.needs_live_data[step] & calls.has_unknown_age[call]
        )
