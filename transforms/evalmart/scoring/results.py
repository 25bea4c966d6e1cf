"""Reading tool results: which calls are a step's sources, and what they returned at a place."""

import numpy as np
import polars as pl

from evalmart.scoring import json_text
from evalmart.scoring.arguments import Arguments
from evalmart.scoring.arrays import Bools, Ints, flags, marked
from evalmart.scoring.attempts import Attempts
from evalmart.scoring.plan import Places


def source_pairs(attempts: Attempts, arguments: Arguments) -> Ints:
    """For the steps that others refer to: the faultless calls, or, with none, all that did not fail."""
    is_referred_to = np.diff(attempts.plan.places.of_step) > 0
    pairs = np.flatnonzero(is_referred_to[attempts.pair_step] & ~attempts.calls.is_failed[attempts.pair_call])
    slots = attempts.pair_slot[pairs]
    is_faultless = ~arguments.is_wrong[pairs] & ~arguments.is_stale[pairs]
    return pairs.compress(is_faultless | ~marked(slots[is_faultless], attempts.slot_count)[slots])


class Readings:
    """The values in recorded results, each read at its own place."""

    def __init__(self, results: pl.Series, place: Ints, places: Places) -> None:
        self.results = json_text.unquoted(results)
        is_json = json_text.opens_container(self.results)
        # 12 may have been a number or a text. It is a number unless a field is asked of it.
        whole = np.flatnonzero(places.is_whole[place])
        is_json[whole] |= json_text.is_bare_scalar(self.results.gather(whole))

        row = np.flatnonzero(is_json)
        stretch, last = places.stretches[place[row]], places.stretches[place + 1] - 1
        values = self.results.gather(row)
        found = []
        while True:
            values = json_text.extract(values, places.pointers.gather(stretch))
            is_there = flags(values.is_not_null())
            is_done, goes_on = is_there & (stretch == last[row]), is_there & (stretch < last[row])
            found.append((row[is_done], values.filter(is_done)))
            if not goes_on.any():
                break
            owner, values = json_text.items(values.filter(goes_on))
            row, stretch = row[goes_on][owner], stretch[goes_on][owner] + 1
        self.value_row: Ints = np.concatenate([rows for rows, _ in found])
        self.values = pl.concat([values for _, values in found])
        # A result that gave a value is JSON, so only the others need a second parse.
        doubtful = np.flatnonzero(is_json & ~marked(self.value_row, len(place)))
        is_json[doubtful] = json_text.is_valid(self.results.gather(doubtful))
        self.is_text: Bools = ~is_json
