"""Each pair's call against its step's argument rules and its need for live data."""

import numpy as np
import polars as pl

from evalmart.scoring import json_text
from evalmart.scoring.arrays import Ints, count_by, distinct, expand, flags, marked, mix, offsets
from evalmart.scoring.attempts import Attempts


class Arguments:
    """Pairs with the same step and the same argument text are one *case*. A *check* is a case and a rule."""

    def __init__(self, attempts: Attempts) -> None:
        plan, calls = attempts.plan, attempts.calls
        call, step = attempts.pair_call, attempts.pair_step
        examples, self.pair_case = distinct(calls.args.hash().to_numpy()[call] + mix(step))
        args, case_step = calls.args.gather(call[examples]), step[examples]
        is_object = json_text.is_object(args)
        self.is_case_unreadable = ~is_object & flags(args.is_not_null())

        readable = np.flatnonzero(is_object)
        owner, self.check_rule = expand(plan.step_arguments, case_step[readable])
        check_case = readable[owner]
        self._case_checks = offsets(count_by(check_case, len(examples)))
        self.values = json_text.extract(
            args.gather(check_case), plan.argument_pointers.gather(self.check_rule)
        )
        self.is_check_broken = ~plan.argument_rules.hold(self.check_rule, self.values)

        strict = readable[plan.is_strict[case_step[readable]]]
        owner, names = json_text.filled_keys(args.gather(strict))
        ruled, rule = expand(plan.step_arguments, case_step[strict])
        expected = pl.DataFrame({"case": strict[ruled], "name": plan.argument_names.gather(rule)})
        self.extras = pl.DataFrame({"case": strict[owner], "name": names}).join(
            expected, on=["case", "name"], how="anti", maintain_order="left"
        )

        wrong = np.concatenate([check_case[self.is_check_broken], self.extras["case"].to_numpy()])
        self.is_wrong = (self.is_case_unreadable | marked(wrong, len(examples)))[self.pair_case]
        self.is_stale = calls.age_s[call] > plan.max_age_s[step]
        rule_count = np.diff(plan.step_arguments) + plan.is_strict
        self.unchecked = rule_count[step] * ~calls.has_args[call] + (
            plan.needs_live_data[step] & calls.has_unknown_age[call]
        )

    def checks_of(self, pairs: Ints) -> tuple[Ints, Ints]:
        """Each of these pairs, once with each of its checks."""
        owner, checks = expand(self._case_checks, self.pair_case[pairs])
        return pairs[owner], checks
