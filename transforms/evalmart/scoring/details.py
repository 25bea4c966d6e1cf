"""What a wrong_argument or a wrong_source expected, and what it got, argument by argument."""

import numpy as np
import polars as pl

from evalmart.scoring import json_text
from evalmart.scoring.arrays import Bools
from evalmart.scoring.attempts import Attempts
from evalmart.scoring.prices import Prices

_LONGEST_VALUE = 200
_OFFERS_SHOWN = 3


def shortened(text: pl.Expr) -> pl.Expr:
    head = text.str.slice(0, _LONGEST_VALUE)
    return pl.when(text.str.len_bytes() > head.str.len_bytes()).then(head + "…").otherwise(text)


def argument_details(attempts: Attempts, prices: Prices, is_wanted: Bools) -> pl.DataFrame:
    """The `slot` and `detail` of those wanted pairs that have a wrong_argument."""
    plan, calls, arguments = attempts.plan, attempts.calls, prices.arguments
    pairs = np.flatnonzero(is_wanted & arguments.is_wrong)
    pair, checks = arguments.checks_of(pairs)
    pair, checks = pair[arguments.is_check_broken[checks]], checks[arguments.is_check_broken[checks]]
    rules = arguments.check_rule[checks]
    broken = pl.DataFrame(
        {
            "pair": pair,
            "name": plan.argument_names.gather(rules),
            "expected": plan.argument_rules.describe(rules),
            "value": arguments.values.gather(checks),
        }
    )
    cases = pl.DataFrame({"pair": pairs, "case": arguments.pair_case[pairs]})
    extras = cases.join(arguments.extras, on="case", maintain_order="left_right")
    pairs = pairs[arguments.is_case_unreadable[arguments.pair_case[pairs]]]
    unreadable = pl.DataFrame({"pair": pairs, "value": calls.args.gather(attempts.pair_call[pairs])})
    value = shortened(pl.col("value")).fill_null("nothing")
    lines = [
        broken.select(
            "pair", line=pl.format("{}: expected {}, got {}", "name", shortened(pl.col("expected")), value)
        ),
        extras.select(
            "pair", line=pl.format("{}: not expected, as the step is strict", shortened(pl.col("name")))
        ),
        unreadable.select("pair", line=pl.format("expected a JSON object of arguments, got {}", value)),
    ]
    return _joined(attempts, pl.concat(lines))


def source_details(attempts: Attempts, prices: Prices, is_wanted: Bools) -> pl.DataFrame:
    """The `slot` and `detail` of those wanted pairs that have a wrong_source."""
    plan, sources = attempts.plan, prices.sources
    broken = sources.broken.filter(is_wanted[sources.broken["pair"].to_numpy()]).with_row_index("check")
    rules = broken["rule"].to_numpy()
    broken = broken.with_columns(
        name=plan.argument_names.gather(rules),
        step=plan.step_ids.gather(plan.places.step[plan.argument_place[rules]]),
        reference=plan.argument_rules.describe(rules),
        value=json_text.unquoted(broken["value"]),
    )
    wanted = broken.select("check", "key", "round")
    is_earlier = pl.col("offered") < pl.col("round")
    offers = wanted.join(sources.value_offers, on="key", maintain_order="left_right").filter(is_earlier)
    offers = offers.unique(["check", "value"], maintain_order=True)
    offers = offers.with_columns(value=json_text.unquoted(offers["value"]))
    shown = offers.with_columns(shortened(pl.col("value"))).group_by("check").agg(options="value")
    texts = wanted.join(sources.text_offers, on="key").filter(is_earlier)
    options = pl.col("options")
    expected = (
        pl.when(options.is_not_null())
        .then(
            pl.format(
                "{}{} from step {}",
                options.list.head(_OFFERS_SHOWN).list.join(" or "),
                pl.when(options.list.len() > _OFFERS_SHOWN).then(pl.lit(" or another")).otherwise(pl.lit("")),
                "step",
            )
        )
        .when(pl.col("check").is_in(texts["check"].implode()))
        .then(pl.format("a value in the text that step {} returned", "step"))
        .otherwise(pl.format("{} (no call in an earlier round returned one)", "reference"))
    )
    lines = broken.join(shown, on="check", how="left", maintain_order="left").select(
        "pair", line=pl.format("{}: expected {}, got {}", "name", expected, shortened(pl.col("value")))
    )
    return _joined(attempts, lines)


def _joined(attempts: Attempts, lines: pl.DataFrame) -> pl.DataFrame:
    details = lines.group_by("pair").agg("line").with_columns(pl.col("line").list.join("; "))
    return pl.DataFrame({"slot": attempts.pair_slot[details["pair"].to_numpy()], "detail": details["line"]})
