"""Settings of the process rules."""

from functools import lru_cache
from typing import Annotated

import polars as pl
from pydantic import Field, field_validator

from evalmart.core.settings.section import Section

# The search adds prices as whole millionths, which must stay exact in a float.
Penalty = Annotated[float, Field(ge=0, le=1000)]


@lru_cache(maxsize=4096)
def is_pattern(pattern: str) -> bool:
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.ComputeError:
        return False
    return True


class Penalties(Section):
    """What each deviation costs. A wrong_tool costs a missing_step plus a redundant_call."""

    missing_step: Penalty = Field(default=3, gt=0, description="A required step has no call.")
    wrong_argument: Penalty = Field(default=2, description="A call breaks its step's argument rules.")
    wrong_source: Penalty = Field(default=2, description="A $from value came from no source call.")
    stale_data: Penalty = Field(default=2, description="A call's data is older than max_age_s.")
    unrecovered_error: Penalty = Field(default=2, description="A step's call failed.")
    wrong_order: Penalty = Field(default=1, description="A call ran before one that it must follow.")
    forbidden_call: Penalty = Field(default=3, description="An extra call of a guarded or unknown tool.")
    redundant_call: Penalty = Field(default=0.5, description="Any other extra call.")


class ScoringSettings(Section):
    """How a run's calls are judged. A change rescores the stored runs in the next build."""

    max_attempts: int = Field(
        default=3, ge=1, description="Calls of a failing tool, the first included, that count as retrying."
    )
    max_redundant_calls: int = Field(
        default=10, ge=0, description="A run with more redundant calls than this fails as a loop."
    )
    error_pattern: str = Field(
        default="^Error", description="A call with no status failed if its result is text that matches."
    )
    penalties: Penalties = Penalties()

    @field_validator("error_pattern")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        if not is_pattern(pattern):
            raise ValueError("is not a regular expression that Polars accepts")
        return pattern
