"""What each pair would cost, and what each call would cost if it were left unpaired."""

import numpy as np

from evalmart.core.settings.scoring import Penalties
from evalmart.scoring.arguments import Arguments
from evalmart.scoring.arrays import Bools, marked
from evalmart.scoring.attempts import Attempts
from evalmart.scoring.conditions import Conditions
from evalmart.scoring.results import source_pairs
from evalmart.scoring.sources import Sources

# Prices are whole millionths, so that equal penalties tie whatever the order in which they are added.
SCALE = 1_000_000


class Prices:
    def __init__(self, attempts: Attempts, penalties: Penalties) -> None:
        plan, calls, call = attempts.plan, attempts.calls, attempts.move_call
        self.of_kind = {kind: round(penalty * SCALE) for kind, penalty in penalties}
        self.arguments = Arguments(attempts)
        pairs = source_pairs(attempts, self.arguments)
        self.conditions = Conditions(attempts, pairs)
        self.sources = Sources(attempts, self.arguments, self.conditions, pairs)

        self.pair_faults: dict[str, Bools] = {
            "wrong_argument": self.arguments.is_wrong,
            "wrong_source": self.sources.is_wrong,
            "stale_data": self.arguments.is_stale,
            "unrecovered_error": calls.is_failed[attempts.pair_call] & ~plan.may_fail[attempts.pair_step],
        }
        self.of_pair = np.zeros(attempts.pair_count, np.int64)
        for kind, applies in self.pair_faults.items():
            self.of_pair[applies] += self.of_kind[kind]

        self.is_pair_open = ~self.conditions.is_dropped[attempts.pair_slot]
        self.has_step = marked(attempts.pair_move[self.is_pair_open], attempts.move_count)
        self.is_unlisted, self.is_free, is_guarded = plan.roles(
            attempts.sample[attempts.move_attempt], attempts.move_tool
        )
        self.is_duplicate = calls.has_earlier_twin[call] | (calls.has_twin[call] & self.has_step)
        self.is_forbidden = self.is_unlisted | (is_guarded & ~(calls.is_failed[call] & self.has_step))
        self.is_redundant = ~self.is_forbidden & ~calls.is_retried[call] & (self.is_duplicate | ~self.is_free)
        self.of_unpaired = (
            self.is_forbidden * self.of_kind["forbidden_call"]
            + self.is_redundant * self.of_kind["redundant_call"]
        )
